"""Writes the example files. None of it was measured: python data/examples/generate.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def walk(transitions, length, rng):
    states = [0]
    while len(states) < length:
        states.append(rng.choice(len(transitions), p=transitions[states[-1]]))
    return np.array(states)


def machines(rng):
    """Three machines that idle, work or overheat."""
    transitions = [[0.93, 0.07, 0], [0.04, 0.93, 0.03], [0.10, 0.05, 0.85]]
    means = np.array([[35, 0.5], [58, 2.4], [76, 3.1]])
    spreads = np.array([[3, 0.15], [4, 0.4], [5, 0.8]])
    tables = []
    for name in "ABC":
        states = walk(transitions, 200, rng)
        temperature, vibration = rng.normal(means[states], spreads[states]).T
        columns = {"temperature": temperature.round(1), "vibration": vibration.round(2)}
        tables.append(pd.DataFrame({"machine": name, "hour": range(200), **columns}))
    return pd.concat(tables)


def steps(rng):
    """The step lengths of an animal that rests, forages or travels, with a few faulty readings."""
    states = walk(0.05 + 0.85 * np.eye(3), 4000, rng)
    means, shapes = np.array([1, 3, 5.5])[states], np.array([1.5, 4, 12])[states]
    lengths = rng.gamma(shapes, means / shapes)
    lengths[rng.choice(4000, 20, replace=False)] += rng.uniform(10, 20, 20)
    return pd.DataFrame({"length": np.maximum(lengths, 0.001).round(3)})


def pump(rng):
    """The vibration of a pump that runs smoothly, knocks or runs fast, each for some hundreds of rows."""
    modes = np.repeat([0, 1, 0, 2, 1, 0, 2], [520, 380, 450, 400, 470, 360, 420])
    phase = np.cumsum(np.array([0.16, 0.16, 0.3])[modes] * rng.normal(1, 0.05, len(modes)))
    wave = np.sin(phase) + 0.6 * (modes == 1) * np.sin(3 * phase + 1)
    return pd.DataFrame({"vibration": rng.normal(wave, 0.08).round(3)})


def gestures(rng):
    """The velocity of a pen that draws each shape's strokes in turn."""
    strokes = {
        "square": [(1, 0), (0, 1), (-1, 0), (0, -1)],
        "triangle": [(1, 0), (-0.5, 0.9), (-0.5, -0.9)],
        "zigzag": [(1, 0), (-0.7, -0.7), (1, 0)],
    }
    tables = []
    for take in range(24):
        gesture = list(strokes)[take % 3]
        ideal = np.repeat(strokes[gesture], rng.integers(6, 12, len(strokes[gesture])), axis=0)
        dx, dy = rng.normal(ideal, 0.3).round(2).T
        tables.append(pd.DataFrame({"take": f"take{take:02}", "gesture": gesture, "dx": dx, "dy": dy}))
    return pd.concat(tables)


def song(rng):
    """Three notes. What follows an a depends on the note before it; b and c have no memory."""
    after = {"b": [0.8, 0.1, 0.1], "c": [0.7, 0.2, 0.1], "aa": [0.1, 0.1, 0.8], "ba": [0.1, 0.8, 0.1]}
    after["ca"] = [0.7, 0.2, 0.1]
    notes = "ab"
    while len(notes) < 1500:
        notes += rng.choice(list("abc"), p=after.get(notes[-1]) or after[notes[-2:]])
    return notes + "\n"


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    machines(np.random.default_rng(0)).to_csv(folder / "machines.csv", index=False)
    steps(np.random.default_rng(0)).to_csv(folder / "steps.csv", index=False)
    pump(np.random.default_rng(0)).to_csv(folder / "pump.csv", index=False)
    gestures(np.random.default_rng(0)).to_csv(folder / "gestures.csv", index=False)
    (folder / "song.txt").write_text(song(np.random.default_rng(0)))
