"""What holds for every result, whichever function and kind of model gave it. The data is generated."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from structures import humming

import statewise as sw

KINDS = {"plain": {}, "noise": {"noise_lag": 1}, "baseline": {"baseline": True}, "lasting": {"regimes": "lasting"}}
PLACES = [(kind, "memory") for kind in KINDS] + [(kind, "partitions") for kind in KINDS if kind != "baseline"]
OF_SELECTIONS = [(function, *place) for function in ("select", "discover") for place in PLACES]
OF_FITS = [(function, *place) for function in ("fit", "fit further") for place in PLACES]
every_result = pytest.mark.parametrize(("function", "kind", "place"), OF_FITS + OF_SELECTIONS)
every_selection = pytest.mark.parametrize(("function", "kind", "place"), OF_SELECTIONS)
SEQUENCES, LENGTH, GAPS = 2, 450, [100, 290, 700]


@cache
def frame_for(kind):
    rng = np.random.default_rng(0)
    rows = np.arange(SEQUENCES * LENGTH)
    regimes = rows // 150 % 2
    values = humming(regimes, rng) if kind == "lasting" else rng.normal(4.0 * regimes, 0.5)
    values[GAPS] = np.nan
    return pd.DataFrame({"id": rows // LENGTH, "t": rows, "x": values})


def data_for(kind, place):
    frame = frame_for(kind)
    if place == "partitions":
        frame = pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3)
    return sw.read_table(frame, sequence="id", time="t")


def run(function, kind, place, **keywords):
    data = data_for(kind, place)
    keywords |= KINDS[kind] | {"threads": 1}
    if function == "fit":
        return sw.fit(data, 2, **keywords)
    if function == "fit further":
        return sw.fit(data, initial=result_of("fit", kind, "memory").model, **keywords)
    return getattr(sw, function)(data, max_states=3, **keywords)


result_of = cache(run)


@every_result
def test_its_scores_are_those_of_its_model_on_the_scored_rows(function, kind, place):
    result = result_of(function, kind, place)
    model = result.model
    assert result.log_likelihood == pytest.approx(model.log_likelihood(frame_for(kind)), abs=1e-6)
    scored = SEQUENCES * (LENGTH - model.emission.lag) - len(GAPS)
    assert result.usual_bic == pytest.approx(-2 * result.log_likelihood + model.n_parameters * np.log(scored))
    assert result.usual_aic == pytest.approx(-2 * result.log_likelihood + 2 * model.n_parameters)


@every_result
def test_its_model_is_of_the_kind_that_was_asked_for(function, kind, place):
    spec = result_of(function, kind, place).model.spec
    assert {name: getattr(spec, name) for name in KINDS[kind]} == KINDS[kind]


@every_result
def test_it_describes_itself_and_survives_a_pickle(function, kind, place):
    result = result_of(function, kind, place)
    summary = result.summary()
    assert list(summary) == ["parameter", "state", "estimate", "se", "lower", "upper", "boundary"]
    assert np.isfinite(summary["estimate"]).all()
    assert f"{result.model.n_parameters} parameters" in " ".join(repr(result).split())
    assert "<table" in result._repr_html_()
    twin = pickle.loads(pickle.dumps(result))
    assert repr(twin) == repr(result)
    pd.testing.assert_frame_equal(twin.summary(), summary)


@every_result
def test_a_misspelt_keyword_is_refused(function, kind, place):
    with pytest.raises(TypeError, match="sead"):
        run(function, kind, place, sead=1)
    result = result_of(function, kind, place)
    with pytest.raises(TypeError, match="levle"):
        result.summary(levle=0.9)
    with pytest.raises(sw.InputError, match="method"):
        result.summary("boostrap")


@every_selection
def test_the_table_agrees_with_the_models(function, kind, place):
    result = result_of(function, kind, place)
    table = result.table.set_index("n_states")
    assert list(table.index) == list(result.models)
    assert result.models[result.model.n_states] is result.model
    for size, model in result.models.items():
        assert (model.n_states, model.n_parameters) == (size, table.loc[size, "n_parameters"])
        assert model.log_likelihood(frame_for(kind)) == pytest.approx(table.loc[size, "log_likelihood"], abs=1e-6)
    assert table.loc[result.model.n_states, "usual_bic"] == result.usual_bic


@every_selection
def test_the_criterion_names_what_chose(function, kind, place):
    result = result_of(function, kind, place)
    table = result.table.set_index("n_states")
    assert result.criterion == ("separation" if result.model.regimes == "lasting" else "bic")
    assert table[result.criterion].idxmax() == result.model.n_states
    # The levels stay for 150 rows, which discover calls lasting if it is left to choose the time scale.
    assert result.regimes == ("lasting" if (function, kind) == ("discover", "plain") else result.model.regimes)
    assert result.best(result.criterion) is result.model
    assert result.best("aic").n_states == table["aic"].idxmax()
    with pytest.raises(sw.InputError, match="criterion"):
        result.best("bci")


@every_selection
def test_a_criterion_without_scores_picks_nothing(function, kind, place):
    result = result_of(function, kind, place)
    scores = result.table.set_index("n_states")["icl"]
    if scores.isna().any():
        with pytest.raises(sw.InputError, match="cannot judge"):
            result.best("icl")
    else:
        assert result.best("icl").n_states == scores.idxmax()
