from functools import partial

import numpy as np
import pytest

from tests.oom.brute_force import exact_counts, probability, words
from workbench import oom
from workbench.oom.counts.counting import count
from workbench.oom.learners.error_control import ErrorControl
from workbench.oom.learners.robust import Robust
from workbench.oom.learners.sharpening import Sharpening, evaluation_rows
from workbench.oom.learners.spectral import Spectral
from workbench.oom.symbols import encode

LEARNERS = {
    "direct": ErrorControl,
    "cbc": partial(ErrorControl, minimizer="cbc"),
    "pseudo-inverse": partial(ErrorControl, minimizer="pseudo-inverse"),
    "robust": Robust,
    "es": partial(Sharpening, judge=lambda model: 0.0),
    "spectral": partial(Spectral, weighting=1 / 3, shrinkage=0.5),
}
SOURCES = {
    "clock": oom.probability_clock(),
    "random": oom.random_hmm(4, 3, seed=1).to_oom(),
    "symmetric": oom.HMM([[0.9, 0.1], [0.1, 0.9]], [[0.8, 0.2], [0.2, 0.8]], [0.5, 0.5]).to_oom(),
}


@pytest.mark.parametrize("any_length", [False, True])
@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize("learner", LEARNERS)
def test_exact_probabilities_give_a_model_equivalent_to_the_source(learner, name, any_length):
    source = SOURCES[name]
    counts = exact_counts(source, 3 if name == "clock" else 2, any_length)
    model = LEARNERS[learner](counts).learn(source.m).model
    assert model.equivalent(source, tol=1e-8)
    for word in words(len(source.alphabet), 3):
        assert probability(model, word) == pytest.approx(probability(source, word), abs=1e-8)


@pytest.mark.parametrize("name", SOURCES)
def test_the_robust_algorithm_reaches_condition_number_one(name):
    counts = count(encode(SOURCES[name].sample(3000)), 3)
    P, Q = Robust(counts).matrices(3)
    assert np.linalg.cond(P @ counts.V @ Q.T) == pytest.approx(1)
    np.testing.assert_allclose(P.sum(axis=0), 1)


def test_sharpenings_rows_give_the_futures_probabilities():
    source = SOURCES["random"]
    U = evaluation_rows(exact_counts(source, 2, any_length=True), source)
    np.testing.assert_allclose(U @ source.w0, [probability(source, w) for w in words(3, 0, 1, 2)])


def test_shrinkage_helps_a_model_that_is_too_large():
    source = SOURCES["random"]
    counts, test = count(encode(source.sample(3000)), 4, 200), source.sample(5000, seed=1)
    models = (Spectral(counts, 1 / 3, shrinkage).learn(12).model for shrinkage in (0.0, 0.5))
    plain, shrunk = (oom.OOM(x.operators, x.w0, floor=1e-3).log_likelihood(test) for x in models)
    assert shrunk > plain
