"""The Process lab shows the model's own numbers, and hands the model on."""

import io
import json
import re

import numpy as np
import pytest

import workbench
from tests.labs.sessions import opened, plotted, step
from workbench import labs, lds, oom
from workbench.labs.feeds.processes import NAMED
from workbench.labs.kit import exports
from workbench.labs.kit.drafts import Draft
from workbench.labs.kit.inputs import Upload
from workbench.plots.panels.belief_panels import corners


def printed(html):
    return [float(each.replace("−", "-")) for each in re.findall(r">(−?\d\.\d{3})<", html)]


def learned(**settings):
    session = opened("process", tab="learn", **settings)
    list(session.run.play())
    return session


def test_a_step_shows_the_update_of_the_belief_with_its_numbers():
    session, mess3 = step(opened("process"), 6), oom.mess3()
    *_, before, after = mess3.to_oom().states(symbols := mess3.sample(7))
    tau = mess3.transition["ABC".index(symbols[-1])].T
    expected = [*tau.flat, *before, *tau @ before, (tau @ before).sum(), *after]
    np.testing.assert_allclose(printed(session.contents()["update"]), expected, atol=5.1e-4)
    np.testing.assert_allclose(np.ravel(plotted(session, "cloud", "now")), after @ corners(3))


def test_the_lit_arrow_is_the_hidden_move():
    session = opened("process", source="rrxor")
    for _ in range(9):
        start, end = step(session).run.tables()["Symbols and beliefs"]["hidden state after"][-2:]
        ends = np.column_stack(plotted(session, "diagram", "move"))[[0, -2]]
        nearest = np.linalg.norm(ends[:, None] - corners(5), axis=2).argmin(axis=1)
        assert nearest.tolist() == [start, end]


def test_the_clocks_cloud_lies_on_an_ellipse():
    x, y = plotted(opened("process", source="clock"), "cloud", "possible")
    terms = np.column_stack([x * x, x * y, y * y, x, y])
    a, b, c, *_ = conic = np.linalg.lstsq(terms, np.ones(len(x)))[0]
    assert len(x) > 200 and b * b < 4 * a * c
    np.testing.assert_allclose(terms @ conic, 1)


def test_an_oom_that_is_no_process_shows_its_shortest_negative_word():
    session = opened("process", source="clock", angle=2)
    chance = oom.probability_clock(2).probability([1, 1, 2], raw=True)
    assert f"“112” has the probability −{-chance:.3g}" in session.warnings()[0]
    session.change({"angle": 1.4})
    assert not session.warnings() and "found no negative" in session.contents()["facts"]


@pytest.mark.slow
def test_a_spectral_learner_nears_the_even_process_where_a_markov_chain_stalls():
    chain, spectral = (
        learned(source="even", method=method, order=3).run.tables()["Learning curve"]["divergence"]
        for method in ("markov", "spectral")
    )
    assert spectral.iloc[-1] < 1e-3 and chain.iloc[-1] > 0.8 * chain.iloc[-4] > 0.03


def test_the_shown_code_gives_the_learners_divergence():
    session = step(opened("process", tab="learn", source="random", method="ec", seed=3), 2)
    exec(session.run.code(), names := {})
    assert plotted(session, "divergence", "EC")[1][-1] == names["divergence"].value


def test_a_learner_that_cannot_start_says_why_and_leaves_the_process_running():
    session = opened("process", tab="learn", matrices=oom.HMM([[1]], [[1, 0]], [1]), m=3)
    assert session.run.finished and "cannot start" in session.status()
    session.change({"tab": "watch"})
    assert step(session).status().startswith("Symbol 2")


def test_an_edit_of_a_named_process_makes_it_the_users_own_and_download_saves_it():
    session = opened("process", source="golden-mean")
    fields = json.loads(session.inputs.draft.text) | {"start": [0, 1]}
    session.change(session.blueprint.parse({"matrices": json.dumps(fields)}))
    saved = workbench.load(io.BytesIO(exports.model_file(session.run.model)))
    assert session.settings["source"] == "model" and saved.predict()[1] == 1


def test_a_saved_or_given_model_becomes_matrices_and_anything_else_is_refused():
    session, text = opened("process"), Draft.of(oom.rrxor()).text
    session.open(Upload("mine.npz", exports.model_file(oom.rrxor())))
    assert session.settings["matrices"] == text
    assert labs.ProcessLab(source=oom.rrxor()).settings["matrices"] == text
    for upload, told in (
        (Upload("big.npz", exports.model_file(oom.random_hmm(9, 2))), "1 to 8 states"),
        (Upload("data.txt", b"abab"), "only a saved model"),
    ):
        with pytest.raises(ValueError, match=told):
            session.open(upload)
    assert session.current and session.settings["matrices"] == text
    with pytest.raises(ValueError, match="System lab"):
        labs.ProcessLab(source=lds.oscillators(2, 1))


def test_the_names_of_symbols_stay_text():
    model = oom.HMM([[1]], [[0.5, 0.5]], [1], alphabet=["<img src=x>", "$x$"])
    contents = step(opened("process", matrices=model), 5).contents(every_tab=True)
    assert "<img" not in repr(contents)


@pytest.mark.parametrize("key", ["online-ec", "sequences", "explore"])
@pytest.mark.parametrize("source", NAMED)
def test_a_named_process_is_a_source_in_the_other_labs(key, source):
    lab = getattr(labs, labs.catalogue.LABS[key][1])
    small = {"sequences": {"length": 300, "methods": "markov"}, "explore": {"length": 300}}
    assert (
        f"source = oom.{NAMED[source].maker}()" in lab(source=source, **small.get(key, {})).code()
    )
