import copy
import pickle
import tracemalloc
from itertools import product

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal

from workbench import oom, reference
from workbench.oom import OnlineEC
from workbench.oom.online.learner import working_bytes
from workbench.oom.scoring.tracking import predictive_accuracy

SWITCHING, CLOCK = oom.switching_hmm(), oom.probability_clock()


class DenseCounts:
    """V and the W_a as N × N arrays, from a new learner's start OOM, by the reference."""

    def __init__(self, learner):
        self.d, self.beta, self.alphabet = learner.d, learner.forgetting, learner.alphabet
        self.words = list(product(self.alphabet, repeat=self.d))
        tau, w0 = learner._state()["start"], np.full(learner.m, 1 / learner.m)
        size, N = len(tau), len(self.words)
        V, W = reference.probability_matrices(tau, w0, reference.words(size, self.d))
        self.V0, self.W0 = V / 2 + np.eye(N) / (2 * N), W / 2 + np.eye(N) / (2 * N * size)
        self.V, self.W, self.weight, self.window = self.V0.copy(), self.W0.copy(), 1.0, ()

    def add(self, symbol):
        """Count the window, and return its (j, c, k, i) if it is full."""
        d = self.d
        self.window = window = () if symbol is None else (*self.window[-2 * d :], symbol)
        if len(window) <= 2 * d:
            return None
        (event,) = reference.events(list(map(self.alphabet.index, window)), len(self.alphabet), d)
        self.V, self.W = reference.update_counts(self.V, self.W, event, self.beta)
        self.weight *= self.beta
        if self.weight < 0.0025:
            self.V += (0.01 - self.weight) * self.V0
            self.W += (0.01 - self.weight) * self.W0
            self.weight = 0.01
        return event

    def state(self, learner):
        """Table 1's variables, worked out afresh for the learner's P and Q."""
        projection = learner._projection
        return reference.online_state(self.V, self.W, projection.Pt.T, projection.Qt.T)


def assert_same_state(first, second):
    theirs = second._state()
    for name, array in first._state().items():
        assert_array_equal(array, theirs[name], err_msg=name)


@pytest.mark.parametrize("forgetting", [1.0, 0.99, 0.9])
@pytest.mark.parametrize(
    ("source", "m", "d", "gamma"),
    [(SWITCHING, 4, 3, 2), (SWITCHING, 2, 1, 1), (CLOCK, 3, 4, 12), (CLOCK, 8, 3, 12)],
)
def test_operators_equal_the_learning_equation_after_every_symbol(source, m, d, gamma, forgetting):
    learner = OnlineEC(source.alphabet, m=m, d=d, forgetting=forgetting, gamma=gamma)
    dense, runs = DenseCounts(learner), 0
    symbols = source.sample(1500, seed=1)
    symbols[700] = None
    for symbol in symbols:
        step = learner.step(symbol)
        assert (dense.add(symbol) is None) == (step.event is None)
        state = dense.state(learner)
        operators, kappa = state.tau, state.kappa
        assert norm(learner.operators - operators) < 1e-8 * norm(operators)
        assert abs(step.kappa - kappa) < 1e-8 * kappa
        runs += step.reconditioned
    assert runs > 0
    assert_allclose(learner._projection.Pt.sum(axis=1), 1)
    assert_allclose(learner._count_view(100)[2], dense.V, atol=1e-9)
    Pf = learner._projection.Pt.T @ dense.V.sum(axis=0)
    assert_allclose(learner.model.w0, Pf / Pf.sum(), atol=1e-8)


def test_a_million_updates_leave_the_operators_at_the_learning_equation():
    learner = OnlineEC(CLOCK.alphabet, m=3, d=3)
    dense, symbols = DenseCounts(learner), CLOCK.sample(1_000_000)
    learner.extend(symbols)
    codes = np.array(symbols) - 1
    words = np.convolve(codes, [1, 2, 4], "valid")
    np.add.at(dense.V, (words[3:-1], words[:-4]), 1)
    np.add.at(dense.W, (codes[3:-3], words[4:], words[:-4]), 1)
    assert_allclose(learner.operators, dense.state(learner).tau, atol=1e-9)
    for t in range(5):
        assert learner.model.predict([2] + [1] * t)[1] == pytest.approx(
            CLOCK.predict([1] * t)[1], abs=0.03
        )


