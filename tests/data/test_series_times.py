"""A time or a row number is the index, and never a channel unless asked for."""

import numpy as np
import pandas as pd
import pytest

from tests.data.uploads import upload
from workbench import read_series
from workbench.data import series_with_notes

Y = [3.5, -1, 2, 0.25, 7, 1, -4, 2.5, 9, 0, 1.5, 6]
DAYS = pd.date_range("2024-01-05", periods=len(Y))
HOURS = pd.date_range("2024-01-31 08:00", periods=len(Y), freq="h")


def table(times, header="when,y", delimiter=","):
    rows = [f"{time}{delimiter}{y}" for time, y in zip(times, Y, strict=False)]
    return upload("\n".join([header, *rows]))


@pytest.mark.parametrize(
    ("times", "spelling"),
    [
        *((DAYS, s) for s in ("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")),
        *((DAYS, s) for s in ("%m/%d/%y", "%d-%m-%Y", "%d %b %Y", "%d-%b-%y", '"%B %d, %Y"')),
        (DAYS, "%a %d %b %Y"),
        *((HOURS, s) for s in ("%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p")),
        *(
            (pd.date_range("2023-06", periods=12, freq="MS"), s)
            for s in ("%Y-%m", "%b-%y", "%m/%Y")
        ),
        (pd.date_range("2023-06", periods=12, freq="MS"), "%B %Y"),
        (pd.date_range("2023-06", periods=12, freq="MS"), "%YM%m"),
    ],
)
def test_dates_in_any_common_spelling_are_the_index(times, spelling):
    frame, notes = series_with_notes(table(times.strftime(spelling)))
    assert (list(frame.index), frame.to_dict("list"), notes) == (list(times), {"y": Y}, [])


@pytest.mark.parametrize(
    ("header", "spelling", "delimiter"),
    [
        ("Date,Time,y", "%d/%m/%Y,%H:%M:%S", ","),
        ("stamp y", "%Y-%m-%d %H:%M", " "),
        ("year,month,day,hour,y", "%Y,%m,%d,%H", ","),
    ],
)
def test_a_time_spread_over_several_columns_is_one_index(header, spelling, delimiter):
    frame, notes = series_with_notes(table(HOURS.strftime(spelling), header, delimiter))
    assert (list(frame.index), list(frame), notes) == (list(HOURS), ["y"], [])


@pytest.mark.parametrize("days", [DAYS.strftime("%Y%m%d"), range(45296, 45308)])
def test_dates_written_as_numbers_are_dates(days):
    assert list(series_with_notes(table(days, "Date,y"))[0].index) == list(DAYS)


def test_a_change_of_offset_is_no_gap():
    times = pd.date_range("2024-03-30 20:00", periods=12, freq="h", tz="Europe/Berlin")
    frame, notes = series_with_notes(table(times))
    assert (list(frame.index), notes) == (list(times), [])


def test_clock_times_are_elapsed_times():
    frame = read_series(table(["11:59:59 AM", "12:00:00 PM", "12:00:01 PM"]))
    assert frame.index.total_seconds().tolist() == [43199, 43200, 43201]


def test_dates_that_could_be_read_two_ways_need_dayfirst():
    dates = ["01/02/2024", "02/02/2024", "03/02/2024"]
    with pytest.raises(ValueError, match=r"line 2.*01/02/2024.*dayfirst=True"):
        read_series(table(dates))
    assert read_series(table(dates), dayfirst=True).index.month.tolist() == [2, 2, 2]
    assert read_series(table(dates), dayfirst=False).index.month.tolist() == [1, 2, 3]


def test_an_impossible_date_is_refused():
    with pytest.raises(ValueError, match=r"line 3.*2024-02-30"):
        read_series(table(["2024-02-28", "2024-02-30", "2024-03-01"]))


@pytest.mark.parametrize(
    "header", ["time,y", "Time (s),y", "t,y", "id,y", ",y", "year,y", "q,y", ""]
)
def test_a_counter_is_not_a_channel(header):
    frame, _ = series_with_notes(table(range(1, 13), header))
    assert (frame.index.tolist(), frame.squeeze().tolist()) == (list(range(1, 13)), Y)


def test_what_pandas_and_r_write_comes_back_without_the_row_numbers():
    values = np.reshape(Y, (6, 2))
    for text in (
        pd.DataFrame(values).to_csv(),
        pd.DataFrame(values).to_csv(index=False),
        '"a" "b"\n' + "".join(f'"{n}" {a} {b}\n' for n, (a, b) in enumerate(values, 1)),
    ):
        assert series_with_notes(upload(text))[0].to_numpy().tolist() == values.tolist()


def test_a_temperature_called_t_is_a_channel():
    assert list(read_series(table(Y[::-1], "T,y"))) == ["T", "y"]


