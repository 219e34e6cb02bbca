"""The EM race lab: own E-steps, its words, its script and its tables."""

import pytest

from workbench import labs, lds, plots
from workbench.plots import theme


def textbook(model, y):
    return lds.e_step(model, y)


def test_an_own_e_step_races_in_a_colour_of_its_own_and_is_in_the_script():
    lab = labs.RaceLab(T=300, n_x=2, extra={"<mine>": textbook, "broken": lambda model, y: 0})
    lab.step()
    race, session = lab.result, lab._session
    assert race.lanes[3].scores[-1][2] == pytest.approx(race.lanes[0].scores[-1][2])
    assert any(w.startswith("broken: Stopped") and "Statistics" in w for w in session.warnings())
    tones = {trace["name"]: trace["line"]["color"] for trace in session.contents()["time"]["data"]}
    assert tones["&lt;mine&gt;"] != tones["broken"]
    assert not {tones["&lt;mine&gt;"], tones["broken"]} & {c for _, c in theme.built_in().values()}
    assert plots.race_curves(race).data[3].line.color == tones["&lt;mine&gt;"]
    names = {"textbook": textbook, "extra": session.inputs.extra}
    exec(lab.code(), names)
    assert [lane.iteration for lane in names["result"].lanes] == [2, 2, 2, 2, 0]


def test_the_result_and_the_lab_do_not_move_each_other():
    lab = labs.RaceLab(T=300, n_x=2)
    before = lab.result
    lab.step(2)
    assert [lane.iteration for lane in before.lanes] == [1, 1, 1]
    before.advance({"EM": 9})
    assert [lane.iteration for lane in lab.result.lanes] == [3, 3, 3]