def test_a_steps_gain_and_error_are_those_of_equation_3_8():
    learner = OnlineEC(SWITCHING.alphabet, m=4, d=2, forgetting=0.99, gamma=2)
    dense = DenseCounts(learner)
    for symbol in SWITCHING.sample(200):
        state, step = dense.state(learner), learner.step(symbol)
        if event := dense.add(symbol):
            assert_allclose(step.gain, reference.online_gain(state, event, 0.99), atol=1e-8)
            assert_allclose(step.error, reference.online_error(state, event), atol=1e-9)
            state = reference.online_update(state, event, 0.99)
        if not step.reconditioned:
            assert_allclose(learner.operators, state.tau, atol=1e-9)


def test_the_event_splits_the_window_into_past_symbol_and_futures():
    learner = OnlineEC("abcde", m=2, d=2)
    *filling, step = map(learner.step, "badce")
    assert [early.event for early in filling] == [None] * 4
    event = step.event
    assert (event.past, event.symbol) == (("b", "a"), "d")
    assert (event.future, event.next_future) == (("d", "c"), ("c", "e"))
    assert learner.seen == 5


@pytest.mark.parametrize("settings", [{}, {"forgetting": 0.95}, {"refresh": True}])
def test_chunking_never_changes_a_result(settings):
    symbols = oom.random_hmm(3, 4).sample(3000)
    symbols[1000] = None
    whole, parts, single = (OnlineEC(range(4), m=3, d=3, **settings) for _ in range(3))
    run = whole.extend(symbols)
    runs = [parts.extend(part) for part in np.split(np.array(symbols), [0, 3, 8, 1001, 1777])]
    steps = [single.step(symbol) for symbol in symbols]
    for field in "kappa", "kappa_before", "reconditioned", "saturated", "surprise", "refreshed":
        assert_array_equal(getattr(run, field), np.concatenate([getattr(r, field) for r in runs]))
        assert_array_equal(getattr(run, field), [getattr(step, field) for step in steps])
    assert_same_state(whole, parts)
    assert_same_state(whole, single)


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.deepcopy,
        lambda learner: pickle.loads(pickle.dumps(learner)),
        lambda learner: OnlineEC._restore(learner.alphabet, learner._state()),
    ],
)
@pytest.mark.parametrize(("cut", "refresh"), [(0, False), (3, False), (900, False), (950, True)])
def test_a_copied_or_saved_learner_goes_on_exactly(duplicate, cut, refresh):
    symbols = SWITCHING.sample(2000)
    learner = OnlineEC(SWITCHING.alphabet, m=4, d=3, forgetting=0.97, refresh=refresh)
    learner.extend(symbols[:cut])
    twin = duplicate(learner)
    assert_array_equal(learner.extend(symbols[cut:]).surprise, twin.extend(symbols[cut:]).surprise)
    assert_same_state(learner, twin)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("windows", lambda windows: windows + 10**6),
        ("Pt", lambda Pt: Pt[1:]),
        ("Z", lambda Z: Z * np.nan),
        ("whole", lambda whole: -whole),
        ("weights", lambda weights: None),
        ("floor", lambda floor: 0 * floor),
    ],
)
def test_a_damaged_state_is_refused(name, damage):
    learner = OnlineEC("ab", m=2, d=2)
    learner.extend("abbabaab")
    state = learner._state()
    with pytest.raises(ValueError, match="damaged"):
        OnlineEC._restore("ab", state | {name: damage(state[name])})


def test_cbc_runs_when_kappa_passes_the_threshold_and_halves_it():
    learner = OnlineEC(SWITCHING.alphabet, m=4, d=3, forgetting=0.99)
    run, threshold = learner.extend(SWITCHING.sample(2000)), 12 * 4**1.5 * 27
    assert run.reconditioned.any()
    assert_array_equal(run.reconditioned, run.kappa_before > threshold)
    assert_array_equal(run.threshold, threshold)
    assert (run.kappa[run.reconditioned] <= threshold / 2).all()


def test_a_threshold_that_cannot_be_met_is_raised_and_relaxes_once_it_can():
    learner = OnlineEC(SWITCHING.alphabet, m=3, d=2, forgetting=0.99)
    threshold = learner.threshold
    run = learner.extend([1] * 3000)
    assert 0 < run.saturated.sum() <= run.reconditioned.sum() < 60
    assert learner.threshold > learner.kappa > threshold
    assert "saturated" in repr(learner)
    learner.extend(SWITCHING.before.sample(2000))
    assert learner.threshold == threshold


