"""results/report.html, the same verdicts and tables as Markdown, and the table of claims."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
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
from statewise.tasks.selecting import optional_files_in
from statewise_studies.frame.case import Settings
from statewise_studies.frame.exhibits import TABLES, Picture, lay_out, text, write_table
from statewise_studies.frame.markup import escape_markdown
from statewise_studies.frame.panels import DPI
from statewise_studies.frame.study import Study
from statewise_studies.frame.units import kept
from statewise_studies.frame.verdicts import RULE, UNDECIDED, Verdict
from statewise_studies.registry import builtin_studies

_QUICK = "This was a quick run on very little data. It shows that the workflow runs, and is no evidence for any claim."
_CSS_PIXELS_PER_INCH = 96
_CLAIM_COLUMNS = ["claim", "verdict", "depends_on", "evidence", "needs", "study", "key"]


def write_report(
    sections: Mapping[str, str],
    missing: Mapping[str, Sequence[str]],
    own: Mapping[str, Mapping[str, Any]],
    left_out: Sequence[Sequence[str]],
    config: Settings,
    provenance: Mapping[str, str],
) -> None:
    """`sections` has the file that each study left, and `missing` the absent data of each study that was wanted."""
    studies = builtin_studies()
    kept_by = {name: kept(path) for name, path in sections.items()}
    claims = [
        claim
        for name, absent in missing.items()
        for claim in _claims(studies[name], kept_by[name]["verdicts"] if name in kept_by else {}, absent)
    ]
    table = pd.DataFrame(claims, columns=_CLAIM_COLUMNS)
    shown = [text("Claim", "claim"), text("Verdict", "verdict"), text("Depends on", "depends_on")]
    write_table(TABLES, "claims", table, lay_out(table, "The verdict on each claim", RULE, shown))
    values: dict[str, Any] = {
        "title": "statewise results",
        "claims": {heading: [c for c in claims if c["of"] == heading] for heading in (c["of"] for c in claims)},
        "intros": {study.claims_of: study.claims_intro for study in studies.values() if study.claims_intro},
        "rule": RULE,
        "sections": [
            _section(studies[name], content["shown"], content["folders"]) for name, content in kept_by.items()
        ],
        "own": [_own_section(name, **entry) for name, entry in own.items()],
        "left_out": left_out,
        "credits": list(dict.fromkeys(data.credit for name in sections for data in studies[name].needs)),
        "provenance": provenance,
        "seed": config["seed"],
        "quick": _QUICK if config["quick"] and sections else "",
        "config": yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
    }
    write_text("results/summary.md", _templates().get_template("summary.md").render(values))
    write_text("results/report.html", _templates().get_template("results.html").render(values))


def _claims(study: Study, verdicts: Mapping[str, Verdict], absent: Sequence[str]) -> list[dict[str, Any]]:
    rows = []
    for key, sentence in study.claims.items():
        verdict = verdicts.get(key, Verdict(UNDECIDED, "It was not tested in this run."))
        link = _anchor(study, verdict.exhibit) if key in verdicts else ""
        about = {"needs": ", ".join(absent), "study": study.name, "key": key, "of": study.claims_of, "link": link}
        rows.append({"claim": sentence, **verdict._asdict(), **about})
    return rows


def _anchor(study: Study, exhibit: str) -> str:
    """That of the first exhibit of this name, or else of the study."""
    return next((_id(shown) for shown in study.exhibits if shown.name == exhibit), f"study-{study.name}")


def _id(exhibit: Any) -> str:
    return f"{'figure' if isinstance(exhibit, Picture) else 'table'}-{exhibit.name}"


def _place(exhibit: Any) -> str:
    return "linked" if getattr(exhibit, "linked", False) else "folded" if exhibit.folded else "open"


def _section(study: Study, shown: Sequence[Any], folders: Sequence[str]) -> dict[str, Any]:
    exhibits = [
        {"id": _id(exhibit), "place": _place(exhibit), "files": _links(exhibit.files)}
        | ({"caption": content, **_image(exhibit.files[0])} if isinstance(exhibit, Picture) else {"table": content})
        for exhibit, content in zip(study.exhibits, shown, strict=True)
    ]
    files = [f"{folder}/{name}" for folder in folders for name in study.files]
    return {"study": study, "exhibits": exhibits, "files": _links(files, f"results/experiments/{study.name}")}


def _own_section(name: str, folder: str, files: Sequence[str]) -> dict[str, Any]:
    body = Markup(Path(folder, "parts", "section.html").read_text(encoding="utf-8"))
    files = [*files, *sorted(optional_files_in(Path(folder)))]
    return {"name": name, "body": body, "files": _links([f"{folder}/{file}" for file in files], folder)}


def _links(files: Sequence[str], folder: str = "") -> list[tuple[str, str]]:
    """Each file's name (from `folder`, if one is given), and its address from the page."""
    paths = [path for path in map(Path, files) if path.parent.name != "parts"]
    return [(str(path.relative_to(folder or path.parent)), quote(str(path.relative_to("results")))) for path in paths]


def _image(path: str) -> dict[str, Any]:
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
