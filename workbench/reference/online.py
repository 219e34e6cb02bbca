"""Online EC: the formulas of Table 2, and the loop of §3.4 (Zhao & Jaeger)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray, outer
from numpy.linalg import inv

from workbench.reference.conditioning import column_by_column
from workbench.reference.counting import Event, update_counts


class OnlineState(NamedTuple):
    """What online EC keeps beside the counts (Table 1).

    Parameters
    ----------
    P, Q : (m, N) ndarray
    Z : (m, m) ndarray
        (PVQᵀ)⁻¹.
    B : (N, m) ndarray
        QᵀZ.
    tau : (ℓ, m, m) ndarray
        The operators P W_a B.
    FP, FB : float
        F(P) = ‖P‖² and F(B) = ‖B‖².
    t : float
        The sum of V. Without forgetting it grows by 1 at each event.
    """

    P: ndarray
    Q: ndarray
    Z: ndarray
    B: ndarray
    tau: ndarray
    FP: float
    FB: float
    t: float

    @property
    def kappa(self) -> float:
        """κ₁ = t √(F(P) F(B))."""
        return self.t * (self.FP * self.FB) ** 0.5


def online_state(V: ndarray, W: ndarray, P: ndarray, Q: ndarray) -> OnlineState:
    """Work the variables of Table 1 out from the counts (§3.4, steps d and e).

    Parameters
    ----------
    V : (N, N) ndarray
    W : (ℓ, N, N) ndarray
    P, Q : (m, N) ndarray

    Returns
    -------
    OnlineState
    """
    Z = inv(P @ V @ Q.T)
    B = Q.T @ Z
    return OnlineState(P, Q, Z, B, P @ W @ B, np.sum(P**2), np.sum(B**2), V.sum())


def online_gain(state: OnlineState, event: Event, beta: float = 1.0) -> ndarray:
    """sᵀ = q_jᵀZ / (β + q_jᵀZp_k) (eq. 3.8, with β from §3.4).

    Parameters
    ----------
    state : OnlineState
    event : tuple
        (j, c, k, i), from `events`.
    beta : float
        The forgetting factor.

    Returns
    -------
    s : (m,) ndarray
    """
    j, _, k, _ = event
    qZ = state.Q[:, j] @ state.Z
    return qZ / (beta + qZ @ state.P[:, k])


def online_error(state: OnlineState, event: Event) -> ndarray:
    """τ_a p_k − δ_ac p_i: how far each operator is from explaining the event (eq. 3.8).

    Parameters
    ----------
    state : OnlineState
    event : tuple
        (j, c, k, i), from `events`.

    Returns
    -------
    (ℓ, m) ndarray
    """
    _, c, k, i = event
    error = state.tau @ state.P[:, k]
    error[c] -= state.P[:, i]
    return error


def online_update(state: OnlineState, event: Event, beta: float = 1.0) -> OnlineState:
    """Learn from one event (Table 2, first row; eqs. 3.8 to 3.10).

    The last term of F(B⁺) is Table 2's. Eq. 3.10 misprints it.

    Parameters
    ----------
    state : OnlineState
    event : tuple
        (j, c, k, i), from `events`.
    beta : float
        The forgetting factor.

    Returns
    -------
    OnlineState
    """
    P, Q, Z, B, tau, FP, FB, t = state
    p, s = P[:, event[2]], online_gain(state, event, beta)
    Bp = B @ p
    FB = (FB - 2 * Bp @ B @ s + (Bp @ Bp) * (s @ s)) / beta**2
    Z = (Z - outer(Z @ p, s)) / beta
    B = (B - outer(Bp, s)) / beta
    tau = tau - online_error(state, event)[:, :, None] * s
    return OnlineState(P, Q, Z, B, tau, FP, FB, beta * t + 1)


def change_p(state: OnlineState, V: ndarray, W: ndarray, n: int, h: ndarray) -> OnlineState:
    """Add h to column n of P, and bring the rest up to date (Table 2, second row).

    Parameters
    ----------
    state : OnlineState
    V : (N, N) ndarray
    W : (ℓ, N, N) ndarray
    n : int
    h : (m,) ndarray
        Such as the result of `p_move`.

    Returns
    -------
    OnlineState
    """
    P, Q, Z, B, tau, FP, FB, t = state
    vZ = V[n] @ Q.T @ Z
    s, Bh = vZ / (1 + vZ @ h), B @ h
    tau = (tau + h[:, None] * (W[:, [n]] @ B)) @ (np.eye(len(h)) - outer(h, s))
    FP = FP + 2 * h @ P[:, n] + h @ h
    FB = FB - 2 * Bh @ B @ s + (Bh @ Bh) * (s @ s)
    P = P + outer(h, np.arange(P.shape[1]) == n)
    return OnlineState(P, Q, Z - outer(Z @ h, s), B - outer(Bh, s), tau, FP, FB, t)


def change_q(state: OnlineState, V: ndarray, W: ndarray, n: int, h: ndarray) -> OnlineState:
    """Add h to column n of Q, and bring the rest up to date (Table 2, third row).

    B* is B − g xᵀ. The one in the table is wrong.

    Parameters
    ----------
    state : OnlineState
    V : (N, N) ndarray
    W : (ℓ, N, N) ndarray
    n : int
    h : (m,) ndarray
        Such as the result of `q_move`.

    Returns
    -------
    OnlineState
    """
    P, Q, Z, B, tau, FP, FB, t = state
    u, e = P @ V[:, n], np.arange(Q.shape[1]) == n
    g, x = B @ u - e, h @ Z / (1 + h @ Z @ u)
    tau = tau - (tau @ u - W[:, :, n] @ P.T)[:, :, None] * x
    FB = FB - 2 * g @ B @ x + (g @ g) * (x @ x)
    return OnlineState(P, Q + outer(h, e), Z - outer(Z @ u, x), B - outer(g, x), tau, FP, FB, t)


def online_ec(
    V: ndarray,
    W: ndarray,
    P: ndarray,
    Q: ndarray,
    events: Iterable[Event],
    *,
    beta: float = 1.0,
    gamma: float = 12.0,
) -> Iterator[OnlineState]:
    """Learn from each event, and run CbC first if κ₁ is above κ = γ m^1.5 N (§3.4).

    CbC aims at κ′ = κ/2. The state is then worked out afresh, which clears the rounding that
    forgetting magnifies.

    Parameters
    ----------
    V : (N, N) ndarray
    W : (ℓ, N, N) ndarray
        The counts to start from, such as the `probability_matrices` of a random OOM.
    P, Q : (m, N) ndarray
        Each column of P sums to 1.
    events : iterable of tuple
        From `events`.
    beta : float
        The forgetting factor.
    gamma : float
        The report takes 12 (§4.3).

    Yields
    ------
    OnlineState
        The state after each event.
    """
    m, N = P.shape
    state, threshold = online_state(V, W, P, Q), gamma * m**1.5 * N
    for event in events:
        if state.kappa > threshold:
            P, Q = column_by_column(V, state.P, state.Q, target=threshold / 2)
            state = online_state(V, W, P, Q)
        V, W = update_counts(V, W, event, beta)
        state = online_update(state, event, beta)
        yield state
