import subprocess
import sys

import pytest
from structures import KINDS, fitted, generated, table

import statewise as sw
from statewise.emissions.choices import keywords_of


@pytest.mark.parametrize("kind", KINDS)
def test_an_emissions_keywords_ask_for_the_same_emission(kind):
    model, (families, keywords) = fitted(kind).model, KINDS[kind]
    found = keywords_of(model.emission, model.columns)
    again = sw.fit(table(generated(), families), 2, threads=1, max_iterations=1, **keywords | found).model
    assert (again.emission.name, again.emission.n_parameters) == (model.emission.name, model.emission.n_parameters)
    assert keywords_of(again.emission, again.columns) == found


def test_a_lag_of_only_some_columns_is_autoregressive():
    lagged = sw.Autoregressive.from_parameters([[0]], [[[[0.5]]]], [[[1]]])
    mixture = sw.Mixture.from_parameters([[0.5, 0.5]], [[0, 4]], [[1, 1]])
    model = sw.Model([1], [[1]], {"a": lagged, "b": sw.Gamma([1], [1], zero_mass=[0.1]), "c": mixture})
    emission = {"a": sw.Autoregressive(1), "b": "gamma", "c": sw.Mixture(2)}
    expected = {"emission": emission, "lag": 0, "shared": (), "per_sequence": (), "outliers": False}
    assert keywords_of(model.emission, model.columns) == expected


def test_the_names_of_the_families_need_no_heavy_import():
    code = "import sys, statewise.emissions.distributions; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
