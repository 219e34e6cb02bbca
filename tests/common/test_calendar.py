"""Expected times come from pandas' own ranges."""

import numpy as np
import pandas as pd
import pytest

from workbench._common.calendar import continued, unevenness


def dates(start, freq, periods=40, **options):
    """Without the declared frequency, as when read from a file."""
    return pd.DatetimeIndex(list(pd.date_range(start, periods=periods, freq=freq, **options)))


BERLIN = "Europe/Berlin"
REGULAR = {
    **{
        freq: dates("2020-01-01", freq)
        for freq in "250ms h D B W 28D 30D SMS SME MS ME BMS BME 2MS QS QE BQE YS YE".split()  # noqa: SIM905
    },
    "15th of each month": dates("2020-01-01", "MS") + pd.Timedelta(days=14, hours=9),
    "30th of each month": pd.DatetimeIndex(
        [pd.Timestamp("2020-01-30") + pd.DateOffset(months=k) for k in range(41)]
    ),
    "Sunday to Thursday": dates("2024-01-01", pd.offsets.CDay(weekmask="Sun Mon Tue Wed Thu")),
    "weekdays in a zone": dates("2024-02-08 16:00", "B", tz=BERLIN),
    "days across daylight saving": dates("2024-03-10", "D", tz=BERLIN),
    "days up to daylight saving": dates("2024-02-23", "D", tz=BERLIN),
    "hours across daylight saving": dates("2024-10-26 12:00", "h", tz=BERLIN),
    "hours up to daylight saving": dates("2024-10-25 13:00", "h", tz=BERLIN),
    "six hours by the clock": dates("2024-03-25", "6h").tz_localize(BERLIN),
    "months in a zone": dates("2020-01-01", "MS", tz=BERLIN),
    "nanoseconds": dates("2020-01-01", "7ns"),
    "periods": pd.period_range("2020Q1", periods=40, freq="Q"),
    "durations": pd.to_timedelta(np.arange(40) * 20, unit="ms"),
    "durations in seconds": pd.to_timedelta(np.arange(40) * 20, unit="s").as_unit("s"),
    "floats": pd.Index(np.arange(40) * 0.25),
    "years": pd.RangeIndex(1800, 2000, 5),
    "huge integers": pd.Index(1_700_000_000_000_000_001 + 3 * np.arange(40)),
}


@pytest.mark.parametrize("absent", [[], [9], [9, 10, 35]])
@pytest.mark.parametrize("index", REGULAR.values(), ids=REGULAR)
def test_a_calendar_is_continued_and_only_its_gaps_are_uneven(index, absent):
    given = index[:-3].delete(absent).rename("when")
    future = continued(given, 3)
    assert (list(future), future.name, future.dtype) == (list(index[-3:]), "when", index.dtype)
    if absent:
        assert "unevenly spaced" in unevenness(given)
    else:
        assert unevenness(given) is None


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("given", [18, 20, 21, 22])
@pytest.mark.parametrize(
    ("zone", "change", "freq"),
    [
        ("America/Santiago", "2024-09-08", "D"),
        ("America/Santiago", "2024-09-08", "W"),
        ("Africa/Cairo", "2024-04-26", "D"),
        ("Africa/Cairo", "2024-04-26", "B"),
        ("America/Asuncion", "2023-10-01", "MS"),
        ("America/Havana", "2024-11-03", "D"),
        (BERLIN, "2024-03-31 02:00", "D"),
        (BERLIN, "2024-10-27 02:30", "D"),
    ],
)
def test_an_hour_that_the_zone_skips_or_repeats_is_passed(zone, change, freq, given, declared):
    start = pd.date_range(end=change, periods=21, freq=freq)[0]
    local = pd.date_range(start, periods=400, freq=freq)
    index = local.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    past = index[:given]
    if declared and given < 21:
        past = index[given - 3 : given]
        past = pd.date_range(past[0], past[-1], freq=freq)
    assert list(continued(past, 400 - given)) == list(index[given:])
    assert unevenness(index) is None


@pytest.mark.parametrize(
    ("index", "given"),
    [
        (dates("2024-01-04", "B", 9), 3),
        (dates("2021-07-01", "MS", 5), 2),
        (dates("2021-01-01", "YS", 6) + pd.Timedelta(days=14), 3),
        (dates("2024-01-01 09:00", "bh"), 24),
        (dates("2024-01-01", "WOM-1FRI"), 12),
        (pd.date_range("2024-01-31", periods=3, freq="ME"), 1),
        (pd.period_range("2024-01", periods=3, freq="M"), 1),
        (pd.Index([7, 8, 9]), 1),
    ],
)
def test_a_short_or_unusual_calendar_is_continued(index, given):
    assert list(continued(index[:given], len(index) - given)) == list(index[given:])
    assert unevenness(index[:given]) is None


@pytest.mark.parametrize(
    "index",
    [pd.Index(list("cab")), pd.MultiIndex.from_arrays([[1, 1, 2], [1, 2, 1]]), pd.RangeIndex(3)],
)
def test_labels_are_continued_by_row_numbers_and_are_never_uneven(index):
    assert (list(continued(index, 2)), unevenness(index)) == ([3, 4], None)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(500) * 0.1),
        pd.Index((np.arange(500) / 256).round(3)),
        pd.Index((2000 + np.arange(50) / 12).round(2)),
        pd.Index(np.arange(500) + np.random.default_rng(0).normal(0, 0.02, 500)),
        dates("2020-01-01", "MS", tz="Europe/London").tz_convert("UTC"),
        pd.RangeIndex(9)[::-1],
        pd.Index([2, 0, 1]),
    ],
)
def test_rounding_jitter_and_leftover_row_numbers_are_not_uneven(index):
    assert unevenness(index) is None


DAYS = dates("2024-01-01", "D", 9)


@pytest.mark.parametrize(
    ("index", "words"),
    [
        (DAYS[::-1], ["descending", "2024-01-09 is followed by 2024-01-08", "sort_index"]),
        (pd.date_range("2024", periods=5)[::-1], ["descending"]),
        (pd.Index(DAYS.date[::-1]), ["descending"]),
        (pd.RangeIndex(2020, 2000, -1, name="year"), ["'year'", "descending"]),
        (DAYS[[0, 2, 1, 3]], ["out of order", "sort_index"]),
        (DAYS[[0, 1, 1, 2]], ["repeat", "2024-01-02"]),
        (DAYS.delete(3), ["1 of 7", "2024-01-03 is followed by 2024-01-05", "asfreq"]),
        (pd.Index([0.0, 1.0, 3.0]), ["unevenly", "asfreq"]),
        (DAYS.insert(2, pd.NaT), ["missing"]),
    ],
)
def test_a_fault_is_named_with_its_place_and_its_remedy(index, words):
    assert [word for word in words if word not in unevenness(index)] == []


@pytest.mark.parametrize("freq", ["D", None])
def test_a_day_that_the_zone_skipped_is_not_forecast(freq):
    days = pd.date_range(end="2011-12-28", periods=30, tz="Pacific/Apia")
    found = continued(pd.DatetimeIndex(list(days), freq=freq), 4).strftime("%F %R")
    assert list(found) == [
        f"{day} 00:00" for day in ("2011-12-29", "2011-12-31", "2012-01-01", "2012-01-02")
    ]
