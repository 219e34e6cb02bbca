"""The report's algorithms, against its printed values, scipy and the definitions."""

import itertools

import numpy as np
import pytest
from numpy.linalg import norm, pinv
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime, minimize

from workbench import oom, reference

CLOCK = oom.probability_clock()
TOY = reference.Objective(1, 1, *map(np.array, ([[4, 2], [2, 2]], [1, 1], [3.5, -2], [3, 2])))
kappa, value = reference.condition_indicator, reference.objective_value


def problem(m, N=8, seed=0):
    rng = np.random.default_rng(seed)
    P, Q = rng.uniform(-1, 1, (2, m, N))
    return 5 * rng.random((N, N)) ** 4, rng.random((2, N, N)), P - P.mean(axis=0) + 1 / m, Q


def random_objective(seed):
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((4, 8))
    return reference.Objective(*rng.uniform(0.5, 2, 2), A @ A.T / 4, *rng.standard_normal((3, 4)))


def assert_same(state, expected):
    for name, ours, theirs in zip(state._fields, state, expected, strict=True):
        assert norm(np.ravel(ours - theirs)) < 1e-8 * norm(np.ravel(theirs)), name


def test_the_counts_of_a_short_sequence_are_those_found_by_hand():
    V, W = reference.counting_matrices([0, 1, 1, 0, 1, None, 0, 0], size=2, d=1)
    assert V.tolist() == [[0, 1], [1, 1]]
    assert W.tolist() == [[[0, 0], [0, 1]], [[0, 1], [1, 0]]]


def test_rows_are_futures_and_columns_are_pasts():
    V, W = reference.counting_matrices(np.array([0, 1, 2, 0, 0]), size=3, d=2)
    assert np.argwhere(V).tolist() == [[6, 1]]  # "20" after "01"
    assert np.argwhere(W).tolist() == [[2, 0, 1]]  # "2", "00" after "01"


@pytest.mark.parametrize("symbols", [[1, 2, 1], "aba"])
def test_symbols_outside_the_alphabet_are_refused(symbols):
    with pytest.raises(ValueError, match="must be 0 to 1"):
        reference.counting_matrices(symbols, size=2, d=1)


def test_the_counts_of_a_long_sample_near_the_probability_matrices():
    w0 = reference.stationary_state(CLOCK.operators)
    assert_allclose(w0, [0.78727, 0.07779, 0.13494], atol=1e-5)
    V, W = reference.counting_matrices(np.array(CLOCK.sample(100_000)) - 1, 2, 2)
    exact = reference.probability_matrices(CLOCK.operators, w0, reference.words(2, 2))
    assert_allclose(V / V.sum(), exact[0], atol=0.004)
    assert_allclose(W / V.sum(), exact[1], atol=0.004)


def test_the_learning_equation_recovers_the_clock_from_its_probabilities():
    V, W = reference.probability_matrices(CLOCK.operators, CLOCK.w0, reference.words(2, 3))
    *_, P, Q = problem(3)
    tau = reference.learning_equation(V, W, P, Q)
    w0 = reference.stationary_state(tau)
    runs = [reference.word_probability(tau, w0, [1] + [0] * t) for t in range(6)]
    assert_allclose(
        np.divide(runs[1:], runs[:-1]), [0.5477, 0.3986, 0.3079, 0.3695, 0.7313], atol=1e-4
    )


def test_kappa_of_a_diagonal_matrix_is_the_one_found_by_hand_at_any_scale():
    for V in np.diag([0.25, 0.75]), np.diag([10.0, 30.0]):
        assert kappa(V, np.eye(2), 3 * np.eye(2)) == pytest.approx(np.sqrt(2 * (16 + 16 / 9)))


