"""The page's section on an entry of `studies:`, as the command line's own reports have it."""

from __future__ import annotations

from markupsafe import Markup

from statewise.classification.evaluation import Evaluation
from statewise.readers.partitioned import Partitioned
from statewise.reporting.classifier_report import evaluation_section
from statewise.reporting.selection_report import selection_section
from statewise.tasks.findings import Choice, Findings
from statewise.tasks.user_files import read_observations
from statewise_studies.frame.case import Case
from statewise_studies.frame.images import read_source
from statewise_studies.frame.plain_files import read_json
from statewise_studies.frame.study import FINDINGS
from statewise_studies.own import ONE_MODEL, study_of
from statewise_studies.presentation.methods import tables_of

_MOST_ACCURATE = Markup(
    "<h3>The most accurate method: {} with {}</h3>"
    "<p>The counts below are over all its repetitions. It was picked on these same results, which flatters it.</p>"
)


def own_section(case: Case) -> str:
    """The selected model, or the most accurate classifier with its mistakes."""
    if study_of(case) is ONE_MODEL:
        return _model_section(case)
    return _classifier_section(case)


def _model_section(case: Case) -> str:
    plain = read_json(case.path / FINDINGS)
    if plain["choice"] is not None:
        plain["choice"] = Choice(**plain["choice"])
    findings = Findings(**plain)
    data = read_observations(case.settings["input"], case.settings)
    shown = data.sample if isinstance(data, Partitioned) else data
    return selection_section(findings, findings.model.applied_to(shown), shown, level=3)


def _classifier_section(case: Case) -> str:
    findings = read_json(case.path / FINDINGS)
    evaluation = Evaluation(**findings["evaluation"])
    images = None
    if "features" in case.source:
        images = read_source(case.source | {"testing": "test" in case.source})
    calibrating = None
    if "protocol" not in case.settings:
        calibrating = "options: {calibrate: true}"
    section = evaluation_section(evaluation, findings["tested_by"], level=3, images=images, calibrating=calibrating)
    if "differences" in tables_of(case):
        return _MOST_ACCURATE.format(findings["strategy"], evaluation.criterion.upper()) + section
    return section
