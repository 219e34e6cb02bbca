"""Lowering κ₁ column by column, CbC (Zhao & Jaeger, §3.1 and §4.2).

Every step here works Z = (PVQᵀ)⁻¹ and B = QᵀZ out afresh. `change_p` and `change_q` are Table 2's
way to keep them up to date instead. Columns are numbered from 0.
"""

from functools import partial

import numpy as np
from numpy import ndarray
from numpy.linalg import inv, norm, pinv

from workbench.reference.counting import condition_indicator
from workbench.reference.search import Objective, objective_value, orthogonal_search, os_start


def column_objective(V: ndarray, P: ndarray, Q: ndarray, n: int) -> tuple[Objective, ndarray]:
    """The upper bound J(d) on the change of κ₁ when p_n moves by h = Ed (eqs. 4.1 to 4.6).

    α₀ = ‖B‖/‖P‖ and β₀ = 1/α₀ make the bound tight at h = 0 (§4.2).

    Parameters
    ----------
    V : (N, N) ndarray
    P, Q : (m, N) ndarray
    n : int

    Returns
    -------
    J : Objective
    E : (m, m − 1) ndarray
        An orthonormal basis of the vectors h with 1ᵀh = 0.
    """
    B = Q.T @ inv(P @ V @ Q.T)
    alpha0, beta0 = float(norm(B) / norm(P)), float(norm(P) / norm(B))
    r, G, u = V[n] @ B, B.T @ B, P[:, n]
    E = np.linalg.svd(np.ones((1, len(P)))).Vh[1:].T
    J = Objective(alpha0, beta0 * r @ r, E.T @ G @ E, r @ E, alpha0 * u @ E, beta0 * r @ G @ E)
    return J, E


def p_move(V: ndarray, P: ndarray, Q: ndarray, n: int) -> ndarray:
    """The h to add to column n of P, found by orthogonal search (problems 3.6 and 4.4).

    The report's start (eq. 4.15) can be worse than no move at all. The search then starts at 0,
    so κ₁ never rises.

    Parameters
    ----------
    V : (N, N) ndarray
    P, Q : (m, N) ndarray
    n : int

    Returns
    -------
    h : (m,) ndarray
        It sums to 0.
    """
    J, E = column_objective(V, P, Q, n)
    start = min(np.zeros(len(P) - 1), os_start(J), key=partial(objective_value, J))
    return E @ orthogonal_search(J, start)[-1]


def q_move(V: ndarray, P: ndarray, Q: ndarray, n: int) -> ndarray:
    """The best h to add to column n of Q: h = −Qg / g_n, where g = BPVe_n − e_n (eq. 3.5).

    Parameters
    ----------
    V : (N, N) ndarray
    P, Q : (m, N) ndarray
    n : int

    Returns
    -------
    h : (m,) ndarray
        Qg, if g_n is 0 but for rounding.
    """
    g = Q.T @ inv(P @ V @ Q.T) @ P @ V[:, n]
    g[n] -= 1
    return -Q @ g / g[n] if abs(g[n]) > 1e-8 else Q @ g


def cbc_sweep(V: ndarray, P: ndarray, Q: ndarray) -> tuple[ndarray, ndarray]:
    """Move p₁, q₁, p₂, q₂, … once each (§4.2, steps a to c).

    Parameters
    ----------
    V : (futures, pasts) ndarray
    P : (m, futures) ndarray
    Q : (m, pasts) ndarray

    Returns
    -------
    P, Q : ndarray
        New arrays. The column sums of P are as they were.
    """
    P, Q = P.astype(float), Q.astype(float)
    for n in range(max(V.shape)):
        if n < P.shape[1]:
            P[:, n] += p_move(V, P, Q, n)
        if n < Q.shape[1]:
            Q[:, n] += q_move(V, P, Q, n)
    return P, Q


def column_by_column(
    V: ndarray, P: ndarray, Q: ndarray, *, target: float = 0.0, tol: float = 1e-4
) -> tuple[ndarray, ndarray]:
    """Sweep until κ₁ is down to κ′, or has stopped falling (§4.2, step d).

    Each sweep ends with Qᵀ ← QᵀZ (§3.3). That changes neither κ₁ nor the operators, and keeps
    PVQᵀ from drifting toward a singular matrix.

    Parameters
    ----------
    V : (N, N) ndarray
    P, Q : (m, N) ndarray
        The start. Each column of P sums to 1.
    target : float
        κ′.
    tol : float
        Stop once a sweep lowers κ₁ by less than this share.

    Returns
    -------
    P, Q : (m, N) ndarray
    """
    before, kappa = np.inf, condition_indicator(V, P, Q)
    while target < kappa < (1 - tol) * before:
        P, Q = cbc_sweep(V, P, Q)
        Q = V.sum() * inv(P @ V @ Q.T).T @ Q
        before, kappa = kappa, condition_indicator(V, P, Q)
    return P, Q


def pseudo_inverse_step(V: ndarray, P: ndarray) -> tuple[ndarray, ndarray]:
    """Take the best Q for P, and then the best P for that Q (eq. 4.17).

    The last term is 1_m 1_Nᵀ / m; the report misprints it.

    Parameters
    ----------
    V : (N, N) ndarray
    P : (m, N) ndarray

    Returns
    -------
    P, Q : (m, N) ndarray
    """
    m, Q = len(P), pinv(P @ V).T
    return (np.eye(m) - 1 / m) @ pinv(V @ Q.T) + 1 / m, Q
