"""Series on which a fit can go wrong in silence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from workbench import lds

NOISY = lds.oscillators(2, 1).sample(2000)[:, 0]


def test_an_outlier_is_named_by_its_row_and_date():
    y = pd.Series(NOISY.copy(), pd.date_range("2020-01-01", periods=2000), name="flow")
    y.iloc[[700, 1500]] = 1e6, -900
    result = lds.fit(y, n_x=2, max_iter=20)
    assert result.outliers["row"].tolist() == [700, 1500]
    assert "1e+06 in column 'flow', row 700 (2021-12-01" in result.message


@pytest.mark.parametrize("row", [0, 30, 59])
def test_an_outlier_in_a_short_trend_is_found_wherever_it_is(row):
    y = 5 * np.arange(60) + NOISY[:60]
    y[row] += 1e4
    assert lds.fit(y, n_x=1, max_iter=5).outliers["row"].tolist() == [row]


def test_steps_seasonal_peaks_heavy_tails_and_driven_spikes_are_no_outliers():
    t, pulse = np.arange(2000), np.eye(2000)[900]
    heavy = NOISY + np.random.default_rng(0).standard_t(5, 2000)
    for y in NOISY, NOISY + 500 * (t > 900), NOISY + 100 * (t % 12 == 0), heavy:
        assert "Outliers" not in lds.fit(y, n_x=2, max_iter=2).message
    assert lds.fit(NOISY + 1e3 * pulse, inputs=pulse, n_x=2, max_iter=5).outliers.empty


def test_modes_come_in_the_datas_units_of_time():
    angle, dt = 2 * np.pi * 5 * 0.01, 0.01
    A = np.exp(-dt / 2) * np.array(
        [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    )
    model = lds.LDS(A, [[1, 0]], np.eye(2), 1)
    for step in dt, pd.Timedelta(milliseconds=10):
        assert_allclose(model.modes(step)[["frequency", "period", "time_constant"]], [[5, 0.2, 2]])
    assert lds.LDS(1, 1, 1, 1).modes()["time_constant"].item() == np.inf


def test_a_list_of_orders_is_searched_to_its_end():
    y = lds.oscillators(6, 2).sample(3000)
    assert lds.fit(y, n_x=[9, 1, 6, 2], max_iter=0).model.n_x == 6
