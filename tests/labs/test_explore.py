"""The Explore lab, without a browser."""

import re
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.labs.visitor import Visitor
from workbench import labs, lds
from workbench.labs import catalogue
from workbench.labs.explore.learners import LEARNERS
from workbench.labs.kit import links
from workbench.labs.kit.frames import Frames
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.session import Session

BLUEPRINT = catalogue.blueprint("explore")
TINY = {"seeds": 2, "length": 300, "T": 300, "iterations": 2, "k_lim": 10, "m_values": (2, 4)}
TINY |= {"d_values": (1, 2), "forgetting_values": (0.99, 1), "n_x_values": (1, 2)}
TINY |= {"k_lim_values": (5, 10)}


def opened(**settings):
    session = Session(BLUEPRINT, settings, Inputs())
    session.restart()
    return session


@pytest.mark.filterwarnings("ignore:.*cells failed")
@pytest.mark.parametrize("learner", LEARNERS)
def test_show_code_is_a_sweep_that_gives_the_labs_table(learner):
    session = opened(learner=learner, **TINY)
    list(session.run.play())
    exec(session.run.code(), names := {})
    ours, theirs = (
        table.drop(columns=["seconds", "speedup"], errors="ignore")
        for table in (session.run.result, names["result"])
    )
    pd.testing.assert_frame_equal(ours, theirs)
    assert len(ours) == 8 and ours["error"].isna().sum() >= 6
    for measure in session.inputs.options["measure"]:
        session.change({"measure": measure})
        Frames().changes(contents := session.contents())
        assert session.run.finished
        assert not re.search(r"\bnan\b", session.status() + contents["leaders"])


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_cells_link_sets_its_own_lab_up(learner):
    session = opened(learner=learner, seed=7, **TINY)
    query = session.contents()["map"]["layout"]["links"][0][1]
    link = links.from_query(catalogue.blueprint(LEARNERS[learner].lab), query)
    x, y = session.run.result.columns[:2]
    assert link.settings["seed"] == 7 and all("Left behind" in each for each in link.notices)
    assert np.ravel(link.settings[x])[0] == TINY[f"{x}_values"][1]
    assert np.ravel(link.settings[y])[0] == TINY[f"{y}_values"][0]


def test_the_coarse_map_comes_first_then_the_rest_then_more_seeds():
    lab = labs.ExploreLab(m_values=(1, 2, 3, 4), d_values=(1, 2, 3), length=200, seeds=2)
    lab.step(6 - len(lab.result))
    assert set(zip(lab.result["m"], lab.result["d"], strict=True)) == {
        (m, d) for m in (1, 3, 4) for d in (1, 3)
    }
    lab.step(7)
    assert lab.result["seed"].value_counts().to_dict() == {0: 12, 1: 1}


def test_one_setting_gives_a_curve_in_a_band_of_one_standard_error():
    session = opened(y="none", x="method", method_values=("ec", "markov"), m=2, length=300, seeds=3)
    list(session.run.play())
    band, curve = session.contents()["curves"]["data"][:2]
    runs = session.run.result.groupby("method")["accuracy"]
    np.testing.assert_allclose(curve["y"], runs.mean())
    np.testing.assert_allclose(band["y"][:2], runs.mean() - runs.sem())
    assert session.contents()["map"] is None


def test_a_long_grid_says_so_before_it_starts_and_no_preset_does():
    session = opened(method="hmm", length=200_000, m_values=(20, 40, 60))
    assert session.run.result.empty and "This grid will take about" in session.warnings()[0]
    assert "Press Play" in session.status() and Frames().changes(session.contents())
    for preset in BLUEPRINT.presets:
        session.choose_preset(preset.name)
        assert session.warnings() == []


def test_pause_does_not_wait_for_the_cell_under_way(monkeypatch):
    release = threading.Event()
    slow = replace(
        LEARNERS["oom"],
        trial=lambda source, **cell: {"accuracy": float(release.wait(60))},
        seconds=lambda cell, size: 1,
    )
    monkeypatch.setitem(LEARNERS, "oom", slow)
    lab = labs.ExploreLab()
    page = Visitor(lab.widget)
    page.post("play")
    assert not page.send("pause")["busy"] and lab.result.empty
    release.set()
    lab.step()
    assert lab.result["accuracy"].tolist() == [1]


