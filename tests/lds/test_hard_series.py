"""Series on which a fit that looked only one step ahead was wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.signal import lfilter

from workbench import lds

CASES = {}
rng = np.random.default_rng


def at_most(limit):
    """The most that a case's figure may be."""
    return lambda case: CASES.setdefault(case.__name__, (case, limit))[0]


def rms(errors):
    return float(np.sqrt(np.nanmean(np.square(np.asarray(errors, float)))))


def dated(values, freq, start="2015-01-05", **options):
    return pd.DataFrame(values, pd.date_range(start, periods=len(values), freq=freq, **options))


def forecast(y, steps):
    return lds.fit(y).model.forecast(y, steps)


def off_the_signal(signal, steps, freq, noise=1.0):
    """The forecast's RMS distance from the noise-free signal."""
    y = dated(signal + noise * rng(0).normal(size=signal.shape), freq)
    return rms(forecast(y[:-steps], steps).mean.to_numpy().squeeze() - signal[-steps:])


def over_last_season(y, period):
    """The forecast's RMSE over that of repeating the last season."""
    past, future = y[:-period], y[-period:].to_numpy()
    return rms(forecast(past, period).mean - future) / rms(past[-period:] - future)


@at_most(0.8)
def day_and_weekend():
    t = np.arange(168 * 8)
    return off_the_signal(100 + 10 * np.sin(2 * np.pi * t / 24) + 8 * (t // 24 % 7 < 5), 168, "h")


@at_most(1.0)
def half_hourly_demand():
    t = np.arange(336 * 9)
    hour, weekend = t % 48 / 2, (t - 4) // 48 % 7 >= 5

    def bump(at, width):
        return np.exp(-0.5 * (((hour - at + 12) % 24 - 12) / width) ** 2)

    work = 14 * bump(8.3, 1.3) + 15 * bump(13, 3) + 20 * bump(20, 2.6) - 4 * bump(16.5, 0.7)
    rest = 17 * bump(13.5, 3) + 15 * bump(19.5, 2) + 21 * bump(0.7, 2)
    wander = lfilter([0.35], [1, -0.9], rng(0).normal(size=len(t)))
    return over_last_season(dated(2 + np.where(weekend, rest, work) + wander, "30min"), 336)


@at_most(0.9)
def week_and_year_with_bursts():
    days = pd.date_range("2015-01-20", periods=365 * 7)
    year = np.interp(
        days.day_of_year, [0, 25, 50, 170, 235, 255, 366], [0.7, 1, 0, -0.8, -0.3, 0.5, 0.7]
    )
    week = np.array([0.35, 0.12, -0.07, -0.07, -0.07, -0.3, 0.05])[days.day_of_week]
    bursts = lfilter([0.2], [1, -0.7], rng(1).standard_t(3, len(days)))
    return over_last_season(pd.DataFrame(8 + year + week + bursts, days), 364)


def _daily_cycle(rows, freq):
    angle = 2 * np.pi * np.arange(15 * rows) / rows
    return off_the_signal(20 + 5 * np.sin(angle) + 2 * np.sin(2 * angle + 1), rows, freq)


@at_most(0.3)
def every_five_minutes():
    return _daily_cycle(288, "5min")


@at_most(0.3)
def every_minute():
    return _daily_cycle(1440, "min")


@at_most(0.3)
def a_period_that_the_dates_do_not_suggest():
    t = np.arange(300)
    return off_the_signal(10 + 0.02 * t + rng(1).normal(size=30)[t % 30], 30, "D", noise=0.3)


@at_most(4.0)
def the_clocks_change():
    hours = pd.date_range("2023-09-24", periods=24 * 42, freq="h", tz="Europe/Berlin")
    y = pd.DataFrame(
        50 + 40 * (hours.hour >= 8) * (hours.hour < 17) + rng(0).normal(0, 2, len(hours)), hours
    )
    return rms(forecast(y[: 24 * 34], 24 * 8).mean - y[24 * 34 :].to_numpy())


@at_most(1.5)
def two_months_absent():
    y = dated(100 + np.tile(10 * rng(0).normal(size=12), 7) + rng(1).normal(size=84), "MS")
    return rms(forecast(y[:72].drop(y.index[[50, 66]]), 12).mean - y[72:].to_numpy())


def _seasonal_columns(columns, period, years, freq):
    pattern = 100 + 5 * rng(2).normal(size=(period, columns))
    return off_the_signal(np.tile(pattern, (years + 1, 1)), period, freq)


@at_most(0.8)
def fifteen_monthly_columns():
    return _seasonal_columns(15, 12, 5, "MS")


@at_most(0.8)
def four_weekly_columns():
    return _seasonal_columns(4, 52, 4, "W")


@at_most(0.8)
def a_hundred_monthly_columns():
    t = np.arange(132)[:, None]
    return off_the_signal(
        50 + 0.02 * t + 5 * np.sin(2 * np.pi * t / 12 + 6 * rng(3).random(100)), 12, "MS"
    )


@at_most(1.2)
def a_total_column():
    """The parts' error with their total beside them, over that without it."""
    t = np.arange(84)[:, None]
    parts = dated(
        [80, 40, 20]
        + 0.5 * t
        + np.tile(8 * rng(0).normal(size=(12, 3)), (7, 1))
        + rng(1).normal(size=(84, 3)),
        "MS",
    )
    both = parts.assign(total=parts.sum(axis=1))
    errors = [
        rms(forecast(y[:72], 12).mean.iloc[:, :3] - parts[72:].to_numpy()) for y in (both, parts)
    ]
    return errors[0] / errors[1]


@at_most(0.2)
def proportional_growth():
    """The share of values outside the 95% band."""
    t, outside = np.arange(132), []
    for seed in range(8):
        y = (
            100
            * 1.03**t
            * (1 + 0.2 * np.sin(2 * np.pi * t / 12))
            * np.exp(0.02 * rng(seed).normal(size=132))
        )
        low, high = map(np.ravel, forecast(y[:120], 12).interval())
        outside.append((y[120:] < low) | (high < y[120:]))
    return float(np.mean(outside))


@at_most(3.0)
def four_factors_in_a_hundred_columns():
    """Nats a row below the true model, on held-out rows."""
    turns = [
        r * np.array([[np.cos(w), -np.sin(w)], [np.sin(w), np.cos(w)]])
        for r, w in ((0.97, 0.2), (0.93, 0.5))
    ]
    A, g = block_diag(*turns), rng(0)
    true = lds.LDS(
        A, 0.4 * g.normal(size=(100, 4)), np.eye(4) - A @ A.T, np.diag(g.uniform(0.5, 3, 100))
    )
    y = true.sample(300, seed=5)
    scores = [
        m.log_likelihood(y) - m.log_likelihood(y[:240]) for m in (true, lds.fit(y[:240]).model)
    ]
    return (scores[0] - scores[1]) / 60


@at_most(0.1)
def a_dead_time_of_sixty_rows():
    g = rng(1)
    u = np.repeat(g.choice([-1.0, 1.0], 100), 20)
    clean = lfilter(np.r_[np.zeros(61), 0.2], [1, -0.9], u)
    model = lds.fit((clean + 0.05 * g.normal(size=2000))[:1500], inputs=u[:1500]).model
    return rms((np.ravel(model.simulate(u)) - clean)[1500:])


@at_most(0.1)
def a_drifting_disturbance():
    """How far the step response is from the true gain of 1, long after it has settled."""
    g = rng(0)
    u = np.repeat(g.choice([-1.0, 1.0], 150), 20)
    y = lfilter([0, 0, 0, 0.02, 0.018], [1, -1.7, 0.738], u)
    y += np.cumsum(0.02 * g.normal(size=3000)) + 0.05 * g.normal(size=3000)
    return abs(float(lds.fit(y, inputs=u).model.step_response(2000)[-1, 0, 0]) - 1)


SLOW = {"a_hundred_monthly_columns", "four_factors_in_a_hundred_columns", "proportional_growth"}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in CASES]
)
def test_the_default_fit_stays_within_the_limit(name):
    case, limit = CASES[name]
    assert case() <= limit
