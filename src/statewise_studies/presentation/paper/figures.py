"""The models, the selected sizes, the criterion curves and the confusion matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statewise.reporting.charts.style import GREY, plain, state_colours
from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Picture
from statewise_studies.presentation.panels import (
    STRATEGY_COLOURS,
    STRATEGY_MARKERS,
    panels,
    shared_legend,
    strategy_name,
)
from statewise_studies.presentation.paper.tables import data_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CLASSES_SIDE_BY_SIDE = 8  # with more, there is room for only one strategy's confusion matrix


def models_figure(results: Results) -> Figure:
    """The densities and transitions of each stand-in model."""
    from statewise.reporting.charts.matrices import draw_transitions

    models = results.settings["models"]
    figure, axes = panels("Figure 1: stand-ins for the paper's models", 2, len(models), (3.1, 2.5))
    for (above, below), (name, model) in zip(axes.T, models.items(), strict=True):
        means = np.array(model["means"])
        sds = np.sqrt(model["variances"])
        grid = np.linspace((means - 4 * sds).min(), (means + 4 * sds).max(), 400)
        for state, colour in enumerate(state_colours(len(means))):
            density = np.exp(-(((grid - means[state]) / sds[state]) ** 2) / 2) / (sds[state] * np.sqrt(2 * np.pi))
            above.plot(grid, density, color=colour, label=f"state {state}")
        above.set(title=f"({plain(name)})", xlabel="observation", ylabel="density")
        draw_transitions(below, np.array(model["transitions"]), [str(state) for state in range(len(means))])
    shared_legend(figure)
    return figure


def sizes_figure(results: Results) -> Figure:
    """How often each strategy selected each size."""
    protocol = results.settings["protocol"]
    selections = results.read("selections")
    experiments = selections[selections["criterion"] == protocol["criteria"][0]].groupby("experiment")
    title = f"Figure 2: sizes selected by {protocol['criteria'][0].upper()} (stand-in models)"
    figure, axes = panels(title, 1, len(experiments), (3.1, 3.0), sharey=True)
    sizes = np.arange(protocol["min_states"], protocol["max_states"] + 1)
    width = 0.8 / len(protocol["strategies"])
    for ax, (experiment, rows) in zip(axes.flat, experiments, strict=True):
        for position, strategy in enumerate(protocol["strategies"]):
            chosen = rows.loc[rows["strategy"] == strategy, "n_states"]
            counts = chosen.value_counts().reindex(sizes, fill_value=0)
            places = sizes - 0.4 + width * (position + 0.5)
            ax.bar(places, counts, width, color=STRATEGY_COLOURS[strategy], label=strategy_name(strategy))
        ax.set(title=f"({experiment}) true size {rows['true_states'].max()}", xlabel="states", xticks=sizes)
        ax.locator_params("y", integer=True)
    axes[0, 0].set_ylabel("selections")
    shared_legend(figure)
    return figure


def criteria_figure(results: Results) -> Figure:
    """How far each size's criterion lies below the best that was found on the same data."""
    criteria = results.settings["protocol"]["criteria"]
    experiments = results.read("paths").groupby("experiment")
    title = f"Criterion against size ({data_name(results)})"
    is_one = len(experiments) == 1
    if is_one:  # its criteria stand side by side
        figure, by_experiment = panels(title, 1, len(criteria), (3.2, 2.8))
    else:
        figure, axes = panels(title, len(criteria), len(experiments), (3.2, 2.8))
        by_experiment = axes.T
    for column, (experiment, paths) in zip(by_experiment, experiments, strict=True):
        selection = [paths[key] for key in ("repetition", "label", "fit") if key in paths]
        for ax, criterion in zip(column, criteria, strict=True):
            gaps = paths[criterion] - paths[criterion].groupby(selection).transform("max")
            for strategy, own in gaps.groupby(paths["strategy"], sort=False):
                low, middle, high = (own.groupby(paths["n_states"]).quantile(q) for q in (0.25, 0.5, 0.75))
                colour = STRATEGY_COLOURS[str(strategy)]
                ax.fill_between(low.index, low, high, color=colour, alpha=0.15, linewidth=0)
                line = {"marker": STRATEGY_MARKERS[str(strategy)], "fillstyle": "none", "linewidth": 1}
                ax.plot(middle, color=colour, label=strategy_name(strategy), **line)
            ax.axhline(0, color=GREY, linewidth=0.6)
            ax.set_yscale("symlog", linthresh=10)
            ax.yaxis.set_major_formatter(lambda value, _: f"{value:,.0f}")
            ax.locator_params("x", integer=True)
            ax.set(title="" if is_one else f"({experiment})", xlabel="states", ylim=(None, 2))
            ax.set_ylabel(f"{criterion.upper()} less the best found")
    shared_legend(figure)
    return figure


def confusion_figure(results: Results) -> Figure:
    from statewise.reporting.charts.matrices import draw_confusion, matrix_inches

    protocol = results.settings["protocol"]
    predictions = results.read("predictions")
    predictions = predictions[predictions["criterion"] == protocol["criteria"][0]]
    classes = list(predictions["label"].unique())
    strategies = protocol["strategies"]
    if len(classes) > _MOST_CLASSES_SIDE_BY_SIDE:
        strategies = ["pruning" if "pruning" in strategies else strategies[0]]
    experiments = predictions.groupby("experiment")
    side = matrix_inches(classes) if len(strategies) == 1 else min(3.1, 1.5 + 0.4 * len(classes) / len(experiments))
    title = f"Confusion, summed over repetitions ({data_name(results)})"
    figure, axes = panels(title, len(experiments), len(strategies), (side, side))
    for row, (experiment, rows) in zip(axes, experiments, strict=True):
        for ax, strategy in zip(row, strategies, strict=True):
            own = rows[rows["strategy"] == strategy]
            names = rows["label"].unique()
            counts = pd.crosstab(own["label"], own["predicted"]).reindex(index=names, columns=names, fill_value=0)
            draw_confusion(ax, counts)
            ax.set_aspect("auto")
            prefix = f"({experiment}) " if len(experiments) > 1 else ""
            ax.set_title(f"{prefix}{strategy_name(strategy)}, {protocol['criteria'][0].upper()}")
    return figure


def criteria_picture(study: str) -> Picture:
    caption = (
        "How far each size lies below the best model that any strategy found on the same data. Lines are medians over "
        "selections, and bands their middle half. Past a gap of 10 the axis is logarithmic."
    )
    return Picture(f"{study}_criteria", caption, criteria_figure, folded=True)
