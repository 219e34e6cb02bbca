"""Times as people spell them, in one column or in several. pandas writes the expected ones."""

import numpy as np
import pandas as pd
import pytest

from tests.data.uploads import series_file
from workbench import read_series
from workbench.data import series_with_notes
from workbench.data.tables.spellings import is_date

MONTHS = pd.date_range("2018-01", periods=30, freq="MS")
WEEKS = pd.date_range("2020-09-07", periods=30, freq="7D")
DAYS = pd.date_range("2023-12-20", periods=60)
HOURS = pd.date_range("2024-01-30", periods=80, freq="h")
QUARTERS = pd.period_range("2018Q1", periods=12, freq="Q")


def read(header, times, **options):
    frame, notes = series_with_notes(series_file(header, times), **options)
    assert frame["y"].tolist() == [row % 7 + 0.5 for row in range(len(times))]
    return list(frame.index), list(frame), notes


@pytest.mark.parametrize(
    ("times", "spelling"),
    [
        *((MONTHS, each) for each in ("%b %y", "%B-%y", "%y-%b", "%b '%y", "%b%Y", "%Y %B")),
        *((MONTHS, each) for each in ("%m/%y", "%y/%m", "%m.%Y", "%Y.%m", "%Y年%m月")),
        *((MONTHS, each) for each in ("01/%m/%Y", "%m/01/%y")),
        *((WEEKS, each) for each in ("%G-W%V", "%GW%V", "%G-%V", "%G%V", "Week %V %G", "KW %V/%G")),
        *((DAYS, each) for each in ("%y-%m-%d", "%d/%m/%y", "%d%b%Y", "%Y-%j", "%Y. %m. %d.")),
        *((DAYS, each) for each in ("%d%m%Y", "%y%m%d", '"%A, %B %d, %Y"', "%Y-%m-%d (%a)")),
        *((HOURS, each) for each in ("%a %b %d %H:%M:%S %Y", "%Y%m%d%H", "%Y%m%d %H:%M")),
        *((HOURS, each) for each in ("%Y-%m-%dT%H", "%Y-%m-%d %H:%M CET", "%d.%m.%Y %H.%M")),
        (HOURS, "%d.%m.%Y %H:%M - %d.%m.%Y %H:59"),
    ],
)
def test_a_column_is_read_in_the_way_that_makes_it_ordered_and_even(times, spelling):
    assert read("Date,y", times.strftime(spelling)) == (list(times), ["y"], [])


@pytest.mark.parametrize(
    "names",
    [
        "Jan Feb March April May June July Aug Sept Oct Nov Dec",
        "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "gen feb mar apr mag giu lug ago set ott nov dic",
        "янв. фев. мар. апр. май июн. июл. авг. сен. окт. ноя. дек.",
    ],
)
def test_months_are_known_in_several_languages(names):
    cells = [f"{name}-18" for name in names.split()]
    assert read("x,y", cells) == (list(MONTHS[:12]), ["y"], [])


@pytest.mark.parametrize(
    ("cells", "times"),
    [
        (QUARTERS.strftime("%qQ%y"), QUARTERS.start_time),
        (["2018-S1", "2018-S2", "2019-S1"], MONTHS[:13:6]),
        (["2018/19", "2019/20", "2020/21"], MONTHS[::12]),
        (["FY2018", "FY2019", "FY2020"], MONTHS[::12]),
        ([*DAYS[:20].strftime("%F"), *DAYS[20:].strftime("%d/%m/%Y")], DAYS),
    ],
)
def test_a_period_stands_for_its_first_day(cells, times):
    assert read("x,y", cells) == (list(times), ["y"], [])


@pytest.mark.parametrize("options", [{}, {"time_format": "%b-%y"}])
@pytest.mark.parametrize(("start", "years"), [(1949, 12), (1960, 60), (1995, 10), (1890, 130)])
def test_short_years_take_the_century_that_keeps_them_in_order(start, years, options):
    times = pd.date_range(str(start), periods=4 * years, freq="QS")
    assert read("x,y", times.strftime("%b-%y"), **options) == (list(times), ["y"], [])


