"""Codes, marks and labels in generated tables: each is read rightly, or named with the flag to use."""

import numpy as np
import pandas as pd
import pytest

import statewise as sw

RANDOM = np.random.default_rng(0)
STATES = np.tile(np.repeat([0, 1], 50), 6)
LEVELS = (10 + 4 * STATES + RANDOM.normal(size=600)).round(2)
CODED = np.arange(600) % 41 == 7
TRIALS = RANDOM.integers(5, 40, 600)
SUCCESSES = RANDOM.binomial(TRIALS, 0.3 + 0.4 * STATES)


def with_code(code, dtype="float64"):
    return pd.DataFrame({"x": np.where(CODED, code, LEVELS).astype(dtype)})


def notes_of(data, **keywords):
    return " ".join(sw.fit(data, 1, threads=1, **keywords).notes)


@pytest.mark.parametrize("code", [-999.9, 9999.99, -999999.9])
@pytest.mark.parametrize("declared", [False, True])
def test_a_code_in_single_precision_is_missing_through_every_door(read, code, declared):
    frame = with_code(code, "float32")
    missing = [code] if declared else None
    sources = [frame, frame.to_numpy(), frame.astype("Float32"), frame.astype("float64")]
    tables = [sw.read_table(source, missing=missing) for source in sources]
    tables.append(read(frame.to_csv(index=False, float_format="%.9g"), missing=missing))
    for table in tables:
        np.testing.assert_array_equal(np.isnan(table.values[:, 0]), CODED)


def test_a_declared_code_in_half_precision_is_missing():
    table = sw.read_table(with_code(-999.9, "float16"), missing=[-999.9])
    np.testing.assert_array_equal(np.isnan(table.values[:, 0]), CODED)


@pytest.mark.parametrize(("code", "missing"), [(-999.9, None), (-999.9, [-999.9]), (-77.7, [-77.7])])
def test_a_saved_model_knows_its_code_in_single_precision(tmp_path, code, missing):
    sw.fit(sw.read_table(with_code(code), missing=missing), 2, threads=1).model.save(tmp_path / "model.json")
    model = sw.load(tmp_path / "model.json")
    narrow = with_code(code, "float32")
    expected = model.log_likelihood(with_code(np.nan, "float32"))
    assert model.log_likelihood(narrow) == pytest.approx(expected)
    assert model.log_likelihood(narrow.to_numpy()) == pytest.approx(expected)
    assert model.log_likelihood(np.float32([code])) == pytest.approx(0)
    live = model.online()
    for row in narrow.to_numpy():
        live.update(row)
    assert live.log_likelihood == pytest.approx(expected)


@pytest.mark.parametrize("missing", [None, [-999.9]])
def test_a_code_in_single_precision_is_missing_in_partitions(missing):
    dask = pytest.importorskip("dask")
    frames = pytest.importorskip("dask.dataframe")
    with dask.config.set(scheduler="sync"):
        table = sw.read_table(frames.from_pandas(with_code(-999.9, "float32"), npartitions=4), missing=missing)
        assert sw.fit(table, 1, threads=1).model.emission.means.item() == pytest.approx(LEVELS[~CODED].mean())


