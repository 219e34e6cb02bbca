"""Rows come in the order of their times, a repeat is given its cause, and all advice works."""

import ast
import re

import numpy as np
import pandas as pd
import pytest

from tests.data.uploads import series_file, upload
from workbench import read_series, read_symbols
from workbench._common.calendar import unevenness
from workbench.data import series_with_notes, symbols_with_notes

DAYS = pd.date_range("2024-01-10", periods=20).strftime("%F")
HOURS = pd.date_range("2024-01-30", periods=80, freq="h")
MONTHS = pd.date_range("2018-01", periods=24, freq="MS")


def by_the_clock(zone, freq="h", start="2023-01-01", end="2023-12-31"):
    return pd.date_range(start, end, freq=freq, tz=zone).tz_localize(None)


AUTUMN = by_the_clock("Europe/Berlin", start="2023-10-27", end="2023-10-31")
REPEATED = {
    "stacked": ("shop,date,y", [f"{s},{d}" for s in "AB" for d in DAYS], {}, "group='shop'"),
    "by date": ("date,shop,y", [f"{d},{s}" for d in DAYS for s in (7, 8)], {}, "group='shop'"),
    "overlapping a little": (
        "shop,date,y", [f"A,{d}" for d in DAYS[:11]] + [f"B,{d}" for d in DAYS[10:]], {},
        "group='shop'",
    ),
    "years": ("Entity,Year,y", [f"{s},{y}" for s in "AB" for y in (2001, 2002, 2003)], {},
              "group='Entity'"),
    "one year of months": (
        "shop,Year,Month,y", [f"{s},{m:%Y,%b}" for s in "AB" for m in MONTHS[:12]], {},
        "group='shop'",
    ),
    "across the clocks": ("zone,time,y", [f"{s},{t}" for t in AUTUMN for s in "AB"], {},
                          "group='zone'"),
    "two columns": ("date,shop,item,y", [f"{d},{s},{i}" for d in DAYS for s in "AB" for i in "xz"],
                    {}, "group=['shop', 'item']"),
    "a second column": (
        "date,shop,item,y", [f"{d},{s},{i}" for d in DAYS for s in "AB" for i in "xz"],
        {"group": "item"}, "group=['item', 'shop']",
    ),
    "an hour": ("day,hr,y", HOURS.strftime("%F,%H"), {"time": "day"}, "time=['day', 'hr']"),
    "an hour by another name": ("day,slot,y", HOURS.strftime("%F,%H"), {}, "time=['day', 'slot']"),
    "a month": ("Year,Month,y", MONTHS.strftime("%Y,%b"), {"time": "Year"},
                "time=['Year', 'Month']"),
}  # fmt: skip


@pytest.mark.parametrize(("header", "rows", "options", "advice"), REPEATED.values(), ids=REPEATED)
@pytest.mark.parametrize("regular", ["auto", True])
def test_repeats_are_refused_with_advice_that_works(header, rows, options, advice, regular):
    with pytest.raises(ValueError, match=re.escape(advice)):
        read_series(series_file(header, rows), regular=regular, **options)
    key, value = advice.split("=")
    mended = options | {key: ast.literal_eval(value)}
    found, _ = series_with_notes(series_file(header, rows), regular=regular, **mended)
    parts = found if key == "group" else [found]
    assert sum(map(len, parts)) == len(rows)
    assert [(list(part), unevenness(part.index)) for part in parts] == [(["y"], None)] * len(parts)

    kept, notes = series_with_notes(series_file(header, rows), regular=False, **options)
    assert advice in notes[-1] and len(pd.concat(kept) if "group" in options else kept) == len(rows)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("zone", "freq", "end"),
    [
        ("Europe/Madrid", "15min", "2023-12-31"),
        ("Europe/Dublin", "h", "2023-12-31"),
        ("America/Chicago", "h", "2023-12-31"),
        ("Australia/Adelaide", "30min", "2023-12-31"),
        ("Europe/Helsinki", "h", "2023-05-01"),
    ],
)
def test_local_times_are_counted_as_they_passed_when_the_clocks_change(zone, freq, end, step):
    times = by_the_clock(zone, freq, end=end)
    frame, notes = series_with_notes(series_file("time,y", times[::step]))
    assert list(frame.index) == list(pd.date_range(end=times[-1], periods=len(times), freq=freq))
    assert frame["y"].tolist()[::step] == [row % 7 + 0.5 for row in range(len(times))]
    assert "the clocks went" in notes[-1]


