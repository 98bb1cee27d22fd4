"""Draws the README's picture from the generated example: python docs/images/draw.py"""

from pathlib import Path

import matplotlib.pyplot as plt

import statewise as sw

here = Path(__file__).parent
data = sw.read_table(here / "../../data/examples/pump.csv")
titles = "The states that best predict the next row (select)", "The regimes that discover finds"
figure, axes = plt.subplots(2, figsize=(11, 4.6), layout="constrained")
for ax, search, title in zip(axes, (sw.select, sw.discover), titles, strict=True):
    sw.plot.states(search(data).model, data, ax=ax).set_title(f"{title}, on generated data", loc="left")
figure.savefig(here / "pump.png", dpi=110)