@pytest.mark.parametrize("seed", range(3))
def test_forgetting_recovers_from_the_switch_and_remembering_does_not(seed):
    tests = [SWITCHING.sample(2000, seed=100 + i) for i in range(20)]

    def accuracy(forgetting):
        learner = OnlineEC(SWITCHING.alphabet, m=4, d=3, forgetting=forgetting, seed=seed)
        learner.extend(SWITCHING.sample(1800, seed=seed))
        return predictive_accuracy(learner.model, tests, 1800, horizon=200)

    assert accuracy(0.99) > 0.5
    assert accuracy(1.0) < 0.1


def test_raw_time_scales_kappa_by_the_windows_counted():
    plain, raw = (
        OnlineEC("ab", m=2, d=1, forgetting=0.99, gamma=1e6, raw_time=raw_time)
        .extend("aabab" * 60 + "ab")
        .kappa[-1]
        for raw_time in (False, True)
    )
    assert raw / plain == pytest.approx(301 / np.sum(0.99 ** np.arange(301)))


@pytest.mark.parametrize(("m", "d"), [(1, 1), (3, 1), (4, 3), (9, 2), (12, 5)])
@pytest.mark.parametrize(("forgetting", "gamma"), [(0.9, 1), (0.9, 50), (1.0, 1), (0.01, 12)])
def test_the_learner_stays_finite_through_constant_periodic_and_random_stretches(
    m, d, forgetting, gamma
):
    learner = OnlineEC(SWITCHING.alphabet, m=m, d=d, forgetting=forgetting, gamma=gamma)
    n = 300 if forgetting > 0.5 else 10
    for stretch in [1] * 2 * n, SWITCHING.sample(n // 2), [2, 3] * n:
        run = learner.extend(stretch)
        assert np.isfinite([run.kappa, run.kappa_before, run.threshold]).all()
        assert_allclose(learner.operators.sum(axis=(0, 1)), 1, atol=1e-6)
        assert np.isfinite(learner.model.log_likelihood([1, 2, 3, 3, 1]))


def test_a_singular_projection_is_repaired_by_the_next_symbol():
    learner = OnlineEC("ab", m=2, d=2)
    dense = DenseCounts(learner)
    broken = {"Pt": np.full((4, 2), 0.5), "Z": np.full((2, 2), 1e200)}
    learner = OnlineEC._restore("ab", learner._state() | broken)
    for symbol in "abbab":
        dense.add(symbol)
        step = learner.step(symbol)
    assert step.reconditioned
    assert_allclose(learner.operators, dense.state(learner).tau, atol=1e-9)


def test_forgotten_windows_leave_the_table():
    learner = OnlineEC(range(4), m=1, d=4, forgetting=0.9)
    learner.extend(np.random.default_rng(0).integers(4, size=10_000))
    assert len(learner._state()["windows"]) < 1000


def test_many_words_take_about_the_memory_announced_and_no_square_matrix():
    symbols = np.random.default_rng(0).integers(27, size=300)
    OnlineEC(range(27), m=2, d=1, gamma=0.01).extend(symbols)
    tracemalloc.start()
    run = OnlineEC(range(27), m=8, d=3, gamma=1).extend(symbols)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert run.reconditioned.any()
    assert 0.5 < peak / working_bytes(27, 8, 3) < 1.2


def test_the_count_view_holds_the_commonest_words_and_the_latest_event():
    learner = OnlineEC("abcd", m=2, d=2)
    dense = DenseCounts(learner)
    for symbol in "ab" * 20 + "cddca":
        dense.add(symbol)
        learner.step(symbol)
    futures, pasts, block = learner._count_view(3)
    assert futures == [("a", "b"), ("b", "a"), ("d", "c")]
    assert pasts == [("a", "b"), ("b", "a"), ("c", "d")]
    rows, columns = (list(map(dense.words.index, words)) for words in (futures, pasts))
    assert_allclose(block, dense.V[np.ix_(rows, columns)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"m": 10}, "at most 9, or a larger d"),
        ({"d": 20}, "smaller d"),
        ({"d": 12, "m": 500}, "MB"),
        ({"m": 2.5}, "whole number"),
        ({"d": 0}, "whole number"),
        ({"forgetting": 1.1}, "such as 0.99"),
        ({"forgetting": float("nan")}, "such as 0.99"),
        ({"gamma": 0}, "such as 12"),
    ],
)
def test_impossible_settings_are_refused_with_the_remedy(settings, message):
    with pytest.raises(ValueError, match=message):
        OnlineEC("abc", **{"m": 2, "d": 2} | settings)
