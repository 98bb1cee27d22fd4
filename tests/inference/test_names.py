"""States take names, and every result then uses them."""

import numpy as np
import pandas as pd
import pytest

import statewise as sw

NAMES = ("idle", "run")


@pytest.fixture(scope="module")
def rows():
    return pd.DataFrame({"power": np.repeat([0, 6, 0, 6], 150) + np.random.default_rng(0).normal(size=600)})


@pytest.fixture(scope="module", params=["brief", "lasting"])
def plain(request, rows):
    return sw.fit(rows, 2, regimes=request.param).model


def test_naming_gives_a_copy_that_scores_the_same(plain, rows):
    named = plain.named(NAMES)
    assert named.state_names == NAMES
    assert plain.state_names == (0, 1)
    assert named.log_likelihood(rows) == plain.log_likelihood(rows)
    assert named.segments(rows).state.tolist() == ["idle", "run", "idle", "run"]


def test_names_are_saved(plain, tmp_path):
    plain.named(NAMES).save(tmp_path / "model.json")
    assert sw.load(tmp_path / "model.json").state_names == NAMES


def test_names_follow_their_states_into_another_order(plain):
    assert plain.named(NAMES).reordered(np.array([1, 0])).state_names == ("run", "idle")


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["idle"], "2 states, but the list has 1 name"),
        (["idle", "idle "], "given to 2 states"),
        ([1, "1"], "given to 2 states"),
        (["idle", " "], "state 1 is empty"),
        (["idle", None], "text or a number"),
        (["idle", np.nan], "text or a number"),
        (["idle", "a\nb"], "one line"),
        ("ab", "must be a list"),
        ({"idle", "run"}, "must be a list"),
    ],
)
def test_bad_names_are_refused(plain, names, words):
    with pytest.raises(sw.InputError, match=words):
        plain.named(names)


@pytest.mark.parametrize("plot", [sw.plot.states, sw.plot.stays])
def test_plots_show_names_as_text(plain, rows, plot):
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    figure = Figure()
    plot(plain.named(["$x^$", "_run"]), rows, ax=figure.subplots())
    figure.draw_without_rendering()
    shown = " ".join(text.get_text() for text in figure.findobj(Text)).replace("\\", "")
    assert "$x^$" in shown
    assert "_run" in shown
