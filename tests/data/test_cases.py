"""Small files, each made after a real one that was misread."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from workbench import read_series, read_symbols
from workbench.data import column_names, series_with_notes, symbols_with_notes
from workbench.lds import LDS

CASES = Path(__file__).with_name("cases")
WALK = LDS(1, 1, 1, 0.01)

pytestmark = pytest.mark.filterwarnings("ignore:.*(unevenly spaced|skip steps|missing symbol)")


def days(index):
    return list(index.strftime("%Y-%m-%d"))


def test_a_header_that_lacks_its_last_name_is_not_shifted():
    with pytest.warns(UserWarning, match="last column is unnamed"):
        frame = read_series(CASES / "header-one-name-short.csv")
    assert frame.index.name == "Month"
    assert frame.iloc[0].to_dict() == {"Level": 410.0, "Smoothed": 409.5, "column 4": 28}


def test_prices_listed_newest_first_are_forecast_from_the_newest():
    with pytest.warns(UserWarning, match="reversed"):
        forecast = WALK.forecast(read_series(CASES / "newest-first.csv"), 1).mean
    assert (days(forecast.index), round(forecast.squeeze())) == (["2024-02-27"], 120)


def test_weekdays_with_a_holiday_stay_weekdays():
    frame = read_series(CASES / "weekdays-with-a-holiday.csv", regular=False)
    assert days(WALK.forecast(frame, 9).mean.index) == days(
        pd.bdate_range(frame.index[-1], periods=10)[1:]
    )
    regular = read_series(CASES / "weekdays-with-a-holiday.csv")
    assert days(regular.index[regular["Close"].isna()]) == ["2024-01-15"]
    assert regular.dropna().equals(frame)


def test_months_with_one_absent_stay_months():
    forecast = WALK.forecast(read_series(CASES / "one-month-absent.csv"), 3).mean
    assert days(forecast.index) == ["2023-07-01", "2023-08-01", "2023-09-01"]
    regular = read_series(CASES / "one-month-absent.csv", regular=True)
    assert days(regular.index) == days(pd.date_range("2021-01", periods=30, freq="MS"))


def test_yyyymm_is_months():
    frame, notes = series_with_notes(CASES / "month-as-yyyymm.csv")
    assert (days(frame.index), notes) == (days(pd.date_range("2021", periods=30, freq="MS")), [])


def test_a_files_own_missing_marks_are_pointed_out_and_can_be_given():
    path = CASES / "own-missing-marks.csv"
    with pytest.raises(ValueError, match=r"missing=\['\*\*\*'\]"):
        read_series(path)
    with pytest.warns(UserWarning, match=r"'ozone' holds -200 in 4 rows.*missing=\[-200\]"):
        read_series(path, missing="***")
    for missing in ([-200, "***"], ["-200", "***"], ("-200,0", " *** ")):
        frame, notes = series_with_notes(path, missing=missing, time="hour")
        assert (frame.isna().sum().to_dict(), notes) == ({"ozone": 4, "wind": 1}, [])


def test_empty_cells_between_tabs_keep_their_columns():
    frame = read_series(CASES / "every-other-cell-empty.tsv")
    assert frame.isna().sum().to_dict() == {"a": 0, "b": 4, "c": 4}
    assert frame.equals(pd.read_csv(CASES / "every-other-cell-empty.tsv", sep="\t"))


def test_durations_past_a_day_are_the_index():
    frame = read_series(CASES / "durations-past-a-day.xlsx")
    assert (frame.index.name, list(frame)) == ("elapsed", ["level"])
    assert list(frame.index) == list(pd.to_timedelta(np.arange(0, 43, 6), unit="h"))


def test_an_encoding_can_be_given():
    path = CASES / "cyrillic-1251.csv"
    expected = pd.read_csv(path, sep=";", decimal=",", encoding="cp1251")
    assert column_names(path, encoding="cp1251") == list(expected)
    assert (
        read_series(path, encoding="cp1251")["температура"].tolist()
        == expected["температура"].tolist()
    )


def test_each_row_can_be_a_sequence():
    path = CASES / "one-row-a-person.csv"
    people = [
        ["school", "school", "training", "work", "work"],
        ["work", None, "work", "idle", "work"],
        ["school", "school", "school", "work"],
    ]
    assert read_symbols(path, span=("Jan", "May")) == read_symbols(path, span=(2, -1)) == people
    rows, notes = symbols_with_notes(path, lines=True)
    assert ([row[2:] for row in rows], rows[0][:2]) == (people, ["1", "north"])
    assert "span=" in notes[-1]


def test_text_among_the_first_rows_numbers_does_not_make_it_the_header():
    visits = read_symbols(CASES / "text-in-the-first-row.csv", column="page", group="visitor")
    assert visits == [["home", "cart"], ["home", "help", "home"]]


MONTHS = pd.date_range("2018-01", periods=30, freq="MS")
MONDAYS = pd.date_range("2020-11-02", periods=16, freq="7D")
LANDS = [f"Land {letter}" for letter in "ABCDE"]


def hours(start, count, **options):
    return pd.date_range(start, periods=count, freq="h", **options)


@pytest.mark.parametrize(
    ("name", "index", "first", "notice"),
    [
        ("month-and-short-year.csv", MONTHS, {"Sales": 529}, None),
        ("short-years-from-1968.csv", pd.date_range("1968-07", "1977-07", freq="QS"),
         {"Price": 100.3}, None),
        ("year-and-month-name.csv", MONTHS, {"Sales": 529}, None),
        ("year-and-week.csv", MONDAYS, {"cases": 40}, None),
        ("iso-weeks-newest-first.csv", MONDAYS, {"rate": 10.5}, "reversed"),
        ("time-in-five-columns.txt", hours("2024-06-01 14:00", 20), {"WIND": 3, "WATER": 10},
         "reversed"),
        ("date-and-hour.csv", hours("2023-03-01", 54), {"rides": 92}, None),
        ("autumn-clock-change.csv", hours("2023-10-28 19:00", 16), {"load": 50},
         "clocks went back on 2023-10-29"),
        ("gmt-offset.csv", hours("2024-01-01", 8, tz="+01:00"), {"level": 0.5}, None),
        ("years-as-columns.csv", range(2001, 2013),
         dict(zip(LANDS, range(10_000, 60_000, 10_000), strict=True)), "turned"),
        ("three-frequencies.csv", MONTHS[:24], {"Made-up index": 1.1},
         "24 months, and left out the 2 years and 8 quarters"),
        ("blank-future-months.csv", MONTHS, {"Sales": 529}, None),
    ],
)  # fmt: skip
@pytest.mark.parametrize("regular", ["auto", True])
def test_a_file_gives_its_times_and_its_channels(name, index, first, notice, regular):
    frame, notes = series_with_notes(CASES / name, regular=regular)
    assert list(map(str, frame.index)) == list(map(str, index))
    assert frame.iloc[0].to_dict() == first
    assert notice in notes[-1] if notice else notes == []


def test_the_hour_that_the_clocks_repeat_keeps_its_place():
    frame, _ = series_with_notes(CASES / "autumn-clock-change.csv")
    assert frame["load"].tolist() == list(range(50, 66))


def test_a_stacked_panel_is_refused_with_the_column_that_splits_it():
    with pytest.raises(ValueError, match="Set group='ticker'"):
        read_series(CASES / "stacked-panel.csv")
    parts, notes = series_with_notes(CASES / "stacked-panel.csv", group="ticker")
    assert ([list(part.index) for part in parts], notes) == ([list(MONTHS[:8])] * 3, [])


def test_events_are_put_in_the_order_of_their_times():
    path, options = CASES / "events-out-of-order.csv", {"column": "activity", "group": "case"}
    with pytest.warns(UserWarning, match="sorted by time.*time=False"):
        assert read_symbols(path, **options) == [["open", "check", "pay", "close"]] * 5
    assert read_symbols(path, time=False, **options)[0][:3] == ["pay", "open", "close"]


def test_text_that_is_not_unicode_gets_a_notice_that_names_the_encoding_taken():
    path = CASES / "cyrillic-1251.csv"
    for notes in series_with_notes(path)[1], symbols_with_notes(path, format="text")[1]:
        assert "Windows-1252" in notes[0] and "encoding=" in notes[0]
    assert not any("encoding" in note for note in series_with_notes(path, encoding="cp1251")[1])
