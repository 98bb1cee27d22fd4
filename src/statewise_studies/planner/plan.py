"""What one run does: its studies and their cases, their files, and what it has to leave out."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from statewise_studies import jobs, own
from statewise_studies.frame.archives import PublicData, find_archive
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.study import Study
from statewise_studies.planner.digest import code_digest
from statewise_studies.planner.invocation import Invocation
from statewise_studies.registry import MODULES, builtin_studies, studies_in

EXTENDED_STAMP = "results/experiments/extended.stamp"
_JOBS = {"units": jobs.select, "gather": jobs.gather}


class Gap(NamedTuple):
    what: str
    why: str
    command: str  # that gets it; empty if none does


class Run:
    def __init__(self, config: Settings, invocation: Invocation) -> None:
        self.config, self.invocation = config, invocation
        self.builtin = builtin_studies()
        self._modules = {name: module for module in (*MODULES, "own") for name in studies_in(module)}
        needed = {data for study in self.builtin.values() for data in study.needs}
        self._absent = {data for data in needed if not find_archive(data, config["data_dir"])}
        self.studies = {name: study for name, study in self.builtin.items() if not self.missing(study)}
        self.own = {name: own.planned(config, name) for name in config["studies"]}
        planned = [(study, case) for study in self.studies.values() for case in self._cases(study)]
        self._by_folder = {case.folder: (study, case) for study, case in (*planned, *self.own.values())}

    # Public data

    @property
    def downloads(self) -> list[PublicData]:
        """Absent files only: Snakemake deletes a rule's output before it runs the rule."""
        return sorted((data for data in self._absent if data.url and self.config["download"]), key=str)

    def missing(self, study: Study) -> list[PublicData]:
        return [data for data in study.needs if data in self._absent and data not in self.downloads]

    def data_file(self, data: PublicData) -> str:
        return str(Path(self.config["data_dir"], data.file_name))

    # Cases, each known by its folder

    def _cases(self, study: Study) -> list[Case]:
        cases = study.cases(self.config, study.name) if study.units else []
        needs = {"data_dir": self.config["data_dir"], "needs": [data.file_name for data in study.needs]}
        return [replace(case, source=case.source | needs) if study.needs else case for case in cases]

    def cases(self, study: Study) -> list[Case]:
        return [case for owner, case in self._by_folder.values() if owner is study]

    def study(self, folder: str) -> Study:
        return self._by_folder[folder][0]

    def case(self, folder: str) -> Case:
        return self._by_folder[folder][1]

    @property
    def fitting(self) -> list[Study]:
        """The studies that have cases, the user's included."""
        return list({study.name: study for study, _ in self._by_folder.values()}.values())

    def pattern(self, applies: Callable[[Study], Any]) -> str:
        """A wildcard constraint that matches the folders of these studies' cases."""
        folders = (folder for folder, (study, _) in self._by_folder.items() if applies(study))
        return "|".join(map(re.escape, folders)) or "(?!)"

    def parts(self, folder: str) -> list[str]:
        count = self.case(folder).parts
        return [f"results/{folder}/parts/{part}-of-{count}.pickle" for part in range(1, count + 1)]

    # What a job is told

    def address(self, study: Study) -> list[str]:
        return [self._modules[study.name], study.name]

    def code(self, study: Study, stage: str) -> str:
        """As a rule's parameter, this reruns the rule when code that the study's stage uses changes."""
        return code_digest(getattr(study, stage), _JOBS.get(stage, jobs.prepare))

    def presenting_code(self, study: Study) -> str:
        return code_digest(jobs.__name__, f"statewise_studies.{self._modules[study.name]}")

    def read_by(self, study: Study) -> list[Study]:
        """The study, and those that it reads and that run whenever it does."""
        beside = self._chosen(extended=study.target == "extended")
        return [study, *(other for other in beside if other.name in study.reads and other.name in self.studies)]

    def plain_cases(self, studies: Iterable[Study]) -> dict[str, list[Settings]]:
        return {study.name: [asdict(case) for case in self.cases(study)] for study in studies}

    def result_files(self, studies: Iterable[Study]) -> list[str]:
        return [f"{case.path}/{file}" for study in studies for case in self.cases(study) for file in study.files]

    # What the page has, and what it lacks

    def wanted(self, targets: Collection[str]) -> list[Study]:
        """What the config and the targets ask for, whether or not its data is there."""
        return self._chosen(self.is_extended(targets))

    def _chosen(self, extended: bool) -> list[Study]:
        chosen = self.config["paper_studies"]
        names = {
            name
            for name, study in self.builtin.items()
            if (extended and study.target == "extended")
            or (study.target == "all" if chosen is True else name in (chosen or ()))
        }
        return [s for s in self.builtin.values() if s.name in names or (not s.units and names & set(s.reads))]

    def reported(self, targets: Collection[str]) -> list[Study]:
        """The wanted studies that have results to show: their own, or those of a study that they read."""
        at_hand = [study for study in self.wanted(targets) if study.name in self.studies]
        return [study for study in at_hand if any(source.units for source in self.read_by(study))]

    @property
    def extended(self) -> list[Study]:
        return [study for study in self.studies.values() if study.target == "extended"]

    def is_extended(self, targets: Collection[str]) -> bool:
        """Once made, the extended studies stay on the page for as long as no refit is due."""
        stamp = Path(EXTENDED_STAMP)
        return "extended" in targets or (stamp.is_file() and stamp.read_text() == self.extended_stamp())

    def extended_stamp(self) -> str:
        stages = ("generate_sequences", "generate_images", "extract_features", "units", "gather")
        code = [self.code(study, stage) for study in self.extended for stage in stages if getattr(study, stage)]
        return hashlib.sha256(repr((self.plain_cases(self.extended), code)).encode()).hexdigest()

    def missing_data(self, targets: Collection[str]) -> dict[str, list[str]]:
        """For each wanted study, the absent files that it or those that it reads would use."""
        wanted = self.wanted(targets)
        used = {s.name: [other for other in wanted if other is s or other.name in s.reads] for s in wanted}
        return {name: sorted({d.file_name for s in studies for d in self.missing(s)}) for name, studies in used.items()}

    def left_out(self, targets: Collection[str]) -> list[Gap]:
        extended, wanted = self.is_extended(targets), self.wanted(targets)
        download = self.invocation.again("extended" if extended else "", "download=true")
        gaps = []
        for command in (download, ""):
            lacking = {s.title: self.missing(s) for s in wanted if self.missing(s)}
            lacking = {title: data for title, data in lacking.items() if all(d.url for d in data) == bool(command)}
            if files := sorted({data.file_name for missing in lacking.values() for data in missing}):
                why = f"{', '.join(files)} not found in {self.config['data_dir']}"
                gaps.append(Gap("; ".join(lacking), why, command))
        gaps += [Gap(*caveat) for study in self.reported(targets) for caveat in study.caveats()]
        later = [s.title for s in self.builtin.values() if s.target == "extended" and s not in wanted]
        if wanted and later:
            gaps.append(Gap("; ".join(later), "they have a target of their own", self.invocation.again("extended")))
        return gaps

    def closing_lines(self, targets: Collection[str]) -> str:
        lines = ["Open results/report.html."]
        for gap in reversed(self.left_out(targets)):
            lines.append(f"Left out: {gap.what} ({gap.why})." + f" To get it:\n    {gap.command}" * bool(gap.command))
        return "\n".join(lines)
