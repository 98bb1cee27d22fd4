from datetime import date

import pytest
import yaml

from statewise.errors import InputError
from statewise.tasks.settings import CLASSIFYING, MODELLING
from statewise_studies.planner.config import config_schema


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sead": 1}, "top level: unknown key 'sead'"),
        ({"table1": {"repetition": 5}}, "table1: unknown key 'repetition'. The keys are .*repetitions"),
        ({"table4": {"features": {"windows": 8}}}, "table4.features: unknown key 'windows'"),
        ({"table3": {"protocol": {"sizes": 3}}}, "table3.protocol: unknown key 'sizes'"),
        ({"studies": {"s": {"input": "a", "options": {"sizes": 3}}}}, "studies.s.options: unknown key"),
        ({"studies": {"s": {"input": "a", "features": {"kind": "dct", "points": 3}}}}, "unknown key 'points'"),
        ({"studies": {"s": {}}}, "studies.s: 'input' is a required"),
        ({"studies": {"../s": {"input": "a"}}}, "'../s' does not match"),
        ({"table1": {"repetitions": 0}}, "table1.repetitions: 0 is less"),
        ({"table1": {"repetitions": "many"}}, "table1.repetitions: 'many' is not"),
        ({"paper_studies": ["table5"]}, "'table5' is not one of"),
        ({"studies": None}, "studies: None is not"),
        ({"table1": {date(2020, 1, 1): 1}}, "unknown key '2020-01-01'"),
        ({"data_dir": "~no-such-user/data"}, "home folder of an unknown user"),
        ({"protocol": {"min_states": 9, "max_states": 3}}, "  protocol: .*max_states"),
        ({"protocol": {"tolerance": float("nan")}}, "  protocol: .*tolerance"),
        ({"table1": {"protocol": {"min_states": 11}}}, "table1.protocol: .*max_states"),
        ({"table4": {"features": {"coefficients": 9999}}}, "table4.features: .*coefficients"),
        ({"models": {"m": {"means": [0], "variances": [1, 1], "transitions": [[1]]}}}, "models.m: "),
        ({"models": {"m": {"means": [0, 1], "variances": [1, 1], "transitions": [[1], [0, 1]]}}}, "models.m: "),
        ({"models": {"m": {"means": [0], "variances": [1], "transitions": [[2]]}}}, "models.m: "),
        ({"studies": {"s": {"input": "a", "options": {"min_states": 5, "max_states": 2}}}}, "s.options: .*max_states"),
    ],
)
def test_a_bad_config_is_refused_by_key(configure, changes, message):
    with pytest.raises(InputError, match=message):
        configure(**changes)


def test_nested_values_from_the_command_line_get_their_types(configure):
    config = configure(
        protocol={"tolerance": "1e-5", "relative_tolerance": "False", "max_states": "6"},
        studies={"s": {"input": "a", "time": "2020", "options": {"order": "2"}}},
    )
    assert [config["protocol"][key] for key in ("tolerance", "relative_tolerance", "max_states")] == [1e-5, False, 6]
    assert config["studies"]["s"] == {"input": "a", "time": "2020", "options": {"order": 2}}


def test_a_whole_number_with_a_decimal_point_can_be_a_count(configure):
    config = configure(jobs_per_study=2.0, table1={"length": "1e2"})
    assert [repr(config["jobs_per_study"]), repr(config["table1"]["length"])] == ["2", "100"]


def test_the_defaults_are_the_papers_repetitions_and_use_no_network(configure):
    config = configure()
    assert [config[f"table{number}"]["repetitions"] for number in (1, 2, 3, 4)] == [50, 25, 10, 25]
    assert config["download"] is False


def test_every_key_of_the_release_is_still_accepted(configure, root):
    released = yaml.safe_load((root / "tests/fixtures/released/config.yaml").read_text())
    config = configure(**released)
    assert config["studies"] == released["studies"] and config["table1"]["protocol"] == {"max_states": 6}


def test_a_users_key_beats_the_quick_one_which_beats_the_default(configure):
    table1 = configure(quick=True, table1={"length": 77})["table1"]
    assert [table1[key] for key in ("length", "repetitions", "sequences")] == [77, 2, 5]


def test_each_setting_of_the_command_line_is_an_option_of_a_study():
    options = config_schema()["properties"]["studies"]["additionalProperties"]["properties"]["options"]
    assert set(options["properties"]) == {s.name for s in (*MODELLING, *CLASSIFYING) if s.in_studies}
