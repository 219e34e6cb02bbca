import numpy as np
import pytest
from numpy.linalg import inv, norm, pinv
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize

from workbench import reference
from workbench.oom.ec import conditioning, conditioning_kernels
from workbench.oom.ec.conditioning import column_by_column, condition_indicator, pseudo_inverse
from workbench.reference import condition_indicator as kappa


def problem(m, futures, pasts, seed=0):
    rng = np.random.default_rng(seed)
    V = rng.random((futures, pasts)) ** 4
    P, Q = rng.uniform(-1, 1, (m, futures)), rng.uniform(-1, 1, (m, pasts))
    return V / V.sum(), P - P.mean(axis=0) + 1 / m, Q


def move_columns(counts, V, P, Q, columns):
    """The kernel's P, Q, and its running Z, BᵀB, QQᵀ and F(P), after moving these columns."""
    Pt, Qt, Z = P.T.copy(), Q.T.copy(), inv(P @ V @ Q.T)
    G, S = Z.T @ Q @ Q.T @ Z, Q @ Q.T
    futures = conditioning.side(counts.rows, counts.left, Pt)
    pasts = conditioning.side(counts.columns, counts.right, Qt)
    FP = conditioning_kernels.sweep(futures, pasts, Z, G, S, norm(P) ** 2, np.array(columns))
    return Pt.T, Qt.T, Z, G, S, FP


def test_the_indicator_is_equation_2_11_for_dense_and_sparse_counts():
    V, P, Q = problem(3, 7, 9)
    for counts in V, sparse.csr_array(V):
        assert condition_indicator(counts, P, Q) == pytest.approx(kappa(V, P, Q))
    assert condition_indicator(np.ones_like(V), P, Q) == np.inf


@pytest.mark.parametrize("m", [1, 2, 3, 6])
def test_table_2s_column_updates_equal_the_quantities_computed_afresh(m):
    entries, P0, Q0 = problem(m, 8, 10)
    left, right = np.random.default_rng(1).random((8, 2)) / 50, np.ones((10, 2)) / 10
    V, counts = entries + left @ right.T, conditioning.CountMatrix(entries, (left, right))
    kappas = [kappa(V, P0, Q0)]
    for moved in range(1, 11):
        P, Q, Z, G, S, FP = move_columns(counts, V, P0, Q0, range(moved))
        fresh = inv(P @ V @ Q.T)
        B = Q.T @ fresh
        for running, expected in (Z, fresh), (G, B.T @ B), (S, Q @ Q.T), (FP, norm(P) ** 2):
            assert norm(running - expected) < 1e-8 * norm(expected)
        assert_allclose(P.sum(axis=0), 1)
        assert_allclose(Q[:, moved:], Q0[:, moved:])
        kappas.append(kappa(V, P, Q))
    assert (np.diff(kappas) < 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_move_of_q_is_equation_3_5(seed):
    V, P0, Q0 = problem(3, 6, 6, seed)
    P, Q, *_ = move_columns(conditioning.CountMatrix(V), V, P0, Q0, [2])
    assert_allclose(Q, Q0 + np.outer(reference.q_move(V, P, Q0, 2), np.eye(6)[2]), atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_a_move_of_p_is_the_references(seed):
    V, P0, Q = problem(3, 6, 6, seed)
    P, *_ = move_columns(conditioning.CountMatrix(V), V, P0, Q, [2])
    assert_allclose(P, P0 + np.outer(reference.p_move(V, P0, Q, 2), np.eye(6)[2]), atol=1e-3)


@pytest.mark.parametrize("m", [1, 2, 4])
def test_a_sweep_is_the_references(m):
    V, P, Q = problem(m, 6, 8)
    start, step = column_by_column(V, P, Q, max_sweeps=1)
    P, Q = reference.cbc_sweep(V, start.P, start.Q)
    assert_allclose(step.P, P, atol=2e-3)
    assert step.kappa == pytest.approx(kappa(V, P, Q), rel=1e-4)


def test_cbc_ends_at_the_minimum_that_bfgs_finds_and_above_the_singular_value_bound():
    V, P, Q = problem(3, 6, 8)
    steps = list(column_by_column(V, P, Q, tol=1e-10, max_sweeps=2000))
    assert_allclose([step.kappa for step in steps], [kappa(V, s.P, s.Q) for s in steps])

    def with_best_q(free):
        rows = free.reshape(2, 6)
        P = np.vstack([rows, 1 - rows.sum(axis=0)])
        return norm(P) * norm(pinv(P @ V))

    assert steps[-1].kappa == pytest.approx(minimize(with_best_q, P[:2].ravel()).fun, rel=1e-5)
    assert steps[-1].kappa >= np.sum(1 / np.linalg.svdvals(V)[:3])


def test_a_pass_of_the_pseudo_inverse_method_is_equation_4_17():
    V, P, Q = problem(3, 7, 7)
    _, step = pseudo_inverse(V, P, Q, max_sweeps=1)
    expected, Q = reference.pseudo_inverse_step(V, P)
    assert_allclose(step.P, expected, atol=1e-9)
    assert step.kappa == pytest.approx(kappa(V, expected, Q))


@pytest.mark.parametrize("method", [column_by_column, pseudo_inverse])
def test_the_columns_of_p_keep_the_sums_asked_for_even_from_a_singular_start(method):
    V, P, Q = problem(3, 7, 5)
    c = np.eye(7)[0]
    for step in method(V, P, np.zeros_like(Q), c=c):
        assert_allclose(step.P.sum(axis=0), c, atol=1e-9)
        assert_allclose(step.P @ V @ step.Q.T, np.eye(3), atol=1e-9)


def test_counts_of_too_low_a_rank_and_wrong_shapes_are_refused():
    V, P, Q = problem(3, 7, 5)
    with pytest.raises(ValueError, match="Lower m"):
        column_by_column(np.ones_like(V), P, Q)
    with pytest.raises(ValueError, match="shapes"):
        column_by_column(V.T, P, Q)
