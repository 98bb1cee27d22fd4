import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from statewise.errors import InputError
from statewise_studies.frame.archives import MPEG7, ORL
from statewise_studies.planner.changes import fingerprint
from statewise_studies.planner.invocation import Invocation
from statewise_studies.planner.run import Run


@pytest.fixture
def here(root, tmp_path):
    return Invocation(root, tmp_path)


def test_the_suggested_command_keeps_this_runs_folder_and_settings(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    invocation = Invocation(root, root, [root / "config/quick.yaml"], ["data_dir=my data", "download=false"])
    program, *arguments = shlex.split(invocation.again("extended", "download=true"))
    assert program.endswith("snakemake")
    assert arguments == [
        *("extended", "--cores", "all", "--directory", str(tmp_path), "--configfile", "config/quick.yaml"),
        *("--config", "data_dir=my data", "download=true"),
    ]


def names(run, extended=False):
    return {section.name for section in run.shown(extended)}


def test_an_archive_adds_its_table_and_the_other_is_named_as_left_out(configure, here):
    Path("my data").mkdir()
    Path("my data/att_faces.zip").touch()
    run = Run(configure(data_dir="my data"), here)
    assert {"table1", "table4"} <= names(run) and "table3" not in names(run)
    gap = run.left_out(False)[0]
    assert "Table 3" in gap.what and "Table 4:" not in gap.what
    assert gap.command.endswith("--config download=true")
    assert run.downloads == []


def test_only_absent_archives_are_downloaded(configure, here):
    Path("att_faces.zip").touch()
    run = Run(configure(data_dir=".", download=True), here)
    assert MPEG7 in run.downloads and ORL not in run.downloads
    assert {"table3", "table4"} <= names(run)


def test_the_papers_studies_can_be_switched_off(configure, here):
    run = Run(configure(paper_studies=False), here)
    assert run.shown(False) == run.left_out(False) == []


def test_a_cluster_gets_hundreds_of_jobs_and_a_laptop_a_few_dozen(configure, here):
    def fitting_jobs(cut):
        run = Run(configure(download=True, jobs_per_study=cut), here)
        return sum(case.parts for name in names(run) for case in run.cases.get(name, ()))

    assert fitting_jobs(4) < 100 and fitting_jobs(50) > 200


def test_each_target_shows_its_own_studies(configure, here):
    run = Run(configure(), here)
    assert names(run) < names(run, extended=True) and "recovery" in names(run, extended=True) - names(run)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"input": "absent.csv"}, "studies.s.input: there is no file or folder 'absent.csv'"),
        ({"input": "t.csv", "features": "dct"}, "`features` has a meaning only for a folder of images"),
        ({"input": "t.csv", "label": "y", "evaluate": "leave-one-out", "folds": 3}, "`folds` has a meaning only"),
        ({"input": "t.csv", "label": "y", "evaluate": "split", "test": "t.csv"}, "`evaluate` has a meaning only"),
        ({"input": "t.csv", "label": "y", "test": "t.csv"}, "the test set is the training set"),
        ({"input": "t.csv", "repetitions": 3}, "`repetitions` has a meaning only"),
        ({"input": "t.csv", "protocol": {}, "options": {"max_states": 3}}, "`max_states` cannot be under `options`"),
    ],
)
def test_a_study_that_cannot_mean_what_it_says_is_refused(configure, here, entry, message):
    Path("t.csv").write_text("x,y\n1,a\n")
    with pytest.raises(InputError, match=message):
        Run(configure(studies={"s": entry}), here)


def test_an_experiment_with_an_unknown_model_is_refused(configure, here):
    with pytest.raises(InputError, match="'z' is not among `models`"):
        Run(configure(table1={"experiments": {"a": ["z"]}}), here)


def test_any_one_study_can_run_alone(configure, here):
    assert names(Run(configure(paper_studies=["recovery"]), here)) == {"recovery"}
    assert names(Run(configure(paper_studies=["table1"]), here)) == {"table1", "paper"}


def test_a_study_of_other_studies_waits_for_the_data_of_one(configure, here):
    assert "memory_real" not in names(Run(configure(data_dir="."), here))
    Path("mocap6.mat").touch()
    assert "memory_real" in names(Run(configure(data_dir="."), here))


def test_a_file_added_behind_a_linked_class_folder_is_noticed(configure):
    for folder in ("elsewhere", "images"):
        Path(folder).mkdir()
    Path("elsewhere/1.png").touch()
    Path("images/a").symlink_to("../elsewhere")
    Path("elsewhere/circle").symlink_to("../images")

    before = fingerprint(["images"])
    assert fingerprint(["images"]) == before
    Path("elsewhere/2.png").touch()
    assert fingerprint(["images"]) != before


def test_planning_a_run_and_fitting_import_nothing_that_draws_or_tunes():
    code = "import sys, statewise_studies.planner.run; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"matplotlib", "sklearn"} & set(loaded)
