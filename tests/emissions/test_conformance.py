import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from conformance import check_family
from scipy import stats

import statewise as sw
from statewise.emissions.distributions import DISTRIBUTIONS
from statewise.emissions.family import families

EXAMPLE = Path(__file__).parents[2] / "docs/examples/gumbel.py"


class WrappedCauchy:
    """SciPy's lives on (0, 2 pi), around 0."""

    def __init__(self, mean, concentration):
        self.pdf = lambda x: stats.wrapcauchy.pdf((x - mean) % (2 * np.pi), concentration)
        self.logpdf = lambda x: np.log(self.pdf(x))


class SurplusZeros:
    def __init__(self, counts, zeros):
        self.logpmf = lambda x: np.log(zeros * (x == 0) + (1 - zeros) * counts.pmf(x))
        self.cdf = lambda x: zeros * (x >= 0) + (1 - zeros) * counts.cdf(x)
        self.mean = lambda: (1 - zeros) * counts.mean()


# The angles' second state straddles pi.
CASES = {
    "gaussian": ({"mean": [0, 4], "sd": [1, 2]}, stats.norm),
    "student-t": ({"mean": [0, 6], "scale": [1, 2], "df": [3, 5]}, lambda m, s, df: stats.t(df, m, s)),
    "gamma": ({"mean": [1, 6], "sd": [1.2, 2]}, lambda m, s: stats.gamma((m / s) ** 2, scale=s**2 / m)),
    "log-normal": ({"median": [1, 6], "sigma": [0.7, 0.3]}, lambda m, s: stats.lognorm(s, scale=m)),
    "weibull": ({"scale": [1, 6], "shape": [0.9, 3]}, lambda s, k: stats.weibull_min(k, scale=s)),
    "beta": ({"mean": [0.2, 0.8], "precision": [4, 15]}, lambda m, p: stats.beta(m * p, (1 - m) * p)),
    "von-mises": ({"mean": [-0.3, 3], "concentration": [8, 1.5]}, lambda m, k: stats.vonmises(k, m)),
    "wrapped-cauchy": ({"mean": [-0.3, 3], "concentration": [0.8, 0.5]}, WrappedCauchy),
    "poisson": ({"rate": [1.5, 9]}, stats.poisson),
    "negative-binomial": ({"mean": [2, 20], "size": [1.5, 6]}, lambda m, r: stats.nbinom(r, r / (r + m))),
    "zero-inflated-poisson": ({"rate": [3, 12], "zeros": [0.3, 0.1]}, lambda m, z: SurplusZeros(stats.poisson(m), z)),
    "zero-inflated-negative-binomial": (
        {"mean": [5, 40], "size": [6, 9], "zeros": [0.3, 0.1]},
        lambda m, r, z: SurplusZeros(stats.nbinom(r, r / (r + m)), z),
    ),
}


@pytest.fixture
def example():
    yield runpy.run_path(EXAMPLE)["Gumbel"]
    families().pop("gumbel", None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in DISTRIBUTIONS if not families()[name].known])
def test_a_built_in_family_conforms(name):
    check_family(families()[name], *CASES[name])


@pytest.mark.filterwarnings("error")
def test_the_example_in_the_docs_conforms(example):
    check_family(example, {"mode": [0, 5], "scale": [1, 2]}, stats.gumbel_r)


def test_the_example_in_the_docs_runs(example, capsys):
    runpy.run_path(EXAMPLE, run_name="__main__")
    assert "2 states, gumbel" in capsys.readouterr().out


def test_a_file_names_its_missing_family_and_imports_nothing(example, tmp_path, monkeypatch):
    sw.Model([1], [[1]], example([0], [1])).save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["statewise_format"] == 4
    del families()["gumbel"]
    (tmp_path / "gumbel.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(sw.InputError, match="'gumbel' is not built in"):
        sw.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cdf": None}, "must define cdf"),
        ({"name": "gamma"}, "built in"),
        ({"support": "complex"}, "support"),
        ({"parameters": {"mode": "probit"}}, "link for mode"),
    ],
)
def test_a_faulty_declaration_is_refused(example, change, message):
    with pytest.raises(sw.InputError, match=message):
        type("Faulty", (example,), {"name": "faulty"} | change)


@pytest.mark.parametrize(
    ("emission", "message"),
    [
        (lambda: sw.Gamma([1, 2]), "parameters of gamma are mean, sd"),
        (lambda: sw.Gamma([1, 2], [1, -1]), "sd must be positive"),
        (lambda: sw.Beta([0.5, 1], [2, 2]), "mean must be between 0 and 1"),
        (lambda: sw.Gamma([1, 2], [1, 1, 1]), "one value per state"),
        (lambda: sw.VonMises([1, 2], [1, 1], zero_mass=[0.1, 0.1]), "parameters of von-mises"),
        (lambda: {"a": sw.Gamma([1, 2], [1, 1]), "b": sw.Poisson([1])}, "same number of states"),
    ],
)
def test_faulty_parameters_by_hand_are_refused(emission, message):
    with pytest.raises(sw.InputError, match=message):
        sw.Model([0.5, 0.5], np.eye(2), emission())
