"""Things that are declared in one place stay there, and the examples of docs/architecture.md work."""

import ast
import graphlib
import inspect
import runpy
from collections import Counter
from dataclasses import fields
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import statewise as sw
from statewise.basics.keywords import names_of
from statewise.classification.classifier_spec import ClassifierSpec
from statewise.discovery.explanations import EXPLANATIONS
from statewise.emissions.distributions import DISTRIBUTIONS
from statewise.emissions.family import families
from statewise.inference.preparation import prepare
from statewise.selection.select import select_with
from statewise.spec import ModelSpec, SearchSettings
from statewise.tasks.settings import READING
from statewise.transitions.kinds import REFINED_KINDS

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text(encoding="utf-8")
    )
    for path in (ROOT / "src").rglob("*.py")
}


def nodes(tree, kinds):
    return [node for node in ast.walk(tree) if isinstance(node, kinds)]


def test_no_import_runs_in_a_circle():
    """Imports inside functions and for types count too. The front door's names load on first use."""
    imports = {
        name: {
            own if (own := f"{node.module}.{alias.name}") in MODULES else node.module
            for node in nodes(tree, ast.ImportFrom)
            for alias in node.names
        }
        for name, tree in MODULES.items()
        if name != "statewise"
    }
    assert set(graphlib.TopologicalSorter(imports).static_order()) >= set(imports)


def test_no_module_uses_the_private_names_of_another():
    of_other_packages = {"_replace", "_asdict", "_fields", "_covars_", "_get_param_names", "_lbllist"}
    for module, tree in MODULES.items():
        own = {node.name for node in nodes(tree, ast.FunctionDef)}
        own |= {getattr(n, "attr", None) or n.id for n in nodes(tree, ast.Attribute | ast.Name) if is_assigned(n)}
        used = {node.attr for node in nodes(tree, ast.Attribute)} - own - of_other_packages
        used |= {alias.name for node in nodes(tree, ast.ImportFrom) for alias in node.names}
        assert [name for name in used if name[0] == "_" and name[:2] != "__"] == [], module


def is_assigned(node):
    return isinstance(node.ctx, ast.Store)


def test_no_two_public_classes_have_one_name():
    names = Counter(node.name for tree in MODULES.values() for node in nodes(tree, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def keywords(function):
    return {name: p.default for name, p in inspect.signature(function).parameters.items() if p.kind is p.KEYWORD_ONLY}


def defaults(*kinds):
    return {own.name: None if own.default == () else own.default for k in kinds for own in fields(k) if own.metadata}


@pytest.mark.parametrize(
    ("function", "added", "left_out"),
    [
        (sw.select, {"progress": None, "initial": None}, ()),
        (
            sw.fit,
            {"progress": None, "initial": None, "fixed": None},
            ("min_states", "max_states", "strategy", "criterion"),
        ),
        (sw.HMMClassifier, defaults(ClassifierSpec), ()),
    ],
)
def test_the_signatures_have_every_keyword_with_its_default(function, added, left_out):
    declared = defaults(ModelSpec, SearchSettings) | added
    assert keywords(function) == {name: default for name, default in declared.items() if name not in left_out}


def test_the_flags_of_reading_are_those_of_read_table():
    assert set(keywords(sw.read_table)) == set(names_of(READING))


def test_every_built_in_family_is_registered_and_in_the_help():
    assert {name for name, own in families().items() if own.__module__.startswith("statewise.")} == set(DISTRIBUTIONS)
    assert all(name in sw.select.__doc__ for name in DISTRIBUTIONS)


def test_the_example_of_a_chain_and_its_keyword(request):
    example = runpy.run_path(ROOT / "docs/examples/paused.py")
    request.addfinalizer(REFINED_KINDS.pop)
    rng = np.random.default_rng(0)
    paused = rng.random(2000) < 0.6
    states = np.cumsum(~paused & (rng.random(2000) < 0.3)) % 2
    frame = pd.DataFrame({"x": rng.normal(3.0 * states), "idle": paused.astype(int)})
    model = select_with(prepare(sw.read_table(frame), example["PausedSpec"](paused="idle")), SearchSettings()).model
    steps = pd.crosstab(states[:-1][~paused[1:]], states[1:][~paused[1:]], normalize="index")
    np.testing.assert_allclose(model.transitions, steps, atol=0.03)
    assert not np.diff(model.decode(frame))[paused[1:]].any()

    with pytest.raises(sw.InputError, match="one kind of chain"):
        select_with(prepare(sw.read_table(frame), example["PausedSpec"](paused="idle", stays="free")), SearchSettings())

    densities = stats.norm.pdf(frame[["x"]][:8], model.emission.means[:, 0], model.emission.variances[:, 0] ** 0.5)
    tables = np.where(paused[1:8, None, None], np.eye(2), model.transitions)
    total = sum(
        model.start[path[0]] * tables[range(7), path[:-1], path[1:]].prod() * densities[range(8), path].prod()
        for path in product((0, 1), repeat=8)
    )
    assert model.log_likelihood(frame[:8]) == pytest.approx(np.log(total))


def test_the_example_of_an_explanation(request):
    runpy.run_path(ROOT / "docs/examples/equal_spreads.py")
    request.addfinalizer(EXPLANATIONS.pop)
    found = sw.discover(np.random.default_rng(0).normal(np.repeat([0, 4, 8, 4, 0, 8], 200)))
    assert found.model.n_states == 3 and found.model.spec.shared == ("sd",)
    assert "one standard deviation for all states" in " ".join(found.explanation)


def test_the_example_of_a_family_with_known_values(request, tmp_path):
    binomial = runpy.run_path(ROOT / "docs/examples/binomial.py")["Binomial"]
    request.addfinalizer(lambda: families().pop(binomial.name))
    rng = np.random.default_rng(0)
    trials = rng.integers(5, 60, 800)
    frame = pd.DataFrame({"hits": rng.binomial(trials, np.repeat([0.2, 0.6, 0.2, 0.6], 200)), "trials": trials})
    sw.select(frame, emission=binomial).model.save(tmp_path / "model.json")
    model = sw.load(tmp_path / "model.json")
    np.testing.assert_allclose(model.emission.describe()["x p"], [0.2, 0.6], atol=0.02)
    ahead = model.forecast(frame, 2, covariates={"trials": [10, 100]})
    np.testing.assert_allclose(ahead["hits_mean"], [6, 60], rtol=0.05)
