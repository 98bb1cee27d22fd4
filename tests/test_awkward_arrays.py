"""Ordinary arrays and frames that break HMM libraries, and their right results."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from reference import two_regimes

import statewise as sw

ROWS, STATES = two_regimes()
NOISE = np.random.default_rng(0).normal(size=400)


def labels(data, **options):
    return sw.select(data, **options).model.decode(data).tolist()


def noted(result, *words):
    return any(all(word in note for word in words) for note in result.notes)


@pytest.mark.parametrize("seed", range(10))
def test_two_regimes_at_any_seed(seed):
    assert labels(ROWS, seed=seed) == labels(ROWS)
    rows, states = two_regimes(seed)
    assert np.mean(labels(rows) == states) > 0.98


@pytest.mark.parametrize("emission", ["auto", "gaussian-full", sw.Autoregressive(1), sw.Mixture(2)], ids=str)
def test_units_change_nothing(emission):
    rows = np.column_stack([ROWS, NOISE])
    base = sw.select(rows, emission=emission).model
    for scale, shift in (1e-9, 0), (1e9, 0), (1, 1e9), ([1e-9, 1e9], 0):
        model = sw.select(rows * scale + shift, emission=emission).model
        assert (model.decode(rows * scale + shift) == base.decode(rows)).all()
        np.testing.assert_allclose((model.emission.locations() - shift) / scale, base.emission.locations(), atol=1e-3)


def test_narrow_types_change_nothing():
    assert labels(ROWS.astype(np.float32)) == labels((ROWS * 4000).astype(np.int16)) == labels(ROWS)


@pytest.mark.parametrize("extra", [7.0, np.nan, ROWS, 1.8 * ROWS + 32], ids=["constant", "empty", "copy", "units"])
def test_an_idle_column_is_named_and_changes_nothing(extra):
    frame = pd.DataFrame({"level": ROWS, "idle": extra})
    assert noted(sw.select(frame), "'idle'")
    assert labels(frame) == labels(frame.to_numpy()) == labels(ROWS)


def test_correlated_columns_get_full_covariance_and_not_more_states():
    model = sw.select(np.column_stack([ROWS, ROWS + 0.1 * NOISE])).model
    assert (model.n_states, model.emission.name) == (2, "gaussian-full")


def test_rounded_values_do_not_get_a_state_each():
    rows = np.concatenate([two_regimes(seed)[0] for seed in range(20)]).round()
    assert sw.select(rows).model.n_states == 2
    tight = sw.select((4 * STATES + 0.2 * NOISE).round())
    assert tight.model.n_states == 2
    assert noted(tight, "floor", "steps of 1")


def test_a_state_of_exact_zeros_is_remarked():
    selection = sw.select(ROWS * STATES)
    assert selection.model.n_states == 2
    assert noted(selection, "state 0", "floor")


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("row", [0, 123, 399])
def test_one_wild_value_leaves_the_regimes(row, columns):
    rows, states = two_regimes(columns=columns)
    rows = rows.copy()
    rows[row] = 1e6
    selection = sw.select(rows)
    assert np.mean(selection.model.decode(rows) == states) > 0.98
    assert noted(selection, f"row {row}")


def test_empty_cells_keep_their_time_step():
    rows, states = two_regimes(columns=2)
    rows = np.where(np.random.default_rng(0).random(rows.shape) < 0.15, np.nan, rows)
    rows[[0, 50, 399]] = np.nan
    assert np.mean(labels(rows) == states) > 0.97
    assert labels(np.ma.masked_invalid(rows)) == labels(pd.DataFrame(rows).astype("Float64")) == labels(rows)


@pytest.mark.parametrize(
    ("cell", "emission", "words"),
    [
        (np.inf, "auto", "inf is infinite"),
        (1e200, "auto", "1e[+]200 is past the limit"),
        (2.5, "poisson", "2.5 is a fraction"),
        (-1, "poisson", "-1 is negative"),
        ("oops", "auto", "'oops' is text"),
        ("\N{FULLWIDTH DIGIT TWO}", "auto", "'\N{FULLWIDTH DIGIT TWO}' is text"),
        ("oops", "gaussian", "'oops' is not a number"),
    ],
)
def test_a_bad_cell_is_named(cell, emission, words):
    with pytest.raises(sw.InputError, match=f"'count', row 2: {words}"):
        sw.select(pd.DataFrame({"count": [3, 1, cell, 4, 1]}), emission=emission)


def test_unequal_lengths_work_and_an_empty_sequence_is_named():
    assert len(labels([ROWS[:1], ROWS[1:300], ROWS[300:301], ROWS[301:]])) == 400
    with pytest.raises(sw.InputError, match="Sequence 1 is empty"):
        sw.select([ROWS, ROWS[:0]])


@pytest.mark.parametrize("rows", [[1.5], [1.0, 2.0, 7.0], [0, 1, 1, 0] * 50, [3.0] * 20])
def test_more_states_than_the_data_can_tell_apart(rows):
    selection = sw.select(rows, max_states=6)
    assert selection.table["n_states"].max() == len(set(rows))
    assert noted(selection, "no more than")
    with pytest.raises(sw.InputError, match="6 states cannot be fitted"):
        sw.fit(rows, 6)


def test_the_range_grows_unless_it_was_given():
    rng = np.random.default_rng(0)
    rows = np.repeat(8.0 * rng.integers(14, size=300), 20) + rng.normal(size=6000)
    assert sw.select(rows).model.n_states == 14
    assert noted(sw.select(rows, max_states=5), "largest tried")


@pytest.mark.parametrize("seed", range(5))
def test_no_regimes_give_one_state(seed):
    assert sw.select(np.random.default_rng(seed).normal(size=(400, 1 + seed % 2))).model.n_states == 1


@pytest.mark.parametrize("strategy", ["merge", "pruning", "standard", "climb"])
def test_three_plateaus_left_right(strategy):
    rows = np.repeat([5, -5, 0], [150, 130, 120]) + NOISE
    model = sw.select(rows, topology="left-right", strategy=strategy).model
    np.testing.assert_allclose(model.emission.means.ravel(), [5, -5, 0], atol=0.3)
    assert ((model.transitions > 0) == [[1, 1, 0], [0, 1, 1], [0, 0, 1]]).all()
    assert (model.start.tolist(), model.n_parameters) == ([1, 0, 0], 8)


def test_symbols_keep_their_names_and_an_unseen_one_is_refused():
    codes = np.digitize(ROWS, [1, 3])
    assert sw.select(np.array(["low", "mid", "top"])[codes]).model.emission.symbols == ("low", "mid", "top")
    model = sw.select(100 * codes + 100, emission="categorical").model
    assert model.emission.symbols == (100, 200, 300)
    assert set(model.sample(200)["x"]) == {100, 200, 300}
    assert model.decode([300, 300]).tolist() == [1, 1]
    with pytest.raises(sw.InputError, match="row 1: 250 is a symbol that the model never saw"):
        model.decode([100, 250])


def test_new_data_may_start_in_the_other_state():
    other = 1 - STATES[0]
    assert sw.select(ROWS).model.filter([4.0 * other])[0, other] > 0.99


def test_columns_are_matched_by_name():
    frame = pd.DataFrame({"level": ROWS, "noise": 100 * NOISE})
    model = sw.select(frame).model
    assert model.log_likelihood(frame[["noise", "level"]].assign(note="x")) == model.log_likelihood(frame)
    with pytest.raises(sw.InputError, match="'noise'"):
        model.decode(frame[["level"]])


def test_shuffled_rows_give_the_same_model_and_come_back_in_their_order():
    frame = pd.DataFrame({"id": np.repeat(list("abcd"), 100), "t": np.tile(np.arange(100), 4), "level": ROWS})
    shuffled = frame.sample(frac=1, random_state=0)
    tidy, mixed = (sw.select(sw.read_table(f, sequence="id", time="t")).model for f in (frame, shuffled))
    assert tidy.to_plain() == mixed.to_plain()
    assert (mixed.decode(shuffled) == tidy.decode(frame)[shuffled.index]).all()


def test_a_row_number_is_not_silently_modelled():
    selection = sw.select(pd.DataFrame({"row": range(400), "level": ROWS}))
    assert selection.model.columns == ("level",)
    assert noted(selection, "'row'")


def test_the_iteration_cap_is_not_convergence():
    result = sw.fit(ROWS, 3, max_iterations=2)
    assert (result.iterations, result.converged) == (2, False)
    assert noted(result, "cap of 2")


def test_filter_never_looks_ahead():
    model = sw.select(ROWS).model
    assert (model.filter(ROWS[:200]) == model.filter(ROWS)[:200]).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"emission": "normal"}, "emission"),
        ({"criterion": "hqc"}, "criterion"),
        ({"min_states": 5, "max_states": 3}, "max_states"),
        ({"max_states": 10**6}, "limit of 256"),
        ({"smoothing": -1}, "smoothing"),
        ({"topology": np.eye(2)}, "for fit"),
        ({"order": 2, "strategy": "merge"}, "order 1 only"),
        ({"order": "variable", "topology": "left-right"}, "order 1 only"),
        ({"order": 99}, "limit of 16"),
        ({"order": 12, "max_states": 9}, "limit of 4,096"),
        ({"emission": "observed"}, "limit of 256"),
    ],
)
def test_options_without_meaning_or_past_a_limit_are_refused(options, words):
    with pytest.raises(sw.InputError, match=words):
        sw.select(ROWS, **options)


def test_selecting_loads_no_heavy_library():
    program = "import sys, statewise as sw; sw.select([0, 1, 5, 6] * 9); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not {"matplotlib", "sklearn", "snakemake"} & set(loaded.split())


@pytest.mark.parametrize("size", [1e6, 1e9])
@pytest.mark.parametrize("emission", ["gaussian-full", sw.Autoregressive(2)])
def test_an_outlier_in_every_column_of_a_row_spares_the_regimes(emission, size):
    rows, states = two_regimes(columns=2)
    rows[100] = size
    decoded = sw.select(rows, emission=emission).model.decode(rows)
    assert pd.crosstab(decoded, states).max(axis=1).sum() > 0.97 * len(rows)


@pytest.mark.parametrize("shape", [(30, 3), (60, 10), (100, 30), (40, 1)])
def test_no_single_row_of_a_small_table_of_noise_gets_a_state(shape):
    sizes = [sw.select(np.random.default_rng(seed).normal(size=shape)).model.n_states for seed in range(10)]
    assert sizes.count(1) >= 9


def test_rows_given_as_sequences_or_as_columns_are_remarked():
    rows = two_regimes(columns=2)[0]
    assert "rows of one sequence" in sw.fit(rows.tolist(), 2).notes[0]
    assert "transpose" in sw.fit(rows.T, 1).notes[0]
