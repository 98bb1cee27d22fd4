"""Chains that spend little time in some states: where pruning drops a real state, and merging does not."""

from __future__ import annotations

from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.reporting.charts.style import GREY, PALETTE
from statewise.selection.results import Selection
from statewise_studies.frame.case import Case, Results, Settings, in_fewer_jobs
from statewise_studies.frame.exhibits import Picture, Table, number, text
from statewise_studies.frame.intervals import share_interval
from statewise_studies.frame.keys import COUNT, PROTOCOL, set_of
from statewise_studies.frame.panels import STRATEGY_COLOURS, STRATEGY_MARKERS, panels, shared_legend, strategy_name
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.units import Rows, Unit, tagged, with_example
from statewise_studies.paper.protocol import protocol_case, selected
from statewise_studies.paper.synthetic import sampled, true_model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHARES = set_of({"type": "number", "exclusiveMinimum": 0, "maximum": 0.25})
_STAYS = (0.3, 0.8)


def random_chain(n_states: int, rarest: float, seed: int) -> Floats:
    """Random transitions under which half of the states, drawn at random, each take `rarest` of the time."""
    rng, rare = np.random.default_rng(seed), n_states // 2
    shares = rng.permutation([rarest] * rare + [(1 - rare * rarest) / (n_states - rare)] * (n_states - rare))
    stay, moves = rng.uniform(*_STAYS, (n_states, 1)), rng.exponential(size=(n_states,) * 2) * (1 - np.eye(n_states))
    flows = stay * np.eye(n_states) + (1 - stay) * moves / moves.sum(axis=1, keepdims=True)
    for _ in range(1000):  # Sinkhorn's scaling: once as much flows into a state as out of it, its share is stationary
        flows *= shares / flows.sum(axis=0)
        flows *= (shares / flows.sum(axis=1))[:, None]
        if np.allclose(flows.sum(axis=0), shares, rtol=1e-9, atol=0):
            break
    return flows / shares[:, None]


def like_c(settings: Settings, rarest: float, seed: int) -> Settings:
    """The parameters of Fig. 1c as its prose gives them: model b with other transitions."""
    model = settings["models"]["b"]
    return model | {"transitions": random_chain(len(model["means"]), rarest, seed)}


def cases_like_table2(config: Settings, name: str) -> list[Case]:
    """With the stand-in models, and as many sequences as Tables 1 and 2 have."""
    case = protocol_case(config, name)
    case.settings.update({key: config["table2"][key] for key in ("sequences", "test_sequences", "length")})
    case.settings["models"] = {label: config["models"][label] for label in ("a", "b", "b2")}
    return [case]


def cases(config: Settings, name: str) -> list[Case]:
    return list(map(in_fewer_jobs, cases_like_table2(config, name)))


def units(case: Case) -> list[Unit]:
    runs = product(case.settings["rarest_shares"], range(case.settings["repetitions"]))
    return [partial(_select, case.settings, *run) for run in runs]


def _select(settings: Settings, rarest: float, repetition: int) -> dict[str, Any]:
    seed = derive_seed(settings["seed"], rarest, repetition)
    truth = true_model(like_c(settings, rarest, seed))
    data = sampled(truth, settings["sequences"], settings["length"], seed)
    tags, rows, trace = {"rarest_share": rarest, "repetition": repetition}, [], []
    for strategy in settings["protocol"]["strategies"]:
        selection = selected(data, settings["protocol"], strategy, seed)
        at_true_size = selection.models.get(truth.n_states, selection.model)
        outcome = {
            "n_states": selection.model.n_states,
            "true_size": selection.model.n_states == truth.n_states,
            "below_truth": at_true_size.log_likelihood(data) < truth.log_likelihood(data),
        }
        rows.append({"strategy": strategy, **outcome})
        trace += pruning_trace(selection) if strategy == "pruning" else []
    states = {"mean": settings["models"]["b"]["means"], "share": truth.stationary}
    return {
        "selections": tagged(rows, **tags),
        "trace": tagged(trace, **tags),
        "true_states": tagged(pd.DataFrame(states).to_dict("records"), **tags),
        "example": selection.model,
    }


def pruning_trace(selection: Selection) -> Rows:
    """Each state of each size, and whether it is the least probable one, which the next size lacks."""
    rows = []
    for size, model in selection.models.items():
        emission: Any = model.emission
        for state, share in enumerate(model.stationary):
            dropped = size > min(selection.models) and state == model.stationary.argmin()
            shape = {"mean": emission.means[state, 0], "sd": np.sqrt(emission.variances[state, 0])}
            rows.append({"n_states": size, "state": state, **shape, "share": share, "dropped": dropped})
    return rows


def summary(results: Results) -> pd.DataFrame:
    groups = results.read("selections").groupby(["rarest_share", "strategy"], sort=False)
    return groups[["true_size", "below_truth", "n_states"]].mean().assign(repetitions=groups.size()).reset_index()


