"""What `help()` shows of the public names."""

import doctest
import inspect
from functools import cached_property
from operator import attrgetter

import pytest

import statewise as sw

WITH_EXAMPLES = [
    *("discover", "select", "fit", "read_table", "load", "cluster", "HMMClassifier"),
    *("Model", "Model.decode", "Model.forecast", "Model.monitor", "Model.named"),
    *("Gaussian", "Poisson", "Categorical"),
]
USED_DIRECTLY = ["Model", "Selection", "FitResult", "Clustering", "HMMClassifier"]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_runs_as_it_stands(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(attrgetter(name)(sw)), {}, name, None, None)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_every_public_name_has_a_docstring():
    assert [name for name in sw.__all__ if not getattr(sw, name).__doc__] == []


@pytest.mark.parametrize("name", USED_DIRECTLY)
def test_every_public_method_and_property_has_a_docstring(name):
    members = inspect.getmembers(getattr(sw, name))
    own = {
        member: value
        for member, value in members
        if not member.startswith("_") and (inspect.isroutine(value) or isinstance(value, property | cached_property))
    }
    assert [member for member, value in own.items() if not inspect.getdoc(value)] == []
