"""Baselines and warnings go by the local clock, as the models do."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from workbench import lds
from workbench.lds.observations import UnevenTimesWarning, as_series
from workbench.lds.selection.rolling import RollingTest

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
CHANGES = pytest.mark.parametrize("end", ["2023-03-29", "2023-11-01"])


def habit(end):
    hours = pd.date_range(end=end, periods=600, freq="h", tz="Europe/Berlin")
    return pd.Series(hours.hour**2.0, hours)


@CHANGES
def test_a_backtest_repeats_the_same_local_hour_after_the_clocks_change(end):
    table = lds.backtest(habit(end), 24, origins=5, n_x=1, max_iter=1)
    assert_array_equal(table["baseline"], table["actual"])


@CHANGES
def test_the_candidates_baseline_has_no_error_on_a_habit_when_the_clocks_change(end):
    assert not RollingTest(as_series(habit(end)), [24]).baselines[24].squares.any()


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("step", ["h", "15min"])
def test_office_hours_get_no_warning_but_a_time_off_their_grid_does(step, zone):
    times = pd.date_range("2023-03-06", "2023-04-08", freq=step, tz=zone)
    times = times[(times.hour >= 8) & (times.hour < 18) & (times.day_of_week < 5)]
    y = pd.Series(np.arange(len(times), dtype=float), times)
    assert as_series(y).regular().rows == as_series(y, stepwise=True).rows == len(y)
    assert as_series(y.drop(times[33])).regular().rows == len(y)
    with pytest.warns(UnevenTimesWarning, match="unevenly spaced"):
        as_series(y.rename({times[33]: times[33] + (times[1] - times[0]) / 3}))