@pytest.mark.parametrize(
    ("header", "times", "spelling"),
    [
        ("Day,Month,Year,y", DAYS, "%d,%B,%Y"),
        ("Jahr,Monat,y", MONTHS, "%Y,%m"),
        ("Year,Period,y", MONTHS, "%Y,M%m"),
        ("YEAR,DOY,y", DAYS, "%Y,%j"),
        ("ISO_YEAR,ISO_WEEK,y", WEEKS, "%G,%V"),
        ("YEAR,MO,DY,HR,y", HOURS, "%Y,%m,%d,%H"),
        ("YY,MM,DD,hh,mm,y", HOURS, "%y,%m,%d,%H,%M"),
        ("Date,Time,y", HOURS, "%Y%m%d,%H%M"),
        ("Date,Time,y", HOURS, "%d/%m/%Y,%H.%M.%S"),
        ("Month,Day,y", DAYS, "%Y-%m,%d"),
    ],
)
@pytest.mark.parametrize("named", [False, True])
def test_a_time_in_several_columns_is_found_or_can_be_named(header, times, spelling, named):
    options = {"time": header.split(",")[:-1]} if named else {}
    assert read(header, times.strftime(spelling), **options) == (list(times), ["y"], [])


def test_a_long_file_joins_its_columns_as_a_short_one_does():
    times = pd.date_range("1999-12-01", periods=2_500, freq="h")
    assert read("yy,mm,dd,hh,y", times.strftime("%y,%m,%d,%H")) == (list(times), ["y"], [])


def test_years_and_months_need_no_header():
    frame = read_series(series_file("", MONTHS.strftime("%Y,%m")))
    assert (list(frame.index), frame.shape[1]) == (list(MONTHS), 1)


def test_a_year_that_is_written_once_holds_for_the_rows_below():
    cells = [f"{time.year if time.month == 1 else ''},{time:%b}" for time in MONTHS]
    assert read("Year,Month,y", cells) == (list(MONTHS), ["y"], [])


def test_months_of_a_fiscal_year_keep_their_order():
    cells = [f"{time.year - (time.month < 4)},{time:%b}" for time in MONTHS[3:]]
    index, _, [note] = read("Year,Month,y", cells)
    assert index == list(MONTHS[3:]) and "fiscal year" in note


def test_the_us_health_agencies_have_a_53rd_week_in_2014():
    cells = ["2014,52", "2014,53", "2015,1", "2015,2"]
    assert read("YEAR,WEEK,y", cells)[0] == list(pd.date_range("2014-12-22", periods=4, freq="7D"))


def test_a_measurement_called_hour_stays_a_channel():
    cells = [f"{day:%F},{day.day % 3}.5,{day.day**2 % 23}" for day in DAYS]
    assert read("date,peak,hour,y", cells) == (list(DAYS), ["peak", "hour", "y"], [])


def test_weekly_sales_of_six_digits_are_no_weeks():
    assert read("Weekly_Sales,y", [164312, 171045, 198230, 160107])[1] == ["Weekly_Sales", "y"]


@pytest.mark.parametrize(("header", "times"), [("time,y", range(5, 17)), ("Year,y", [2001, 2002])])
def test_the_times_are_found_beside_columns_that_were_asked_for(header, times):
    assert read(header, times, columns="y") == (list(times), ["y"], [])


def test_the_date_of_the_download_is_not_the_index():
    cells = [f"14/03/24 23:00:00,{year}" for year in range(2010, 2020)]
    assert read("LAST UPDATE,TIME_PERIOD,y", cells)[0] == list(range(2010, 2020))


@pytest.mark.parametrize(
    "cells",
    [
        DAYS.strftime("%d-%b"),
        DAYS.strftime("%b %d"),
        MONTHS.strftime("%B"),
        MONTHS.strftime("%Y_%m"),
        [f"0001-01-{day:02}" for day in range(1, 20)],
        [f"{year}-{month}" for year in (1, 2) for month in MONTHS[:12].strftime("%b")],
    ],
)
def test_what_only_looks_like_times_gives_none_and_says_so(cells):
    index, _, notes = read("x,y", cells)
    assert index == list(range(len(cells))) and "file's order, oldest first" in notes[0]


