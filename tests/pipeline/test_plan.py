import shlex
from pathlib import Path

import pytest

from statewise.errors import InputError
from statewise.pipeline.invocation import Invocation
from statewise.pipeline.plan import EXTENDED_STAMP, Run
from statewise.pipeline.sources import PACKAGE, sources_of

FITTING = ["select_synthetic", "select_classes", "compare_on_truths", "solve_problems", "select_own"]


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


def names(run, section):
    return [study.name for study in run.sections[section]]


def test_an_archive_adds_its_table_and_the_other_is_named_as_left_out(configure, here):
    Path("my data").mkdir()
    Path("my data/att_faces.zip").touch()
    run = Run(configure(data_dir="my data"), here)
    assert names(run, "paper") == ["table1", "table2", "table4", "generated_shapes", "generated_faces"]
    gap = run.left_out([])[0]
    assert "Table 3" in gap["what"] and "Table 4" not in gap["what"]
    assert gap["command"].endswith("--config download=true")
    assert run.downloads == []


def test_only_absent_archives_are_downloaded(configure, here):
    Path("att_faces.zip").touch()
    run = Run(configure(data_dir=".", download=True), here)
    assert [archive.file_name for archive in run.downloads] == ["MPEG7dataset.zip"]
    assert {"table3", "table4"} <= set(names(run, "paper"))


def test_the_papers_studies_can_be_switched_off(configure, here):
    run = Run(configure(paper_studies=False), here)
    assert run.reported([]) == run.left_out([]) == []


def test_a_cluster_gets_hundreds_of_jobs_and_a_laptop_a_few_dozen(configure, here):
    def fitting_jobs(cut):
        run = Run(configure(download=True, jobs_per_study=cut), here)
        return sum(study.parts for section in run.reported([]) for study in run.sections[section])

    assert fitting_jobs(4) < 30 and fitting_jobs(50) > 200


def test_extended_results_stay_in_the_report_until_they_are_stale(configure, here):
    run = Run(configure(), here)
    assert "extended" not in run.reported([]) and "extended" in run.reported(["extended"])
    Path(EXTENDED_STAMP).parent.mkdir(parents=True)
    Path(EXTENDED_STAMP).write_text(run.extended_stamp())
    assert "extended" in Run(configure(table1={"repetitions": 3}), here).reported([])
    assert "extended" not in Run(configure(recovery={"problems": 3}), here).reported([])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"input": "absent.csv"}, "studies.s.input: there is no file or folder 'absent.csv'"),
        ({"input": "t.csv", "features": "dct"}, "`features` has a meaning only for a folder of images"),
        ({"input": "t.csv", "label": "y", "evaluate": "leave-one-out", "folds": 3}, "`folds` has a meaning only"),
        ({"input": "t.csv", "label": "y", "evaluate": "split", "test": "t.csv"}, "`evaluate` has a meaning only"),
    ],
)
def test_a_study_that_cannot_mean_what_it_says_is_refused(configure, here, entry, message):
    Path("t.csv").write_text("x,y\n1,a\n")
    with pytest.raises(InputError, match=message):
        Run(configure(studies={"s": entry}), here)


@pytest.mark.parametrize("script", FITTING)
def test_fits_depend_on_the_kernels_and_on_no_plot(root, script):
    used = {source.relative_to(PACKAGE).parts[0] for source in sources_of(root / f"workflow/scripts/{script}.py")}
    assert {"kernels", "selection"} <= used
    assert not {"reporting", "plot.py", "cli"} & used
