"""The EM race lab: own E-steps, its words, its script and its tables."""

from itertools import islice

import numpy as np
import pytest

from tests.labs.sessions import executed, opened, step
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


def test_the_script_replays_the_iterations_that_play_reached():
    run = opened("em-race").run
    list(islice(run.play(), 4))
    assert len({lane.iteration for lane in run.result.lanes}) > 1
    for again, lane in zip(executed(run.code()).lanes, run.result.lanes, strict=True):
        assert again.iteration == lane.iteration
        np.testing.assert_array_equal(again.model.A, lane.model.A)


def test_the_race_says_who_leads_and_gives_that_lanes_model():
    run = opened("em-race", T=2000, k_lim=200).run
    assert "are level in the lead" in run.status()
    run._race.advance({"SS-EM": 30})
    assert run.status().startswith("SS-EM leads by")
    assert "Download gives the model of SS-EM." in run.status()
    np.testing.assert_array_equal(run.model.A, run.result.lanes[1].model.A)


def test_a_pause_before_any_score_names_and_gives_the_best_of_the_latest_models():
    run = opened("em-race", T=200_000, states=4, n_x=4).run
    playing, best = run.play(), run._race.lanes[-1]
    next(playing)
    while best.iteration < 30:
        best._advance()
    assert best.scores[-1][0] < 30 and "Download" not in run.status()
    playing.close()
    assert "Download gives the model of ASOS 40." in run.status()
    np.testing.assert_array_equal(run.model.A, best.model.A)
    assert all(lane.scores[-1][0] == lane.iteration for lane in run.result.lanes)


def test_a_measurement_goes_when_the_race_moves_on():
    session = opened("em-race")
    list(session.run.act("error"))
    assert isinstance(session.contents()["error"], dict)
    assert "after iteration 1" in session.run.captions()["error"]["hint"]
    assert "Press Measure" in step(session).contents()["error"]
    assert "Error of ASOS" not in session.run.tables()


def test_two_asos_lanes_differ_in_every_figure_and_in_the_tables():
    session = opened("em-race")
    contents, names = session.contents(), ["EM", "SS-EM", "ASOS 20", "ASOS 40"]
    for panel in "time", "iteration", "poles":
        tones = {trace["name"]: trace["marker"]["color"] for trace in contents[panel]["data"]}
        assert len({tones[name] for name in names}) == 4
    assert len(set(contents["pace"]["data"][0]["marker"]["color"])) == 4
    for table in session.run.tables().values():
        assert list(table["method"].unique()) == names


def test_a_race_with_inputs_scores_measures_and_repeats():
    session = step(opened("em-race", source="driven", states=2, n_x=2))
    run = session.run
    u = lds.random_inputs(600, 2)
    y = lds.driven_system(2, 2, 2, radius=0.95).sample(600, inputs=u)
    em = run.result.lanes[0]
    assert em.scores[-1][2] == pytest.approx(em.model.log_likelihood(y, inputs=u) / 600)
    np.testing.assert_array_equal(executed(run.code()).lanes[0].model.B, em.model.B)
    list(run.act("error"))
    assert "Error of ASOS" in run.tables()
