from itertools import islice, product

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from workbench import oom
from workbench.oom.learners.baum_welch import baum_welch, random_start
from workbench.oom.symbols import encode

SOURCE = oom.random_hmm(3, 4, seed=1)


def test_the_state_emission_hmm_matches_hmmlearn_from_the_same_start():
    lengths = [400, 1, 150]
    data = encode([SOURCE.sample(n, seed=n) for n in lengths], SOURCE.alphabet)
    start = random_start(data, 3, False, np.random.default_rng(0))
    peer = CategoricalHMM(3, n_iter=25, tol=-np.inf, init_params="")
    peer.startprob_, peer.transmat_ = start.start.copy(), start.transition.copy()
    peer.emissionprob_ = start.emission.copy()
    peer.fit(data.codes[:, None], lengths)

    steps = list(islice(baum_welch(data, start), 25))
    np.testing.assert_allclose([s.log_likelihood for s in steps], peer.monitor_.history, rtol=1e-10)
    np.testing.assert_allclose(steps[-1].model.transition, peer.transmat_, atol=1e-9)
    np.testing.assert_allclose(steps[-1].model.emission, peer.emissionprob_, atol=1e-9)
    np.testing.assert_allclose(steps[-1].model.start, peer.startprob_, atol=1e-9)


def test_a_transition_hmms_step_counts_moves_over_every_path_and_missing_symbol():
    data = encode([0, 1, None, 1, 0])
    start = random_start(data, 2, True, np.random.default_rng(0))
    counts = np.zeros((2, 2, 2))
    for gap, *path in product(range(2), repeat=7):
        moves = ([0, 1, gap, 1, 0], path[:-1], path[1:])
        np.add.at(counts, moves, start.start[path[0]] * start.transition[moves].prod())
    expected = counts / counts.sum(axis=(0, 2), keepdims=True)
    np.testing.assert_allclose(next(baum_welch(data, start)).model.transition, expected)


@pytest.mark.parametrize("ends", [False, True])
@pytest.mark.parametrize("transitions_emit", [False, True])
def test_the_likelihood_never_falls(transitions_emit, ends):
    sequences = [[*SOURCE.sample(n, seed=n), None, 1] for n in range(25)] + [[]]
    data = encode(sequences, ends=ends)
    start = random_start(data, 3, transitions_emit, np.random.default_rng(0))
    found = [step.log_likelihood for step in islice(baum_welch(data, start), 30)]
    assert found[0] == pytest.approx(start.log_likelihood(sequences))
    assert np.diff(found).min() > -1e-9


def test_an_hmm_fitted_to_one_sequence_lets_others_start_elsewhere():
    assert oom.fit("abc" * 100, m=3, method="hmm").model.probability("bca") > 0.2
