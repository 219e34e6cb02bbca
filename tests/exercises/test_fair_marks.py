"""Marking asks no more than practice does, whatever the lecturer's seed."""

import numpy as np
import pytest
from scipy import linalg, optimize

from workbench import exercises
from workbench.exercises import check, define, mark


def typed(name, old="", new="", **scope):
    source = repr(exercises.solution(name))
    assert old in source
    exec(source.replace(old, new), scope := {"np": np} | scope)
    return scope[name]


def lost(name, answer, seeds):
    """The seeds for which the answer earns nothing."""
    found = []
    for seed in range(seeds):
        try:
            mark(name, answer, seed=seed)
        except AssertionError:
            found.append(seed)
    return found


def null_vector(tau):
    w = linalg.null_space(sum(tau) - np.eye(len(tau[0])))[:, 0]
    return w / w.sum()


def powers(count):
    return lambda tau: np.linalg.matrix_power(sum(tau), count).mean(axis=1)


def gain(rounds=1000, change=0.0):
    def answer(model):
        A, C, F, old = model.A, model.C, np.eye(len(model.A)), 0
        for _ in range(rounds):
            Sigma = A @ F @ A.T + model.Q
            K = Sigma @ C.T @ np.linalg.inv(C @ Sigma @ C.T + model.R)
            if np.abs(K - old).max() < change:
                break
            F, old = Sigma - K @ C @ Sigma, K
        return K

    return answer


def searched_across(J, d):
    value, level = typed("objective"), {"type": "eq", "fun": lambda z: J.r @ (z - d)}
    return optimize.minimize(lambda z: value(J, z), d, constraints=level, tol=1e-14).x


def searched_along(J, d, quartic, value):
    def point(y):
        return d + (y - 1 - J.r @ d) * J.r / (J.r @ J.r)

    sides = [
        optimize.minimize_scalar(lambda y: value(point(y)), bounds=ends, options={"xatol": 1e-10})
        for ends in [(-50, 0), (0, 50)]
    ]
    return point(min(sides, key=lambda side: side.fun).x)


def jittered(name, amount):
    def inverse(M):
        return np.linalg.inv(M + amount * np.eye(len(M)))

    return typed(name, "np.linalg.inv", "inverse", inverse=inverse)


def eigenvectors(counts, m):
    return np.linalg.eigh(counts.V @ counts.V.T)[1].T[-m:], None


HONEST = [
    ("stationary_state", null_vector),
    ("steady_gain", gain(change=1e-7)),
    ("step_across", searched_across),
    ("step_along", searched_along),
    ("svd_learner", eigenvectors),
    ("count_v", typed("count_v", "    V = np.z", "    size = len(set(symbols))\n    V = np.z")),
]
# From rough to fine. The first that passes practice has the least to spare.
JITTERS = 10.0 ** -np.arange(4, 14, 0.25)
LADDERS = [
    ("stationary_state", map(powers, range(1, 99))),
    ("steady_gain", (gain(rounds=count) for count in range(1, 99))),
    ("steady_gain", (gain(change=change) for change in JITTERS)),
    *(
        (name, [jittered(name, amount) for amount in JITTERS])
        for name in ["learning_equation", "kappa", "kalman_step", "smoother_step", "m_step"]
    ),
]


@pytest.mark.parametrize(("name", "answer"), HONEST)
def test_another_right_method_earns_the_mark_for_any_seed(name, answer):
    assert lost(name, answer, 10) == []


@pytest.mark.parametrize(("name", "answers"), LADDERS)
def test_the_roughest_answer_that_passes_practice_earns_the_mark(name, answers):
    answers = iter(answers)
    assert not check(name, next(answers))
    assert lost(name, next(each for each in answers if check(name, each)), 10) == []


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("stationary_state", "np.argmin(abs(values - 1))", "0"),
        ("stationary_state", "np.argmin(abs(values - 1))", "-1"),
        ("step_along", "roots[roots.imag == 0].real", "roots.real[:1]"),
        ("step_along", "roots[roots.imag == 0].real", "roots.real[-1:]"),
        ("steady_gain", "range(500)", "range(5)"),
    ],
)
def test_a_wrong_answer_that_is_often_right_fails_in_practice_already(name, old, new):
    assert not check(name, typed(name, old, new))


@pytest.mark.parametrize(("error", "seeds"), [(0.9e-4, []), (1.1e-4, [0, 1])])
def test_marking_asks_for_four_digits(error, seeds):
    define("same", lambda x: x, inputs=lambda rng: {"x": rng.normal()}, task="")
    practice = {np.random.default_rng(trial).normal() for trial in range(4)}
    assert lost("same", lambda x: x if x in practice else x * (1 + error), 2) == seeds


def test_a_result_close_to_zero_needs_no_more_decimals_than_in_practice():
    define("cube", lambda x: x**3, inputs=lambda rng: {"x": rng.random()}, task="")
    assert lost("cube", lambda x: round(x**3, 9), 20) == []
