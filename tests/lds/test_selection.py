"""How a model is chosen, what the fit says of that, and `lds.backtest`."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from workbench import lds, plots
from workbench.lds.observations import as_series
from workbench.lds.selection import periods, plants
from workbench.lds.selection.rolling import FEWEST_ROWS, RollingTest

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def rms(errors):
    return float(np.sqrt(np.mean(np.square(np.asarray(errors)))))


def wave(rows, period):
    angle = 2 * np.pi * np.arange(rows) / period
    return 3 * np.sin(angle) + np.cos(2 * angle)


def steps(seed, rows):
    return np.repeat(np.sign(noise(seed, rows // 10)), 10)


@pytest.mark.parametrize("period", [7, 29.53, 53, 54, 401, 700.5])
def test_a_period_is_found_without_dates_whole_or_not(period):
    rows = int(max(8 * period, 400))
    found = periods.find(as_series(wave(rows, period) + noise(0, rows)))
    assert found == [pytest.approx(period, rel=0.002)]


@pytest.mark.parametrize(("step", "period"), [("MS", 12), ("ME", 12), ("QS", 4), ("SMS", 24)])
def test_a_year_is_a_whole_number_of_months_however_short_the_series(step, period):
    for rows in range(period * 3 // 2, 60):
        y = pd.Series(noise(0, rows), pd.date_range("1950", periods=rows, freq=step))
        assert periods.of_calendar(as_series(y)) == [period]


def test_two_periods_that_have_nothing_in_common_are_both_found():
    y = wave(1500, 11) + wave(1500, 47.3) + noise(0, 1500)
    assert sorted(periods.find(as_series(y))) == pytest.approx([11, 47.3], rel=0.001)


def test_noise_and_random_walks_seldom_show_a_period():
    draws = [each for s in range(20) for each in (noise(s, 600), noise(s, 600).cumsum())]
    assert sum(bool(periods.find(as_series(y))) for y in draws) <= 3


def test_named_periods_need_not_be_whole_and_the_settings_repeat_the_winner():
    y = wave(1200, 7) + wave(1200, 365.25) + noise(0, 1200)
    result = lds.fit(y, period=(7, 365.25))
    assert result.settings["period"] == (7, 365.25)
    again = lds.fit(y, **json.loads(json.dumps(result.settings)))
    assert again.log_likelihood == result.log_likelihood


@pytest.mark.parametrize("rows", [FEWEST_ROWS - 1, FEWEST_ROWS])
def test_the_forecast_is_good_on_both_sides_of_the_shortest_test(rows):
    signal = 0.05 * np.arange(rows + 12) + wave(rows + 12, 12)
    result = lds.fit(y := signal[:rows] + 0.5 * noise(0, rows))
    assert rms(result.model.forecast(y, 12).mean[:, 0] - signal[rows:]) < 0.3
    assert result.candidates["chosen"].sum() == 1
    is_tested = result.candidates["error"].notna().all()
    assert is_tested == (rows >= FEWEST_ROWS) == ("repeating the last season" in result.message)


def test_a_short_series_keeps_a_period_of_its_own_beside_the_calendars():
    months, signal = pd.date_range("2000", periods=180, freq="MS"), wave(180, 12) + wave(180, 17.3)
    y = pd.Series(signal + 0.5 * noise(0, 180), months)[:160]
    assert rms(lds.fit(y).model.forecast(y, 20).mean[0] - signal[160:]) < 0.5


def test_the_rolling_test_has_the_errors_of_one_forecast_from_each_origin():
    u = noise(0, 400, 1)
    y = wave(400, 10) + lfilter([0, 1], [1, -0.7], u[:, 0]) + noise(1, 400)
    options = {"n_x": 1, "period": 10, "additions": {"adaptation": 0.3}, "max_iter": 5}
    model = lds.fit(y[:300], inputs=u[:300], **options).model
    test = RollingTest(as_series(y, u), [10])
    (origins,), far = test.origins, test.horizons[-1]
    each = [
        model.forecast(y[:o], far, inputs=u[: o + far]).mean[:, 0] - y[o : o + far] for o in origins
    ]
    plain = [y[o - 1] - y[o : o + far] for o in origins]
    ratios = [rms(np.array(each)[:, :h]) / rms(np.array(plain)[:, :h]) for h in test.horizons]
    value, losses = test.run(model)
    assert origins.min() == 300 == test.training.rows
    assert value == pytest.approx(model.log_likelihood(y, inputs=u))
    assert losses.over(test.baselines[1]) == pytest.approx(np.exp(np.log(ratios).mean()))


def test_the_message_says_so_if_the_winner_lost_to_the_baseline():
    y = np.r_[np.arange(300.0), np.full(100, 300.0)] + 0.01 * noise(0, 400)
    result = lds.fit(y, period=None)
    assert result.candidates.query("chosen")["error"].item() > 1
    assert "it lost to repeating the last value" in result.message


def test_errors_that_die_away_do_not_widen_the_band_for_ever():
    y = 0.02 * np.arange(1500) + lfilter([1], [1, -0.8], noise(0, 1500))
    result = lds.fit(y, structure="structural")
    assert "errors that die away" in result.message
    assert result.model.forecast(y, 100).cov[-1].item() == pytest.approx(1 / 0.36, rel=0.25)


def test_r_is_diagonal_where_the_noises_are_independent_and_full_where_they_are_not():
    independent = lds.fit(lds.random_system(4, 40).sample(400), period=None, max_iter=20)
    assert (independent.settings["diagonal"], independent.model.n_x) == (("R",), 4)
    mixing = noise(0, 6, 6)
    y = lds.LDS(0.9, np.ones((6, 1)), 1, mixing @ mixing.T).sample(600)
    assert lds.fit(y, period=None, max_iter=20).settings["diagonal"] == ()


@pytest.mark.parametrize("pattern", [[0.0, 1], [1.0, 5, 2, 0]])
def test_a_long_pattern_without_noise_is_continued(pattern):
    result = lds.fit(y := np.tile(pattern, 128))
    assert_allclose(result.model.forecast(y, 8).mean[:, 0], y[:8], atol=1e-4)


def test_an_input_that_moves_only_in_the_last_rows_is_still_learned():
    u = np.r_[np.zeros(500), np.ones(100)]
    gain = lds.fit(3 * u + noise(0, 600), inputs=u).model.step_response(50)[-1].item()
    assert gain == pytest.approx(3, abs=0.4)


def test_a_total_in_the_first_column_changes_nothing_for_its_parts():
    parts = 50 + noise(0, 80, 2).cumsum(axis=0)
    both = np.c_[parts.sum(axis=1), parts]
    alone, beside = (lds.fit(y).model.forecast(y, 5) for y in (parts, both))
    assert_allclose(beside.mean, np.c_[alone.mean.sum(axis=1), alone.mean], atol=1e-4)
    assert_allclose(beside.cov[:, 1:, 1:], alone.cov, rtol=1e-3, atol=1e-9)


@pytest.mark.parametrize("delays", [(0, 0), (24, 25), (90, 3)])
def test_each_input_gets_its_own_dead_time(delays):
    u = np.c_[steps(0, 2000), steps(1, 2000)]
    y = sum(
        lfilter(np.r_[np.zeros(max(d, 1)), 0.3], [1, -0.8], x)
        for d, x in zip(delays, u.T, strict=True)
    )
    assert plants.dead_times(as_series(y + 0.1 * noise(2, 2000), u)) == delays


@pytest.mark.parametrize(("lag", "pole"), [(2, 0), (20, 0), (30, 0.8)])
def test_the_dead_time_in_the_message_is_the_first_lag_that_has_an_effect(lag, pole):
    u = pd.Series(steps(0, 800), name="valve")
    y = lfilter(np.r_[np.zeros(lag), 1], [1, -pole], u) + 0.1 * noise(1, 800)
    result = lds.fit(y, inputs=u)
    assert f"'valve' acts after a dead time of {lag} rows" in result.message
    response = result.model.impulse_response(lag + 1).ravel()
    assert_allclose(response, np.arange(lag + 1) == lag, atol=0.05)


@pytest.mark.parametrize("pole", [1.02, 1.2])
def test_an_unstable_plant_under_feedback_is_found(pole):
    r, w, (y, u) = steps(0, 1500), 0.1 * noise(1, 1500), np.zeros((2, 1501))
    for t in range(1500):
        u[t] = r[t] - (pole - 0.6) * y[t]
        y[t + 1] = pole * y[t] + u[t] + w[t]
    result = lds.fit(y[:-1] + 0.02 * noise(2, 1500), inputs=u[:-1])
    assert abs(result.model.modes()["eigenvalue"][0]) == pytest.approx(pole, abs=0.01)
    assert "plant is unstable" in result.message


@pytest.mark.parametrize("seed", range(3))
def test_a_stable_plant_on_an_accelerating_drift_keeps_its_gain(seed):
    u = steps(seed, 600)
    y = lfilter([0, 0.3], [1, -0.7], u) + 0.05 * noise(seed + 5, 600) + np.exp(np.arange(600) / 400)
    model = lds.fit(y, inputs=u).model
    assert model.step_response(1000)[-1].item() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"period": 1}, "period must be"),
        ({"period": (4, "week")}, "period must be"),
        ({"additions": 3}, "additions must be"),
        ({"additions": {"lag": 3}}, "Each key in additions"),
        ({"additions": {"adaptation": 2}, "period": 4}, "from 0 to 1"),
        ({"additions": {"adaptation": 0}}, "needs its period"),
        ({"additions": {"delay": 3}}, "each of the 0 inputs"),
    ],
)
def test_a_bad_period_or_addition_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        lds.fit(noise(0, 50), **options)


def test_a_backtest_holds_the_forecasts_of_fits_that_stop_at_each_origin():
    days = pd.date_range("2024", periods=120)
    y = pd.DataFrame(wave(120, 7)[:, None] + noise(0, 120, 2), days, ["a", "b"])
    table = lds.backtest(y, 7, origins=3, n_x=2, max_iter=3)
    assert list(table) == [
        "origin",
        "step",
        "column",
        "actual",
        "forecast",
        "low",
        "high",
        "baseline",
    ]
    assert table["origin"].unique().tolist() == days[[98, 105, 112]].tolist()
    ahead = lds.fit(y[:106], n_x=2, max_iter=3).model.forecast(y[:106], 7)
    rows = table[(table["origin"] == days[105]) & (table["column"] == "b")]
    expected = y[106:113], ahead.mean, *ahead.interval(), y[99:106]
    assert_allclose(rows.iloc[:, 3:], np.column_stack([each["b"] for each in expected]))
    curve = plots.backtest(table, channel="b").data[1]
    first = table.query("column == 'b' and step == 1")
    assert curve.y[0] == pytest.approx(rms(first["forecast"] - first["actual"]), rel=1e-5)
    with pytest.raises(ValueError, match="Lower steps or origins"):
        lds.backtest(y, 118)


@pytest.mark.slow
def test_a_backtest_with_inputs_does_not_depend_on_jobs():
    u = lds.random_inputs(300, 1)
    y = lds.driven_system(2, 1, 1).sample(300, inputs=u)
    one, two = (lds.backtest(y, 5, origins=2, inputs=u, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
