"""What one run does: its studies and their cases, the sections of its page, and what it has to leave out."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from statewise_studies.frame.archives import PublicData, find_archive
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.study import Study
from statewise_studies.own import own_case
from statewise_studies.planner.invocation import Invocation
from statewise_studies.presentation.section import Section
from statewise_studies.presentation.sections import SECTIONS
from statewise_studies.registry import STUDIES


class Gap(NamedTuple):
    """Something that a run leaves out."""

    what: str
    why: str
    command: str  # that gets it; empty if none does


class Run:
    """The plan of one run. A method answers for the target `extended` if told so, and otherwise for the default one."""

    def __init__(self, config: Settings, invocation: Invocation) -> None:
        self.config = config
        self.invocation = invocation
        needed = {data for study in STUDIES.values() for data in (*study.needs, *study.may_use)}
        self._absent = {data for data in needed if not find_archive(data, config["data_dir"])}
        # Absent files only: Snakemake deletes a rule's output before it runs the rule.
        self.downloads = sorted((data for data in self._absent if data.url and config["download"]), key=str)
        self.cases = {name: self._cases(study) for name, study in STUDIES.items() if not self.missing(name)}
        self.own = {name: own_case(config, name) for name in config["studies"]}

    def missing(self, name: str) -> list[PublicData]:
        """The data that a study needs, and that is neither there nor to be downloaded."""
        needs = STUDIES[name].needs if name in STUDIES else ()
        return [data for data in needs if data in self._absent and data not in self.downloads]

    def data_file(self, data: PublicData) -> str:
        return str(Path(self.config["data_dir"], data.file_name))

    def _cases(self, study: Study) -> list[Case]:
        """The study's cases, each with the public data that it uses in its source."""
        needs = {"data_dir": self.config["data_dir"], "needs": [data.file_name for data in study.needs]}
        cases = study.cases(self.config, study.name)
        if study.needs:
            cases = [replace(case, source=case.source | needs) for case in cases]
        if study.may_use:
            present = [data for data in study.may_use if data not in self._absent]
            source = {"data_dir": self.config["data_dir"], "also_has": [data.file_name for data in present]}
            files = [self.data_file(data) for data in present]
            cases = [replace(case, source=case.source | source, inputs=[*case.inputs, *files]) for case in cases]
        return cases

    def sources(self, section: Section) -> dict[str, list[Case]]:
        """The cases of its own study, and of those that it reads and that the config asks for."""
        names = [section.name, *(other.name for other in self.wanted(extended=False) if other.name in section.reads)]
        return {name: self.cases[name] for name in names if name in self.cases}

    def wanted(self, extended: bool) -> list[Section]:
        """The sections that the config and the target ask for, whether or not their data is there."""
        names = {name for name, study in STUDIES.items() if self._asks_for(study, extended)}
        sections = []
        for section in SECTIONS.values():
            shows = {section.name} if section.name in STUDIES else set(section.reads)
            if shows & names:
                sections.append(section)
        return sections

    def _asks_for(self, study: Study, extended: bool) -> bool:
        if extended and study.target == "extended":
            return True
        chosen = self.config["paper_studies"]  # true, false or a list of names
        if chosen is True:
            return study.target == "all"
        return study.name in (chosen or ())

    def shown(self, extended: bool) -> list[Section]:
        """The wanted sections that have their data."""
        return [
            section for section in self.wanted(extended) if not self.missing(section.name) and self.sources(section)
        ]

    def missing_data(self, extended: bool) -> dict[str, list[str]]:
        """For each wanted section, the absent files that its study or those that it reads would use."""
        wanted = self.wanted(extended)
        absent = {}
        for section in wanted:
            used = [other for other in wanted if other is section or other.name in section.reads]
            absent[section.name] = sorted({data.file_name for other in used for data in self.missing(other.name)})
        return absent

    def left_out(self, extended: bool) -> list[Gap]:
        """What the run leaves out: studies without their data, parts of studies, and those of the other target."""
        wanted = self.wanted(extended)
        download = self.invocation.again("extended" if extended else "", "download=true")
        gaps = self._gaps_in_data(wanted, downloadable=True, command=download)
        gaps += self._gaps_in_data(wanted, downloadable=False, command="")
        for section in self.shown(extended):
            if section.name in STUDIES:
                gaps += self._gaps_within(section)
        later = [section.title for section in self.wanted(extended=True) if section not in wanted]
        if wanted and later:
            gaps.append(Gap("; ".join(later), "they have a target of their own", self.invocation.again("extended")))
        return gaps

    def _gaps_in_data(self, sections: list[Section], downloadable: bool, command: str) -> list[Gap]:
        """At most one gap, for the sections whose missing data can all be downloaded, or for those where it cannot."""
        titles = []
        files: set[str] = set()
        for section in sections:
            missing = self.missing(section.name)
            if missing and all(data.url for data in missing) == downloadable:
                titles.append(section.title)
                files.update(data.file_name for data in missing)
        if not titles:
            return []
        why = f"{', '.join(sorted(files))} not found in {self.config['data_dir']}"
        return [Gap("; ".join(titles), why, command)]

    def _gaps_within(self, section: Section) -> list[Gap]:
        """What a study that runs has to leave out."""
        study = STUDIES[section.name]
        gaps = [Gap(*caveat) for caveat in study.caveats()]
        absent = [data.file_name for data in study.may_use if data in self._absent]
        if absent:
            why = f"{', '.join(absent)} not found in {self.config['data_dir']}, with no address to download from"
            gaps.append(Gap(f"{section.title}, in part", why, ""))
        return gaps

    def closing_lines(self, extended: bool) -> str:
        """What the workflow prints as it ends."""
        lines = ["Open results/report.html."]
        for gap in reversed(self.left_out(extended)):
            line = f"Left out: {gap.what} ({gap.why})."
            if gap.command:
                line += f" To get it:\n    {gap.command}"
            lines.append(line)
        return "\n".join(lines)