def test_an_hour_that_repeats_on_another_night_is_not_blamed_on_the_clocks():
    frame, [note] = series_with_notes(series_file("time,y", HOURS.insert(2, HOURS[2])))
    assert len(frame) == 81 and "no column tells why" in note


def test_single_sales_are_kept_and_no_column_is_blamed():
    rng = np.random.default_rng(0)
    rows = [f"{day},{rng.choice(list('NSEW'))}" for day in np.sort(rng.choice(DAYS, 100))]
    frame, notes = series_with_notes(series_file("date,region,y", rows))
    assert len(frame) == 100 and "add up" in " ".join(notes) and "group=" not in " ".join(notes)


def test_a_lone_copy_may_be_a_second_sale_so_it_is_dropped_only_on_request():
    text = "time,y\n0,1.5\n1,7\n1,7\n2,3\n"
    frame, [note] = series_with_notes(upload(text))
    assert frame["y"].tolist() == [1.5, 7, 7, 3] and "copied by mistake" in note
    with pytest.warns(UserWarning, match="line 4.*copies"):
        frame = read_series(upload(text), regular=True)
    assert frame["y"].to_dict() == {0: 1.5, 1: 7, 2: 3}


def test_rows_of_two_downloads_that_overlap_count_once():
    text = "time,y\n" + "".join(f"{t},{t}.5\n" for t in [*range(6), *range(4, 9)])
    frame, [note] = series_with_notes(upload(text))
    assert frame["y"].to_dict() == {t: t + 0.5 for t in range(9)} and "copies" in note


def in_file_order(frame):
    return frame["y"].tolist() == [row % 7 + 0.5 for row in range(len(frame))]


def test_a_clock_of_twelve_hours_runs_on_past_noon():
    times = pd.date_range("2024-01-01 09:00", periods=20, freq="30min")
    frame, _ = series_with_notes(series_file("Time,y", times.strftime("%I:%M")))
    assert list(frame.index) == list(times - times.normalize()) and in_file_order(frame)


def test_a_midnight_that_ends_its_date_stays_at_the_end():
    cells = [f"{hour - pd.Timedelta(hours=1):%F},{hour:%H:%M}" for hour in HOURS[1:]]
    frame, _ = series_with_notes(series_file("Date,Time,y", cells))
    assert list(frame.index) == list(HOURS[1:]) and in_file_order(frame)


def test_an_early_hour_that_was_added_late_is_sorted_into_its_day():
    frame, _ = series_with_notes(series_file("time,y", [*HOURS[:48].delete(27), HOURS[27]]))
    assert list(frame.index) == list(HOURS[:48])


@pytest.mark.parametrize(("day", "order"), [("2023-10-29", "abcd"), ("2023-10-22", "cdab")])
def test_events_go_back_an_hour_only_when_the_clocks_do(day, order):
    rows = zip(["02:31", "02:51", "02:01", "02:21"], "abcd", strict=True)
    text = "when,page\n" + "".join(f"{day} {clock},{page}\n" for clock, page in rows)
    assert symbols_with_notes(upload(text))[0] == [list(order)]


def test_a_mistyped_year_moves_no_row():
    frame, [note] = series_with_notes(series_file("date,y", [*DAYS[:3], "2023-01-13", *DAYS[4:]]))
    assert len(frame) == 20 and in_file_order(frame) and "mistyped at 1 row" in note


@pytest.mark.parametrize("count", [5, 12])
def test_a_missing_bar_is_filled_but_a_markets_nights_and_weekends_are_not(count):
    days = pd.bdate_range("2024-02-01 09:30", periods=count, normalize=False)
    bars = [day + pd.Timedelta(minutes=30 * n) for day in days for n in range(13)]
    assert series_with_notes(series_file("time,y", bars))[1] == []
    frame, [note] = series_with_notes(series_file("time,y", bars[:20] + bars[21:]))
    assert list(frame.index) == bars and "at 1 row (first at line 22). Added 1 row" in note


@pytest.mark.parametrize("name", ["ts", "unix", "epoch", "event_ts"])
def test_unix_times_are_known_by_their_name_and_size(name):
    frame, _ = series_with_notes(series_file(f"{name},y", range(1_700_000_600, 1_700_000_000, -60)))
    assert list(frame) == ["y"] and frame.index.is_monotonic_increasing
    assert list(read_series(series_file(f"{name},y", [288, 291, 287, 290, 286]))) == [name, "y"]


