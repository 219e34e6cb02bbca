"""What the docs promise of results, whose classes and strings ``public_api.txt`` cannot see."""

import numpy as np
import pytest

from workbench import lds, oom

Y = lds.oscillators(2, 2).sample(400)
SYMBOLS = oom.random_hmm(2, 3).sample(1_000)


def lacks(thing, names):
    return [name for name in names.split() if not hasattr(thing, name)]


def test_what_an_lds_infers_has_its_attributes():
    model = lds.oscillators(2, 2)
    forecast = model.forecast(Y, 3)
    low, high = forecast.interval(level=0.95)
    spread = np.sqrt(np.diagonal(forecast.cov, axis1=1, axis2=2))
    assert np.allclose([forecast.mean - low, high - forecast.mean], 1.959964 * spread)
    assert not lacks(model.filter(Y), "mean cov") + lacks(model.smooth(Y), "mean cov")
    assert not lacks(model.whiteness(Y), "autocorrelation band p_value")
    assert {"eigenvalue", "frequency", "period", "damping"} <= set(model.modes())


def test_an_iteration_has_its_attributes_and_the_best_fit_so_far():
    *_, step = lds.iterate(Y, n_x=2, max_iter=2)
    assert not lacks(step, "iteration model seconds estimate log_likelihood")
    best = step.best()
    assert isinstance(best, lds.Fit) and best.stop_reason == "interrupted"
    assert not lacks(best, "model log_likelihood converged message settings singular_values")
    assert list(best.history) == ["iteration", "seconds", "estimate", "log_likelihood"]


def test_a_race_has_its_lanes_and_their_attributes():
    race = lds.Race(Y, n_x=2, k_lims=(10,))
    assert [(lane.label, lane.method, lane.k_lim) for lane in race.lanes] == [
        ("EM", "em", None),
        ("SS-EM", "steady-state", None),
        ("ASOS, k_lim = 10", "asos", 10),
    ]
    assert not lacks(race.lanes[0], "iteration seconds progress model scores failure warning")
    assert " ".join(race.history) == "label method k_lim iteration seconds log_likelihood"


def test_a_candidate_has_its_attributes():
    candidate = next(oom.iterate(SYMBOLS, method="ec", m=2, d=2))
    assert not lacks(candidate, "method m d floor settings model seconds singular_values kappas")
    assert not lacks(candidate, "held_out_accuracy train_accuracy")


def test_an_online_learner_and_a_search_report_their_fields():
    learner = oom.OnlineEC(range(3), m=2, d=1)
    shared = "kappa kappa_before reconditioned saturated"
    assert not lacks(learner.extend(SYMBOLS[:9]), f"{shared} threshold")
    step = learner.step(0)
    assert not lacks(step, f"{shared} event gain error")
    assert not lacks(step.event, "past symbol future next_future")
    assert not lacks(next(oom.orthogonal_search(oom.toy_objective())), "point value move")


@pytest.mark.parametrize("method", ["auto", "em", "steady-state", "asos"])
@pytest.mark.parametrize("init", ["subspace", "random"])
def test_the_lds_methods_keep_their_names(method, init):
    used = lds.fit(Y, n_x=2, method=method, init=init, max_iter=1).method
    assert used == method or (method == "auto" and used in ("em", "steady-state", "asos"))


@pytest.mark.parametrize(
    ("method", "kind"),
    [
        *((name, oom.OOM) for name in ("auto", "ec", "robust", "es", "spectral", "refined")),
        ("hmm", oom.HMM),
        ("te-hmm", oom.TransitionHMM),
        ("markov", oom.MarkovChain),
    ],
)
def test_the_oom_methods_keep_their_names(method, kind):
    assert type(oom.fit(SYMBOLS, method=method, m=2, d=2).model) is kind


@pytest.mark.parametrize("minimizer", ["direct", "cbc", "pseudo-inverse"])
@pytest.mark.parametrize("words", ["fixed", "any"])
def test_the_minimizers_and_kinds_of_word_keep_their_names(minimizer, words):
    settings = oom.fit(SYMBOLS, method="ec", m=2, d=2, minimizer=minimizer, words=words).settings
    assert (settings["minimizer"], settings["words"]) == (minimizer, words)
