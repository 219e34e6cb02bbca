"""The orthogonal search lab."""

import re

import numpy as np
import pytest

from tests.labs.sessions import opened, step
from workbench import oom


@pytest.mark.parametrize("start", [(30, 2), (-50, 50), (0.5, -12.3)])
def test_the_maps_widen_to_show_the_start(start):
    contents = opened("orthogonal-search", d1=start[0], d2=start[1]).contents()
    for panel in "map", "basins-os", "basins-gd":
        ground = contents[panel]["data"][0]
        for axis, value in zip("xy", start, strict=True):
            low, high = contents[panel]["layout"][f"{axis}axis"]["range"]
            assert low <= value <= high
            assert ground[axis][[0, -1]] == pytest.approx((low, high), abs=0.1)


def test_the_tables_hold_the_objectives_values_and_name_the_methods():
    tables, J = step(opened("orthogonal-search"), 4).run.tables(), oom.toy_objective()
    for table in tables["Steps"], tables["Map"]:
        np.testing.assert_allclose(table["J"], J(table[["d1", "d2"]].to_numpy()))
    assert tables["Steps"].groupby("method")["iteration"].max().to_dict() == {
        "Gradient descent": 2,
        "Orthogonal search": 2,
    }
    starts = tables["Starts"].query("method == 'Gradient descent'").iloc[::200]
    for _, d1, d2, reaches in starts.to_numpy():
        *_, end = oom.gradient_descent(J, start=[d1, d2])
        assert reaches == (end.value < -6.7)


@pytest.mark.parametrize(
    ("preset", "presses", "said"),
    [
        ("The report's start", 2, "OS leapt the ridge"),
        ("The report's start", 9999, "OS stopped in the global.*descent stopped short"),
        ("Start on the good side", 9999, "OS stopped in the global.*descent stopped in the global"),
        ("OS is trapped too", 9999, "OS stopped short"),
    ],
)
def test_a_presets_text_is_true(preset, presses, said):
    session = opened("orthogonal-search")
    session.choose_preset(preset)
    assert re.search(said, step(session, presses).status())


def test_without_a_ridge_one_move_solves_it():
    session = opened("orthogonal-search")
    session.choose_preset("No ridge")
    first = step(session).run.result["os"][-1].value
    assert first == pytest.approx(step(session, 99).run.result["os"][-1].value)