def test_a_doubt_between_years_and_days_is_told():
    index, _, [note] = read("x,y", ["Dec-18", "Dec-19", "Dec-20"])
    assert [time.year for time in index] == [2018, 2019, 2020] and "years apart" in note


def test_one_impossible_date_does_not_turn_the_others_round():
    cells = [*pd.date_range("2024-01-01", "2024-02-29").strftime("%d/%m/%y"), "31/02/24"]
    with pytest.raises(ValueError, match=r"line 62.*31/02/24.*time=False"):
        read("x,y", cells)
    assert read("x,y", cells, time=False)[0] == list(range(61))


@pytest.mark.parametrize(
    "cell",
    ["Set 10", "1,2,10", "1 2 10", "3-10", "Room 2018", "T1-10", "Q1_10", "10.0.0.1", "M1", "2018"],
)
def test_a_label_with_numbers_in_it_is_no_date(cell):
    assert not is_date(cell)


@pytest.mark.parametrize(
    ("header", "times", "spelling", "time"),
    [
        ("x,y", MONTHS, "%Y_%m", "auto"),
        ("x,y", DAYS, "%d%m%y", "auto"),
        ("x,y", WEEKS, "wk%V of %G", "x"),
        ("x,y", HOURS, "%Y:%m:%d %I %p", "auto"),
        ("Year,Month,y", MONTHS, "%Y,%b", "auto"),
        ("a,b,y", MONTHS, "%b,%y", ["a", "b"]),
    ],
)
def test_time_format_reads_any_other_spelling(header, times, spelling, time):
    options = {"time": time, "time_format": spelling.replace(",", " ")}
    assert read(header, times.strftime(spelling), **options) == (list(times), ["y"], [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_format": "%Y-%m"}, r"No column .* matches '%Y-%m'.*'2018_01'"),
        ({"time_format": "%Q %Y %Y"}, "No column"),
        ({"time_format": "%Y-%m", "time": "x"}, r"line 2.*'2018_01' does not match"),
        ({"time_format": "%d_%m"}, "has no year"),
        ({"time_format": "YYYY_MM"}, "has no year, which is %Y"),
    ],
)
def test_a_format_that_does_not_fit_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        read("x,y", MONTHS.strftime("%Y_%m"), **options)


@pytest.mark.parametrize(
    ("spelling", "options"),
    [
        ("%Y-%m-%dT%H:%M:%S+09:00", {}),
        ("%a %b %d %H:%M:%S +0900 %Y", {}),
        ("%a %b %d %Y %H:%M:%S GMT+0900 (Japan Standard Time)", {}),
        ("%d/%b/%Y:%H:%M:%S +0900", {}),
        ("%Y-%m-%d %H:%M UTC+9", {}),
        ("%Y~%m~%d +0900", {"time_format": "%Y~%m~%d %z"}),
    ],
)
def test_tokyos_monday_stays_a_monday(spelling, options):
    index = pd.Index(read("x,y", WEEKS.strftime(spelling), **options)[0])
    assert list(index) == list(WEEKS.tz_localize("Asia/Tokyo"))
    assert np.all(index.day_name() == "Monday")


def test_local_midnights_keep_their_dates_when_the_offset_changes():
    days = pd.bdate_range("2024-03-01", periods=40)
    assert read("x,y", days.tz_localize("Europe/Berlin")) == (list(days), ["y"], [])


@pytest.mark.parametrize(("ahead", "years"), [(-3, 25), (3, 10), (0, 40)])
def test_short_years_of_a_plan_run_into_the_future(ahead, years):
    times = pd.date_range(str(pd.Timestamp.now().year + ahead), periods=12 * years, freq="MS")
    index, _, [note] = read("Date,y", times.strftime("%d-%b-%y"))
    assert index == list(times) and "four digits" in note


