"""Level, slope and season: against statsmodels' UnobservedComponents, and against known parts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import minimize
from statsmodels.tsa.statespace.structural import UnobservedComponents

from workbench import lds
from workbench._common.cancelling import Cancelled, cancellable

PATTERN = np.array([3.0, -1, 0, 2, -4, 1, 5, -2, -3, 0, 1, -2])


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def sales(rows=96, seed=0):
    return 50 + 0.3 * np.arange(rows) + np.resize(PATTERN, rows) + 0.3 * noise(seed, rows)


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("driven", [False, True])
def test_a_local_level_has_statsmodels_variances_and_input_weights(gaps, driven):
    u = noise(0, 300, 2) * [1, 50] + [0, 1000] if driven else None
    steps = noise(1, 300) - noise(1, 300).mean()  # A chance drift would pass for a slope.
    y = 1e4 + steps.cumsum() + 2 * noise(2, 300) + (u @ [3, -0.1] if driven else 0)
    if gaps:
        y[[0, 7, 8, 9, 150, 299]] = np.nan
    model = lds.fit(y, inputs=u, structure="structural", period=None).model
    peer = UnobservedComponents(y, "local level", exog=u, use_exact_diffuse=True)

    def loss(p):
        """Their likelihood, and the documented prior on the level's share of the variance."""
        return -peer.loglike(p) - 0.5 * np.log(p[1] / (p[0] + p[1]))

    theirs = minimize(loss, [4, 1, *[3, -0.1] * driven], method="Nelder-Mead").x
    scored = np.isfinite(y).sum() - 1
    widened = theirs[:2] * scored / (scored - 3 - 2 * driven)
    assert model.n_x == 1
    assert [model.R[0, 0], model.Q[0, 0]] == approx(widened, rel=0.005)
    if driven:
        assert model.D[0] == approx(theirs[2:], rel=0.001)


