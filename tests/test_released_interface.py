"""Whatever a program could rely on in a release is still there.

Each file in fixtures/released is what `interface` gave at that release: run this file to print one.
"""

import inspect
import io
import json
import re
import tempfile
from contextlib import chdir, redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import statewise as sw
from statewise.cli.app import app

ROOT = Path(__file__).parents[1]
RELEASES = sorted((ROOT / "tests/fixtures/released").glob("interface-*.json"))
MACHINES, GESTURES = (ROOT / "data/examples" / name for name in ("machines.csv", "gestures.csv"))
CLASSES = "--sequence take --label gesture --states 2"
COMMANDS = {
    "select": f"select {MACHINES} --sequence machine --time hour --out select",
    "decode": f"decode select {MACHINES} --probabilities filter --out decode/out.csv",
    "score": f"score select {MACHINES} --out score/out.csv",
    "forecast": f"forecast select {MACHINES} --out forecast/out.csv",
    "sample": "sample select --out sample/out.csv",
    "train": f"train {GESTURES} {CLASSES} --out train",
    "classify": f"classify train {GESTURES} --probabilities --out classify/out.csv",
    "evaluate": f"evaluate {GESTURES} {CLASSES} --folds 2 --out evaluate",
    "discover": f"discover {MACHINES} --sequence machine --time hour --states 3 --out discover",
    "monitor": f"monitor select {MACHINES} --out monitor",
    "cluster": f"cluster {GESTURES} --sequence take --columns dx,dy --groups 2 --states 2 --out cluster",
}
RESULTS = ("Selection", "FitResult", "Clustering")  # which a search returns, and nobody builds


# The record of 1.1.0 also lists the inner workings of emissions, which its docs never showed.
OF_EMISSIONS = {"name", "describe", "means", "variances", "covariances", "rates", "probabilities", "symbols"}
OF_EMISSIONS |= {"intercepts", "coefficients", "weights"}


def documented(interface):
    calls = interface["signatures"].items()
    interface["signatures"] = {name: old for name, old in calls if not name.startswith(("Categorical.", "Poisson."))}
    for name, old in interface["attributes"].items():
        if name[0].islower() and " " not in name:
            old[:] = OF_EMISSIONS.intersection(old)
    return interface


def parameters(function):
    return [[p.name, p.kind.name, repr(p.default)] for p in inspect.signature(function).parameters.values()]


def methods(kind):
    """The public methods of a class, with those that it inherits from within statewise."""
    ours = {name for base in kind.__mro__ if base.__module__.startswith("statewise") for name in vars(base)}
    return {name: own for name, own in inspect.getmembers(kind, inspect.isfunction) if name[0] != "_" and name in ours}


def signatures():
    found = {name: getattr(sw, name) for name in sw.__all__ if name not in ("plot", "InputError")}
    for name, kind in list(found.items()):
        if inspect.isclass(kind):
            found |= {f"{name}.{own}": method for own, method in methods(kind).items()}
    found |= {f"plot.{name}": getattr(sw.plot, name) for name in sw.plot.__all__}
    return {name: parameters(item) for name, item in found.items() if name not in RESULTS}


def attributes():
    rows = np.random.default_rng(0).poisson(np.repeat([2, 9], 60)[:, None], (120, 2))
    selection = sw.select(rows, max_states=2)
    families = "gaussian-diag", "gaussian-full", "poisson", "categorical", sw.Autoregressive(), sw.Mixture()
    emissions = [sw.fit(rows, 2, emission=family).model.emission for family in families]
    emissions.append(sw.fit(rows[:, 0], emission="observed").model.emission)
    objects = {"Selection": selection, "FitResult": sw.fit(rows, 2), "Model": selection.model}
    objects["Clustering"] = sw.cluster(np.split(rows, 6), n_groups=2, n_states=1)
    objects |= {emission.name: emission for emission in emissions}
    public = {name: [a for a in dir(item) if a[0] != "_"] for name, item in objects.items()}
    tables = {f"{emission.name} describe": list(emission.describe()) for emission in emissions}
    return public | tables | {"Selection.table": list(selection.table)}


def flags():
    commands = typer.main.get_command(app).commands
    return {name: [o for p in command.params for o in p.opts + p.secondary_opts] for name, command in commands.items()}


@cache
def outputs():
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        for name, command in COMMANDS.items():
            Path(folder, name).mkdir()
            assert not app(command.split(), standalone_mode=False), name
        files = {str(path.relative_to(folder)): path for path in sorted(Path(folder).glob("*/*"))}
        return {name: list(pd.read_csv(path)) if path.suffix == ".csv" else [] for name, path in files.items()}


def interface():
    """Of methods and attributes, only those that the manual names."""
    found = {part.__name__: part() for part in (signatures, attributes, flags, outputs)}
    pages = [page for page in (ROOT / "docs").glob("*.md") if page.stem != "architecture"]  # which is for developers
    manual = " ".join(page.read_text() for page in pages)
    words = set(re.findall(r"[`.](\w+)", manual))
    found["signatures"] = {name: old for name, old in found["signatures"].items() if name.split(".")[-1] in words}
    for name in (*RESULTS, "Model"):
        found["attributes"][name] = [own for own in found["attributes"][name] if own in words]
    return documented(found)


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return documented(json.loads(request.param.read_text()))


def test_every_call_still_binds_with_the_same_defaults(released):
    current = signatures()
    for name, old in released["signatures"].items():
        positional = [parameter for parameter in old if "POSITIONAL" in parameter[1]]
        assert current[name][: len(positional)] == positional, name
        assert [parameter for parameter in old if parameter not in current[name]] == [], name
        added = [parameter for parameter in current[name] if parameter not in old]
        assert [parameter for parameter in added if "_empty" in parameter[2] and "VAR" not in parameter[1]] == [], name


@pytest.mark.parametrize("part", [attributes, flags])
def test_no_name_is_gone(released, part):
    current = part()
    for name, old in released[part.__name__].items():
        assert [item for item in old if item not in current[name]] == [], name


@pytest.mark.slow
def test_output_files_keep_their_columns_in_place(released):
    current = outputs()
    for name, old in released["outputs"].items():
        assert current[name][: len(old)] == old, name


if __name__ == "__main__":
    parts = [
        f' "{part}": {{\n' + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in items.items()) + "\n }"
        for part, items in interface().items()
    ]
    print("{\n" + ",\n".join(parts) + "\n}")
