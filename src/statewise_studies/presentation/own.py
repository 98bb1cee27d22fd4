"""The page's section on an entry of `studies:`, as the command line's own reports have it."""

from __future__ import annotations

from statewise.classification.evaluation import Evaluation
from statewise.readers.partitioned import Partitioned
from statewise.reporting.classifier_report import evaluation_section
from statewise.reporting.selection_report import selection_section
from statewise.tasks.findings import Choice, Findings
from statewise_studies.frame.case import Case
from statewise_studies.frame.plain_files import read_json
from statewise_studies.own import FINDINGS, observations


def own_section(case: Case) -> str:
    plain = read_json(case.path / FINDINGS)
    if case.settings["classifies"]:
        protocol = plain.pop("protocol")
        return evaluation_section(Evaluation(**plain), protocol, level=3)
    findings = Findings(**plain | {"choice": plain["choice"] and Choice(**plain["choice"])})
    data = observations(case)
    shown = data.sample if isinstance(data, Partitioned) else data
    return selection_section(findings, findings.model.applied_to(shown), level=3)
