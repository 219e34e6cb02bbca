"""The rule by which the running surprise stands out."""

import numpy as np
import pytest

from workbench._common.alarms import alarms

QUIET = np.random.default_rng(0).chisquare(2, 3000) / 2


def test_the_limit_is_six_standard_errors_above_the_earlier_mean():
    judged, usual = alarms(QUIET[:500]), QUIET[180 : 500 - 20]
    assert judged.running[-1] == pytest.approx(QUIET[480:500].mean())
    error = usual.std(ddof=1) * np.sqrt(1 / 20 + 1 / 300)
    assert judged.limit[-1] == pytest.approx(usual.mean() + 6 * error)


def test_a_wild_item_is_marked_and_does_not_hide_a_later_change():
    values = QUIET.copy()
    values[1000] = np.inf
    values[1100:] += 3
    first, second = alarms(values).starts
    assert first == 1000
    assert 1100 < second < 1115


def test_later_items_units_and_missing_items_change_nothing():
    values = np.append(QUIET[:400], QUIET[400:600] + 3)
    marked = alarms(values).marked
    assert marked.any()
    assert (alarms(values[:420] - 50).marked == marked[:420]).all()
    assert (alarms(np.insert(values, 100, [np.nan] * 30)).marked[130:] == marked[100:]).all()


@pytest.mark.parametrize("values", [[], [np.nan] * 99, [0.0] * 500 + [0.3] * 50, QUIET])
def test_a_quiet_stream_raises_no_alarm(values):
    assert not alarms(values).starts.size


def test_an_earlier_verdict_is_extended_or_cut_to_the_same_numbers():
    values = np.where(QUIET > 4, 30, np.where(QUIET < 0.1, np.nan, QUIET))
    judged = None
    for count in 0, 10, 2000, 2001, 1500, 3000:
        judged = alarms(values[:count], judged)
        np.testing.assert_allclose(judged[:2], alarms(values[:count])[:2])
