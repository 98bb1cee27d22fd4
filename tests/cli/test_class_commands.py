import re
from pathlib import Path

import pandas as pd
import pytest
from pages import plot_labels, visible_text

import statewise as sw
from statewise.readers.images import write_images
from statewise_studies.frame.generated_images import generate_shapes

GESTURES = "--sequence take --label gesture"


@pytest.fixture
def gestures(examples):
    return pd.read_csv(examples / "gestures.csv")


def test_train_then_classify_unseen_takes(statewise, gestures):
    late = gestures["take"] >= "take18"
    gestures[~late].to_csv("train.csv", index=False)
    gestures[late].drop(columns="gesture").to_csv("new.csv", index=False)
    statewise("train train.csv --out run", GESTURES)
    answer = statewise("classify run new.csv --probabilities").table()
    truth = gestures[late].groupby("take")["gesture"].first()
    assert answer.set_index("name")["predicted"].to_dict() == truth.to_dict()
    assert answer.filter(like="p(").sum(axis=1).tolist() == pytest.approx([1] * 6)
    assert "classify" in statewise("decode run/classifier.json new.csv", status=2).err


@pytest.mark.parametrize(("flags", "tested", "folds"), [("", 18, 18), ("--folds 3", 18, 3), ("--test test.csv", 6, 1)])
def test_protocols(statewise, gestures, flags, tested, folds):
    late = gestures["take"] >= "take18"
    gestures[~late].to_csv("train.csv", index=False)
    gestures[late].to_csv("test.csv", index=False)
    said = statewise("evaluate train.csv --max-states 4 --out run", GESTURES, flags)
    predictions = pd.read_csv("run/predictions.csv")
    assert (len(predictions), predictions["fold"].nunique()) == (tested, folds)
    assert max(map(len, said.out.splitlines())) <= 80
    assert said.out.startswith(f"Accuracy {predictions['correct'].mean():.1%}")
    assert pd.read_csv("run/confusion.csv", index_col=0).to_numpy().trace() == predictions["correct"].sum()


def test_hostile_class_names_stay_text_and_mistakes_are_listed(statewise, gestures):
    names = {"square": "<script>", "triangle": "=1+1", "zigzag": "$a_b$"}
    gestures["gesture"] = gestures["gesture"].map(names).mask(gestures["take"].isin(["take00", "take01"]), "Größe")
    gestures.to_csv("t.csv", index=False)
    statewise("evaluate t.csv --folds 2 --max-states 4 --out run", GESTURES)
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert page.count("<script") == 1  # the page's own
    assert {*names.values(), "Größe"} <= plot_labels(page)
    assert "take00 Größe <script>" in visible_text(page)
    for name in ("predictions.csv", "confusion.csv", "classes.csv"):
        text = Path("run", name).read_text(encoding="utf-8")
        assert text.count("'=1+1") == text.count("=1+1") > 0


def test_a_class_of_one_is_refused_by_name(statewise, gestures):
    gestures.assign(gesture=gestures["gesture"].mask(gestures["take"] == "take00", "odd")).to_csv("t.csv")
    assert "'odd'" in statewise("evaluate t.csv --out run", GESTURES, status=2).err


def test_an_image_classifier_remembers_its_features(statewise):
    shapes = generate_shapes(classes=2, per_class=3)
    write_images("shapes", shapes.names, map(shapes.read, range(len(shapes))))
    statewise("train shapes --points 48 --scales 8,16 --no-centroid-distance --states 3 --out run")
    saved = sw.load("run/classifier.json")
    assert (saved.features["points"], len(saved.columns_)) == (48, 2)
    assert statewise("classify run shapes").table()["predicted"].tolist() == list(shapes.labels)
    assert "for tables" in statewise("train shapes --label x --out run", status=2).err
    assert "inside the input folder" in statewise("train shapes --out shapes/run", status=2).err


def test_a_tuned_classifier_shows_its_choice_and_classifies_by_itself(statewise, gestures):
    gestures.to_csv("t.csv", index=False)
    said = statewise("train t.csv --tune --deltas --states 3 --ensemble 2 --min-spread 0.1 --out run", GESTURES)
    (chosen,) = pd.read_csv("run/tuning.csv").query("chosen").to_dict("records")
    words = f"Tuning chose: topology {chosen['topology']}, emission {chosen['emission']}."
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert words in said.err and words in visible_text(page)
    assert set(re.findall(r'<a href="([^"]+)"', page)) == {file.name for file in Path("run").iterdir()} - {
        "report.html"
    }
    answer = statewise("classify run t.csv").table().set_index("name")["predicted"]
    assert answer.to_dict() == gestures.groupby("take")["gesture"].first().to_dict()


@pytest.mark.parametrize(("flags", "folds"), [("", 5), ("--test test.csv", 1)])
def test_evaluation_tunes_in_each_fold(statewise, gestures, flags, folds):
    late = gestures["take"] >= "take18"
    gestures[~late].to_csv("train.csv", index=False)
    gestures[late].to_csv("test.csv", index=False)
    fixed = "--states 1 --ensemble 2 --min-spread 0 --topology left-right --emission gaussian-diag"
    statewise("evaluate train.csv --tune --out run", GESTURES, fixed, flags)
    assert pd.read_csv("run/tuning.csv").query("chosen")["fold"].tolist() == list(range(folds))
    assert "Tuning chose: deltas" in visible_text(Path("run/report.html").read_text(encoding="utf-8"))


def test_a_symbol_that_training_never_met_is_noted_and_stops_nothing(statewise):
    def write(name, **takes):
        rows = [(take, take[0], symbol) for take, text in takes.items() for symbol in text]
        pd.DataFrame(rows, columns=["take", "gesture", "key"]).to_csv(name, index=False)

    write("train.csv", x1="abababab", y1="aaccaacc")
    write("new.csv", x2="abzab", y2="ccaa")
    statewise("train train.csv --out run", GESTURES)
    said = statewise("classify run new.csv")
    assert said.table()["predicted"].tolist() == ["x", "y"]
    tested = statewise("evaluate train.csv --test new.csv --out test", GESTURES)
    assert all("line 4" in err and "'z'" in err for err in (said.err, tested.err))


def test_japanese_vowels(statewise, public_data):
    train, test = (public_data / f"japanese_vowels_{part}.csv" for part in ("train", "test"))
    statewise("evaluate", train, "--test", test, "--sequence utterance --label speaker --out run")
    predictions = pd.read_csv("run/predictions.csv")
    assert len(predictions) == 370
    assert predictions["correct"].mean() >= 0.97


def test_leave_one_out_on_kimia_pictures_its_mistakes(statewise, public_data):
    statewise("evaluate", public_data / "kimia216", "--states 2 --restarts 1 --emission gaussian-diag --out run")
    predictions = pd.read_csv("run/predictions.csv")
    assert (len(predictions), predictions["fold"].nunique(), predictions["label"].nunique()) == (216, 216, 18)
    mistakes = (~predictions["correct"]).sum()
    assert 0 < mistakes < 108
    assert Path("run/report.html").read_text().count("image/png") == min(mistakes, 24)


def test_a_mask_fixes_the_size_of_every_class(statewise, examples, tmp_path):
    (tmp_path / "mask.csv").write_text("1,1,0\n0,1,1\n1,0,1\n")
    statewise("train", examples / "gestures.csv", "--sequence take --label gesture --topology mask.csv --out run")
    assert pd.read_csv(tmp_path / "run/classes.csv")["states"].tolist() == [3, 3, 3]
    assert "use statewise classify" in statewise("decode run", examples / "gestures.csv", status=2).err
