"""What becomes of `discover`'s answer when the data changes a little, or when a proposer is taken away."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from statewise.discovery.proposers import PROPOSERS
from statewise_studies.frame.trials import Rows
from statewise_studies.recordings.benchmarks import Recording
from statewise_studies.recordings.methods import Row, untold

SHARE_DROPPED = 0.02
N_SPIKES = 3
SPIKE_HEIGHT = 20  # standard deviations of its column
ALL_PROPOSERS = "All proposers"


def changed_copies(recording: Recording, rng: np.random.Generator) -> dict[str, Recording]:
    """Slightly changed copies of a recording, by the name of the change. None should alter the count."""
    rows = recording.rows.reshape(len(recording.rows), -1)
    first = round(SHARE_DROPPED * len(rows))
    spiked = rows.astype(float)
    column = rng.integers(rows.shape[1])
    spiked[rng.choice(len(rows), N_SPIKES, replace=False), column] += SPIKE_HEIGHT * np.nanstd(rows[:, column])
    return {
        "First 2% dropped": Recording(recording.name, rows[first:], [own[first:] for own in recording.labellings]),
        "Three spikes": recording._replace(rows=spiked),
        "A column of noise": recording._replace(rows=np.column_stack([rows, rng.normal(size=len(rows))])),
    }


def robustness(recording: Recording, answer: Row, rng: np.random.Generator) -> Rows:
    """A row for each changed copy, which also has the count and verdict of the unchanged data's ``answer``."""
    before = {"n_states_before": answer["n_states"], "verdict_before": answer.get("verdict")}
    return [untold(copy, change)[0] | before for change, copy in changed_copies(recording, rng).items()]


@contextmanager
def without_proposer(name: str) -> Iterator[None]:
    """A context in which `discover` lacks this proposer."""
    whole = dict(PROPOSERS)
    del PROPOSERS[name]
    try:
        yield
    finally:
        PROPOSERS.clear()  # their order breaks ties, so it is restored too
        PROPOSERS.update(whole)


def without_each_proposer(recording: Recording, answer: Row) -> Rows:
    """The row of the ``answer`` that all proposers give, and a row with each one taken away."""
    rows = [answer | {"method": ALL_PROPOSERS}]
    for name in list(PROPOSERS):
        with without_proposer(name):
            rows.append(untold(recording, f"Without {name}")[0])
    return rows
