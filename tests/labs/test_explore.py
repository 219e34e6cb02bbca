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
def test_a_cells_link_sets_its_own_lab_up_without_a_notice(learner):
    session = opened(learner=learner, seed=7, **TINY)
    query = session.contents()["map"]["layout"]["links"][0][1]
    link = links.from_query(catalogue.blueprint(LEARNERS[learner].lab), query)
    x, y = session.run.result.columns[:2]
    assert (link.notices, link.settings["seed"]) == ([], 7)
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
