"""The controls for a file's times, under Voila."""

import numpy as np
import pandas as pd
import pytest

from tests.lab_page import LabPage

pytestmark = pytest.mark.slow

MONTHS = pd.date_range("2018-01", periods=48, freq="MS")


def test_times_in_an_unusual_spelling_are_read_through_the_controls(page, voila, tmp_path):
    sales = 100 + np.random.default_rng(0).normal(size=48).cumsum()
    columns = {"book": MONTHS.strftime("B-%y"), "sheet": MONTHS.strftime("p.%m"), "sales": sales}
    pd.DataFrame(columns).iloc[::-1].to_csv(path := tmp_path / "ledger.csv", index=False)
    lab = LabPage(page, f"{voila}app.ipynb?lab=series&n_x=1")
    lab.upload(path)
    assert "2018" not in lab.text("preview")

    page.get_by_text("Reading the file").click()
    for name in "book", "sheet":
        page.locator('[data-key="time"]').get_by_role("checkbox", name=name).check()
        lab.settle()
    assert "“Time format”" in lab.text("notices")
    lab.set("time_format", "%Y-%m")
    assert "does not match" in lab.text("alert") and "“Time format”" in lab.text("alert")
    lab.set("time_format", "B-%y p.%m")
    assert lab.text("alert") == "" and "reversed" in lab.text("notices")
    assert "2018-01-01" in lab.text("preview")

    forecast = pd.read_csv(lab.download("Forecast (.csv)", tmp_path))
    assert "2022-01-01" in forecast["book"].tolist()
    lab.press("Show code")
    assert "time=['book', 'sheet']" in lab.text("code")
