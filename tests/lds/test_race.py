import copy
import itertools
import sys
import time

import numpy as np
import pytest

from workbench import reference
from workbench.lds import e_step, fit, oscillators
from workbench.lds.inference import kalman
from workbench.lds.race.race import Race
from workbench.lds.race.tradeoffs import cost_against_length, error_against_k_lim

SOURCE = oscillators(4, 2, radius=0.9)
Y = 5 + SOURCE.sample(1500) * [1, 100]


def stepped(race, times):
    for _ in range(times):
        list(race.step())
    return race


def test_each_lane_is_the_fit_of_its_method_from_the_same_start():
    race = stepped(Race(Y, n_x=4, k_lims=(20, 60), seed=3), 5)
    assert [lane.k_lim for lane in race.lanes] == [None, None, 20, 60]
    for lane in race.lanes:
        options = {"method": lane.method, "k_lim": lane.k_lim or "auto", "init": "random"}
        alone = fit(Y, n_x=4, max_iter=5, tol=0, seed=3, **options)
        np.testing.assert_allclose(lane.model.A, alone.model.A, atol=1e-10)
        assert [score[0] for score in lane.scores] == [0, 1, 2, 3, 4, 5]
        assert lane.scores[-1][2] == pytest.approx(lane.model.log_likelihood(Y) / len(Y), abs=1e-10)
    assert race.history.query("iteration == 0")["log_likelihood"].nunique() == 1
    assert "SS-EM: 5 iterations" in repr(race)


def test_an_abandoned_step_is_taken_up_again(monkeypatch):
    whole = stepped(Race(Y, n_x=4), 1)
    monkeypatch.setattr(kalman, "_BLOCK_OPERATIONS", 2e6)
    race = Race(Y, n_x=4)
    for _ in range(10):
        next(race.step())
    assert 0 < race.lanes[0].progress < 1
    assert race.lanes[0].iteration == 0
    stepped(race, 1)
    np.testing.assert_allclose(race.history["log_likelihood"], whole.history["log_likelihood"])


@pytest.mark.skipif(sys.platform == "win32", reason="Its clock for threads is too coarse.")
def test_time_in_which_a_lane_does_not_compute_is_not_on_its_clock():
    def waiting(model, y):
        time.sleep(0.5)
        return e_step(model, y)

    race = Race(Y, n_x=2, extra={"waiting": waiting})
    race.advance({"waiting": 1})
    assert 0 < race.lanes[-1].seconds < 0.25


def test_play_shares_the_clock_equally_and_scores_in_a_third_of_it(monkeypatch):
    race = Race(SOURCE.sample(60_000), n_x=4)
    ticks = itertools.count()
    for clock in "perf_counter", "thread_time":
        monkeypatch.setattr(time, clock, lambda: next(ticks) / 1000)
    slices, score = [], race._score_a_slice
    monkeypatch.setattr(race, "_score_a_slice", lambda: slices.append(score()) or slices[-1])
    for _ in range(20):
        race.play(0.05)
    assert np.ptp([lane.seconds for lane in race.lanes]) < 0.0011
    # On this clock, a slice of scoring takes one tick.
    assert 0 < sum(slices) <= next(ticks) / 3
    race.score()
    assert [lane.scores[-1][0] for lane in race.lanes] == [lane.iteration for lane in race.lanes]
    assert len(race.lanes[2].scores) < race.lanes[2].iteration


def test_advance_repeats_what_play_reached_and_a_copy_stays_behind():
    played, again = (Race(Y, n_x=4, accelerate=True) for _ in "12")
    played.play(0.1)
    snapshot = copy.copy(played)
    reached = {lane.label: lane.iteration for lane in played.lanes}
    stepped(played, 4)
    assert {lane.label: lane.iteration for lane in snapshot.lanes} == reached
    again.advance(reached)
    for race in snapshot, again:
        for lane, expected in zip(stepped(race, 4).lanes, played.lanes, strict=True):
            np.testing.assert_array_equal(lane.model.A, expected.model.A)


def test_a_small_k_lim_is_explained_and_the_other_lanes_go_on():
    y = oscillators(6, 1, radius=0.995).sample(3000)
    race = stepped(Race(y, n_x=6, k_lims=(2, 600), init="subspace"), 10)
    em, steady, small, large = race.lanes
    assert "k_lim = 2 is too small" in (small.failure or small.warning)
    for lane in (em, steady, large):
        assert (lane.iteration, lane.failure, lane.warning) == (10, None, None)
    assert np.isfinite(race.history["log_likelihood"]).all()


def test_lanes_that_cannot_serve_the_data_say_why():
    gappy = Y.copy()
    gappy[7, 0] = np.nan
    race = stepped(Race(gappy, n_x=2), 1)
    assert [lane.iteration for lane in race.lanes] == [1, 0, 0]
    assert "missing values" in race.lanes[1].failure
    assert "needs 101 rows" in Race(Y[:100], n_x=2).lanes[2].failure
    assert stepped(Race(Y[:101], n_x=2), 1).lanes[2].iteration == 1


@pytest.mark.parametrize("options", [{"k_lims": 5}, {"k_lims": [0]}, {"n_x": 0}, {"init": "x"}])
def test_a_bad_setting_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options)).removesuffix("s")):
        Race(Y, **{"n_x": 2} | options)


def test_the_error_falls_to_rounding_at_the_rate_of_the_slides_bound():
    table = error_against_k_lim(SOURCE.sample(1500), SOURCE)
    assert table["error"].iloc[0] > 1e-4
    assert table["error"].iloc[-1] < 1e-11
    L, *curves = table.query("error > 1e-11")[["k_lim", "error", "bound"]].to_numpy().T
    radius = reference.steady_state(SOURCE).radius
    rate, drawn, slides = np.polyfit(L, np.log([*curves, L**2 * radius**L]).T, 1)[0]
    assert 1.1 * np.log(radius) < rate < slides < 0
    assert drawn == pytest.approx(slides)


def test_costs_cover_every_method_that_can_run_at_each_length():
    table = cost_against_length(SOURCE.sample(1000), SOURCE, 100)
    lengths = table.groupby("method")["T"]
    assert lengths.max().to_dict() == {"asos": 1000, "em": 1000, "steady-state": 1000}
    assert lengths.min()["em"] < 201 <= lengths.min()["asos"]
    assert (table["seconds"] > 0).all()
