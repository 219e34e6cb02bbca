"""Pickles and files made by release e45ce97 keep opening. Never regenerate ``release2/``.

``expected.json`` holds the data behind them, and the numbers that the release gave.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import workbench
from workbench import lds

FOLDER = Path(__file__).with_name("release2")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
Y, X = np.array(EXPECTED["y"]), EXPECTED["symbols"]
MONTHS = pd.date_range("2010-01-01", periods=96, freq="MS")
SALES, PRICE = (pd.DataFrame({name: EXPECTED[name]}, MONTHS) for name in ("sales", "price"))
KINDS = pytest.mark.parametrize("kind", ["pickle", "npz"])


def stored(name, kind="pickle"):
    path = FOLDER / f"{name}.{kind}"
    return workbench.load(path) if kind == "npz" else pickle.loads(path.read_bytes())


@KINDS
def test_a_stored_lds_scores_as_it_did(kind):
    free, structural = stored("lds", kind), stored("structural", kind)
    assert free.log_likelihood(Y) == pytest.approx(EXPECTED["free"]["log_likelihood"])
    score = structural.log_likelihood(SALES, inputs=PRICE)
    assert score == pytest.approx(EXPECTED["structural"]["log_likelihood"])


def test_a_stored_free_fit_says_what_it_used_and_has_plain_settings():
    fit = stored("free-fit")
    assert (fit.method, fit.k_lim) == (EXPECTED["free"]["method"], EXPECTED["free"]["k_lim"])
    assert fit.method in repr(fit) and fit.settings["method"] == "auto"
    again = lds.fit(Y, **json.loads(json.dumps(fit.settings)))
    assert (again.model.n_x, again.method) == (fit.model.n_x, fit.method)


def test_a_stored_structural_fit_keeps_its_components_and_can_be_refitted():
    fit = stored("structural-fit")
    season = fit.components(SALES, inputs=PRICE)["season"]
    assert_allclose(season, EXPECTED["structural"]["season"], atol=1e-6)
    again = lds.fit(SALES, inputs=PRICE, **json.loads(json.dumps(fit.settings)))
    assert (again.settings["structure"], again.settings["period"]) == ("structural", 12)
    assert len(lds.bootstrap(fit, SALES, inputs=PRICE, n=2).models) == 2


def test_a_stored_bootstrap_tracker_and_race_go_on():
    assert_allclose(
        [m.log_likelihood(Y) for m in stored("bootstrap").models], EXPECTED["bootstrap"]
    )
    assert stored("lds-tracker").update(Y[50]).surprise == pytest.approx(EXPECTED["lds-tracker"])
    race = stored("race")
    race.advance({"EM": 4})
    assert race.lanes[0].scores[-1][2] == pytest.approx(EXPECTED["race"])


@KINDS
@pytest.mark.parametrize(("name", "rest"), [("online-lds", Y[1000:]), ("online-ec", X[1000:])])
def test_a_stored_learner_goes_on_from_mid_stream(name, rest, kind):
    learner = stored(name, kind)
    assert learner.seen == 1000
    assert_allclose(learner.extend(rest).surprise, EXPECTED[name], rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("method", ["auto", "hmm", "te-hmm", "markov"])
def test_a_stored_model_of_symbols_scores_and_tracks_as_it_did(method):
    fit = stored(f"{method}-fit")
    assert "held-out" in repr(fit)
    for model in fit.model, stored(method, "npz"):
        assert model.log_likelihood(X[1000:]) == pytest.approx(EXPECTED["symbol-models"][method])
    step = stored(f"{method}-tracker").update(X[20])
    assert step.surprise == pytest.approx(EXPECTED[f"{method}-tracker"])