def test_the_likelihood_parts_and_forecast_of_a_trend_and_season_are_statsmodels():
    rows, u = 600, noise(3, 608, 1)  # Fewer rows cannot tell a changing slope from a damped one.
    bends = 0.05 * noise(4, rows).cumsum().cumsum()
    y = bends + np.resize([4.0, -1, 0, -3], rows) + 2 * u[:rows, 0] + 0.3 * noise(5, rows)
    y[[20, 21, 90]] = np.nan
    result = lds.fit(y, inputs=u[:rows], structure="structural", period=4)
    m = result.model
    assert "a changing slope and a season of 4 rows" in result.message
    # Theirs has a sine for the second harmonic too, which never shows.
    waves = [{"period": 4, "harmonics": 1}, {"period": 2, "harmonics": 1}]
    peer = UnobservedComponents(y - m.offset, "lltrend", freq_seasonal=waves, exog=u[:rows])
    peer.ssm.initialize_known(np.zeros(6), np.pad(m.cov0, (0, 1)))
    peer.ssm.loglikelihood_burn = 0
    theirs = peer.smooth([m.R[0, 0], *np.diag(m.Q)[[0, 1, 2, 4]], m.D[0, 0]])
    assert result.log_likelihood == approx(theirs.llf, abs=1e-5)
    parts = result.components(y, inputs=u[:rows])
    assert parts["level"].to_numpy() == approx(theirs.level.smoothed + m.offset, abs=1e-5)
    assert parts["slope"].to_numpy() == approx(theirs.trend.smoothed, abs=1e-5)
    season = sum(wave.smoothed for wave in theirs.freq_seasonal)
    assert parts["season"].to_numpy() == approx(season, abs=1e-5)
    assert parts.drop(columns="slope").sum(axis=1, skipna=False).to_numpy() == approx(
        y, nan_ok=True
    )
    ahead, own = theirs.get_forecast(8, exog=u[rows:]), m.forecast(y, 8, inputs=u)
    assert np.hstack(own.interval()) == approx(ahead.conf_int() + m.offset, abs=1e-4)
    # The search's own filter leaves out only the first value's density. Its start is narrower,
    # as it need not allow for another stretch.
    wandered = np.diag(rows * np.diag(m.Q) * (np.arange(m.n_x) > 0))
    peer.ssm.initialize_known(np.zeros(6), np.pad(m.cov0 - wandered, (0, 1)))
    theirs = peer.filter(theirs.params)
    first = theirs.llf_obs[0]
    assert result.history["estimate"].iloc[-1] == approx(theirs.llf - first, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_a_repeated_pattern_is_forecast_to_near_its_noise_without_dates(seed):
    y = np.tile(2 * noise(seed, 12), 18) + 0.3 * noise(seed + 10, 216)
    result = lds.fit(y[:96])
    assert result.settings["period"] == 12 and "a season of 12 rows" in result.message
    assert rmse(result.model.forecast(y[:96], 120).mean[:, 0] - y[96:]) < 0.37


@pytest.mark.parametrize(
    ("frequency", "period"), [("MS", 12), ("QE", 4), ("D", 7), ("B", 5), ("h", 24), ("W", 52)]
)
def test_the_period_comes_from_the_dates(frequency, period):
    rows = max(3 * period, 40)
    values = np.resize(noise(0, period), rows) + 0.1 * noise(1, rows)
    y = pd.Series(values, pd.date_range("2020", periods=rows, freq=frequency))
    assert lds.fit(y, structure="structural").settings["period"] == period


def test_a_given_period_overrules_the_dates_and_none_gives_no_season():
    values = np.resize(noise(0, 5), 60) + 0.1 * noise(1, 60)
    y = pd.Series(values, pd.date_range("2020", periods=60, freq="MS"))
    assert lds.fit(y, structure="structural", period=5).settings["period"] == 5
    assert lds.fit(y, structure="structural", period=None).settings["period"] is None
    with pytest.raises(ValueError, match="period is 60 rows, but the series has only 60"):
        lds.fit(y, period=60)


def test_each_channel_gets_its_own_parts_through_gaps():
    y = pd.DataFrame({"sales": sales(), "price": 1e6 + noise(1, 96).cumsum()})
    y.iloc[:5, 0] = y.iloc[40:44, 1] = np.nan
    result = lds.fit(y)
    parts = result.components(y[["price", "sales"]])
    assert result.model.columns == ("sales", "price") and "'price'" in result.message
    assert parts["season", "sales"].to_numpy() == approx(np.resize(PATTERN, 96), abs=0.4)
    assert parts["slope", "sales"].to_numpy() == approx(0.3, abs=0.01)
    assert not parts["season", "price"].any()


def test_channels_that_move_together_get_correlated_noises():
    steps = noise(0, 200, 2) @ np.linalg.cholesky([[1, 0.9], [0.9, 1]]).T
    Q = lds.fit(steps.cumsum(axis=0), structure="structural").model.Q
    assert Q[0, 1] / np.sqrt(Q[0, 0] * Q[1, 1]) == approx(0.9, abs=0.05)


def test_several_series_share_the_variances_but_not_the_level():
    ys = [sales(60, seed) + 100 * seed for seed in range(3)]
    result = lds.fit(ys, structure="structural")
    assert result.model.R[0, 0] == approx(0.09, rel=0.35)
    levels = [parts["level"].iloc[0] for parts in result.components(ys)]
    assert levels == approx([50, 150, 250], abs=0.5)


def test_the_units_do_not_change_the_forecast():
    y = sales(48)
    plain, scaled = (lds.fit(each).model.forecast(each, 6).mean for each in (y, 1e9 + 1e4 * y))
    assert (scaled - 1e9) / 1e4 == approx(plain, abs=0.01)


@pytest.mark.parametrize("rows", [300, 3000])
def test_a_stationary_system_stays_free(rows):
    result = lds.fit(y := lds.oscillators(4, 1).sample(rows), max_iter=5)
    assert result.settings["structure"] == "free"
    with pytest.raises(ValueError, match="structure='structural'"):
        result.components(y)


def test_a_long_series_with_a_season_is_still_found():
    assert lds.fit(sales(3000)).settings["period"] == 12


@pytest.mark.parametrize("named", [{"n_x": 2}, {"method": "em"}, {"init": "random"}])
def test_a_named_method_size_or_start_gives_a_free_model(named):
    assert lds.fit(sales(), max_iter=2, **named).settings["structure"] == "free"
    with pytest.raises(ValueError, match="only to a free model"):
        lds.fit(sales(), structure="structural", **named)


def test_the_settings_and_a_pickle_repeat_the_fit():
    result = lds.fit(y := sales(48))
    assert lds.fit(y, **result.settings).log_likelihood == result.log_likelihood
    assert pickle.loads(pickle.dumps(result)).components(y).equals(result.components(y))


@pytest.mark.parametrize("y", [np.arange(30.0), np.resize([1.0, 5, 2], 30), [1.0, 2, 4]])
def test_series_without_noise_or_length_get_a_finite_forecast(y):
    ahead = lds.fit(y).model.forecast(y, 3)
    assert np.isfinite(ahead.interval()).all()
    if len(y) > 3:
        assert ahead.mean[:, 0] == approx(np.add(y[-3:], y[3] - y[0]), abs=1e-3)


@pytest.mark.parametrize("structure", ["free", "structural"])
def test_the_search_ends_when_it_is_outdated(structure):
    with cancellable(lambda: True), pytest.raises(Cancelled):
        next(lds.iterate(sales(), structure=structure))


def test_a_free_model_gains_nothing_by_matching_the_first_values_exactly():
    for seed in range(3):
        y = np.arange(50) + np.random.default_rng(seed).random(50)
        assert "a level and a steady slope" in lds.fit(y).message


def test_errors_that_grow_give_the_band_of_the_end_and_steady_ones_do_not():
    sizes = np.geomspace(1, 5, 400)
    growing, steady = (lds.fit(50 + np.arange(400) + s * noise(0, 400)) for s in (sizes, 1))
    assert np.sqrt(growing.model.R[0, 0]) == approx(5, rel=0.15)
    assert "errors grow" in growing.message
    assert np.sqrt(steady.model.R[0, 0]) == approx(1, rel=0.1)
    assert "errors grow" not in steady.message


@pytest.mark.parametrize("rate", [0.9, 1.08])
def test_a_clear_exponential_is_still_forecast_as_one(rate):
    y = 20 + 60 * rate ** np.arange(40)
    seen = y[:30] + 0.1 * noise(0, 30)
    assert lds.fit(seen).model.forecast(seen, 10).mean[:, 0] == approx(y[30:], rel=0.02)