def test_a_row_without_a_time_is_left_out():
    with pytest.warns(UserWarning, match="missing at 1 row.*left out"):
        assert len(read_series(series_file("date,y", [*DAYS, ""]))) == 20


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Month,y", [7, 8, 9, 10, 11, 12, 1, 2, 3, 4, 5, 6]),
        ("time,y", [*range(10), *range(10)]),
        ("date,y", [*DAYS, *DAYS]),
        ("time,y", [61.2, 58.9, 63.4, 60.05, 59.7, 71.0, 58.1, 62.9]),
    ],
)
def test_times_that_start_again_or_are_measurements_are_not_sorted(header, cells):
    frame, notes = series_with_notes(series_file(header, cells))
    assert frame["y"].to_dict() == {row: row % 7 + 0.5 for row in range(len(cells))}
    assert "file's order, oldest first" in notes[-1]


def test_gaps_in_row_numbers_are_steps_only_if_the_user_says_so():
    ids = [1, 2, 3, 5, 6, 7, 8, 9, 12, 13, 14]
    frame, notes = series_with_notes(series_file("id,y", ids))
    assert list(frame.index) == ids and "time='id'" in notes[-1]
    assert len(series_with_notes(series_file("id,y", ids), time="id")[0]) == 14


@pytest.mark.parametrize(("last", "rows"), [(100, 101), (101, 11)])
def test_gaps_are_filled_only_while_a_tenth_of_the_steps_hold_data(last, rows):
    frame, [note] = series_with_notes(series_file("time,y", [*range(10), last]))
    assert len(frame) == rows and "line 12" in note and "regular=True" not in note


@pytest.mark.parametrize(("odd", "is_filled"), [(2, True), (3, False)])
def test_gaps_are_filled_if_nine_steps_in_ten_are_whole(odd, is_filled):
    times = np.cumsum([0, 30, *[14] * odd, *[10] * (19 - odd)])
    frame, notes = series_with_notes(series_file("time,y", times))
    assert len(frame) == 21 + 2 * is_filled and "unevenly spaced" in notes[-1]


def test_groups_that_differ_only_in_case_are_pointed_out():
    text = "shop,page,y\nNY,a,1.5\nNY,b,2\nny,a,3\n"
    notice = "'NY' and 'ny' were read as two groups"
    assert notice in series_with_notes(upload(text), group="shop")[1][0]
    assert notice in symbols_with_notes(upload(text), group="shop", column="page")[1][0]


@pytest.mark.parametrize(
    ("name", "times", "options"),
    [
        ("when", ["2024-01-02", "2024-01-01", "2024-01-03"], {}),
        ("when", ["10:05:00", "10:00:00", "10:09:00"], {}),
        ("time", [1_700_000_050, 1_700_000_000, 1_700_000_090], {}),
        ("time", [5, 2, 9], {"time": "time"}),
        ("Year,Month", ["2019,Jan", "2018,Dec", "2019,Feb"], {}),
        ("when", ["01/03/2024", "02/02/2024", "01/04/2024"], {"dayfirst": True}),
        ("when", ["01/02/2024 9:05", "01/02/2024 9:00", "01/02/2024 9:09"], {}),
        ("timestamp", [45292.38, 45292.37, 45292.39], {"column": "page"}),
        ("when", ["2024_2", "2024_1", "2024_10"], {"time_format": "%Y_%m"}),
    ],
)
def test_events_are_sorted_by_any_kind_of_time(name, times, options):
    text = f"{name},page\n" + "".join(f"{t},{p}\n" for t, p in zip(times, "bac", strict=True))
    with pytest.warns(UserWarning, match="sorted"):
        assert read_symbols(upload(text), **options) == [["a", "b", "c"]]
    assert read_symbols(upload(text), column="page", time=False) == [["b", "a", "c"]]


def test_events_of_one_time_or_of_none_stay_behind_the_row_above():
    text = "when,page\n2024-01-02,c\n,d\n2024-01-01,a\n2024-01-01,b\n2024-01-03,e\n"
    assert symbols_with_notes(upload(text))[0] == [list("abcde")]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("time,page\n5,b\n2,a\n9,c\n", "time='time'"),
        ("when,page\n01/03/2024,b\n02/02/2024,a\n01/04/2024,c\n", "dayfirst=True"),
    ],
)
def test_events_whose_times_are_in_doubt_keep_their_order(text, advice):
    sequences, [note] = symbols_with_notes(upload(text))
    assert sequences == [["b", "a", "c"]] and advice in note and "file's order" in note
