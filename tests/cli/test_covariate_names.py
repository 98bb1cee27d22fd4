import pytest

from statewise.tasks.keywords import model_keywords


@pytest.mark.parametrize(
    "names, meant",
    [(["arm=drug"], ["arm=drug"]), (["y~x", "y~arm=drug", "z~x"], {"y": ["x", "arm=drug"], "z": ["x"]})],
)
def test_a_tilde_gives_a_covariate_to_one_column_and_an_equals_sign_is_part_of_a_name(names, meant):
    assert model_keywords({"means_on": names})["means_on"] == meant
