"""results/report.html, the same verdicts and tables as Markdown, and the table of claims."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import pandas as pd
import yaml
from markupsafe import Markup
from PIL import Image

from statewise.basics.output import write_text
from statewise.reporting.page import environment
from statewise_studies.frame.case import Case, Results, Settings
from statewise_studies.frame.plain_files import read_json
from statewise_studies.frame.study import FINDINGS, Study
from statewise_studies.frame.trials import Rows
from statewise_studies.own import ONE_MODEL, optional_files, study_of
from statewise_studies.presentation.exhibits import (
    TABLE_FOLDER,
    TABLE_FORMATS,
    Picture,
    Table,
    lay_out,
    text,
    write_table,
)
from statewise_studies.presentation.markup import escape_markdown
from statewise_studies.presentation.methods import STUDY_TABLES, comparison, tables_of
from statewise_studies.presentation.overview import methods_in_words, outcome_in_words
from statewise_studies.presentation.panels import DPI
from statewise_studies.presentation.section import Section
from statewise_studies.presentation.sections import SECTIONS
from statewise_studies.presentation.verdicts import RULE, UNDECIDED, Verdict
from statewise_studies.registry import STUDIES

_QUICK = "This was a quick run on very little data. It shows that the workflow runs, and is no evidence for any claim."
_CSS_PIXELS_PER_INCH = 96
_CLAIM_COLUMNS = ["claim", "verdict", "depends_on", "evidence", "needs", "study", "key", "finding"]


def write_report(
    sources: Mapping[str, Mapping[str, Sequence[Settings]]],
    missing: Mapping[str, Sequence[str]],
    own: Mapping[str, Settings],
    left_out: Sequence[Sequence[str]],
    config: Settings,
    provenance: Mapping[str, str],
) -> None:
    """Writes the page, the summary in Markdown and the table of claims.

    `sources` has the cases behind each section that is shown, and `missing` the absent data of each wanted one.
    """
    results = {name: Results.named(name, cases) for name, cases in sources.items()}
    claims = []
    for name, absent in missing.items():
        claims += _claims(SECTIONS[name], results.get(name), absent)
    sections = [_section(SECTIONS[name], found) for name, found in results.items()]
    if claims:
        _write_claims(claims)
    values: dict[str, Any] = {
        "title": "statewise results",
        "claims": _by_heading(claims),
        "intros": {section.claims_of: section.claims_intro for section in SECTIONS.values() if section.claims_intro},
        "headlines": _headlines(results),
        "leading": _leading_exhibits(sections),
        "rule": RULE,
        "sections": sections,
        "own": [_own_section(name, Case(**case)) for name, case in own.items()],
        "left_out": left_out,
        "credits": _credits(results),
        "provenance": provenance,
        "seed": config["seed"],
        "quick": _QUICK if config["quick"] and sections else "",
        "config": yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
    }
    write_text("results/summary.md", _templates().get_template("summary.md").render(values))
    write_text("results/report.html", _templates().get_template("results.html").render(values))


def _write_claims(claims: Rows) -> None:
    table = pd.DataFrame(claims, columns=_CLAIM_COLUMNS)
    shown = [text("Claim", "claim"), text("Verdict", "verdict"), text("Finding", "finding")]
    write_table(TABLE_FOLDER, "claims", table, lay_out(table, "The verdict on each claim", RULE, shown))


def _by_heading(claims: Rows) -> dict[str, Rows]:
    grouped: dict[str, Rows] = {}
    for claim in claims:
        grouped.setdefault(claim["of"], []).append(claim)
    return grouped


def _headlines(results: Mapping[str, Results]) -> dict[str, str]:
    """The sentence that stands above the claims, for each heading that has one."""
    headlines = {}
    for name, found in results.items():
        section = SECTIONS[name]
        if section.headline:
            headlines[section.claims_of] = section.headline(found)
    return headlines


def _leading_exhibits(sections: Rows) -> Rows:
    """The exhibits that stand at the top of the page."""
    leading = []
    for section in sections:
        leading += [exhibit for exhibit in section["exhibits"] if exhibit["place"] == "leading"]
    return leading


def _credits(section_names: Iterable[str]) -> list[str]:
    """The credit for each set of public data that these sections rest on, without repeats."""
    studies = [STUDIES[name] for name in section_names if name in STUDIES]
    return list(dict.fromkeys(data.credit for study in studies for data in study.needs))


def _claims(section: Section, results: Results | None, absent: Sequence[str]) -> Rows:
    """A row for each of the section's claims, with its verdict if it was tested."""
    verdicts = section.judge(results) if section.judge and results else {}
    rows = []
    for key, sentence in section.claims.items():
        is_tested = key in verdicts
        verdict = verdicts.get(key, Verdict(UNDECIDED, evidence="", finding="Not tested."))
        rows.append(
            {
                "claim": sentence,
                **verdict._asdict(),
                "needs": ", ".join(absent),
                "study": section.name,
                "key": key,
                "of": section.claims_of,
                "link": _anchor(section, verdict.exhibit) if is_tested else "",
                "tested": is_tested,
                "label": verdict.verdict if is_tested else "not tested",
            }
        )
    return rows


