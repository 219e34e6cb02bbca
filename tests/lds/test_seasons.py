"""Seasons that follow the clock, absent dates, and every method on each new kind of model."""

import io
import json
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import workbench
from workbench import lds

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
T = 24 * 20
HOURS = pd.date_range("2023-10-20", periods=T + 48, freq="h", tz="Europe/Berlin")
DAY = 5 * np.random.default_rng(0).normal(size=24)
KINDS = {
    "fixed": {"structure": "free", "n_x": 1, "period": 24, "additions": {"adaptation": 0}},
    "adapting": {"structure": "structural", "period": (24, 168), "additions": {"adaptation": 0.3}},
    "far-sighted": {
        "structure": "structural",
        "period": 24,
        "additions": {"adaptation": 0.1, "stride": 9},
    },
    "driven": {
        "n_x": 2,
        "period": 24,
        "additions": {"adaptation": 0.1, "delay": [7], "derive": True, "slow_modes": "stable"},
    },
}
EACH_KIND = pytest.mark.parametrize("kind", KINDS)


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def rms(errors):
    return float(np.sqrt(np.nanmean(np.square(np.asarray(errors)))))


@cache
def fitted(kind):
    """The fit to the first T rows, all rows, and a function that gives some rows' inputs."""
    y = pd.DataFrame(
        {"a": 50 + DAY[HOURS.hour] + lfilter([0.4], [1, -0.6], noise(1, T + 48))}, HOURS
    )
    u = None
    if kind == "driven":
        u = pd.DataFrame({"valve": np.sin(HOURS.hour / 24 * 2 * np.pi) + noise(2, T + 48)}, HOURS)
        y["a"] += lfilter(np.r_[np.zeros(8), 2], [1, -0.5], u["valve"])
        y["b"] = 20 - DAY[HOURS.hour] + 0.4 * noise(3, T + 48)
        y["total"] = y["a"] + y["b"]

    def inputs(start, stop, form=lambda table: table):
        return None if u is None else form(u[start:stop])

    return lds.fit(y[:T], inputs=inputs(0, T), max_iter=30, **KINDS[kind]), y, inputs


@EACH_KIND
@pytest.mark.parametrize("form", [lambda table: table, np.asarray], ids=["dated", "array"])
def test_a_stretch_that_starts_elsewhere_in_the_cycle_is_forecast_to_near_its_noise(kind, form):
    result, y, inputs = fitted(kind)
    ahead = result.model.forecast(form(y[T - 91 : T]), 48, inputs=inputs(T - 91, T + 48, form))
    assert rms(np.asarray(ahead.mean) - y[T:].to_numpy()) < 0.8


@EACH_KIND
def test_the_tracker_follows_the_filter_over_absent_dates_and_a_change_of_the_clocks(kind):
    result, y, inputs = fitted(kind)
    rows = np.r_[150:200, 203:260]
    y, u = y.iloc[rows], inputs(0, T, lambda table: table.iloc[rows])
    tracker = result.model.tracker()
    steps = [tracker.update(row, inputs=u if u is None else u.loc[at]) for at, row in y.iterrows()]
    filtered = result.model.filter(y, inputs=u)
    assert_allclose([step.mean for step in steps], filtered.mean, atol=1e-6)
    assert_allclose([step.cov for step in steps], filtered.cov, atol=1e-6)
    surprise = sum(step.surprise for step in steps)
    assert surprise == pytest.approx(-result.model.log_likelihood(y, inputs=u), rel=1e-6)


def test_the_tracker_finds_the_phase_of_rows_without_dates():
    result, y, _ = fitted("fixed")
    tracker, values = result.model.tracker(), y.to_numpy()[229:]
    errors = []
    for row in values:
        errors.append(tracker.predict() - row)
        tracker.update(row)
    assert rms(errors[24:]) < 0.5


@EACH_KIND
def test_a_continuation_scores_as_the_whole_less_its_past(kind):
    result, y, inputs = fitted(kind)
    score = result.model.log_likelihood
    whole, past = score(y, inputs=inputs(0, None)), score(y[:T], inputs=inputs(0, T))
    assert past == pytest.approx(result.log_likelihood)
    assert score(y[T:], given=y[:T], inputs=inputs(0, None)) == pytest.approx(whole - past)


@EACH_KIND
def test_fill_and_components_find_the_season(kind):
    result, y, inputs = fitted(kind)
    holed, u = y.copy(), inputs(0, None)
    holed.iloc[300:330] = np.nan
    filled = result.model.fill(holed, inputs=u)
    assert rms((filled - y)[300:330]) < 0.9
    assert_array_equal(filled[:300], y[:300])
    parts = result.components(y, inputs=u)
    parts = parts.xs("a", axis=1, level=1) if kind == "driven" else parts
    assert_allclose(parts.drop(columns="slope").sum(axis=1), y["a"])
    assert np.std(parts["season"] - DAY[HOURS.hour]) < 0.4


@pytest.mark.parametrize("slope", [0.0, 0.05])
@pytest.mark.parametrize("period", [12, (12, 36)])
def test_an_adapting_season_leaves_a_steady_slope_as_it_is(slope, period):
    t = np.arange(900)
    y = slope * t + 3 * np.sin(t * np.pi / 6) + np.random.default_rng(0).normal(0, 0.5, len(t))
    result = lds.fit(y, structure="structural", period=period, additions={"adaptation": 0.25})
    assert_allclose(result.components(y)["slope"], slope, rtol=0.03)


