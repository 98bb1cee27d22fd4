"""Things that are declared in one place stay there."""

import ast
import inspect
from dataclasses import fields
from pathlib import Path

import statewise as sw
from statewise.basics.keywords import names_of
from statewise.emissions import stored  # noqa: F401  (which imports every emission)
from statewise.emissions.family import TAKEN_NAMES, Family, families
from statewise.emissions.protocols import Emission
from statewise.spec import Options
from statewise.tasks.settings import MODELLING, READING

SOURCE = Path(sw.__file__).parent


def descendants(parent):
    return {name for child in parent.__subclasses__() for name in (child.__name__, *descendants(child))}


def asked_about(tree):
    """The strings that are compared, and the classes that are tested for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare | ast.MatchValue):
            yield from (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("isinstance", "issubclass"):
            yield from (getattr(part, "id", getattr(part, "attr", None)) for part in ast.walk(node.args[1]))


def test_no_code_outside_families_branches_on_one():
    """Studies name the models that they compare. Neither "auto" nor "observed" is a distribution."""
    names = ({*families(), *TAKEN_NAMES} - {"auto", "observed"}) | descendants(Emission) | descendants(Family)
    found = {
        (str(path.relative_to(SOURCE)), name)
        for path in SOURCE.rglob("*.py")
        if path.relative_to(SOURCE).parts[0] not in ("families", "studies")
        for name in asked_about(ast.parse(path.read_text(encoding="utf-8")))
        if name in names
    }
    assert found == set()


def keywords(function):
    return {name: p.default for name, p in inspect.signature(function).parameters.items() if p.kind is p.KEYWORD_ONLY}


def test_the_table_of_settings_matches_the_signatures():
    parts_of_objects = {"states", "components", "max_depth", "context_emissions", "tree", "shrink"}
    of_discover = {"discover", "covariates"}
    assert set(keywords(sw.select)) == set(names_of(MODELLING)) - parts_of_objects - of_discover | {"progress"}
    searching = {"min_states", "max_states", "strategy", "criterion"}
    assert set(keywords(sw.fit)) == set(keywords(sw.select)) - searching | {"initial"}
    assert set(keywords(sw.read_table)) == set(names_of(READING))
    for function in sw.select, sw.fit:
        defaults = {name: value for name, value in keywords(function).items() if name != "initial"}
        given, plain = Options(**defaults), Options()
        assert [f.name for f in fields(Options) if getattr(given, f.name) != getattr(plain, f.name)] == ["clock"]


def test_the_help_of_emission_lists_every_family():
    (emission,) = [setting for setting in MODELLING if setting.name == "emission"]
    for name, family in families().items():
        if family.__module__.startswith("statewise."):
            assert name in emission.help and f'"{name}"' in sw.select.__doc__
