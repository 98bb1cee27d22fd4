import zipfile

import numpy as np
import pytest

from statewise_studies.classifiers import images, tables
from statewise_studies.classifiers.warping import warping_distance
from statewise_studies.frame.case import Case
from statewise_studies.frame.generated_images import generate_shapes

TS = "#about\n@problemName GunPoint\n@classLabel true up down\n@data\n0,0,1,2:up\n2,1,0:down\n"


def test_warping_takes_the_cheapest_of_all_paths():
    def cheapest(one, other):
        cost, rests = ((one[0] - other[0]) ** 2).sum(), [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
        return cost + min((cheapest(*rest) for rest in rests if min(map(len, rest))), default=0)

    one, other = np.split(np.random.default_rng(0).normal(size=(9, 2)), [4])
    assert warping_distance.py_func(one, other) == pytest.approx(cheapest(one, other))


@pytest.mark.parametrize("place", ["files", "wheel", "installed", None])
def test_a_table_is_found_or_said_to_be_missing(tmp_path, monkeypatch, place):
    package = tmp_path / "site/aeon"
    folder = {"files": tmp_path, "installed": package / "datasets/data/GunPoint"}.get(place)
    for name in ("GunPoint_TRAIN.ts", "GunPoint_TEST.ts"):
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(TS)
        elif place == "wheel":
            with zipfile.ZipFile(tmp_path / "aeon-1.0-py3-none-any.whl", "a") as wheel:
                wheel.writestr(f"aeon/datasets/data/GunPoint/{name}", TS)
    package.mkdir(parents=True, exist_ok=True)
    (package / "__init__.py").touch()
    monkeypatch.syspath_prepend(package.parent)
    own = {"tables": ["GunPoint"], "methods": ["time warping"]}
    (case,) = tables.cases({"seed": 0, "jobs_per_study": 1, "data_dir": tmp_path, "study": own}, "study")
    (row,) = tables.trials(case)[0]()["outcomes"]
    assert (row["correct"], "GunPoint_TRAIN.ts" in row["chosen"]) == ((2, False) if place else (0, True))


def test_no_shape_is_tested_with_settings_from_its_own_class(monkeypatch):
    shapes, tuned_on, tune = generate_shapes(4, 2), [], images.tune

    def watched(keywords, items, labels, progress):
        tuned_on.append(set(items.extracted(images.features_from_plain("contour")).data.names))
        fixed = {"n_states": 2, "ensemble": 2, "min_spread": 0.3, "deltas": True, "emission": "gaussian-diag"}
        tuning, temperature = tune(keywords | fixed, items, labels, progress)
        tuning.keywords.update(fixed)
        return tuning, temperature

    monkeypatch.setattr(images, "_images", lambda *_: shapes)
    monkeypatch.setattr(images, "tune", watched)
    tested = [{row["name"] for row in unit()["predictions"]} for unit in images.shape_trials(Case("", {"seed": "0"}))]
    assert tested == tuned_on[::-1]
    assert sorted(tested[0] | tested[1]) == sorted(shapes.names)
    assert not {name.partition("/")[0] for name in tested[0]} & {name.partition("/")[0] for name in tested[1]}
