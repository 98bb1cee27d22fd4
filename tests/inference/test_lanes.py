import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import observations

import statewise as sw
from statewise.data.sequences import offsets_of
from statewise.inference.exact import DECODED_CHUNK
from statewise.inference.lanes import Layout
from statewise.inference.margin import CACHED, MARGINS, Margin
from statewise.kernels.buffers import OWNED, STARTS
from statewise.kernels.vectors import LANES


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.integers(1, 9) | st.integers(1, 300) | st.integers(1, 9000), min_size=1, max_size=20),
    st.sampled_from(MARGINS[:6]),
)
def test_each_row_is_owned_once_and_each_sequence_starts_afresh(lengths, margin):
    offsets = offsets_of(lengths)
    rows = np.arange(float(offsets[-1]))
    layout = Layout(rows[:, None], offsets, margin)
    bits = layout.lanes.marks[:, :, None] >> np.arange(LANES) & 1
    assert np.flatnonzero(bits[:, OWNED]).tolist() == sorted(layout.places)
    assert layout.lanes.rows[0, layout.places].tolist() == rows.tolist()
    assert bits[:, STARTS].ravel()[layout.places[offsets[:-1]]].all()


@pytest.mark.parametrize("stay", [0.5, 0.9, 0.99, 0.9999])
def test_cut_sequences_stay_exact_however_slowly_the_chain_forgets(stay):
    """The margins narrow and widen over these iterations."""
    truth = sw.Model([0.5, 0.5], [[stay, 1 - stay], [1 - stay, stay]], sw.Gaussian([0, 0.7], [1, 1]))
    rows, peer = observations(truth, 1500, 0), truth.to_hmmlearn()
    peer.n_iter, peer.monitor_.n_iter, peer.covars_prior, peer.monitor_.tol = 30, 30, 0, -np.inf
    result = sw.fit(rows, initial=truth, max_iterations=30, tolerance=None, smoothing=0)
    assert result.log_likelihood == pytest.approx(peer.fit(rows).score(rows), rel=1e-11)
    np.testing.assert_allclose(result.model.smooth(rows), peer.predict_proba(rows), atol=1e-8)


def test_one_slow_trial_does_not_leave_later_fits_a_wide_margin():
    margin = Margin()
    for _ in range(5):
        margin.failed()
    margin.renew(padding=1.1)
    for _ in range(12):
        margin.held(1.1, 1)
    assert margin.rows <= CACHED


@pytest.mark.parametrize("states", [2, 3, 4, 5, 8, 9, 17])
def test_viterbi_agrees_with_hmmlearn_whether_or_not_the_states_fill_its_vectors(states):
    rng = np.random.default_rng(states)
    steps = rng.dirichlet(np.ones(states), 1 + states)
    model = sw.Model(steps[0], steps[1:], sw.Gaussian(np.arange(states), np.ones(states)))
    lengths = [1, DECODED_CHUNK + 5, 2, 40]
    data = [rng.uniform(0, states, (length, 1)) for length in lengths]
    expected = model.to_hmmlearn().predict(np.concatenate(data), lengths)
    np.testing.assert_array_equal(model.decode(data), expected)