def test_an_adapting_forecast_has_the_mean_and_the_variance_of_the_models_own_samples():
    result, y, _ = fitted("fixed")
    model = replace(result.model, season=replace(result.model.season, rates=(0.8,)))
    ahead, going_on = model.forecast(y, 100), model.after(y)
    draws = np.array([going_on.sample(100, seed=seed) for seed in range(1500)])
    assert_allclose(draws.mean(axis=0), ahead.mean, atol=0.1)
    assert_allclose(draws.var(axis=0), ahead.cov[:, 0], rtol=0.15)
    assert ahead.cov[-1] > 2 * ahead.cov[20]


@EACH_KIND
def test_a_saved_or_pickled_model_is_the_same_and_going_on_keeps_its_structure(kind):
    result, y, inputs = fitted(kind)
    workbench.save(result, file := io.BytesIO())
    u = inputs(0, None)
    for model in (
        workbench.load(io.BytesIO(file.getvalue())),
        pickle.loads(pickle.dumps(result.model)),
    ):
        assert model.components(y, inputs=u).equals(result.components(y, inputs=u))
    again = lds.fit(y[y.columns[::-1]], inputs=u, init=model, max_iter=5)
    for name in ("structure", "period", "additions"):
        assert again.settings[name] == result.settings[name]
    assert again.model.n_x == model.n_x
    assert again.log_likelihood > model.log_likelihood(y, inputs=u) - 10


def test_going_on_with_too_few_rows_for_a_cycle_keeps_the_season():
    result, y, _ = fitted("adapting")
    again = lds.fit(y[-60:], init=result.model).model
    assert_array_equal(again.season.tables[1], result.model.season.tables[1])


@EACH_KIND
def test_the_settings_repeat_the_fit_and_the_bootstrap_widens_the_band(kind):
    result, y, inputs = fitted(kind)
    again = lds.fit(y[:T], inputs=inputs(0, T), **json.loads(json.dumps(result.settings)))
    assert (again.log_likelihood, again.settings) == (result.log_likelihood, result.settings)
    resampled = lds.bootstrap(result, y[:T], inputs=inputs(0, T), n=4)
    own, mixed = (
        each.forecast(y[:T], 48, inputs=inputs(0, None)) for each in (result.model, resampled)
    )
    assert 0.85 < mixed.cov[:, 0, 0].mean() / own.cov[:, 0, 0].mean() < 1.6
    assert resampled.modes(0.5)["period"].round(3).eq(24).any()


def test_the_inputs_own_season_stays_out_of_their_effect():
    result, y, inputs = fitted("driven")
    assert_allclose(result.model.impulse_response(10)[:, 0, 0], [0] * 8 + [2, 1], atol=0.1)
    assert rms((result.model.simulate(inputs(0, None)) - y)[20:]) < 0.7


def test_absent_dates_are_rows_of_nan_and_results_come_on_the_given_rows():
    u = pd.Series(np.repeat(noise(0, 11), 10), pd.date_range("2024", periods=110))
    model = lds.LDS(0.9, 1, 1, 1, B=1)
    y = pd.Series(model.sample(100, inputs=u[:100])[:, 0], u.index[:100])
    kept = ~np.isin(np.arange(110), [5, 6, 7, 55, 103])
    few, known, holed = y[kept[:100]], u[kept], y.where(kept[:100])
    for method in model.fitted, model.innovations, lambda *a, **k: model.smooth(*a, **k).mean:
        assert method(few, inputs=known[:96]).equals(method(holed, inputs=u[:100])[kept[:100]])
    ahead = model.forecast(holed, 10, inputs=u).mean[kept[100:]]
    assert model.forecast(few, 9, inputs=known).mean.equals(ahead)
    assert model.simulate(known).equals(model.simulate(u)[kept])
    fits = lds.fit(few, inputs=known[:96], n_x=1), lds.fit(holed, inputs=u[:100], n_x=1)
    assert fits[0].log_likelihood == fits[1].log_likelihood


def test_an_outlier_is_named_by_the_callers_row():
    y = pd.Series(noise(0, 150), pd.date_range("2024", periods=150))
    y.iloc[100] = 500
    assert lds.fit(y.drop(y.index[10:20]), n_x=1).outliers["row"].tolist() == [90]


def test_opening_hours_are_no_gaps_and_the_forecast_keeps_to_them():
    hours = pd.date_range("2024-01-01", periods=24 * 70, freq="h")
    hours = hours[(hours.hour >= 9) & (hours.hour < 17) & (hours.day_of_week < 5)]
    y = pd.Series(DAY[hours.hour] + 0.3 * noise(0, len(hours)), hours)
    past = y[:-40].drop(hours[[50, 51]])
    ahead = lds.fit(past).model.forecast(past, 40).mean
    assert ahead.index.equals(hours[-40:])
    assert rms(ahead[0] - y[-40:]) < 0.4


def test_a_model_with_a_season_of_the_clock_is_refused_a_bare_e_step():
    result, y, _ = fitted("fixed")
    with pytest.raises(ValueError, match="follows the clock"):
        lds.e_step(result.model, y)
