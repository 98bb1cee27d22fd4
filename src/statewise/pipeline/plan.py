"""What one run does: its studies by report section, their files, and what it has to leave out."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection, Iterable
from importlib.util import find_spec
from pathlib import Path

from statewise.io.archives import Archive, find_archive
from statewise.pipeline.config import Settings
from statewise.pipeline.invocation import Invocation
from statewise.pipeline.outputs import FIGURES, TABLE_FORMATS, TABLES, result_files
from statewise.pipeline.sources import code_digest
from statewise.pipeline.studies import ARCHIVES, EXTENDED_STUDIES, PAPER_STUDIES, builtin_studies, own_study

EXTENDED_STAMP = "results/experiments/extended.stamp"
_TITLES = {
    "table3": "Table 3 and Figure 3 (shapes)",
    "table4": "Table 4 (faces)",
    "rich_faces": "faces with richer features",
    "rich_shapes": "all 1,400 shapes",
    "sensitivity": "the sensitivity of Table 4",
    "contours": "variable-length models on real contours",
}


class Run:
    def __init__(self, config: Settings, invocation: Invocation) -> None:
        self.config, self.invocation = config, invocation
        self.absent = {a for a in ARCHIVES.values() if not find_archive(a, config["data_dir"])}
        chosen = config["paper_studies"]
        self.wanted = [name for name in PAPER_STUDIES if chosen is True or name in (chosen or ())]
        self.has_peer = find_spec("hmmlearn") is not None
        if not self.has_peer:
            config = config | {"recovery": config["recovery"] | {"peer_methods": []}}
        groups = {
            "paper": [name for name in self.wanted if name != "memory"],
            "memory": [name for name in self.wanted if name == "memory"],
            "extended": list(EXTENDED_STUDIES),
        }
        self.sections = {
            section: [s for name in names if self._has_data(name) for s in builtin_studies(config, name)]
            for section, names in groups.items()
            if any(map(self._has_data, names))
        }
        self.own = [own_study(config, name) for name in config["studies"]]
        self.studies = {s.folder: s for group in (*self.sections.values(), self.own) for s in group}

    def _has_data(self, name: str) -> bool:
        return self.config["download"] or ARCHIVES.get(name) not in self.absent

    @property
    def downloads(self) -> list[Archive]:
        """Absent archives only: Snakemake deletes a rule's output before it runs the rule."""
        return sorted(self.absent, key=str) if self.config["download"] else []

    def code(self, script: str) -> str:
        """As a rule's parameter, this reruns the rule when library code that its script uses changes."""
        return code_digest(self.invocation.root / "workflow" / "scripts" / f"{script}.py")

    def pattern(self, *kinds: str) -> str:
        """A wildcard constraint that matches the folders of the studies of these kinds."""
        return _any_of(folder for folder, study in self.studies.items() if study.kind in kinds)

    def image_pattern(self, *kinds: str) -> str:
        """The same for built-in studies by their kind of features."""
        studies = (study for group in self.sections.values() for study in group if study.images)
        return _any_of(study.folder for study in studies if study.images["features"]["kind"] in kinds)

    def parts(self, folder: str, suffix: str = "") -> list[str]:
        count = self.studies[folder].parts
        return [f"results/{folder}/parts/{part}-of-{count}{suffix}" for part in range(1, count + 1)]

    def results(self, section: str) -> list[str]:
        return [f"results/{s.folder}/{file}" for s in self.sections[section] for file in result_files(s.name)]

    def describe(self, section: str) -> list[Settings]:
        """The section's studies as plain data, without the cut into jobs."""
        return [
            {"name": s.name, "folder": f"results/{s.folder}", "settings": s.settings, "images": s.images}
            for s in self.sections[section]
        ]

    def tables(self, section: str) -> dict[str, str]:
        """Each table's study, by the table's name."""
        return {table: study.name for study in self.sections[section] for table in TABLES[study.name]}

    def figures(self, section: str) -> dict[str, str]:
        return {figure: study.name for study in self.sections[section] for figure in FIGURES[study.name]}

    def table_files(self, section: str) -> list[str]:
        return [f"results/tables/{name}.{suffix}" for name in self.tables(section) for suffix in TABLE_FORMATS]

    def figure_files(self, section: str) -> list[str]:
        return [f"results/figures/{name}.png" for name in self.figures(section)]

    def reported(self, targets: Collection[str]) -> list[str]:
        """The report's sections. Once made, `extended` stays for as long as no refit is due."""
        stamp = Path(EXTENDED_STAMP)
        extended = "extended" in targets or (stamp.is_file() and stamp.read_text() == self.extended_stamp())
        return [section for section in self.sections if extended or section != "extended"]

    def extended_stamp(self) -> str:
        scripts = ("extract_features", "select_classes", "classify", "solve_problems", "compare_on_contours")
        made_from = (self.sections["extended"], [self.code(script) for script in scripts])
        return hashlib.sha256(repr(made_from).encode()).hexdigest()

    def left_out(self, targets: Collection[str]) -> list[Settings]:
        """What is missing from the report, why, and the command that gets it."""
        extended = "extended" in self.reported(targets)
        target = "extended" if extended else ""
        names = [*self.wanted, *(EXTENDED_STUDIES if extended else ())]
        gaps = []
        if missing := [name for name in names if not self._has_data(name)]:
            files = " and ".join(sorted({ARCHIVES[name].file_name for name in missing}))
            what = "; ".join(_TITLES[name] for name in missing)
            why = f"{files} not found in {self.config['data_dir']}"
            gaps.append((what, why, self.invocation.again(target, "download=true")))
        if extended and not self.has_peer:
            gaps.append(("hmmlearn in the recovery suite", "it is not installed", "pip install hmmlearn"))
        if self.wanted and not extended:
            what = "The recovery suite, richer features and the sensitivity of Table 4"
            gaps.append((what, "they have a target of their own", self.invocation.again("extended")))
        return [dict(zip(("what", "why", "command"), gap, strict=True)) for gap in gaps]

    def closing_lines(self, targets: Collection[str]) -> str:
        lines = ["Open results/report.html."]
        for gap in reversed(self.left_out(targets)):
            lines += [f"Left out: {gap['what']} ({gap['why']}). To get it:", f"    {gap['command']}"]
        return "\n".join(lines)


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"
