"""An outage, a step or a few spikes are not taken for a lasting trait of the series."""

import numpy as np
import pandas as pd
import pytest

from workbench import lds

HOURS = pd.date_range("2023-01-02", periods=1680, freq="h")
DAY = 10 * np.sin(2 * np.pi * np.arange(1680) / 24)
NOISE = np.random.default_rng(0).normal(size=1680)
UPSETS = {
    "an outage": (slice(1200, 1230), -50 - DAY[1200:1230]),
    "a step": (slice(1400, None), 40),
    "a small step": (slice(1400, None), 8),
    "a middling step": (slice(1400, None), 20),
    "three spikes": ([300, 900, 1400], 2000),
}


@pytest.mark.parametrize("upset", UPSETS)
def test_a_few_far_off_errors_are_not_errors_that_grow(upset):
    (rows, change), y = UPSETS[upset], 50 + DAY + NOISE
    y[rows] += change
    assert "grow along" not in lds.fit(pd.Series(y, HOURS)[:-168]).message


def test_errors_that_grow_are_found_in_spite_of_an_early_spike():
    y = 50 + DAY + NOISE * np.geomspace(1, 4, 1680)
    y[100] += 60
    assert "grow along" in lds.fit(pd.Series(y, HOURS)).message


@pytest.mark.parametrize("row", [1280, 1412])
def test_a_step_in_the_held_out_rows_does_not_cost_the_week(row):
    signal = 50 + DAY * (HOURS.day_of_week < 5) + 40 * (np.arange(1680) >= row)
    past = pd.Series(signal + NOISE, HOURS)[:-168]
    result = lds.fit(past)
    assert result.settings["period"] == (24, 168)
    assert np.std(np.ravel(result.model.forecast(past, 168).mean) - signal[-168:]) < 1.2
