"""An outage, a step or a few spikes are not taken for a lasting trait of the series."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import workbench
from workbench import lds
from workbench.lds.observations import as_series
from workbench.lds.selection.screening import screen

ROWS = np.arange(768)
HOURS = pd.date_range("2023-01-02", periods=768, freq="h")
SIGNAL = 50 + 10 * np.sin(2 * np.pi * ROWS / 24)
NOISE = np.random.default_rng(0).normal(size=768)
PLAIN = SIGNAL + NOISE


def changed(rows, by=None, y=PLAIN):
    """With zeros in these rows, or with so much added to them."""
    y = y.copy()
    y[rows] = 0 if by is None else y[rows] + by
    return y


def found(y, inputs=None):
    """The runs of rows that a default fit sets aside in the first column, and the step's row."""
    if (screening := screen(as_series(y, inputs))) is None:
        return [], None
    own = screening.each[0].found[0]
    return [run[:2] for run in own.runs], own.step and own.step.row


def half_width(forecast):
    low, high = forecast.interval()
    return np.ravel(high - low) / 2


UPSETS = {
    "an outage": (changed(slice(500, 530)), 0, "30 rows from 2023-01-22 20:00"),
    "an outage just ended": (changed(slice(689, 719)), 0, "30 rows from"),
    "spikes": (changed([90, 400, 718], [2000, -30, 80]), 0, "the value at 2023-01-05 18:00"),
    "a step": (changed(slice(600, None), 40), 40, " at 2023-01-27. Forecasts go on"),
    "a small step": (changed(slice(400, None), -6), -6, "steps by -"),
    "a recent step": (changed(slice(710, None), 40), 40, "steps by"),
}


@pytest.mark.parametrize("upset", UPSETS)
def test_the_forecast_is_that_of_the_series_without_the_upset(upset):
    values, level, words = UPSETS[upset]
    y = pd.Series(values, HOURS, copy=True)[:720]
    result = lds.fit(y)
    ahead = result.model.forecast(y, 48)
    assert words in result.message
    assert "grow along" not in result.message and "Outliers distort" not in result.message
    assert_allclose(np.ravel(ahead.mean), SIGNAL[720:] + level, atol=0.7)
    assert_allclose(half_width(ahead), 1.96, rtol=0.15)
    assert_array_equal(y, values[:720])


@pytest.fixture(scope="module")
def stepped():
    """Two columns, of which the second has an outage, a spike, a gap and a step."""
    y = changed(slice(200, 230), y=changed(90, 500, changed(slice(600, None), 40)))
    y[300] = np.nan
    y = pd.DataFrame({"calm": np.roll(NOISE, 99), "upset": y}, HOURS)[:720]
    return y, lds.fit(y)


def test_the_likelihood_and_the_filter_take_the_data_as_they_are(stepped):
    y, result = stepped
    m = result.model
    bare = lds.LDS(m.A, m.C, m.Q, m.R, mean0=m.mean0, cov0=m.cov0, offset=m.offset, season=m.season)
    assert result.log_likelihood == m.log_likelihood(y) == bare.log_likelihood(y)
    for name in "filter", "smooth":
        assert_array_equal(getattr(m, name)(y).mean, getattr(bare, name)(y).mean)


def test_the_fitted_curve_the_fill_and_the_level_follow_the_step(stepped):
    y, result = stepped
    model, level = result.model, 40 * (ROWS[:720] >= 600)
    assert_allclose(model.fitted(y)["upset"], SIGNAL[:720] + level, atol=1)
    assert_allclose(model.fill(y), y.fillna(SIGNAL[300]), atol=1)
    parts = model.components(y).xs("upset", axis=1, level=1)
    assert_allclose(parts["level"], 50 + level, atol=1)
    assert parts["remainder"].iloc[90] == pytest.approx(500, abs=5)
    assert model.whiteness(y).p_value > 0.01