def test_the_users_own_series_is_explored_as_far_as_it_goes():
    frame = pd.DataFrame(lds.oscillators(2, 2).sample(250), columns=["flow", "level"])
    assert labs.ExploreLab(data=frame, **TINY).settings["learner"] == "em"
    session = opened(learner="em", x="T", y="none", T_values=(100, 300, 900), n_x=2, iterations=1)
    session.open(Upload("plant.csv", frame.to_csv(index=False).encode()))
    session.change({"columns": ("level",), "seeds": 1})
    list(session.run.play())
    assert session.run.result["T"].tolist() == [100, 200]
    assert "leave 200 to learn from" in session.warnings()[0]
    assert "['level']" in session.run.code() and "radius" in session.run.unused


def test_without_a_true_model_the_loss_gives_way_to_the_likelihood():
    session = opened(learner="online-lds", source="co2", measure="loss", **TINY)
    list(session.run.step())
    assert "loss" not in session.inputs.options["measure"]
    assert "likelihood" in session.run.captions()["map"]["title"] and session.warnings() == []


WAVES = pd.DataFrame(lds.oscillators(2, 2).sample(250), columns=["flow", "level"])


def uploaded(session, frame):
    session.open(Upload("data.csv", frame.to_csv(index=False).encode()))
    return session


def test_a_file_gets_a_learner_of_its_own_family():
    session = uploaded(opened(**TINY), WAVES)
    assert session.settings["learner"] == "em"
    session.open(Upload("story.txt", b"the cat sat on the mat, and the dog did not. " * 30))
    assert session.settings["learner"] == "oom"
    assert uploaded(session, (WAVES[["flow"]] > 0) + 0).settings["learner"] == "oom"
    counts = (100 * WAVES).round().astype(int)
    assert uploaded(session, counts).settings["learner"] == "em"


def test_a_links_learner_is_kept_for_its_file():
    session = Session(BLUEPRINT, TINY | {"source": "own", "bins": 4}, Inputs())
    assert uploaded(session, WAVES[["flow"]]).settings["learner"] == "oom"


def test_columns_do_not_carry_over_to_the_next_file():
    session = uploaded(opened(**TINY), WAVES)
    session.change({"columns": ("level",)})
    assert uploaded(session, -WAVES).run._plan.source.size == 2


def test_one_empty_cell_leaves_the_methods_that_can_take_it():
    session = uploaded(
        opened(**TINY | {"T_values": (100, 150)}), WAVES.assign(flow=WAVES["flow"].drop(9))
    )
    list(session.run.play())
    assert session.run.result["likelihood"].notna().all()
    assert list(session.inputs.options["method"]) == ["em"] and "gaps" in session.warnings()[0]


def test_a_click_says_what_it_cannot_carry():
    session = opened(learner="online-ec", source="switching", period=150, **TINY)
    assert "cannot carry “Symbols to learn from” or “Steps" in session.panels()[0].hint
    query = session.contents()["map"]["layout"]["links"][0][1]
    (notice,) = links.from_query(catalogue.blueprint("online-ec"), query).notices
    assert "Steps between switches = 150" in notice
    assert "cannot carry" not in opened(**TINY).panels()[0].hint


@pytest.mark.slow
def test_the_preset_on_forgetting_has_its_dip_inside_the_grid():
    session = opened()
    session.choose_preset("How much should an online LDS forget?")
    session.change({"seeds": 2})
    list(session.run.play())
    loss = session.run.result.groupby("forgetting")["loss"].mean().to_numpy()
    assert 2 * loss.min() < min(loss[0], loss[-1])


def test_more_seeds_on_the_same_data_cannot_shrink_the_band_to_nothing():
    session = uploaded(opened(**TINY | {"y": "none", "seeds": 8, "iterations": 1}), WAVES)
    list(session.run.play())
    runs = session.run.result.groupby("n_x")["likelihood"]
    band = session.contents()["curves"]["data"][0]
    error = runs.std() * np.sqrt(1 / 8 + 50 / 200)
    np.testing.assert_allclose(band["y"][:2], runs.mean() - error)


def test_a_stacked_panel_is_taken_for_series_and_asks_to_be_split():
    days = np.tile(pd.date_range("2020", periods=125), 2)
    session = opened(**TINY)
    with pytest.raises(ValueError, match="group="):
        uploaded(session, WAVES.assign(day=days, tank=np.repeat(["a", "b"], 125)))
    session.change({"group": "tank"})
    assert session.settings["learner"] == "em" and session.run._plan.source.size == 2