def occupancy_figure(results: Results) -> Figure:
    figure, axes = panels("Pruning loses rare states (generated sequences)", 1, 2, (4.3, 3.0), sharey=True)
    titles = {"true_size": "picks the true size", "below_truth": "its fit of the true size is worse than the truth"}
    for ax, (measure, title) in zip(axes.flat, titles.items(), strict=True):
        for strategy, rows in summary(results).groupby("strategy", sort=False):
            colour, shares = STRATEGY_COLOURS[str(strategy)], rows["rarest_share"]
            low, high = share_interval(rows[measure], rows["repetitions"])
            ax.fill_between(shares, low, high, color=colour, alpha=0.13, linewidth=0)
            line = {"marker": STRATEGY_MARKERS[str(strategy)], "fillstyle": "none", "label": strategy_name(strategy)}
            ax.plot(shares, rows[measure], color=colour, **line)
        ax.set(title=title, xlabel="time in each rare state (25% is even)", xticks=shares, ylim=(-0.03, 1.03))
        ax.invert_xaxis()
        ax.xaxis.set_major_formatter("{x:.0%}")
        ax.yaxis.set_major_formatter("{x:.0%}")
    axes[0, 0].set_ylabel("selections")
    shared_legend(figure)
    return figure


def trace_figure(results: Results) -> Figure:
    runs = results.read("selections").query("strategy == 'pruning'")
    uneven = runs[runs["rarest_share"] == runs["rarest_share"].min()]
    even = runs[runs["rarest_share"] == runs["rarest_share"].max()]
    shown = [
        even.sort_values("below_truth", kind="stable"),
        uneven.sort_values("below_truth", ascending=False, kind="stable"),
    ]
    figure, axes = panels("What pruning dropped at each step (generated sequences)", 1, 2, (4.3, 3.6), sharey=True)
    for ax, candidates in zip(axes.flat, shown, strict=True):
        for _, run in candidates.head(1).iterrows():
            same = f"rarest_share == {run['rarest_share']} and repetition == {run['repetition']}"
            _draw_trace(ax, results.read("trace").query(same), results.read("true_states").query(same))
            ax.set_title(f"rare states take {run['rarest_share']:.0%}: it picks {run['n_states']} states")
    axes[0, 0].set_ylabel("a state's mean ± SD")
    shared_legend(figure)
    return figure


def _draw_trace(ax: Any, trace: pd.DataFrame, truth: pd.DataFrame) -> None:
    places = trace["n_states"] + 0.09 * (trace["state"] % 4 - 1.5)  # so that states with one mean stand side by side
    for dropped, colour, label in ((False, PALETTE[0], "kept"), (True, PALETTE[5], "dropped next")):
        own = trace[trace["dropped"] == dropped]
        ax.errorbar(places[own.index], own["mean"], own["sd"], fmt="none", ecolor=colour, elinewidth=0.8)
        ax.scatter(places[own.index], own["mean"], 8 + 260 * own["share"], colour, linewidths=0, label=label, zorder=3)
    for mean in truth["mean"].unique():
        ax.axhline(mean, color=GREY, linewidth=0.6, linestyle=":")
    ax.set(xlabel="states, as pruning goes on", xticks=trace["n_states"].unique())
    ax.invert_xaxis()


STUDY = Study(
    name="occupancy",
    title="Our finding: pruning loses rare states",
    intro="Pruning drops the state in which the chain spends least time. If the true chain has rare states, one of "
    "them can go before the spare copies of common states do, and refitting may not bring it back. Merge, the default "
    "of statewise, instead pools the two states that lose the least likelihood together. Each repetition draws new "
    "transitions for the stand-in model b.",
    keys={"rarest_shares": SHARES, "repetitions": COUNT, "protocol": PROTOCOL},
    cases=cases,
    units=units,
    gather=with_example,
    files=["selections.csv", "trace.csv", "true_states.csv", "example_model.json"],
    minutes=10,
    exhibits=[
        Picture(
            "occupancy",
            "A fit that has kept all four states is nearly always more likely than the true model, so the right panel "
            "counts the fits that have lost one. Bands are 95% intervals.",
            occupancy_figure,
        ),
        Picture(
            "pruning_trace",
            "A dot's area grows with the time spent in its state, and dotted lines are the true means; two true states "
            "share the middle one. On the left is the first even chain on which pruning kept all four states, and on "
            "the right the first of the most uneven on which it lost one.",
            trace_figure,
            folded=True,
        ),
        Table(
            "occupancy",
            "Finding four states when two of them are rare, on generated sequences",
            "A fit of the true size that is less likely than the true model has lost a state.",
            summary,
            [
                number("Rare states' share", "rarest_share", ".0%"),
                text("Strategy", "strategy", lambda row: strategy_name(row["strategy"])),
                number("True size", "true_size", ".0%"),
                number("Lost a state", "below_truth", ".0%"),
                number("States", "n_states"),
            ],
            folded=True,
        ),
    ],
)