def test_saving_pickling_and_the_settings_keep_the_forecast(stepped, tmp_path):
    y, result = stepped
    workbench.save(result, tmp_path / "model.npz")
    own = result.model.forecast(y, 24)
    for model in (
        workbench.load(tmp_path / "model.npz"),
        pickle.loads(pickle.dumps(result.model)),
        lds.fit(y, **result.settings).model,
        lds.fit(y[["upset", "calm"]], init=result.model).model,
    ):
        other = model.forecast(y[["upset", "calm"]], 24)
        assert_allclose(other.mean[y.columns], own.mean, atol=0.1)
        assert_allclose(other.cov[:, 0, 0], own.cov[:, 1, 1], rtol=0.05)


def test_a_constant_or_tiny_stretch_has_a_forecast(stepped):
    y, result = stepped
    for stretch in y.fillna(0) * 0, y[:1], y[88:94], y[196:206], y * np.nan:
        assert np.isfinite(result.model.forecast(stretch, 2).mean).all(axis=None)


def test_the_bootstraps_band_is_not_widened_by_the_upsets(stepped):
    y, result = stepped
    assert half_width(lds.bootstrap(result, y, n=4).forecast(y, 24)).max() < 2.5


@pytest.mark.parametrize("rows", [slice(400), slice(650, 720), slice(550, 720), slice(768)])
def test_any_stretch_is_forecast_at_its_own_level(rows):
    y = changed(slice(600, None), 40)
    options = {"n_x": 1, "period": 24, "additions": {"adaptation": 0, "screen": True}}
    model = lds.fit(y[:720], **options).model
    expected = SIGNAL[(rows.stop + np.arange(24)) % 24] + 40 * (rows.stop > 600)
    assert_allclose(np.ravel(model.forecast(y[rows], 24).mean), expected, atol=1)
    going_on = model.after(y[rows]).forecast([np.nan], 23)
    assert_allclose(np.ravel(going_on.mean), expected[1:], atol=1)


def test_a_change_in_the_last_rows_leaves_room_for_both_until_it_has_lasted():
    y = changed(slice(716, None), 40)
    result = lds.fit(y[:720])
    low, high = map(np.ravel, result.model.forecast(y[:720], 48).interval())
    assert "too soon to tell" in result.message
    assert (low < PLAIN[720:]).all() and (y[720:] < high).all()
    later = result.model.forecast(y[:721], 24)
    assert_allclose(np.ravel(later.mean), SIGNAL[721:745] + 40, atol=1.5)
    assert half_width(later).max() < 2.5


@pytest.mark.parametrize("options", [{"n_x": 2}, {"structure": "structural"}, {"additions": {}}])
def test_a_fit_whose_structure_is_given_learns_from_every_value(options):
    result = lds.fit(changed(90, 500, NOISE)[:300], **options)
    assert "set aside" not in result.message
    assert half_width(result.model.forecast(NOISE, 30))[-1] > 20


def test_spikes_that_recur_leave_the_band_its_coverage():
    rng = np.random.default_rng(1)
    y = rng.normal(size=22_000) + 40 * (rng.random(22_000) < 0.025)
    result = lds.fit(y[:2000])
    low, high = map(np.ravel, result.model.forecast(y[:2000], 1).interval())
    assert high - low < 6
    assert np.mean((low < y) & (y < high)) == pytest.approx(0.95, abs=0.01)


def spikes(count):
    return changed(np.random.default_rng(2).choice(ROWS[5:-5:3], count, replace=False), 40)


@pytest.mark.parametrize(
    ("kept", "set_aside"),
    [
        pytest.param(changed([90, 400, 500], 7), changed([90, 400, 500], 14), id="size"),
        pytest.param(changed(400, 13), changed(400, 20), id="share of the variance"),
        pytest.param(spikes(26), spikes(23), id="share of the rows"),
        pytest.param(changed(slice(400, None), 3), changed(slice(400, None), 6), id="step"),
        pytest.param(changed(9, 99, NOISE[:39]), changed(9, 99, NOISE[:40]), id="rows for a run"),
        pytest.param(*(NOISE[:n] + 40 * (ROWS[:n] > 50) for n in (99, 100)), id="rows for a step"),
        pytest.param(changed(slice(-42, None)), changed(slice(-36, None)), id="outage to the end"),
        pytest.param(changed(slice(100, 370)), changed(slice(100, 340)), id="longest outage"),
    ],
)
def test_each_limit_has_two_sides(kept, set_aside):
    assert found(kept) == ([], None)
    assert found(set_aside) != ([], None)


