"""Runs each page's Python blocks, and its shell lines that call statewise, in the page's order.

A block is exempt if the line above it is <!-- not run -->. The workflow has tests of its own.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").rglob("*.md")),
    ROOT / "config/README.md",
    ROOT / "results/README.md",
]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(python|sh|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def as_script(page):
    steps = []
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            steps.append(code)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if re.match(r"statewise (?!workflow)", line):
                command = f'"{sys.executable}" -m {line}'
                steps.append(f"__import__('subprocess').run({command!r}, shell=True, check=True)")
    return "\n".join(steps)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if as_script(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data/examples", tmp_path / "data/examples")
    (tmp_path / "page.py").write_text(as_script(page), encoding="utf-8")
    monkeypatch.setenv("MPLBACKEND", "agg")
    run = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    if not (target := page.parent / name if name else page).exists() or not anchor:
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_example_data_is_what_its_script_generates(tmp_path):
    subprocess.run([sys.executable, ROOT / "data/examples/generate.py", tmp_path], check=True)
    for name in ("machines.csv", "steps.csv", "pump.csv", "gestures.csv", "song.txt"):
        assert (tmp_path / name).read_text() == (ROOT / "data/examples" / name).read_text()
