"""What each of the workflow's generic rules does. A job is Snakemake's object, and its study is named in its params."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from statewise.basics.output import write_csv, write_together
from statewise_studies.frame.case import Case, Results
from statewise_studies.frame.units import keep, outcomes_in, run_units


def prepare(job: Any) -> None:
    """The stages of data and features."""
    getattr(_study(job), job.rule)(job.params.source, Path("results", job.wildcards.case))


def select(job: Any) -> None:
    units = _study(job).units(Case(**job.params.case))
    run_units(units, int(job.wildcards.part) - 1, int(job.wildcards.parts), job.output[0])


def gather(job: Any) -> None:
    case = Case(**job.params.case)
    files = _study(job).gather(case, outcomes_in(job.input.parts))
    writers = {
        name: partial(write_csv, table=file) if isinstance(file, pd.DataFrame) else file for name, file in files.items()
    }
    write_together(case.path, writers)


def present(job: Any) -> None:
    """Writes the study's tables and figures, and keeps what the page needs of it."""
    study = _study(job)
    cases = {name: [Case(**case) for case in plain] for name, plain in job.params.cases.items()}
    results = Results(cases.pop(study.name), cases)
    shown = [exhibit.write(results) for exhibit in study.exhibits]
    verdicts = dict(study.judge(results)) if study.judge else {}
    keep({"shown": shown, "verdicts": verdicts, "folders": [str(c.path) for c in results.cases]}, job.output.section)


def _study(job: Any) -> Any:
    """Not annotated as a `Study`, whose figures would then count as code that every job uses."""
    module, name = job.params.study
    return next(study for study in import_module(f"statewise_studies.{module}").STUDIES if study.name == name)
