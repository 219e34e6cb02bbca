"""The reader's advice names a lab's controls, and works when it is followed there."""

from pathlib import Path

import pandas as pd
import pytest

from tests.data.uploads import series_file
from tests.labs.sessions import SMALL, opened, plotted
from workbench.labs import catalogue
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.session import Session

CASES = Path(__file__).parents[1] / "data" / "cases"
DAYS = pd.date_range("2024-01-10", periods=40).strftime("%F")
HOURS = pd.date_range("2024-01-30", periods=80, freq="h")
MONTHS = pd.date_range("2018-01", periods=40, freq="MS")


def case(name):
    return name, (CASES / name).read_bytes()


def made(header, rows):
    return "data.csv", series_file(header, rows).getvalue()


@pytest.mark.parametrize(
    ("file", "advice", "change", "preview"),
    [
        (made("shop,date,y", [f"{s},{d}" for s in "AB" for d in DAYS]), "Set “Split by” to “shop”",
         {"group": "shop"}, "in 2 series"),
        (made("date,shop,item,y", [f"{d},{s},{i}" for d in DAYS for s in "AB" for i in "xz"]),
         "Set “Split by” to “shop, item”", {"group": "shop, item"}, "in 4 series"),
        (made("day,slot,y", HOURS.strftime("%F,%H")), "set “Time” to “day, slot”",
         {"time": ("day", "slot")}, "2024-01-30 02:00"),
        (made("date,y", [*DAYS, "2024-02-30"]), "set “Time” to “(none)”", {"time": ("(none)",)},
         "41 rows"),
    ],
)  # fmt: skip
def test_a_refusal_names_a_choice_that_is_offered_and_works(file, advice, change, preview):
    session = Session(catalogue.blueprint("series"), SMALL["series"] | {"n_x": 1}, Inputs())
    with pytest.raises(ValueError, match=r"data\.csv") as refusal:
        session.open(Upload(*file))
    assert advice in session.worded(str(refusal.value))
    [(key, value)] = change.items()
    for _ in range(2):
        assert set(value if key == "time" else [value]) <= set(session.inputs.options[key])
        session.change(change)
    assert preview in session.inputs.preview


@pytest.mark.parametrize(
    ("file", "advice", "change", "preview"),
    [
        (made("x,y", MONTHS.strftime("%Y_%m")), "in “Time format”", {"time_format": "%Y_%m"},
         "2018-02-01"),
        (made("date,y", DAYS.delete(9)), "untick “Even time steps”", {"regular": False}, "39 rows"),
        (("data.csv", pd.DataFrame([range(n, n + 5) for n in range(30)], columns=range(2001, 2006))
          .pow(2).mod(13).to_csv(index=False).encode()),
         "set “Time runs” to “Down the rows”", {"transpose": "no"}, "30 rows of 5"),
    ],
)  # fmt: skip
def test_a_notice_names_the_control_that_undoes_the_guess(file, advice, change, preview):
    session = opened("tracking", file)
    assert any(advice in session.worded(note) for note in session.warnings())
    session.change(change)
    assert preview in session.inputs.preview


def test_events_are_sorted_unless_time_is_set_to_none():
    file = case("events-out-of-order.csv")
    session = opened("online-ec", file, source="own", column="activity", group="case")
    assert "open check pay close" in session.inputs.preview
    assert any("set “Time” to “(none)”" in session.worded(note) for note in session.warnings())
    session.change({"time": ("(none)",)})
    assert "pay open close" in session.inputs.preview and "time=False" in session.run.code()


def test_the_forecast_starts_at_the_first_blank_month():
    session = opened("series", case("blank-future-months.csv"), n_x=1, tab="forecast")
    assert pd.Timestamp(plotted(session, "future", "forecast")[0][0]) == pd.Timestamp("2020-01")
