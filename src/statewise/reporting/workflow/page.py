"""results/report.html, and the same verdicts and tables as Markdown."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from markupsafe import Markup
from PIL import Image

from statewise.experiments.summaries import TIMES, read_result
from statewise.experiments.units import Settings
from statewise.io.archives import MPEG7, ORL
from statewise.io.output import PathLike, write_text
from statewise.reporting.page import render
from statewise.reporting.workflow.claims import MEMORY_CLAIMS, PREDICTION_CLAIMS, PRUNING_CLAIMS, Claim, judge
from statewise.reporting.workflow.layouts import text_table
from statewise.reporting.workflow.panels import DPI

_CSS_PIXELS_AN_INCH = 96
_CLAIMS = {
    "paper_verdicts": ("The pruning paper's claims", PRUNING_CLAIMS),
    "memory_verdicts": ("The claims for variable-length HMMs, on generated sequences", MEMORY_CLAIMS),
    "contours_verdicts": ("The claims for variable-length HMMs, on real outlines", PREDICTION_CLAIMS),
}


def write_report(
    files: Sequence[str],
    provenance: Mapping[str, str],
    page: PathLike,
    summary: PathLike,
    *,
    studies: Sequence[Settings],
    own: Sequence[tuple[str, str]],
    left_out: Sequence[Settings],
    config: Settings,
) -> None:
    """`files` are this run's tables and figures, and `own` the user's studies: a name and a folder each."""
    paths = list(map(Path, files))
    numbers = {path.stem: pd.read_csv(path) for path in paths if path.suffix == ".csv"}
    for name in [name for name in numbers if name.endswith(TIMES)]:
        numbers[name.removesuffix(TIMES)]["seconds"] = numbers.pop(name)["seconds"]
    archives = {study["images"].get("archive") for study in studies}
    values: dict[str, Any] = {
        "title": "statewise results",
        "verdicts": _verdicts(numbers),
        "agreement": _agreement(studies),
        "tables": {name: text_table(name, table) for name, table in numbers.items()},
        "credits": [archive.credit for archive in (ORL, MPEG7) if archive.file_name in archives],
        "provenance": provenance,
        "seed": config["seed"],
    }
    write_text(summary, render("summary.md", **values))
    values |= {
        "figures": {path.stem: _picture(path) for path in paths if path.suffix == ".png"},
        "own": [(name, folder, _section(folder)) for name, folder in own],
        "left_out": left_out,
        "config": yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
    }
    write_text(page, render("results.html", **values))


def _verdicts(numbers: Mapping[str, pd.DataFrame]) -> dict[str, list[Claim]]:
    return {title: judge(claims, numbers[name]) for name, (title, claims) in _CLAIMS.items() if name in numbers}


def _agreement(studies: Sequence[Settings]) -> str:
    """The paper also says that BIC and MMDL always chose the same size on synthetic data."""
    same = []
    for study in (study for study in studies if study["name"] in ("table1", "table2")):
        selections = read_result(study, "selections").query("strategy in ['standard', 'pruning']")
        selection = ["experiment", "strategy", "repetition", "label"]
        sizes = selections.pivot(index=selection, columns="criterion", values="n_states")
        if {"bic", "mmdl"} <= set(sizes):
            same += list(sizes["bic"] == sizes["mmdl"])
    if not same:
        return ""
    return (
        "The paper's BIC and MMDL always chose the same size on synthetic data. "
        f"On our stand-in models they did in {sum(same):,} of {len(same):,} selections."
    )


def _picture(path: Path) -> dict[str, Any]:
    with Image.open(path) as image:
        width = round(image.width * _CSS_PIXELS_AN_INCH / DPI)
    return {"width": width, "data": base64.b64encode(path.read_bytes()).decode()}


def _section(folder: str) -> Markup:
    return Markup(Path(folder, "parts", "section.html").read_text(encoding="utf-8"))
