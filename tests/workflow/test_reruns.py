import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from statewise_studies.planner.digest import PACKAGE
from statewise_studies.planner.folder import lock_folder


def test_a_second_run_has_nothing_to_do(copy):
    assert "Nothing to be done" in copy.run(jobs_per_study=8)


def test_one_studys_settings_rerun_that_study_alone(copy):
    stages = ("select-1-of-2", "select-2-of-2", "gather")
    expected = {f"experiments/generated_faces/{stage}" for stage in stages} | {"present/generated_faces", "report"}
    assert copy.due(jobs_per_study=8, generated_faces={"protocol": {"max_states": 4}}) == expected


@pytest.mark.parametrize(
    ("edited", "studies"),
    [
        ("studies/paper/figures.py", set()),
        ("features/dct.py", {"generated_faces"}),
        ("selection/criteria.py", {"table1", "generated_faces"}),
    ],
)
def test_edited_code_reruns_what_uses_it(copy, edited, studies):
    package = shutil.copytree(PACKAGE, copy.folder / "src/statewise", ignore=shutil.ignore_patterns("__pycache__"))
    (package / edited).write_text((package / edited).read_text() + "\nEDITED = True\n")
    due = copy.due(jobs_per_study=8, environment={"PYTHONPATH": str(package.parent)})
    assert "report" in due
    assert {job.split("/")[1] for job in due if job.startswith("experiments/")} == studies


def test_kills_one_core_and_another_cut_give_the_same_tables(finished, workflow):
    chance = random.Random(0)
    for _ in range(4):
        with subprocess.Popen(
            workflow.command(cores=1), cwd=workflow.folder, stderr=subprocess.PIPE, text=True, start_new_session=True
        ) as run:
            moment = chance.choice(["Building DAG", "Execute 1 jobs", "Finished job"])
            assert any(moment in line for line in run.stderr)
            time.sleep(chance.uniform(0, 1))
            os.killpg(run.pid, signal.SIGKILL)
    assert "Nothing to be done" not in workflow.run(cores=1)
    assert not list(workflow.folder.glob("results/**/.partial-*"))

    for table in (finished.folder / "results/tables").iterdir():
        name = f"tables/{table.name}"
        if not table.stem.endswith("_times"):
            assert workflow.read(name) == finished.read(name), name


def test_a_live_run_keeps_a_second_one_out(workflow):
    lock_folder(workflow.folder / ".snakemake")
    assert "Another run" in workflow.run(succeeds=False)
    assert not list(workflow.folder.glob("results/experiments/*/*"))