TRAITS = {
    "clean": lambda rng: SIGNAL + rng.normal(size=768),
    "a random walk": lambda rng: rng.normal(size=768).cumsum(),
    "intermittent": lambda rng: (rng.random(768) < 0.02) * rng.gamma(2, 5, 768),
    "dark at night": lambda rng: np.maximum(SIGNAL - 50, 0) * rng.uniform(0.3, 1, 768),
    "a weekly peak": lambda rng: PLAIN + 50 * (rng.integers(168) == ROWS % 168),
    "steps that recur": lambda rng: PLAIN + np.repeat(rng.permutation(4) * 20, 192),
    "growth": lambda rng: SIGNAL * np.exp(0.006 * ROWS + 0.05 * rng.normal(size=768)),
    "a shock that fades": lambda rng: lfilter(
        [1], [1, -0.9], changed(rng.integers(700), 60, NOISE)
    ),
}


@pytest.mark.parametrize("trait", TRAITS)
def test_a_trait_of_the_series_is_no_upset(trait):
    for seed in range(3):
        assert found(TRAITS[trait](np.random.default_rng(seed))) == ([], None)


@pytest.mark.parametrize("rows", [slice(400, None), slice(400, 430), slice(400, 401)])
def test_what_an_input_explains_is_no_upset(rows):
    u = changed(rows, 1, np.zeros(768))
    y = PLAIN + 40 * np.r_[np.zeros(12), u[:-12]]
    assert found(y, u) == ([], None)
    assert found(y) == found(y, NOISE[::-1]) != ([], None)


def test_a_total_stays_the_sum_of_its_parts():
    parts = np.c_[changed(slice(400, None), 40), changed(slice(100, 130), y=PLAIN[::-1])]
    y = screen(as_series(np.c_[parts, parts.sum(axis=1)])).series.arrays[0]
    assert np.isnan(y[100:130, 1]).all()
    assert np.nanmax(np.abs(y[:, 0] + y[:, 1] - y[:, 2])) < 1e-9


def test_an_outage_in_one_series_of_a_list_is_named_with_it():
    result = lds.fit(
        [20 + NOISE[:300], changed(slice(50, 70), y=20 + NOISE[300:600]), NOISE[:3] + 20]
    )
    assert "20 rows from row 50 of series 1" in result.message


def test_errors_that_grow_are_found_in_spite_of_an_early_spike():
    y = changed(100, 60, SIGNAL + NOISE * np.geomspace(1, 4, 768))
    assert "grow along" in lds.fit(pd.Series(y, HOURS)).message


def test_upsets_that_are_kept_are_not_errors_that_grow():
    y = PLAIN + 40 * (ROWS >= 560) + 30 * (ROWS >= 640)
    assert "grow along" not in lds.fit(pd.Series(y, HOURS)).message


@pytest.mark.parametrize("row", [1280, 1412])
def test_a_step_in_the_held_out_rows_does_not_cost_the_week(row):
    hours, t = pd.date_range("2023-01-02", periods=1680, freq="h"), np.arange(1680)
    signal = 50 + 10 * np.sin(2 * np.pi * t / 24) * (hours.day_of_week < 5) + 40 * (t >= row)
    past = pd.Series(signal + np.random.default_rng(0).normal(size=1680), hours)[:-168]
    model = lds.fit(past).model
    assert 168 in model.season.periods
    assert_allclose(np.ravel(model.forecast(past, 168).mean), signal[-168:], atol=1.5)


def test_a_list_of_one_series_has_its_step_found_as_the_series_alone_does():
    """The Series lab gives its data so."""
    y = 200 + 3 * np.random.default_rng(1).normal(size=400) + 60 * (np.arange(400) >= 300)
    alone, listed = lds.fit(y), lds.fit([y])
    assert "The level steps by" in listed.message and "of series" not in listed.message
    low, high = listed.model.forecast(y, 5).interval()
    np.testing.assert_allclose([low, high], alone.model.forecast(y, 5).interval())
    assert np.all((low > 250) & (high < 270))
