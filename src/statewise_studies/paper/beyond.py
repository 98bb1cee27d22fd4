"""What the paper promises and leaves out: a harder comparison of BIC and MMDL, and other kinds of emission."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import statewise as sw
from statewise_studies.frame.case import Case, Results, Settings
from statewise_studies.frame.exhibits import Picture, Table, TableColumn, number, text
from statewise_studies.frame.intervals import share_difference
from statewise_studies.frame.keys import COUNT, PROTOCOL, set_of
from statewise_studies.frame.panels import STRATEGY_COLOURS, panels, shared_legend, strategy_name
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.units import Unit, tagged, with_example
from statewise_studies.paper.occupancy import SHARES, random_chain
from statewise_studies.paper.protocol import protocol_case, selected
from statewise_studies.paper.synthetic import sampled

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STATES, SEQUENCES = 4, 5
SPACING = 3.0  # between the means of neighbouring states, in SDs
_GAIN = ("gain", "low", "high")
_PROBLEM = ["columns", "rarest_share", "length"]
_STICKY = 0.85 * np.eye(STATES) + 0.15 / STATES


def cases(config: Settings, name: str) -> list[Case]:
    return [protocol_case(config, name)]


def _compare(
    settings: Settings, truth: sw.Model, length: int, seed: int, emission: Any, /, **tags: Any
) -> dict[str, Any]:
    """Each strategy and criterion on one generated problem."""
    train = sampled(truth, SEQUENCES, length, seed)
    rows = []
    for strategy in settings["protocol"]["strategies"]:
        selection = selected(train, settings["protocol"] | {"emission": emission}, strategy, seed)
        for criterion in settings["protocol"]["criteria"]:
            model = selection.best(criterion)
            found = {"n_states": model.n_states, "true_size": model.n_states == STATES}
            rows.append({"strategy": strategy, "criterion": criterion, **found, "iterations": selection.iterations})
    return {"selections": tagged(rows, **tags), "example": selection.model}


def criteria_units(case: Case) -> list[Unit]:
    settings = case.settings
    problems = product(settings["columns"], settings["rarest_shares"], settings["lengths"])
    return [partial(_hard, settings, *problem, run) for problem in problems for run in range(settings["repetitions"])]


def _hard(settings: Settings, columns: int, rarest: float, length: int, repetition: int) -> dict[str, Any]:
    seed = derive_seed(settings["seed"], columns, rarest, length, repetition)
    means = np.outer(np.arange(STATES), np.full(columns, SPACING / np.sqrt(columns)))
    emission = sw.Gaussian(means, np.ones_like(means))
    truth = sw.Model(np.full(STATES, 1 / STATES), random_chain(STATES, rarest, seed), emission)
    tags = dict(zip(_PROBLEM, (columns, rarest, length), strict=True))
    return _compare(settings, truth, length, seed, settings["protocol"]["emission"], **tags, repetition=repetition)


def emission_units(case: Case) -> list[Unit]:
    runs = product(("discrete", "autoregressive"), range(case.settings["repetitions"]))
    return [partial(_other_emission, case.settings, *run) for run in runs]


def _other_emission(settings: Settings, kind: str, repetition: int) -> dict[str, Any]:
    seed = derive_seed(settings["seed"], kind, repetition)
    rng = np.random.default_rng(seed)
    emission: Any = sw.Categorical(0.9 * rng.dirichlet(np.full(8, 0.3), STATES) + 0.1 / 8)
    if kind == "autoregressive":
        slopes = rng.permutation(np.linspace(-0.8, 0.8, STATES)).reshape(-1, 1, 1, 1)
        noise = rng.permutation(np.geomspace(0.25, 2, STATES)).reshape(-1, 1, 1)
        emission = sw.Autoregressive.from_parameters(rng.normal(size=(STATES, 1)), slopes, noise)
    truth = sw.Model(np.full(STATES, 1 / STATES), _STICKY, emission)
    family = "categorical" if kind == "discrete" else sw.Autoregressive(lag=1)
    return _compare(settings, truth, settings["length"], seed, family, emission_kind=kind, repetition=repetition)


def _against_first(selections: pd.DataFrame, keys: list[str], rivals: str) -> pd.DataFrame:
    """Means for each value of `rivals`, and its gain in true sizes over the first value, on the same problems."""
    rows = []
    for values, runs in selections.groupby(keys, sort=False):
        right = runs.pivot(index="repetition", columns=rivals, values="true_size")
        for rival, own in runs.groupby(rivals, sort=False):
            row = {**dict(zip(keys, values, strict=True)), rivals: rival, "repetitions": len(own)}
            row |= own[["true_size", "n_states", "iterations"]].mean().to_dict()
            if rival != (first := runs[rivals].iloc[0]):
                row |= dict(zip(_GAIN, share_difference(right[rival], right[first]), strict=True))
            rows.append(row)
    return pd.DataFrame(rows)


def criteria_table(results: Results) -> pd.DataFrame:
    return _against_first(results.read("selections"), [*_PROBLEM, "strategy"], "criterion")


def emissions_table(results: Results) -> pd.DataFrame:
    return _against_first(results.read("selections"), ["emission_kind", "criterion"], "strategy")


def criteria_figure(results: Results) -> Figure:
    problems = criteria_table(results).groupby(["columns", "rarest_share"], sort=False)
    title = "BIC and MMDL on hard problems (generated sequences)"
    figure, axes = panels(title, 1, len(problems), (2.3, 2.9), sharey=True)
    for ax, ((columns, rarest), rows) in zip(axes.flat, problems, strict=True):
        for (strategy, criterion), own in rows.groupby(["strategy", "criterion"], sort=False):
            line = {"color": STRATEGY_COLOURS[strategy], "label": f"{strategy_name(strategy)} {criterion.upper()}"}
            ax.plot(SEQUENCES * own["length"], own["true_size"], "o-" if criterion == "bic" else "x--", **line)
        ax.set(xscale="log", xlabel="rows", title=f"{columns} column{'s' * (columns > 1)}, rare states {rarest:.0%}")
        ax.set_xticks(SEQUENCES * rows["length"].unique(), SEQUENCES * rows["length"].unique())
        ax.minorticks_off()
    axes[0, 0].set(ylabel="picks the true size", ylim=(-0.03, 1.03))
    axes[0, 0].yaxis.set_major_formatter("{x:.0%}")
    shared_legend(figure)
    return figure


def _points(value: float) -> str:
    return f"{100 * value:+z.0f}".replace("-", "\N{MINUS SIGN}")


_METHOD = text("Method", "strategy", lambda row: f"{strategy_name(row['strategy'])} {row['criterion'].upper()}")
_OUTCOMES = [
    number("True size", "true_size", ".0%"),
    TableColumn("Gain (95% interval)", "low", lambda row: "{} ({} to {})".format(*(_points(row[k]) for k in _GAIN))),
    number("States", "n_states"),
]

HARD_CRITERIA = Study(
    name="hard_criteria",
    title="BIC against MMDL on harder problems",
    intro="The paper's section 5.3 leaves this for later. MMDL charges a state's own parameters only for the rows that "
    "the state explains, so it should differ most from BIC when data is scarce, states are rare and each has many "
    "parameters. The generated models have four states, whose means lie three SDs apart along a line.",
    target="extended",
    keys={
        "columns": set_of(COUNT),
        "rarest_shares": SHARES,
        "lengths": set_of(COUNT),
        "repetitions": COUNT,
        "protocol": PROTOCOL,
    },
    cases=cases,
    units=criteria_units,
    gather=with_example,
    files=["selections.csv", "example_model.json"],
    exhibits=[
        Picture("hard_criteria", "How often each method picked four states. Dashed lines are MMDL.", criteria_figure),
        Table(
            "hard_criteria",
            "BIC against MMDL on harder generated problems",
            "There are five sequences of each length. The gain is over BIC on the same fits, in percentage points.",
            criteria_table,
            [
                number("Columns", "columns", ".0f"),
                number("Rare states' share", "rarest_share", ".0%"),
                number("Length", "length", ".0f"),
                _METHOD,
                *_OUTCOMES,
            ],
            linked=True,
        ),
    ],
)

OTHER_EMISSIONS = replace(
    HARD_CRITERIA,
    name="other_emissions",
    title="Pruning with discrete and autoregressive emissions",
    intro="The paper says that pruning applies to all types of HMM, and tries Gaussians only. Each repetition "
    "generates five sequences from a new random model of four evenly used states: over eight symbols, or "
    "autoregressive with one lag. A mixture of single rows cannot tell such states apart, so fits start from "
    "clusters of neighbouring rows.",
    keys={"length": COUNT, "repetitions": COUNT, "protocol": PROTOCOL},
    units=emission_units,
    exhibits=[
        Table(
            "other_emissions",
            "Finding four states with other emissions, on generated sequences",
            "The gain is over the first strategy on the same data, in percentage points.",
            emissions_table,
            [text("Emissions", "emission_kind"), _METHOD, *_OUTCOMES, number("Iterations", "iterations", ".0f")],
        )
    ],
)
