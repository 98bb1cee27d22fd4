import pytest

from statewise_studies import jobs, own, recovery
from statewise_studies.planner.digest import pieces_used
from statewise_studies.registry import builtin_studies

FITTING = [study for study in (*builtin_studies().values(), *own.STUDIES) if study.units]


def modules_used(*roots):
    return {module.removeprefix("statewise.") for module, _ in pieces_used(*roots)}


@pytest.mark.parametrize("study", FITTING, ids=lambda study: study.name)
def test_fits_depend_on_the_kernels_and_on_no_plot(study):
    used = {module.partition(".")[0] for module in modules_used(study.units, study.gather, jobs.select, jobs.gather)}
    assert {"kernels", "selection"} <= used
    assert not {"reporting", "plot", "cli"} & used


def test_a_studys_figure_may_share_a_file_with_its_fits():
    names = {name for module, name in pieces_used(recovery.units) if module == recovery.__name__}
    assert {"run_problem", "SUCCESS_MARGIN"} <= names and not {None, "success_figure", "STUDIES"} & names


def test_fits_of_generated_sequences_depend_on_no_reader():
    study = builtin_studies()["table1"]
    used = modules_used(study.generate_sequences, study.units, jobs.select, "statewise_studies.frame.warm_up")
    assert not {"io.tables", "io.sources", "data.times"} & used


def test_a_study_of_a_users_table_depends_on_how_it_is_read():
    assert "readers.tables" in modules_used(own.selection_units)