def test_a_time_is_modelled_when_asked_for_and_any_column_can_be_the_time():
    assert list(read_series(table(range(12), "time,y"), time=False)) == ["time", "y"]
    assert list(read_series(table(range(12), "time,y"), columns=["time"])) == ["time"]
    assert read_series(table([2, 4, 6], "depth,y"), time="depth").index.tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    ("times", "finding"),
    [
        ([0, 1, 2, 5, 6], r"unevenly spaced at 1 row \(first at line 5"),
        ([4, 3, 1, 2, 0], "unsorted"),
        ([0, 1, 1, 2, 3], r"repeat at 1 row \(first at line 4"),
        ([0, 1, "NA", 3, 4], "missing"),
        (DAYS.delete(3), "unevenly"),
        (DAYS[[1, 0, 2, 3]], "unsorted"),
    ],
)
def test_with_regular_false_odd_times_are_reported_and_the_rows_keep_their_order(times, finding):
    with pytest.warns(UserWarning, match=finding):
        assert read_series(table(times, "time,y"), regular=False)["y"].tolist() == Y[: len(times)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spelling", ["%YQ%q", "%Y-Q%q", "%Y q%q", "Q%q %Y"])
def test_a_quarter_is_its_first_day(spelling):
    quarters = pd.period_range("2000Q1", periods=12, freq="Q")
    assert list(read_series(table(quarters.strftime(spelling))).index) == list(quarters.start_time)


@pytest.mark.parametrize("name", ["", "period", "YYYYMM", "Monat", "when", "time"])
@pytest.mark.parametrize(("freq", "spelling"), [("MS", "%Y%m"), ("3MS", "%Y%m"), ("D", "%Y%m%d")])
def test_packed_dates_are_known_by_their_jumps_under_any_name(name, freq, spelling):
    times = pd.date_range("2023-06-25" if freq == "D" else "2023-06", periods=12, freq=freq)
    assert list(read_series(table(times.strftime(spelling), f"{name},y")).index) == list(times)


def test_serial_numbers_that_look_like_months_stay_numbers():
    assert read_series(table(range(202101, 202113), "id,y")).index[0] == 202101


def test_durations_as_pandas_writes_them_are_the_index():
    times = pd.to_timedelta(np.arange(-2, 10) * 6, unit="h")
    assert list(read_series(table(times)).index) == list(times)


@pytest.mark.parametrize("times", [DAYS, pd.Index(range(12))])
def test_rows_that_are_newest_first_are_reversed(times):
    with pytest.warns(UserWarning, match="reversed") as caught:
        frame = read_series(table(times[::-1], "time,y"))
    assert (list(frame.index), frame["y"].tolist(), len(caught)) == (list(times), Y[::-1], 1)
    assert read_series(table(times[::-1], "time,y"), time=False, columns="y")["y"].tolist() == Y


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        HOURS,
        pd.bdate_range("2024-01-03", periods=12),
        pd.date_range("2023-11", periods=12, freq="ME"),
        pd.date_range("2020", periods=12, freq="YS"),
        pd.date_range("2024-03-30 20:00", periods=12, freq="h", tz="Europe/Berlin"),
        pd.to_timedelta(range(12), unit="min"),
        pd.Index(range(0, 60, 5)),
        pd.Index(np.arange(12) / 4),
    ],
)
@pytest.mark.parametrize("kept", [[0, 1, 2, 5, 6, 7, 8, 9, 11], [11, 0, 2, 1, 3, 4, 7, 8, 9]])
def test_regular_sorts_the_rows_and_adds_the_absent_steps(times, kept):
    frame, notes = series_with_notes(table(times[kept], "time,y"), regular=True)
    expected = pd.Series(Y[: len(kept)], kept).reindex(range(12))
    assert (list(frame.index), frame.index.name, notes) == (list(times), "time", [])
    np.testing.assert_array_equal(frame["y"], expected)
    default, notes = series_with_notes(table(times[kept], "time,y"))
    assert default.equals(frame) and "Added 3 rows" in notes[-1]


def test_regular_fills_each_group_and_keeps_jittered_times():
    text = "g,time,y\na,0,1\na,1.02,2\na,2,3\na,3,4\nb,7,5\nb,9,6\n"
    a, b = read_series(upload(text), group="g", regular=True)
    assert (a.index.tolist(), b.index.tolist(), b.attrs) == (
        [0, 1.02, 2, 3],
        [7, 8, 9],
        {"group": "b"},
    )


def test_regular_finds_the_step_when_most_steps_are_gaps():
    assert len(read_series(table([0, 2, 4, 5, 7, 9], "time,y"), regular=True)) == 10


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([0, 1, 1, 2], r"line 4.*'1' occurs twice"),
        ([0, 10, 20, 35, 45], r"line 5.*not a whole number of steps"),
        ([0, 1, "NA", 3], "line 4.*not a time"),
        ([0, 1, 2, 10**9], "line 5.*gap too long"),
    ],
)
def test_regular_refuses_times_that_no_added_rows_can_mend(times, message):
    with pytest.raises(ValueError, match=f"{message}.*regular=False"):
        read_series(table(times, "time,y"), regular=True)


def test_regular_without_times_says_that_it_did_nothing():
    with pytest.warns(UserWarning, match="No column of times"):
        assert len(read_series(table(Y, "x,y"), regular=True)) == 12


def test_years_with_a_gap_may_be_newest_first():
    frame, _ = series_with_notes(table([2023, 2022, 2019, 2018], "Year,y"))
    assert frame["y"].dropna().to_dict() == dict(zip([2023, 2022, 2019, 2018], Y, strict=False))
    assert frame.index.is_monotonic_increasing


def test_clock_times_that_pass_midnight_run_on_into_the_next_day():
    with pytest.warns(UserWarning, match="midnight.*line 4"):
        frame = read_series(table(["23:58", "23:59", "00:00", "00:01"]))
    assert (frame.index.total_seconds() / 60).tolist() == [1438, 1439, 1440, 1441]
    assert frame["y"].tolist() == Y[:4]


@pytest.mark.parametrize(
    ("name", "index"), [("Monat", "Monat"), ("trade_date", "trade_date"), ("Open", "column 1")]
)
def test_dates_under_a_header_one_name_short_take_the_first_name_only_if_it_suits(name, index):
    frame, _ = series_with_notes(upload(f"{name},a\n2020-01-01,1.5,2\n2020-01-02,2,3\n"))
    assert frame.index.name == index
