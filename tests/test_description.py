import numpy as np
import pandas as pd
import pytest
from pages import section_of, visible_text

import statewise as sw
from statewise.model.description import formatter
from statewise.parameters.quantities import Quantity
from statewise.reporting.page import page
from statewise.tasks.selecting import Outcome


def wide_table(columns):
    rng = np.random.default_rng(0)
    values = rng.normal(np.repeat([0, 4, 8, 0, 8, 4], 50)[:, None], 1, (300, columns))
    return pd.DataFrame(values, columns=[f"<b>sensor_on_the_left_{n}" for n in range(columns)])


@pytest.mark.parametrize(("states", "columns"), [(3, 8), (14, 4)])
def test_a_model_fits_80_columns_and_keeps_every_parameter(states, columns):
    model = sw.fit(wide_table(columns), states, emission="gaussian-full", restarts=1).model
    text = repr(model)
    assert max(map(len, text.splitlines())) <= 80
    for quantity in model.emission.quantities(model.columns):
        assert quantity.name[-20:] in text
        assert all(formatter(quantity)(value) in text for value in quantity.values)


def test_results_show_slopes_and_keep_markup_out_of_a_notebook():
    frame = wide_table(2)
    result = sw.fit(frame, 2, transitions_on=[frame.columns[1]])
    assert f"on {frame.columns[1]}\n0 to 1 " in repr(result)
    for shown in (result, result.model, sw.select(frame, max_states=4)):
        assert max(map(len, repr(shown).splitlines())) <= 80
        assert "<table" in shown._repr_html_() and "&lt;b&gt;sensor" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()


@pytest.mark.parametrize("keywords", [{"order": 2, "transitions_on": ["z"]}, {"per_sequence": ["transitions"]}])
def test_each_effect_on_a_transition_stands_in_the_row_of_its_context_and_next_state(keywords):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": np.arange(600) // 200, "x": rng.normal(5 * rng.integers(2, size=600))})
    data = sw.read_table(frame.assign(z=rng.normal(size=600)), sequence="id")
    result = sw.fit(data, 2, restarts=1, **keywords)
    summary = result.summary()
    effects = summary[summary["parameter"].str.endswith((" on z", " between sequences"))]
    assert len(effects) == len(result.model.contexts)
    printed = repr(result.model).partition("log-odds of")[2].splitlines()[1:]
    on_page = visible_text(page("Title", section_of(Outcome(result, data)))).partition("log-odds")[2]
    assert len(printed) == len(effects)
    for name, context, estimate in effects[["parameter", "state", "estimate"]].itertuples(index=False):
        source, target = str(context).replace(" ", ", "), name.split()[2].rstrip(":")
        (line,) = (line for line in printed if line.startswith(f"{source} to {target} "))
        assert float(line.split()[-1]) == pytest.approx(estimate, rel=0.1, abs=1e-3)
        assert f" {source} {target} " in on_page
    assert ("covariates at their means" in repr(result)) == ("transitions_on" in keywords)


@pytest.mark.parametrize(
    ("values", "link", "texts"),
    [
        ([15.4208, 26.018], "log", ["15.4", "26.0"]),
        ([1e9 + 1.04, 1e9 + 7], "identity", ["1,000,000,001.0", "1,000,000,007.0"]),
        ([-0.001, 290.01], "identity", ["0.0", "290.0"]),
        ([4.53, 2900.4], "log", ["4.53", "2,900"]),
        ([4.53, 2900.4], "identity", ["4.53", "2,900"]),
        ([0.0004, 290.01], "log", ["0.0004", "290.0"]),
        ([1.5e-9, 3.25e-9], "identity", ["1.5e-09", "3.25e-09"]),
    ],
)
def test_values_share_their_decimals(values, link, texts):
    assert [*map(formatter(Quantity("", np.array(values), link)), values)] == texts
