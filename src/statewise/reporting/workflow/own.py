"""The report's section on an entry of `studies:`, as the command line's own reports have it."""

from __future__ import annotations

import pickle
from pathlib import Path

from statewise.io.output import PathLike, write_text
from statewise.reporting.classifier_report import evaluation_section
from statewise.reporting.selection_report import selection_section


def write_section(outcome_path: PathLike, path: PathLike) -> None:
    outcome = pickle.loads(Path(outcome_path).read_bytes())
    if "selection" in outcome:
        write_text(path, selection_section(outcome["selection"], outcome["data"], level=3))
    else:
        write_text(path, evaluation_section(outcome["evaluation"], outcome["protocol"], level=3))
