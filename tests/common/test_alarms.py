"""The rule by which the running surprise stands out."""

import numpy as np
import pytest

from workbench._common.alarms import alarms, remembered, with_expectation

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


def test_a_stream_judged_a_day_at_a_time_gets_the_verdict_of_the_whole():
    values = np.where(QUIET > 5, 40, np.where(QUIET < 0.1, np.nan, QUIET))
    baseline, limits = np.empty(0), []
    for day in np.split(values, 125):
        limits += list(alarms(day, alarms(day[:5], baseline=baseline), baseline=baseline).limit)
        baseline = remembered(baseline, day)
    np.testing.assert_allclose(limits, alarms(values).limit)
    assert len(baseline) == 620


def test_a_models_expectation_judges_the_items_that_have_no_baseline():
    values = QUIET[:100].copy()
    assert not with_expectation(alarms(values), np.ones(100), 1.0).marked.any()
    values[5] = 40
    judged = with_expectation(alarms(values), np.ones(100), 1.0)
    assert judged.starts.tolist() == [5]
    assert judged.limit[30] == pytest.approx(1 + 6 / np.sqrt(20))
    assert judged.limit[80] == alarms(values).limit[80]
