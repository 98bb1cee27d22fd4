"""The manual's Snakefile, which uses the workflow as a module from a folder of its own."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

MANUAL = Path(__file__).parents[2] / "docs/workflow.md"


def snakemake(folder, *arguments, in_module="", at_end=""):
    """Runs the manual's example on the quick config, with further lines in its module statement and at its end."""
    example = re.search(r"```snakemake\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    quick = '"quick": True, "protocol": {"strategies": ["pruning"], "max_states": 5}, '
    (folder / "Snakefile").write_text(example.replace("config: {", f"{in_module}\n    config: {{{quick}") + at_end)
    command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "1"]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_the_module_makes_a_table_from_the_config_that_it_is_given(tmp_path):
    done = snakemake(tmp_path)
    assert done.returncode == 0, done.stdout[-4000:]
    assert (tmp_path / "results/tables/table1.csv").exists()
    selections = pd.read_csv(tmp_path / "results/experiments/table1/selections.csv")
    assert set(selections["strategy"]) == {"pruning"}


def test_a_renamed_target_extended_still_puts_the_longer_studies_on_the_page(tmp_path):
    done = snakemake(tmp_path, "statewise_extended", "--dry-run")
    assert done.returncode == 0, done.stdout[-4000:]
    page_inputs = re.search(r"rule statewise_render_report:\s+input: (.*)", done.stdout)[1]
    assert "results/experiments/coverage/" in page_inputs


@pytest.mark.parametrize(
    ("targets", "said"),
    [
        (["statewise_all"], ["results/report.html"]),
        (["statewise_paper_tables"], ["results/tables/table1.md"]),
        ([], []),  # the user's own rule `all` makes no page
    ],
)
def test_the_closing_lines_follow_the_renamed_targets(tmp_path, targets, said):
    # Snakemake runs no handler of a module by itself. This calls it, and ends the run before any job.
    at_end = "\nonstart:\n    statewise.onsuccess()\n    raise SystemExit(0)\n"
    done = snakemake(tmp_path, *targets, at_end=at_end)
    assert done.returncode == 0, done.stdout[-4000:]
    assert re.findall(r"^Open (\S+)[.,]\s", done.stdout, re.MULTILINE) == said


def test_a_prefix_is_refused(tmp_path):
    done = snakemake(tmp_path, "--dry-run", in_module='prefix: "elsewhere"')
    assert done.returncode != 0
    assert "takes no `prefix`" in done.stdout