def test_a_code_that_may_be_a_saturated_sensor_leaves_a_doubt_until_the_user_decides():
    readings = np.where(np.arange(600) // 100 == 2, 65535, np.round(300 * LEVELS))
    found = sw.discover(readings, threads=1)
    assert found.verdict != "clear"
    assert any("end of the sensor's range" in note for note in found.notes)
    assert sw.select(sw.read_table(readings, missing=[65535]), max_states=4, threads=1).verdict == "clear"
    assert "sensor" not in notes_of(np.where(readings == 65535, -9999, readings))


@pytest.mark.parametrize("codes", [[-200], [-77.7], [888], [-200, 500]])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_far_value_that_recurs_is_named_and_the_flag_removes_it(codes, dtype):
    frame = with_code(np.resize(codes, 600), dtype)
    notes = notes_of(frame)
    assert all(f"--missing={code})" in notes for code in codes)
    np.testing.assert_array_equal(np.isnan(sw.read_table(frame, missing=codes).values[:, 0]), CODED)
    assert "--missing" not in notes_of(sw.read_table(frame, missing=[]))


def test_an_unlisted_code_leaves_a_doubt():
    found = sw.select(with_code(-200), max_states=5, threads=1)
    assert found.verdict == "close"
    assert "-200" in found.clarity


def test_zero_a_far_regime_and_a_heavy_tail_are_no_codes():
    far_regime = np.round(LEVELS + 1000 * (np.arange(600) < 100))
    for values in np.where(STATES, 0, LEVELS + 100), far_regime, np.round(np.exp(LEVELS / 2 - 4)):
        assert "--missing" not in notes_of(values)


def test_marks_of_review_in_long_blocks_are_set_aside():
    marks = np.repeat(["final", "estimated", "final", "draft"], [100, 11, 269, 220])
    table = sw.read_table(pd.DataFrame({"flow": LEVELS, "review": marks}))
    assert table.columns == ("flow",)
    assert "'review'" in table.notes[0]


SUSPECTS = {
    "scattered marks": ({"flow": LEVELS, "flow_cd": np.where(CODED, "e", "A")}, "flow_cd", "--columns"),
    "numbered marks": ({"flow": LEVELS, "QC": 3 * CODED}, "QC", "--columns"),
    "a position": ({"depth": LEVELS, "bp": np.cumsum(RANDOM.geometric(0.01, 600))}, "bp", "--time"),
    "trials": ({"seeds": TRIALS, "grown": SUCCESSES}, "grown", "--trials 'seeds'"),
    "constant trials": ({"n": 40, "grown": SUCCESSES}, "grown", "--trials 'n'"),
}


@pytest.mark.parametrize(("columns", "suspect", "flag"), SUSPECTS.values(), ids=SUSPECTS)
def test_a_column_that_may_be_no_measurement_is_named_with_its_flag(columns, suspect, flag):
    found = sw.select(pd.DataFrame(columns), max_states=4, threads=1)
    assert any(note.startswith(f"Column {suspect!r}") and flag in note for note in found.notes)
    assert found.verdict != "clear"


def test_a_position_is_not_offered_as_the_time_when_there_is_one():
    frame = pd.DataFrame({"t": np.arange(600), **SUSPECTS["a position"][0]})
    notes = notes_of(sw.read_table(frame, time="t"))
    assert "'bp' rises throughout" in notes
    assert "--time" not in notes


def test_a_stage_that_only_advances_is_no_clock():
    moves = np.random.default_rng(0).choice([0, 1, 3], size=(60, 4), p=[0.8, 0.17, 0.03])
    stages = np.minimum(1 + moves.cumsum(axis=1), 4).ravel()
    frame = pd.DataFrame({"id": np.arange(240) // 4, "stage": stages, "x": LEVELS[:240]})
    assert sw.read_table(frame, sequence="id").columns == ("stage", "x")


def test_a_role_or_a_family_settles_the_doubt_and_unrelated_counts_raise_none():
    frame = pd.DataFrame({"seeds": TRIALS, "grown": SUCCESSES})
    assert "--trials" not in notes_of(frame, trials="seeds")
    assert "--trials" not in notes_of(frame, emission="poisson")
    assert "--trials" not in notes_of(pd.DataFrame({"few": TRIALS % 4, "many": np.round(10 * LEVELS)}))


@pytest.mark.parametrize("kind", ["numbered marks", "a position"])
def test_naming_a_column_settles_that_it_is_a_measurement(kind):
    columns, _, flag = SUSPECTS[kind]
    frame = pd.DataFrame(columns)
    assert flag in notes_of(sw.read_table(frame))
    assert flag not in notes_of(sw.read_table(frame, columns=list(columns)))


def test_the_highest_stage_so_far_is_no_number_of_trials():
    highest = 1 + np.arange(600) // 150
    stage = np.where(CODED, 1, highest)
    assert "--trials" not in notes_of(pd.DataFrame({"stage": stage, "highest": highest}))
    seeds = 1 + TRIALS % 3
    assert "--trials" in notes_of(pd.DataFrame({"seeds": seeds, "grown": seeds - CODED}))


def test_a_doubt_on_the_data_is_named_in_partitions_too():
    dd = pytest.importorskip("dask.dataframe")
    table = sw.read_table(dd.from_pandas(with_code(-200), npartitions=2))
    found = sw.select(table, max_states=4, threads=1)
    assert found.verdict != "clear"
    assert "-200 in column 'x' may stand for a missing value" in found.clarity


def test_stata_labels_apply_only_where_they_cover_every_value(tmp_path):
    hours = np.where(CODED, 99, 20 + TRIALS)
    frame = pd.DataFrame({"hours": hours, "answer": 1 + TRIALS % 3, "word": np.array(["", "a", "b"])[TRIALS % 3]})
    labels = {"hours": {99: "top-coded"}, "answer": {1: "yes", 2: "no", 3: "no"}}
    frame.to_stata(tmp_path / "survey.dta", write_index=False, value_labels=labels)
    table = sw.read_table(tmp_path / "survey.dta")
    assert table.alphabets == (None, ("no", "yes"), ("a", "b"))
    np.testing.assert_array_equal(table.values[:, 0], hours)
    np.testing.assert_array_equal(table.values[:, 1], frame["answer"] == 1)
    np.testing.assert_array_equal(np.isnan(table.values[:, 2]), frame["word"] == "")
    assert "99 is 'top-coded'" in table.notes[0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["<1"], "limit of measurement.*--missing '<1'"),
        (["offline", "unknown"], "--missing offline,unknown"),
        (["1.2K", "3.5M"], "suffix.*--columns"),
        (["(1.5)", "2.5-", "\N{FULLWIDTH DIGIT THREE}"], "another spelling"),
    ],
)
def test_text_among_numbers_is_refused_with_its_cause_and_flag(read, words, message):
    text = "x\n" + "\n".join(np.where(CODED, np.resize(words, 600), LEVELS.astype(str)))
    with pytest.raises(sw.InputError, match=message):
        sw.fit(read(text), 1)
    np.testing.assert_array_equal(read(text, missing=words).values[:, 0], np.where(CODED, np.nan, LEVELS))


def test_suffixes_that_differ_are_listed(read):
    with pytest.raises(sw.InputError, match=r"'K', 'M'.*--columns"):
        read("volume\n" + "".join(f"{level}{'KM'[state]}\n" for level, state in zip(LEVELS, STATES, strict=True)))


@pytest.mark.parametrize("setting", ["key {0} = {0}", "key{0}=a, b", 'Rate {0} (Hz) = "a" or "b"', "key{0}=1;2"])
@pytest.mark.parametrize("n_settings", [1, 40, 400])
@pytest.mark.parametrize("gap", ["", "\n[data]\n"])
def test_settings_above_a_quoted_table_are_skipped(read, setting, n_settings, gap):
    settings = "".join(setting.format(n) + "\n" for n in range(n_settings))
    rows = "".join(f'"{n}";"{level}"\n' for n, level in enumerate(LEVELS[:30]))
    table = read(f'{settings}{gap}"row";"level"\n{rows}')
    assert table.columns == ("level",)
    np.testing.assert_array_equal(table.values[:, 0], LEVELS[:30])


def test_a_header_with_an_equals_sign_is_no_setting(read):
    assert read("y = f(x),z\n" + "".join(f"{level},{level**2}\n" for level in LEVELS)).columns == ("y = f(x)", "z")
