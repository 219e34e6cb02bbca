"""An HMM with zeros can make a state less likely than any float, and then need it again."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.oom.test_hidden_states import peer
from workbench import oom
from workbench.oom.learners.baum_welch import baum_welch
from workbench.oom.symbols import encode

EMISSION = np.array([[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]])
ONE_WAY = [[0.9999, 0.0001], [0, 1]]


def drawn(emission, *runs):
    rng = np.random.default_rng(0)
    return np.concatenate([rng.choice(4, n, p=emission[state]) for state, n in runs])


ONLY_0_EMITS_3 = np.array([EMISSION[0], [0.1, 0.4, 0.5, 0]])
CASES = {
    "one way": (
        oom.HMM(ONE_WAY, EMISSION, [1, 0]),
        drawn(EMISSION, (0, 1000), (1, 1000), (0, 3000), (1, 500)),
    ),
    "lost both forward and backward": (
        oom.HMM(np.eye(2), EMISSION, [0.5, 0.5]),
        drawn(EMISSION, (1, 1000), (0, 3000), (1, 1000)),
    ),
    "the lost state's own symbol": (
        oom.HMM(ONE_WAY, ONLY_0_EMITS_3, [1, 0]),
        np.append(drawn(ONLY_0_EMITS_3, (1, 1500)), [3, 0, 1]),
    ),
    "tiny in place of zero": (
        oom.HMM([[1, 1e-180], [1e-180, 1]], [[1, 1e-120, 0, 0], [1e-120, 1, 0, 0]], [1, 0]),
        np.repeat([0, 1, 0, 1], [5, 4, 1, 9]),
    ),
} | {
    f"faint for {n} symbols": (
        oom.HMM(ONE_WAY, EMISSION, [1, 0]),
        np.repeat([1, 0], [n, 2 * n]),
    )
    for n in (320, 340, 410, 430, 520, 545)
}


def emitting_on_moves(model):
    return oom.TransitionHMM(model.emission.T[:, :, None] * model.transition, model.start)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("form", [lambda hmm: hmm, emitting_on_moves, oom.HMM.to_oom])
def test_scores_states_and_trackers_equal_hmmlearns(case, form):
    hmm, x = CASES[case]
    model, theirs = form(hmm), peer(hmm)
    assert model.log_likelihood(x) == pytest.approx(theirs.score(x[:, None]), rel=1e-10)
    tracker = model.tracker()
    assert_allclose([tracker.update(a).surprise for a in x.tolist()], model.surprise(x), atol=1e-9)
    if not isinstance(model, oom.OOM):
        assert_allclose(model.posteriors(x), theirs.predict_proba(x[:, None]), atol=1e-7)


@pytest.mark.parametrize("case", ["one way", "the lost state's own symbol"])
def test_an_iteration_of_baum_welch_equals_hmmlearns(case):
    hmm, x = CASES[case]
    theirs = peer(hmm, n_iter=1).fit(x[:, None])
    ours = next(baum_welch(encode(x, hmm.alphabet), hmm))
    assert ours.log_likelihood == pytest.approx(theirs.monitor_.history[0])
    assert_allclose(ours.model.transition, theirs.transmat_, atol=1e-7)
    assert_allclose(ours.model.emission, theirs.emissionprob_, atol=1e-7)
    on_moves = next(baum_welch(encode(x, hmm.alphabet), emitting_on_moves(hmm))).model
    assert_allclose(on_moves.transition.sum(axis=2).T, theirs.emissionprob_, atol=1e-7)


def test_missing_symbols_keep_a_faint_state_too():
    hmm, x = CASES["one way"]
    # A symbol that every state emits half of the time says as little as a missing one.
    wider = oom.HMM(ONE_WAY, np.c_[EMISSION / 2, [0.5, 0.5]], [1, 0])
    x = np.where(np.arange(len(x)) % 50, x, 4)
    gappy = [None if a == 4 else a for a in x.tolist()]
    expected = peer(wider).score(x[:, None]) + len(x) * np.log(2)
    assert hmm.log_likelihood(gappy) == pytest.approx(expected)
    assert_allclose(hmm.posteriors(gappy), peer(wider).predict_proba(x[:, None]), atol=1e-7)
