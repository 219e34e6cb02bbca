import numpy as np
import pytest
from numpy.linalg import matrix_power
from numpy.testing import assert_allclose
from scipy.linalg import solve_discrete_are

from workbench import lds, reference
from workbench.lds._linalg import doubling, matrices
from workbench.lds.estep.steady import Breakdown, steady_state


def stable(n, radius, seed):
    M = np.random.default_rng(seed).standard_normal((n, n))
    return M * radius / np.abs(np.linalg.eigvals(M)).max()


def squares(M):
    return doubling.squares(M, doubling.ROUNDS)


def test_products_equal_numpys_at_every_shape_of_tile():
    rng = np.random.default_rng(0)
    for rows in range(14):
        for inner in (0, 1, 5):
            for columns in (1, 3, 7, 8, 9, 16, 21):
                A, B = rng.standard_normal((rows, inner)), rng.standard_normal((inner, columns))
                assert_allclose(matrices.mul(A, B), A @ B, atol=1e-13)


def test_the_inverse_pivots_and_gives_the_determinant():
    M = stable(9, 1.0, 1)
    M[0, 0] = 0.0
    inverse, log_det = matrices.inverse(M)
    assert_allclose(inverse, np.linalg.inv(M), atol=1e-11)
    assert log_det == pytest.approx(np.linalg.slogdet(M)[1])


@pytest.mark.parametrize("stride", [1, -1, 5, -5])
def test_the_recursion_equals_a_plain_loop(stride):
    M, rows = stable(9, 0.9, 0), np.random.default_rng(1).standard_normal((30, 9))
    expected = rows.copy()
    for t in range(stride, 30) if stride > 0 else range(29 + stride, -1, -1):
        expected[t] += M @ expected[t - stride]
    matrices.recur(rows, stride, M)
    assert_allclose(rows, expected, atol=1e-12)


@pytest.mark.parametrize("radius", [0.5, 0.999, 1.2])
def test_riccati_doubling_agrees_with_scipy(radius):
    A, C = stable(12, radius, 2), np.random.default_rng(3).standard_normal((2, 12))
    expected = solve_discrete_are(A.T, C.T, np.eye(12), np.eye(2))
    assert_allclose(doubling.riccati(A, C.T @ C, np.eye(12)), expected, rtol=1e-9, atol=1e-9)


def test_a_stein_sum_solves_its_equation_even_if_one_side_is_unstable():
    A, B, G = stable(6, 1.05, 0), stable(6, 0.8, 1), stable(6, 1.0, 2)
    X = doubling.stein(doubling.squares(A, 12), G, squares(B))
    assert_allclose(X, A @ X @ B + G, atol=1e-11)


@pytest.mark.parametrize("n", [0, 1, 2, 7, 50, 700])
def test_powers_and_finite_sums_equal_brute_force(n):
    A, B, G = stable(5, 0.99, 0), stable(5, 0.3, 1), stable(5, 1.0, 2)
    expected = sum(matrix_power(A, k) @ G @ matrix_power(B, n - 1 - k) for k in range(n))
    assert_allclose(doubling.crossed(squares(A), G, squares(B), n), expected, atol=1e-13)
    assert_allclose(doubling.power(squares(B), n), matrix_power(B, n), atol=1e-15)


@pytest.mark.parametrize("radius", [0.3, 0.9, 0.999])
@pytest.mark.parametrize("tolerance", [1e-3, 1e-12])
def test_the_horizon_is_where_the_powers_reach_the_tolerance(radius, tolerance):
    M = stable(6, radius, 4)
    n = doubling.horizon(squares(M), tolerance)
    assert tolerance / 100 < np.linalg.norm(matrix_power(M, n)) < 3 * tolerance


def test_the_steady_state_is_the_one_on_the_slides():
    p = lds.oscillators(6, 2)._parameters
    ours, theirs = steady_state(p), reference.steady_state(p)
    for name in ("Sigma", "K", "F", "Lambda0"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-11)
    assert ours.radius == pytest.approx(np.abs(np.linalg.eigvals(theirs.H)).max())


def test_an_unobserved_growing_mode_has_no_steady_state():
    p = lds.LDS(np.diag([0.5, 1.1]), [[1, 0]], np.eye(2), 1)._parameters
    with np.errstate(all="ignore"), pytest.raises(Breakdown, match="no stable steady state"):
        steady_state(p)
