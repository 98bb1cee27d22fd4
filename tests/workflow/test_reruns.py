import os
import random
import shutil
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise_studies.planner.changes import SOURCE
from statewise_studies.planner.folder import lock_folder


def test_a_second_run_has_nothing_to_do(copy):
    assert "Nothing to be done" in copy.run(jobs_per_study=24)


def fitted(due):
    return {job.split("/")[1] for job in due if "/select-" in job}


def test_one_studys_settings_rerun_that_study_alone(copy):
    due = copy.due(jobs_per_study=24, generated_faces={"protocol": {"max_states": 4}})
    assert fitted(due) == {"generated_faces"} and {"tables/generated_faces", "report"} <= due
    assert not any("table1" in job or job.endswith("/features") for job in due)


def edited_source(workflow, file, old, new):
    """The environment in which a run uses a changed copy of the code. Its files keep their old dates."""
    source = shutil.copytree(SOURCE, workflow.folder / "src")
    dates, text = (source / file).stat(), (source / file).read_text()
    assert old in text
    (source / file).write_text(text.replace(old, new))
    os.utime(source / file, (dates.st_atime, dates.st_mtime))
    return {"PYTHONPATH": str(source)}


@pytest.mark.parametrize("records", ["kept", "deleted"])
@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        ("statewise_studies/paper/synthetic.py", "1 / n_states", "1.0 / n_states"),
        ("statewise/selection/criteria.py", "math.log(n_rows) / 2", "math.log(n_rows)"),
    ],
    ids=["a setting", "a study", "the library"],
)
def test_a_change_makes_every_result_below_it_again(copy, change, records):
    if records == "deleted":
        shutil.rmtree(copy.folder / ".snakemake")
    changes = change if isinstance(change, dict) else {"environment": edited_source(copy, *change)}
    due = copy.due("results/tables/table1.csv", jobs_per_study=24, **changes)
    assert {"experiments/table1/generate", "experiments/table1/classify", "tables/table1"} <= due
    assert fitted(due) == {"table1"}


def test_a_change_to_a_figure_refits_nothing(copy):
    environment = edited_source(copy, "statewise_studies/presentation/paper/figures.py", '"density"', '"height"')
    due = copy.due(jobs_per_study=24, environment=environment)
    assert {"figures/figure1", "report"} <= due and not any(job.startswith("experiments/") for job in due)


@pytest.mark.parametrize(("records", "name"), [("kept", "my {rows}.csv"), ("deleted", "rows.csv")])
def test_a_changed_table_is_fitted_again_even_with_an_earlier_date(workflow, records, name):
    table, model = workflow.folder / name, "results/studies/mine/model.json"
    for levels in ([0, 9], [0, 9, 18]):
        pd.DataFrame({"x": np.random.default_rng(0).normal(np.repeat(levels, 80))}).to_csv(table, index=False)
        os.utime(table, (1e9, 1e9 - len(levels)))
        workflow.run(model, paper_studies=False, studies={"mine": {"input": table.name}})
        assert sw.load(workflow.folder / model).n_states == len(levels)
        if records == "deleted":
            shutil.rmtree(workflow.folder / ".snakemake")


def test_kills_one_core_and_another_cut_give_the_same_tables(finished, workflow):
    chance, tables = random.Random(0), [f"results/tables/{study}.csv" for study in workflow.studies]
    for _ in range(4):
        with subprocess.Popen(
            workflow.command(*tables, cores=1),
            cwd=workflow.folder,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as run:
            moment = chance.choice(["Building DAG", "Execute 1 jobs", "Finished job"])
            assert any(moment in line for line in run.stderr)
            time.sleep(chance.uniform(0, 1))
            os.killpg(run.pid, signal.SIGKILL)
    assert "Nothing to be done" not in workflow.run(*tables, cores=1)
    assert not list(workflow.folder.glob("results/**/.partial-*"))

    for table in tables:
        assert (workflow.folder / table).read_bytes() == (finished.folder / table).read_bytes()
    models = "experiments/generated_faces/models/pruning.jsonl"
    assert workflow.read(models) == finished.read(models)


def test_a_live_run_keeps_a_second_one_out(workflow):
    lock_folder(workflow.folder / ".snakemake")
    assert "Another run" in workflow.run(succeeds=False)
    assert not list(workflow.folder.glob("results/experiments/*/*"))
