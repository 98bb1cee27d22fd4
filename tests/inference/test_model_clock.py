"""A model applies to new data what it knows of how its own was read. All data here is generated."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.tasks.user_files import read_for_model

BERLIN = "Europe/Berlin"


def wave(times):
    return 5 * np.cos(2 * np.pi * (times.hour.to_numpy() - 10) / 24)


def hourly(zone=BERLIN, start="2024-03-21", days=20):
    """A wave that peaks at 10:00 on the wall clock. In Berlin, summer time begins on 31 March."""
    times = pd.date_range(start, periods=24 * days, freq="h", tz=zone)
    return pd.DataFrame({"t": times, "x": wave(times) + np.random.default_rng(0).normal(0, 0.1, len(times))})


def as_text(frame, spelling=None):
    return frame.assign(t=frame["t"].dt.strftime(spelling) if spelling else frame["t"].astype(str))


def in_zone(frame, zone):
    return frame.assign(t=frame["t"].dt.tz_convert(zone))


def daily(frame, **reading):
    return sw.fit(sw.read_table(frame, time="t", **reading), 1, means_on=[sw.Cycle("1D", 1)]).model


def largest_error(model, frame):
    return abs(model.one_step(frame)["x_mean"].to_numpy() - frame["x"].to_numpy()).max()


def reloaded(saved, tmp_path):
    saved.save(tmp_path / "saved.json")
    return sw.load(tmp_path / "saved.json")


@pytest.mark.parametrize(
    ("spell", "date_format"),
    [
        (lambda frame: frame, None),
        (as_text, None),
        (lambda frame: as_text(frame, "%d/%m/%Y %H:%M %z"), None),
        (lambda frame: as_text(frame, "%Y%m%d %H%M%z"), "%Y%m%d %H%M%z"),
        (lambda frame: as_text(frame, "%b %d %H:%M:%S %z %Y"), "%b %d %H:%M:%S %z %Y"),
        (lambda frame: as_text(frame, "%Y-%m-%d %H:%M Europe/Berlin"), "%Y-%m-%d %H:%M %Z"),
    ],
)
def test_a_daily_cycle_follows_the_wall_clock_while_elapsed_time_stays_true(spell, date_format, tmp_path):
    frame = hourly()
    data = sw.read_table(spell(frame), time="t", date_format=date_format)
    assert np.diff(data.clock) * 24 == pytest.approx(1)
    model = reloaded(daily(spell(frame), date_format=date_format), tmp_path)
    assert largest_error(model, spell(frame)) < 0.5
    assert model.sample(24)["x"].to_numpy() == pytest.approx(wave(pd.date_range("2024", periods=24, freq="h")), abs=0.5)


def test_a_tide_keeps_true_time_across_a_change_of_the_clocks():
    frame = hourly()
    frame["x"] += 5 * np.cos(2 * np.pi * np.arange(len(frame)) / 12.42) - wave(pd.DatetimeIndex(frame["t"]))
    model = sw.fit(sw.read_table(frame, time="t"), 1, means_on=[sw.Cycle("12.42h", 1)]).model
    assert largest_error(model, frame) < 0.5


@pytest.mark.parametrize("trained", [hourly(), as_text(hourly("Etc/GMT+5")), as_text(hourly("Etc/GMT-1"))])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "America/Chicago"])
def test_the_same_moments_in_another_zone_mean_the_same(trained, zone):
    model = daily(trained)
    moved = in_zone(trained.assign(t=pd.to_datetime(trained["t"], utc=True)), zone)
    assert model.log_likelihood(moved) == pytest.approx(model.log_likelihood(trained))
    assert model.log_likelihood(as_text(moved)) == pytest.approx(model.log_likelihood(trained))


def test_a_model_of_a_winter_follows_summer_time_and_says_so():
    model = daily(as_text(hourly(start="2024-01-01")))
    with pytest.warns(UserWarning, match="UTC.01:00.*UTC.02:00.*summer time"):
        assert largest_error(model, as_text(hourly(start="2024-07-01"))) < 0.5


def test_times_that_cannot_be_put_on_the_models_clock_are_refused():
    zoned = hourly()
    plain = zoned.assign(t=zoned["t"].dt.tz_localize(None))
    with pytest.raises(sw.InputError, match=r"Europe/Berlin.*without a zone"):
        daily(zoned).decode(plain)
    with pytest.raises(sw.InputError, match=r"without a zone.*Europe/Berlin"):
        daily(plain).decode(zoned)
    with pytest.raises(sw.InputError, match=r"UTC.01:00 and UTC.02:00.*zone UTC"):
        daily(as_text(zoned)).decode(in_zone(zoned, "UTC"))


def test_a_forecast_foresees_summer_time():
    frame = hourly()
    ahead = daily(frame).forecast(in_zone(frame[:230], "UTC"), 48)
    assert ahead["x_mean"].to_numpy() == pytest.approx(frame["x"][230:278].to_numpy(), abs=0.5)


def test_the_online_filter_and_a_further_fit_keep_the_zone():
    frame = hourly()
    model = daily(frame)
    live = model.online()
    for row in in_zone(frame[235:250], "Asia/Tokyo").to_dict("records"):
        live.update(row)
    assert live.log_likelihood == pytest.approx(model.log_likelihood(frame[235:250]))
    further = sw.fit(in_zone(frame, "Asia/Tokyo"), initial=model).model
    assert further.log_likelihood(frame) == pytest.approx(model.log_likelihood(frame), abs=0.01)


def test_partitions_are_put_on_the_models_clock():
    frame = hourly()
    model = daily(frame)
    parts = sw.read_table(dd.from_pandas(in_zone(frame, "Asia/Tokyo"), npartitions=3), time="t")
    assert model.log_likelihood(parts) == pytest.approx(model.log_likelihood(frame))
    assert largest_error(sw.fit(parts, initial=model).model, frame) < 0.5


def test_a_series_brings_its_dates_in_its_index():
    series = hourly().set_index("t")["x"]
    result = sw.fit(series, 1, means_on=[sw.Cycle("1D", 1)])
    assert result.model.log_likelihood(series.tz_convert("UTC")) == pytest.approx(result.log_likelihood)


def test_a_classifier_keeps_the_zone(tmp_path):
    mornings = [hourly(start=f"2024-01-0{day}", days=3) for day in (1, 4)]
    items = [*mornings, *(frame.assign(x=-frame["x"]) for frame in mornings)]
    classifier = sw.HMMClassifier(n_states=1, means_on=[sw.Cycle("1D", 1)]).fit(items, list("aabb"))
    moved = [in_zone(frame, "Pacific/Auckland") for frame in items]
    assert list(reloaded(classifier, tmp_path).predict(moved)) == list("aabb")


def test_a_cycle_saved_in_format_3_stays_on_utc(tmp_path):
    frame = hourly(start="2024-01-01")
    model = daily(in_zone(frame, "UTC"))
    plain = model.to_plain()
    older = {name: plain[name] for name in plain.keys() - {"timekeeping", "finds_missing", "pivot"}}
    (tmp_path / "old.json").write_text(json.dumps({"statewise_format": 3, "kind": "model", **older}))
    old = sw.load(tmp_path / "old.json")
    for saved in old, reloaded(old, tmp_path), sw.fit(frame, initial=old).model:
        assert largest_error(saved, frame) < 0.5
    assert largest_error(old, in_zone(frame, None)) < 0.5


@pytest.fixture(scope="module")
def visits():
    rng = np.random.default_rng(0)
    days = rng.exponential(size=200).cumsum()
    frame = pd.DataFrame(
        {"t": pd.Timestamp("2024") + pd.to_timedelta(days, "D"), "x": rng.normal(4 * (days // 20 % 2))}
    )
    return frame, frame.assign(t=86_400 * days)


@pytest.fixture(scope="module")
def models_of_visits(visits):
    return [sw.fit(sw.read_table(own, time="t"), 2, continuous_time=True).model for own in visits]


@pytest.mark.parametrize("use", [sw.Model.decode, lambda model, rows: model.online().update(rows.iloc[0].to_dict())])
def test_another_kind_of_clock_is_refused(visits, models_of_visits, use):
    dated, counted = visits
    on_dates, on_numbers = models_of_visits
    with pytest.raises(sw.InputError, match=r"trained on dates.*are numbers"):
        use(on_dates, counted)
    with pytest.raises(sw.InputError, match=r"trained on numbers.*are dates"):
        use(on_numbers, dated)
    with pytest.raises(sw.InputError, match=r"dates.*'t'.*no times"):
        use(on_dates, dated[["x"]])


def test_a_model_in_steps_takes_any_clock(visits):
    dated, counted = visits
    model = sw.fit(sw.read_table(dated, time="t"), 2, continuous_time=False).model
    assert model.log_likelihood(counted) == model.log_likelihood(dated[["x"]]) == model.log_likelihood(dated)


@pytest.mark.parametrize(
    ("spelling", "date_format"),
    [
        ("%m/%d/%Y %H:%M", None),
        ("%d/%m/%Y %H:%M", None),
        ("%m %d %Y %H:%M", "%m %d %Y %H:%M"),
        ("%Y%m%d%H", "%Y%m%d%H"),
    ],
)
def test_the_spelling_of_dates_is_remembered(spelling, date_format, tmp_path):
    frame = hourly(None)
    table = sw.read_table(as_text(frame, spelling), time="t", date_format=date_format)
    model = reloaded(sw.fit(table, 1, means_on=[sw.Cycle("1W", 1)]).model, tmp_path)
    one_day = frame[frame["t"].dt.day == 2]  # of April, which could as well be 4 February
    as_text(one_day, spelling).to_csv(tmp_path / "new.csv", index=False)
    for new in as_text(one_day, spelling), as_text(one_day), read_for_model(tmp_path / "new.csv", {}, model.schema):
        assert model.log_likelihood(new) == pytest.approx(model.log_likelihood(one_day), rel=1e-12)


def test_the_pivot_is_remembered(tmp_path):
    wide = hourly(None, days=3).assign(y=lambda frame: frame["x"] ** 2)
    long = wide.melt("t", var_name="sensor")
    model = reloaded(sw.fit(sw.read_table(long, time="t", pivot="sensor"), 1).model, tmp_path)
    long.to_csv(tmp_path / "long.csv", index=False)
    for new in long, read_for_model(tmp_path / "long.csv", {}, model.schema):
        assert model.log_likelihood(new) == pytest.approx(model.log_likelihood(wide))


@pytest.mark.parametrize("form", [np.asarray, lambda values: pd.DataFrame({"x": values})])
def test_that_nothing_is_missing_is_remembered(form, tmp_path):
    values = np.random.default_rng(0).normal(size=100)
    values[::25] = -9999
    result = sw.fit(sw.read_table(form(values), missing=[]), 1)
    model = reloaded(result.model, tmp_path)
    pd.DataFrame({"x": values}).to_csv(tmp_path / "new.csv", index=False)
    for new in values, pd.DataFrame({"x": values}), read_for_model(tmp_path / "new.csv", {}, model.schema):
        assert model.log_likelihood(new) == pytest.approx(result.log_likelihood)
    further = sw.fit(values, initial=model).model
    assert further.log_likelihood(values) == pytest.approx(result.log_likelihood)


def test_a_word_for_a_missing_value_is_remembered():
    values = np.random.default_rng(0).normal(size=50)
    cells = values.astype(object)
    cells[7] = "broken"
    values[7] = np.nan
    model = sw.fit(sw.read_table(pd.DataFrame({"x": cells}), missing=["broken"]), 1).model
    assert (
        model.log_likelihood(cells) == model.log_likelihood(pd.DataFrame({"x": cells})) == model.log_likelihood(values)
    )
    assert model.online().update({"x": "broken"}).tolist() == [1]