def test_the_search_reaches_the_reports_minimum_in_three_iterations():
    path = reference.orthogonal_search(TOY, [1, 2])
    assert_allclose(path[3], [-4.12, 0.53], atol=0.01)
    assert value(TOY, path[3]) == pytest.approx(-6.76, abs=0.005)
    assert_allclose(path[-1], [-4.118716, 0.534645], atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_each_half_step_is_the_global_minimum_in_its_own_directions(seed):
    J = random_objective(seed)
    start, x, y = reference.orthogonal_search(J, np.full(4, 0.3), iterations=1, half_steps=True)
    across = np.linalg.svd(J.r[None]).Vh[1:]
    assert x @ J.r == pytest.approx(start @ J.r)
    best = minimize(lambda z: value(J, start + z @ across), np.zeros(3))
    assert value(J, x) == pytest.approx(best.fun, abs=1e-6)
    assert_allclose(across @ y, across @ x, atol=1e-10)
    assert value(J, y) <= min(value(J, x + s * J.r) for s in np.linspace(-10, 10, 4001)) + 1e-9


def test_the_start_is_where_the_search_goes_from_beside_the_ridge():
    J = random_objective(0)
    beside = (1e-7 - 1) * J.r / (J.r @ J.r)
    expected = reference.orthogonal_search(J, beside, iterations=1)[1]
    assert_allclose(reference.os_start(J), expected, atol=1e-5)


def test_without_r_one_step_solves_the_quadratic():
    J = random_objective(0)._replace(r=np.zeros(4))
    end = reference.orthogonal_search(J, reference.os_start(J), iterations=1)[1]
    assert_allclose(reference.objective_gradient(J, end), 0, atol=1e-12)


def test_the_gradient_is_the_numerical_one():
    J, d = random_objective(1), np.full(4, 0.1)
    expected = approx_fprime(d, lambda d: value(J, d))
    assert_allclose(reference.objective_gradient(J, d), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_no_optimiser_improves_a_move_of_q(seed):
    (V, _, P, Q), e = problem(3, seed=seed), np.eye(8)[2]
    Q = Q + np.outer(reference.q_move(V, P, Q, 2), e)
    best = minimize(lambda h: kappa(V, P, Q + np.outer(h, e)), np.zeros(3))
    assert best.fun == pytest.approx(kappa(V, P, Q), rel=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_a_move_of_p_minimises_the_bound_4_1(seed):
    (V, _, P, Q), e = problem(3, seed=seed), np.eye(8)[2]
    V /= V.sum()
    (J, E), h = reference.column_objective(V, P, Q, 2), reference.p_move(V, P, Q, 2)

    def bound(d):
        moved = P + np.outer(E @ d, e)
        B = np.linalg.solve((moved @ V @ Q.T).T, Q)
        return (J.alpha * norm(moved) ** 2 + norm(B) ** 2 / J.alpha) / 2

    assert bound(h @ E) == pytest.approx(kappa(V, P, Q) + value(J, h @ E))
    assert minimize(bound, h @ E).fun == pytest.approx(bound(h @ E), rel=1e-3)
    assert kappa(V, P + np.outer(h, e), Q) < kappa(V, P, Q)


@pytest.mark.parametrize("m", [1, 2, 3])
def test_cbc_ends_at_the_minimum_that_bfgs_finds(m):
    V, _, P0, Q0 = problem(m, N=5)
    P, Q = reference.column_by_column(V, P0, Q0, tol=1e-6)
    assert_allclose(P.sum(axis=0), 1)
    assert_array_equal([P0, Q0], problem(m, N=5)[2:])

    def with_best_q(free):
        P = free.reshape(m, 5)
        P = P - P.mean(axis=0) + 1 / m
        return V.sum() * norm(P) * norm(pinv(P @ V))

    assert kappa(V, P, Q) == pytest.approx(minimize(with_best_q, P.ravel()).fun, rel=1e-3)


def test_a_pseudo_inverse_step_takes_the_shortest_p_that_meets_the_constraints():
    V, _, P0, _ = problem(3)
    P, Q = reference.pseudo_inverse_step(V, P0)
    assert_allclose(P0 @ V @ Q.T, np.eye(3), atol=1e-10)
    conditions = np.vstack([np.kron(np.eye(3), Q @ V.T), np.kron(np.ones(3), np.eye(8))])
    shortest = np.linalg.lstsq(conditions, np.append(np.eye(3), np.ones(8)), rcond=1e-10)[0]
    assert_allclose(P.ravel(), shortest, atol=1e-9)


@pytest.mark.parametrize("beta", [1.0, 0.9])
def test_each_row_of_table_2_equals_working_the_state_out_afresh(beta):
    V, W, P, Q = problem(3)
    state, event = reference.online_state(V, W, P, Q), (1, 0, 5, 2)
    h, e = np.array([0.3, -0.5, 0.2]), np.eye(8)[4]
    counts = reference.update_counts(V, W, event, beta)
    for updated, afresh in [
        (reference.online_update(state, event, beta), (*counts, P, Q)),
        (reference.change_p(state, V, W, 4, h), (V, W, P + np.outer(h, e), Q)),
        (reference.change_q(state, V, W, 4, h), (V, W, P, Q + np.outer(h, e))),
    ]:
        assert_same(updated, reference.online_state(*afresh))


def test_online_ec_ends_at_the_learning_equation_and_runs_cbc_above_the_threshold():
    V, W, P, Q = problem(2, N=4)
    symbols = np.array(CLOCK.sample(400)) - 1
    states = list(reference.online_ec(V, W, P, Q, reference.events(symbols, 2, 2), gamma=4))
    above = [state.kappa > 4 * 2**1.5 * 4 for state in states[:-1]]
    moved = [a.P is not b.P for a, b in itertools.pairwise(states)]
    assert above == moved
    assert 0 < sum(moved) < len(moved)
    end, (more_V, more_W) = states[-1], reference.counting_matrices(symbols, 2, 2)
    V, W = V + more_V, W + more_W
    assert_allclose(end.tau, reference.learning_equation(V, W, end.P, end.Q), atol=1e-9)
    assert end.kappa == pytest.approx(kappa(V, end.P, end.Q))
