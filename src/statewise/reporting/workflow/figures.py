"""Draws each figure by its name."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from statewise.experiments.units import Settings
from statewise.io.output import PathLike
from statewise.reporting.workflow import image_figures, memory_figures, paper_figures
from statewise.reporting.workflow.panels import save_figure

# By a figure's name, less that of its study.
_DRAWINGS: dict[str, Callable[[Settings], Figure]] = {
    "figure1": paper_figures.models_figure,
    "figure2": paper_figures.sizes_figure,
    "figure3": image_figures.examples_figure,
    "examples": image_figures.examples_figure,
    "features": image_figures.features_figure,
    "criteria": paper_figures.criteria_figure,
    "confusion": paper_figures.confusion_figure,
    "models": memory_figures.loss_figure,
    "recovery": memory_figures.tree_recovery_figure,
    "orders": memory_figures.orders_figure,
    "trees": memory_figures.trees_figure,
    "graphs": memory_figures.graphs_figure,
    "success": memory_figures.recovery_figure,
}


def write_study_figures(names: Mapping[str, str], studies: Sequence[Settings], folder: PathLike) -> None:
    """`names` gives each figure's study."""
    by_name = {study["name"]: study for study in studies}
    for name, study in names.items():
        draw = _DRAWINGS[name.removeprefix(f"{study}_")]
        save_figure(draw(by_name[study]), Path(folder, f"{name}.png"))
