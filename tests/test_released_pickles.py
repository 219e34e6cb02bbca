"""Pickles made by release c6ba299 keep loading. Never regenerate ``release1/``.

``expected.json`` holds the data behind them, and the numbers that the release gave.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from workbench import lds, oom

FOLDER = Path(__file__).with_name("release1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
UNSEEN = [int(symbol) for symbol in EXPECTED["symbols"][600:]]
Y = np.array(EXPECTED["y"])


def released(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize(
    ("name", "kind", "data"),
    [
        ("oom", oom.OOM, UNSEEN),
        ("oom-with-ends", oom.OOM, [UNSEEN[:5]]),
        ("hmm", oom.HMM, UNSEEN),
        ("te-hmm", oom.TransitionHMM, UNSEEN),
        ("markov", oom.MarkovChain, UNSEEN),
        ("lds", lds.LDS, Y),
    ],
)
def test_a_released_model_scores_as_it_did(name, kind, data):
    model = released(name)
    assert type(model) is kind
    assert model.log_likelihood(data) == pytest.approx(EXPECTED["log_likelihood"][name], rel=1e-12)


def test_a_released_oom_fit_is_whole():
    fit = released("oom-fit")
    assert type(fit) is oom.Fit and "held-out DA" in repr(fit)
    assert (fit.settings["method"], fit.settings["m"], fit.candidates["chosen"].sum()) == (
        "ec",
        3,
        1,
    )
    assert fit.model.log_likelihood(UNSEEN) == pytest.approx(EXPECTED["log_likelihood"]["oom"])


def test_a_released_candidate_still_computes_its_training_accuracy():
    assert released("candidate").train_accuracy == pytest.approx(EXPECTED["train_accuracy"])


def test_a_released_lds_fit_is_whole():
    fit = released("lds-fit")
    assert type(fit) is lds.Fit and "max_iter" in repr(fit)
    assert (fit.model.columns, len(fit.history), fit.converged) == (("flow", "κ"), 6, False)
    assert fit.log_likelihood == pytest.approx(fit.model.log_likelihood(Y))


def test_released_results_equal_those_of_their_model():
    model = released("lds")
    assert_allclose(released("forecast").interval(), model.forecast(Y, 3).interval())
    assert released("whiteness").p_value == pytest.approx(model.whiteness(Y).p_value)


def test_a_released_learner_goes_on_from_mid_stream():
    learner = released("online-ec")
    assert learner.seen == 600
    assert learner.extend(UNSEEN).kappa[-1] == pytest.approx(EXPECTED["kappa"], rel=1e-8)
    assert_allclose(learner.operators, EXPECTED["operators"], atol=1e-8)


def test_released_sources_and_constants_are_todays():
    assert released("end") is oom.END
    assert released("objective")([1.0, 2.0]) == oom.toy_objective()([1.0, 2.0])
    for name, source in (
        ("switching-hmm", oom.switching_hmm()),
        ("logistic-map", oom.logistic_map()),
    ):
        assert list(released(name).sample(50)) == list(source.sample(50))
