"""Files that LibreOffice 7.4 saved, from made-up sheets with the formats of three locales.

Each CSV is one sheet of its locale's workbook, as shown. The German and French ones have semicolons
and are in Windows-1252. The French workbook counts its days from 1904.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from workbench.data import series_with_notes

FOLDER = Path(__file__).with_name("libreoffice")
MONTHS = pd.date_range("2018-01", periods=14, freq="MS")
SHEETS = {
    "months": MONTHS,
    "across": MONTHS,
    "quarters": pd.date_range("2018-01", periods=14, freq="QS"),
    "hours": pd.date_range("2024-01-31 18:00", periods=14, freq="h"),
    "clock": pd.to_timedelta(np.arange(14) * 6, unit="h"),
}


@pytest.mark.parametrize("sheet", SHEETS)
@pytest.mark.parametrize("name", ["{locale}.xlsx", "{locale}-{sheet}.csv"])
@pytest.mark.parametrize("locale", ["en-US", "de-DE", "fr-FR"])
def test_a_sheet_reads_the_same_in_each_locale_and_format(locale, name, sheet):
    path = FOLDER / name.format(locale=locale, sheet=sheet)
    frame, _ = series_with_notes(path, sheet=sheet)
    column = "débit" if locale == "fr-FR" else "flow"
    assert list(frame.index) == list(SHEETS[sheet])
    assert frame.to_dict("list") == {column: list(1200.25 + np.arange(14))}
