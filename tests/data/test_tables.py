import csv
import io

import numpy as np
import pandas as pd
import pytest

from workbench.data.downloads import to_csv


def cells(frame):
    return list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_a_formula_is_marked_as_text_in_cells_headers_and_the_index(text):
    frame = pd.DataFrame({text: pd.Categorical([text])}, index=pd.Index([text], name="key"))
    assert cells(frame) == [["key", f"'{text}"], [f"'{text}", f"'{text}"]]


def test_numbers_stay_numbers_even_beside_text():
    frame = pd.DataFrame({"x": np.array([-1.5, "=x", -2], object), "y": [-1e-20, np.nan, 3]})
    assert cells(frame) == [["x", "y"], ["-1.5", "-1e-20"], ["'=x", ""], ["-2", "3.0"]]


def test_dates_have_a_time_of_day_only_if_one_of_them_needs_it():
    days = pd.to_datetime(["2024-01-01", "2024-02-01"])
    frame = pd.DataFrame({"moment": days + pd.to_timedelta([0, 9], "h")}, days.rename("day"))
    assert cells(frame)[1:] == [
        ["2024-01-01", "2024-01-01 00:00:00"],
        ["2024-02-01", "2024-02-01 09:00:00"],
    ]


def test_other_text_is_written_as_it_is():
    texts = ["<img src=x>", "$x$", 'a,"b"\nc', "κ", "-1"]
    assert cells(pd.DataFrame({"t": texts}, index=[0] * 5)) == [[text] for text in ["t", *texts]]
