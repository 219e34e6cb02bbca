from types import SimpleNamespace

import numpy as np
import pytest

from tests.oom.brute_force import exact_counts, probability, words
from workbench import oom
from workbench.oom.counts.counting import count
from workbench.oom.learners.base import Recipe
from workbench.oom.learners.sharpening import evaluation_rows
from workbench.oom.methods import learner_for
from workbench.oom.symbols import encode

RECIPES = {
    "direct": Recipe("ec"),
    "cbc": Recipe("ec", minimizer="cbc"),
    "pseudo-inverse": Recipe("ec", minimizer="pseudo-inverse"),
    "robust": Recipe("robust"),
    "es, one round": Recipe("es", rounds=1),
    "es, five rounds": Recipe("es", rounds=5),
    "spectral": Recipe("spectral", weighting=1 / 3, shrinkage=0.5),
}
SOURCES = {
    "clock": oom.probability_clock(),
    "random": oom.random_hmm(4, 3, seed=1).to_oom(),
    "symmetric": oom.HMM([[0.9, 0.1], [0.1, 0.9]], [[0.8, 0.2], [0.2, 0.8]], [0.5, 0.5]).to_oom(),
}


def given(counts, recipe):
    return learner_for(SimpleNamespace(counts=lambda d, words: counts), recipe)


@pytest.mark.parametrize("any_length", [False, True])
@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize("learner", RECIPES)
def test_exact_probabilities_give_a_model_equivalent_to_the_source(learner, name, any_length):
    source = SOURCES[name]
    counts = exact_counts(source, 3 if name == "clock" else 2, any_length)
    model = given(counts, RECIPES[learner]).learn(source.m).model
    assert model.equivalent(source, tol=1e-8)
    for word in words(len(source.alphabet), 3):
        assert probability(model, word) == pytest.approx(probability(source, word), abs=1e-8)


@pytest.mark.parametrize("name", SOURCES)
def test_the_robust_algorithm_reaches_condition_number_one(name):
    counts = count(encode(SOURCES[name].sample(3000)), 3)
    P, Q = given(counts, RECIPES["robust"]).matrices(3)
    assert np.linalg.cond(P @ counts.V @ Q.T) == pytest.approx(1)
    np.testing.assert_allclose(P.sum(axis=0), 1)


def test_sharpenings_rows_give_the_futures_probabilities():
    source = SOURCES["random"]
    U = evaluation_rows(exact_counts(source, 2, any_length=True), source)
    np.testing.assert_allclose(U @ source.w0, [probability(source, w) for w in words(3, 0, 1, 2)])


def test_shrinkage_helps_a_model_that_is_too_large():
    source = SOURCES["random"]
    counts, test = count(encode(source.sample(3000)), 4, 200), source.sample(5000, seed=1)
    recipes = (Recipe("spectral", weighting=1 / 3, shrinkage=each) for each in (0.0, 0.5))
    models = (given(counts, recipe).learn(12).model for recipe in recipes)
    plain, shrunk = (oom.OOM(x.operators, x.w0, floor=1e-3).log_likelihood(test) for x in models)
    assert shrunk > plain
