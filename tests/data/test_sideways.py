"""Tables with times in the header, made up in the layouts of published downloads."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tests.data.uploads import upload, written
from workbench import read_series, read_symbols
from workbench.data import column_names, series_with_notes

NAN = np.nan
MONTHS = pd.date_range("2018-01", periods=36, freq="MS")
NAMES = list(MONTHS[:12].strftime("%b"))
YEARS, VALUES = [2019, 2020, 2021], [[NAN, 4], [1.5, 5], [2, 6]]

TURNED = {
    "a bank's": (
        '"Data Source","Made up",\n\n"Last Updated Date","2024-03-28",\n\n'
        '"Country Name","Code","Indicator","2019","2020","2021",\n'
        '"A","AA","GDP","","1.5","2",\n"B","BB","GDP","4","5","6",\n',
        YEARS, ["A", "B"],
    ),
    "with codes for years": (
        "Country,Series,2019 [YR2019],2020 [YR2020],2021 [YR2021]\nA,GDP,..,1.5,2\nA,Pop,4,5,6\n"
        ",,,,\nLast Updated: 03/28/2024,,,,\n",
        pd.date_range("2019", periods=3, freq="YS"), ["GDP", "Pop"],
    ),
    "with flags": (
        "freq,geo\\TIME_PERIOD\t2018-01 \t2018-02 \t2018-03 \n"
        "M,AT\t: c\t1.5 p\t2 \nM,BE\t4 \t5 \t6 \n",
        MONTHS[:3], ["M,AT", "M,BE"],
    ),
    "with places": (
        "Province,Country,Lat,1/30/20,1/31/20,2/1/20\n,A,7.5,,1.5,2\nNorth,A,8.5,4,5,6\n",
        pd.date_range("2020-01-30", periods=3), ["A", "A, North"],
    ),
    "with totals": (
        "Product,Jan-18,Feb-18,Mar-18,Total\nTea,,1.5,2,3.5\nMilk,4,5,6,15\nTotal,4,6.5,8,18.5\n",
        MONTHS[:3], ["Tea", "Milk"],
    ),
    "newest first": (";2021;2020;2019\nTea;2;1,5;\nMilk;6;5;4\n", YEARS, ["Tea", "Milk"]),
}  # fmt: skip


@pytest.mark.parametrize(("text", "index", "names"), TURNED.values(), ids=TURNED)
def test_dates_in_the_header_turn_the_table(text, index, names):
    frame, notes = series_with_notes(upload(text))
    assert (list(frame.index), list(frame)) == (list(index), names)
    assert_array_equal(frame, VALUES)
    assert sum("transpose=False" in note for note in notes) == 1
    assert column_names(upload(text), transpose="auto")[1:] == names


def test_transpose_false_reads_the_table_as_it_stands():
    frame, _ = series_with_notes(upload(TURNED["a bank's"][0]), transpose=False)
    assert list(frame) == ["2019", "2020", "2021"]
    assert_array_equal(frame.T, VALUES)


def test_values_that_look_like_years_do_not_hide_the_header():
    frame, _ = series_with_notes(upload("Product,2018,2019,2020,2021\nTea,1990,2010,2050,2020\n"))
    assert frame["Tea"].to_dict() == {2018: 1990, 2019: 2010, 2020: 2050, 2021: 2020}


@pytest.mark.parametrize(
    "grid",
    [
        pd.DataFrame(np.arange(36).reshape(3, 12), [2018, 2019, 2020], NAMES).rename_axis("Year"),
        pd.DataFrame(np.arange(36).reshape(3, 12), [2018, 2019, 2020], NAMES).assign(Mean=0.5),
        pd.DataFrame(np.arange(36).reshape(3, 12).T, NAMES, [2018, 2019, 2020]),
    ],
)
def test_a_grid_of_years_by_months_is_one_series(grid):
    with pytest.warns(UserWarning, match="one series.*transpose=False"):
        frame = read_series(upload(grid.to_csv()))
    assert frame["value"].to_dict() == dict(zip(MONTHS, range(36), strict=True))


def test_a_grid_of_days_by_hours_is_one_series():
    hours = pd.date_range("2024-01-30", periods=72, freq="h")
    grid = pd.DataFrame(np.arange(72).reshape(3, 24), hours[::24], hours[:24].strftime("%H:%M"))
    frame, _ = series_with_notes(upload(grid.to_csv()))
    assert frame["value"].to_dict() == dict(zip(hours, range(72), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "1801,1802,1803\n1804,1801,1809\n1807,1803,1802\n",
        "a,b,c\n2001,2002,2003\n5,6.5,7\n1,2,3\n",
        "Year,M1,M2,M3,M4\n2001,1,2,3,4\n2002,5,6,7,8\n2003,1,2,3,4\n",
        "Q1,Q2,Q3,Q4\n1,2,3,4\n5,4,3,2\n1,1,1,1\n",
        "2024-01-01,2024-01-03,2024-01-09,1.5\n2024-01-02,2024-01-04,2024-01-08,2\n"
        "2024-01-03,2024-01-05,2024-01-07,4\n",
        "date,Jun-25,Sep-25,Dec-25\n2024-01-01,1,2,3\n2024-01-02,4,5,6\n2024-01-03,1,2,3\n",
    ],
)
def test_an_upright_table_is_not_turned(text):
    frame, notes = series_with_notes(upload(text))
    assert len(frame) == 3 and not any("transpose" in note for note in notes)


def test_any_table_can_be_turned():
    frame = read_series(upload("a,1,2.5,3,7\nb,4,5,6,1\n"), transpose=True)
    assert frame.to_dict("list") == {"a": [1, 2.5, 3, 7], "b": [4, 5, 6, 1]}
    values = np.random.default_rng(0).normal(size=(2, 50))
    frame, _ = series_with_notes(written(lambda f: np.save(f, values), "y.npy"), transpose=True)
    assert_array_equal(frame, values.T)


def test_too_many_rows_are_not_turned_into_channels():
    with pytest.raises(ValueError, match=r"2,001 channels.*limit"):
        read_series(upload("k,2001,2002,2003\n" + "".join(f"r{n},1,2,3\n" for n in range(2_001))))


def test_years_in_a_header_name_the_columns_of_a_sequence():
    text = "id,2001,2002,2003\n7,1,1,2\n8,2,3,3\n"
    assert read_symbols(upload(text), span=("2001", "2003")) == [[1, 1, 2], [2, 3, 3]]
