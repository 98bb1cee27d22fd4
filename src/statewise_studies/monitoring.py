"""How well `monitor` catches the faults of SKAB's water pump, beside two usual detectors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from statewise.api import discover
from statewise.basics.arrays import Floats
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.keys import COUNT, one_of, set_of
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.trials import Rows, Tables, Trial, tagged
from statewise_studies.recordings import HALVES
from statewise_studies.recordings.benchmarks import BENCHMARKS, Recording

SKAB, read_skab = BENCHMARKS["SKAB"]
BLOCKS = 5  # of the training rows, each of which is held out in turn
HOTELLING = "Hotelling's T²"
FOREST = "Isolation forest"

Scorer = Callable[[Floats, Floats], Floats]  # from training rows and new rows, to how odd each new row is


class Detection(NamedTuple):
    """What one method made of the new rows, at one rate of false alarms."""

    method: str
    asked: float  # the rate of false alarms
    scores: Floats
    alarms: np.ndarray


def split(run: Recording, most_training_rows: int) -> tuple[Floats, Floats, np.ndarray]:
    """The training rows, which end before the fault; the later rows; and which of those are faulty."""
    is_faulty = run.labellings[0] == 1
    cut = min(most_training_rows, int(is_faulty.argmax()))
    return run.rows[:cut], run.rows[cut:], is_faulty[cut:]


def t_squared(training: Floats, new: Floats) -> Floats:
    """Each new row's squared Mahalanobis distance from the training rows."""
    spreads = training.std(axis=0)
    spreads[spreads == 0] = 1
    gaps = (new - training.mean(axis=0)) / spreads
    precision = np.linalg.pinv(np.cov(training / spreads, rowvar=False), hermitian=True)
    return ((gaps @ precision) * gaps).sum(axis=1)


def t_squared_limit(training: Floats, rate: float) -> float:
    """The limit that a new Gaussian row passes at this rate (Tracy, Young & Mason 1992)."""
    from scipy.stats import f

    rows, columns = training.shape
    return float(columns * (rows + 1) * (rows - 1) / (rows * (rows - columns)) * f.isf(rate, columns, rows - columns))


def isolation(training: Floats, new: Floats, seed: int) -> Floats:
    """Each new row's anomaly score from an isolation forest of the training rows."""
    from sklearn.ensemble import IsolationForest

    return -IsolationForest(random_state=seed).fit(training).score_samples(new)


def held_out_scores(scorer: Scorer, training: Floats) -> Floats:
    """The score of each training row, from the blocks that it is not in."""
    blocks = np.array_split(np.arange(len(training)), BLOCKS)
    return np.concatenate([scorer(np.delete(training, block, axis=0), training[block]) for block in blocks])


def rivals(training: Floats, new: Floats, rates: list[float], seed: int) -> Iterator[Detection]:
    """The usual detectors, each with its usual limit and with a limit from held-out rows, as statewise has."""
    forest = partial(isolation, seed=seed)
    usual_limits = {
        HOTELLING: [t_squared_limit(training, rate) for rate in rates],
        FOREST: list(np.quantile(forest(training, training), 1 - np.array(rates))),  # as `contamination` sets it
    }
    scorers: dict[str, Scorer] = {HOTELLING: t_squared, FOREST: forest}
    for name, scorer in scorers.items():
        scores = scorer(training, new)
        held_out = held_out_scores(scorer, training)
        for rate, limit in zip(rates, usual_limits[name], strict=True):
            yield Detection(name, rate, scores, scores > limit)
            yield Detection(f"{name}, held-out limit", rate, scores, scores > np.quantile(held_out, 1 - rate))


def ours(training: Floats, new: Floats, rates: list[float]) -> Iterator[Detection]:
    """What `discover` and then `monitor` detect, at each rate."""
    model = discover(training, threads=1).model
    for rate in rates:
        rows = model.monitor(new, false_alarms=rate)
        yield Detection("statewise", rate, rows["surprise"].to_numpy(), rows["unusual"].to_numpy())


def counts(found: Detection, is_faulty: np.ndarray) -> dict[str, object]:
    """A row of alarms.csv: the faults caught, the false alarms and the area under the ROC curve."""
    from scipy.stats import rankdata
    from sklearn.metrics import roc_auc_score

    return {
        "method": found.method,
        "asked": found.asked,
        "faulty": int(is_faulty.sum()),
        "normal": int((~is_faulty).sum()),
        "caught": int(found.alarms[is_faulty].sum()),
        "false_alarms": int(found.alarms[~is_faulty].sum()),
        "auc": roc_auc_score(is_faulty, rankdata(found.scores)),  # ranks, since a surprise may be infinite
    }


def solve(settings: Settings, run: Recording) -> Tables:
    """The rows of every method on one run of the pump."""
    training, new, is_faulty = split(run, settings["training_rows"])
    rates = settings["false_alarms"]
    seed = derive_seed(settings["seed"], run.name)
    always = [Detection("Always alarm", rate, np.ones(len(new)), np.ones(len(new), bool)) for rate in rates]
    detections = [*ours(training, new, rates), *rivals(training, new, rates, seed), *always]
    rows: Rows = [counts(found, is_faulty) for found in detections]
    return {"alarms": tagged(rows, series=run.name, training_rows=len(training))}


def trials(case: Case) -> list[Trial]:
    """A trial for each run in the chosen half of SKAB."""
    settings = case.settings
    runs = read_skab(case.file(SKAB))[HALVES[settings["half"]] :: 2]
    return [partial(solve, settings, run) for run in runs[: settings["series"]]]


STUDIES = (
    Study(
        name="monitoring",
        target="extended",
        needs=[SKAB],
        keys={
            "half": one_of(*HALVES),
            "series": COUNT,
            "training_rows": {"type": "integer", "minimum": 50},
            "false_alarms": set_of({"type": "number", "exclusiveMinimum": 0, "maximum": 0.1}),
        },
        trials=trials,
        files=["alarms.csv"],
    ),
)