def _anchor(section: Section, exhibit: str) -> str:
    """The id on the page of the first exhibit of this name, or else of the section."""
    return next((_id(shown) for shown in section.exhibits if shown.name == exhibit), f"study-{section.name}")


def _id(exhibit: Table | Picture) -> str:
    return f"{'figure' if isinstance(exhibit, Picture) else 'table'}-{exhibit.name}"


def _place(exhibit: Table | Picture) -> str:
    """Where the page puts an exhibit: at the top, behind a link, behind a click or in the open."""
    if isinstance(exhibit, Table) and exhibit.leading:
        return "leading"
    if isinstance(exhibit, Table) and exhibit.linked:
        return "linked"
    return "folded" if exhibit.folded else "open"


def _exhibit(exhibit: Table | Picture, results: Results) -> dict[str, Any]:
    """What the template needs of a table or a figure."""
    about = {"id": _id(exhibit), "place": _place(exhibit), "files": _links(exhibit.files)}
    if isinstance(exhibit, Picture):
        return {**about, "caption": exhibit.caption, **_image(exhibit.files[0])}
    return {**about, "table": exhibit.shown(results)}


def _section(section: Section, results: Results) -> dict[str, Any]:
    """What the template needs of a built-in section."""
    exhibits = [_exhibit(exhibit, results) for exhibit in section.exhibits]
    files = [file for case in results.cases for file in _files_of(STUDIES[section.name], case)]
    return {"study": section, "exhibits": exhibits, "files": _links(files, f"results/experiments/{section.name}")}


def _files_of(study: Study, case: Case) -> list[str]:
    return [*(f"{case.path}/{file}" for file in study.files), *study.model_files(case)]


def _own_section(name: str, case: Case) -> dict[str, Any]:
    """What the template needs of an entry of `studies:`."""
    study = study_of(case)
    files = [*_files_of(study, case), *(str(case.path / file) for file in optional_files(case))]
    section: dict[str, Any] = {"name": name, "body": "", "files": _links(files, str(case.path)), "exhibits": []}
    if FINDINGS in study.files:
        section["body"] = Markup((case.path / "section.html").read_text(encoding="utf-8"))
    if study is ONE_MODEL:
        section["n_states"] = read_json(case.path / FINDINGS)["model"].n_states
        return section
    if len(tables_of(case)) > 1:
        compared, _ = comparison(case)
        section |= {"outcome": outcome_in_words(compared), "methods": methods_in_words(compared)}
    for table in tables_of(case):
        _, shown = STUDY_TABLES[table](case)
        links = _links([f"{case.path}/{table}.{suffix}" for suffix in TABLE_FORMATS])
        section["exhibits"].append({"id": f"own-{name}-{table}", "place": "open", "files": links, "table": shown})
    return section


def _links(files: Sequence[str], folder: str = "") -> list[tuple[str, str]]:
    """Each file's name (from `folder`, if one is given), and its address from the page."""
    paths = map(Path, files)
    return [(str(path.relative_to(folder or path.parent)), quote(str(path.relative_to("results")))) for path in paths]


def _image(path: str) -> dict[str, Any]:
    """A figure's width on the page, and its bytes in base 64."""
    with Image.open(path) as image:
        width = round(image.width * _CSS_PIXELS_PER_INCH / DPI)
    return {"width": width, "data": base64.b64encode(Path(path).read_bytes()).decode()}


@cache
def _templates() -> jinja2.Environment:
    """The templates of every report, and those beside this file."""
    shared = environment()
    assert shared.loader
    templates = shared.overlay(loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), shared.loader]))
    templates.filters = shared.filters | {"markdown": escape_markdown}
    return templates
