from itertools import product

import numpy as np
import pytest

from workbench import experiments, oom
from workbench.experiments.magnification import exact_probabilities, frequencies


def test_exact_probabilities_are_those_of_the_joined_words():
    hmm = oom.random_hmm(3, "abc")
    V, W = exact_probabilities(hmm.to_oom(), 2)
    words = ["".join(word) for word in product("abc", repeat=2)]
    for (i, future), (j, past) in product(enumerate(words), repeat=2):
        assert V[i, j] == pytest.approx(hmm.probability(past + future))
        assert W[1, i, j] == pytest.approx(hmm.probability(past + "b" + future))


def test_frequencies_count_the_windows():
    V, W = frequencies(list("abbab"), ("a", "b"), 1)
    assert np.allclose(3 * V, [[0, 1], [1, 1]])
    assert np.allclose(3 * W, [[[0, 0], [0, 1]], [[0, 1], [1, 0]]])


def test_kappa_bounds_and_predicts_the_error_in_the_operators():
    table = experiments.condition_against_error(seed=1)
    assert (table["operator_error"] <= table["bound"]).all()
    assert table[["kappa", "operator_error"]].corr(method="spearman").iloc[0, 1] > 0.7
    kappas = table.groupby("choice")["kappa"]
    assert kappas.max()["minimised"] < kappas.min()["random"]
