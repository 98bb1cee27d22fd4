"""Draws the README's picture from the generated example: python docs/images/draw.py"""

from pathlib import Path

import matplotlib.pyplot as plt

import statewise as sw

here = Path(__file__).parent
data = sw.read_table(here / "../../data/examples/machines.csv", sequence="machine", time="hour")
selection = sw.select(data)
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3), width_ratios=[1, 3], layout="constrained")
sw.plot.criterion(selection, ax=left).set_title("How many states?", loc="left")
sw.plot.states(selection.model, data, ax=right).set_title("Three machines (generated data)", loc="left")
figure.savefig(here / "machines.png", dpi=120)