@pytest.mark.parametrize("step", [1, -1])
def test_a_fiscal_year_from_july_is_named_for_its_end(step):
    times = pd.date_range("2019-09", periods=30, freq="MS")
    cells = [f"{time.year + (time.month > 6)},{time:%b}" for time in times[::step]]
    assert list(series_with_notes(series_file("Year,Month,y", cells))[0].index) == list(times)


def test_days_of_one_month_without_a_year_are_no_years():
    index, _, notes = read("Date,y", [f"Jan-{day:02}" for day in range(1, 29)])
    assert index == list(range(28)) and "file's order" in notes[0]


@pytest.mark.parametrize(("letter", "options"), [("K", {}), ("_", {"time_format": "%Y_%q"})])
def test_quarters_are_read_in_any_spelling(letter, options):
    times = pd.date_range("2018", periods=9, freq="QS")
    cells = [f"{time.year}{letter}{time.quarter}" for time in times[::-1]]
    assert list(series_with_notes(series_file("Period,y", cells), **options)[0].index) == list(
        times
    )


@pytest.mark.parametrize("names", ["Hour,Minute", "Time,km"])
def test_durations_beside_a_date_are_channels(names):
    cells = [f"{day:%F},{5 + day.day % 3},{day.day**2 % 59}" for day in DAYS]
    assert read(f"Date,{names},y", cells) == (list(DAYS), [*names.split(","), "y"], [])


def test_lap_times_are_a_channel():
    cells = [f"{lap},{60 + lap**2 % 7}.2" for lap in range(1, 21)]
    assert read("lap,Time,y", cells)[:2] == (list(range(1, 21)), ["Time", "y"])


def test_settlement_periods_are_the_half_hours_of_their_date():
    times = pd.date_range("2024-01-30", periods=130, freq="30min")
    cells = [f"{time:%F},{row % 48 + 1}" for row, time in enumerate(times)]
    assert read("Date,Settlement Period,y", cells)[:2] == (list(times), ["y"])


@pytest.mark.parametrize(("name", "count"), [("Period", 13), ("Week", 53)])
def test_periods_that_no_calendar_knows_are_equal_parts_of_their_year(name, count):
    cells = [f"{2021 + row // count},{row % count + 1}" for row in range(3 * count)]
    expected = [2021 + row / count for row in range(3 * count)]
    assert read(f"Year,{name},y", cells)[0] == pytest.approx(expected, abs=1e-9)


def test_twelve_periods_of_a_year_are_months_unless_they_count_on():
    assert read("Year,Period,y", MONTHS.strftime("%Y,%m"))[0] == list(MONTHS)
    cells = [f"{time.year},{row + 1}" for row, time in enumerate(MONTHS)]
    assert read("Year,Period,y", cells)[0] == list(range(1, len(MONTHS) + 1))


def test_a_week_and_its_day_give_a_date():
    assert read("Year,Week,Day,y", DAYS.strftime("%G,%V,%u")) == (list(DAYS), ["y"], [])


def test_the_annual_mean_in_month_13_is_left_out():
    cells = [f"{year},M{month:02}" for year in (2019, 2020) for month in range(1, 14)]
    frame, [note] = series_with_notes(series_file("Year,Period,y", cells))
    assert frame["y"].tolist() == [row % 7 + 0.5 for row in range(25) if row != 12]
    assert (
        list(frame.index) == list(pd.date_range("2019", periods=24, freq="MS"))
        and "2 years" in note
    )


def test_a_fault_in_a_time_of_several_columns_names_them():
    with pytest.raises(ValueError, match=r"line 4, column 'Year \+ Week'"):
        read("Year,Week,y", ["2021,51", "2021,52", "2021,53", "2022,1", "2022,2"])


def test_a_table_whose_steps_run_down_is_not_turned():
    cells = [f"{step},20.5,21.5" for step in range(20)]
    frame, _ = series_with_notes(series_file("step,2001,2002,2003", cells))
    assert list(frame.index) == list(range(20)) and list(frame) == ["2001", "2002", "2003"]
