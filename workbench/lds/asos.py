"""The E-step of ASOS-EM (Martens, 2010), whose cost does not depend on the series' length.

x is the filtered mean, s the smoothed one, L is k_lim, and (a,b)_k = Σ_t a_{t+k} b_tᵀ. Numbers in
comments count the slides' eight recursions and two equations in their order.

Two things differ from the slides, and neither changes the result. First, y gains a channel that is
1 in a series' first row and 0 after it. Call the result u: then x_t = H x_{t−1} + W u_t from
x_0 = 0, with W = [K, (I − KC) mean0], and the terms in x_1 and y_1 vanish into the products of u.
Second, (x,x)_k is needed only inside sums over k, which collapse into matrix products. So no lag
costs N_x³, and an E-step costs O(N_x³ log L + L N_x² N_y).

Stacks over the lag hold transposes: ``xu[k]`` is (x,u)_kᵀ.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench.lds.doubling import ROUNDS, crossed, energy, power, recur, squares, stein
from workbench.lds.edges import edges, lag_one_covariance
from workbench.lds.parameters import Parameters
from workbench.lds.smoother import smooth_block
from workbench.lds.standardise import Rows
from workbench.lds.statistics import Statistics
from workbench.lds.steady import Breakdown, SteadyState, inverse, transposed

_FEEDBACK_ROUNDS = 200


class Products(NamedTuple):
    """All that ASOS reads of the data: ``uu[k]`` = (u,u)_kᵀ, and the two ends of each series.

    ``heads`` and ``tails`` have shape (rows, series, channels). A short series' tail is padded
    with zeros in front.
    """

    uu: Floats
    heads: Floats
    tails: Floats
    rows: int


def longest_edge(k_lim: int) -> int:
    """The most rows that ASOS filters at either end of a series to find its boundary terms."""
    return max(2 * k_lim + 1, 200)


def longest_lag(rows: int) -> int:
    """The largest k_lim for a series of this length, whose ends must hold 2 k_lim + 1 rows."""
    return (rows - 1) // 2


def gather(series: Sequence[Rows], yy: Floats) -> Products:
    """Add the ends of ``series`` to their lagged products ``yy``, which run up to k_lim."""
    lags, n_y = len(yy) - 1, yy.shape[1]
    edge = min(longest_edge(lags), *map(len, series))
    heads = np.stack([y[:edge] for y in series], axis=1)
    uu = np.zeros((lags + 1, n_y + 1, n_y + 1))
    uu[:, :n_y, :n_y] = yy.swapaxes(1, 2)
    uu[:, n_y, :n_y] = heads[: lags + 1].sum(axis=1)
    uu[0, :, n_y] = *uu[0, n_y, :n_y], len(series)
    tails = np.zeros((lags + edge, len(series), n_y + 1))
    for index, y in enumerate(series):
        kept = min(len(y), len(tails))
        tails[-kept:, index, :n_y] = y[len(y) - kept :]
        tails[-kept, index, n_y] = kept == len(y)
    return Products(uu, heads, tails, sum(len(y) for y in series))


def _times(stack: Floats, M: Floats) -> Floats:
    """Every matrix of a stack times M, as one product."""
    return stack.reshape(-1, len(M)).dot(M).reshape(len(stack), -1, M.shape[1])


def _paired(a: Floats, b: Floats) -> Floats:
    """Σ_k a[k]ᵀ b[k], as one product."""
    return a.reshape(-1, a.shape[2]).T.dot(b.reshape(-1, b.shape[2]))


def _solve_last_lag(A: Floats, G: Floats, Ht_squares: Floats, far: Floats, KCA: Floats) -> Floats:
    """Solve X = A X Hᵀ + far Xᵀ (KCA)ᵀ + G, by feeding the middle term back."""
    A_squares = squares(A, len(Ht_squares))
    X = term = stein(A_squares, G, Ht_squares)
    size = energy(X)
    for _ in range(_FEEDBACK_ROUNDS):
        G = far.dot(KCA.dot(term).T)
        if energy(G) <= 1e-26 * size:
            return X
        term = stein(A_squares, G, Ht_squares)
        X = X + term
    raise Breakdown("ASOS's equation for the last lag has no stable solution")


def statistics(p: Parameters, ss: SteadyState, data: Products, L: int) -> Statistics:
    """The approximate statistics at k_lim = L, which is at most the lag that ``data`` holds."""
    A, C, K = p.A, p.C, ss.K
    n_y, n_x = C.shape
    T, n = data.rows, data.heads.shape[1]
    edge = min(ss.memory, longest_edge(L), len(data.heads))
    uu = data.uu[: L + 1]

    CA, C_mean0 = C.dot(A), C.dot(p.mean0)
    KCA = K.dot(CA)
    H = A - KCA
    J = ss.F.dot(A.T).dot(inverse(ss.Sigma)[0])
    JA = J.dot(A)
    P = np.eye(n_x) - JA
    Ht_squares, J_squares = squares(transposed(H), ROUNDS), squares(J, ROUNDS)
    if len(J_squares) == ROUNDS:
        raise Breakdown("the predicted covariance is singular, so the smoother has no gain J")
    Ht_before = power(Ht_squares, L - 1)
    Ht_L = Ht_before.dot(H.T)

    HW = np.zeros((L + 1, n_y + 1, n_x))  # (HᵏW)ᵀ
    HW[0, :n_y] = K.T
    HW[0, n_y] = p.mean0 - K.dot(C_mean0)
    recur(HW, H, False)
    Wt = HW[0]

    tail = _times(data.tails[-(L + edge) :], Wt)
    recur(tail, H, False)
    x_T = tail[-1]
    Z_0, Z_L = x_T.T.dot(x_T), x_T.T.dot(tail[-1 - L])  # x_T x_{T−k}ᵀ
    u_back = transposed(data.tails[: -L - 1 : -1])  # u_{T−k}, for k < L

    # Recursions 1 and 2 with X = (x,x)_L = 0, where (y,x)_{L+1} ≈ CA (X − Z_L).
    ux_1 = uu[1:].reshape(-1, n_y + 1).T.dot(HW[:L].reshape(-1, n_x))
    ux_1[:n_y] -= CA.dot(Z_L).dot(Ht_L)
    xu = _times(uu, Wt)
    xu[0] += ux_1.dot(H.T)
    xu[1:] -= _times(u_back, x_T.dot(H.T))
    recur(xu, H, False)

    # Equation 9 at k = L gives X, whose share then joins recursions 1 and 2.
    G = xu[L].T.dot(Wt) - A.dot(Z_L).dot(H.T)
    X = _solve_last_lag(A, G, Ht_squares, Ht_L.dot(Ht_L).dot(H.T).T, KCA)
    from_X = CA.dot(X).dot(Ht_L)
    yx_1 = ux_1[:n_y] + from_X
    share = np.zeros((L + 1, n_y, n_x))
    share[0] = from_X.dot(H.T)
    recur(share, H, False)
    xu[:, :n_y] += share
    xx_0 = X.dot(Ht_L) + _paired(xu[:L], HW[:L])  # 3

    # Recursions 5 and 6, from (s,y)_L ≈ (x,y)_L and (s,x)_L ≈ X. E is (s,u) from a zero start.
    E = _times(xu[:L], P.T) + _times(u_back, x_T.dot(JA.T))
    recur(E, J, True)
    J_before = power(J_squares, L - 1)
    ys_0 = E[0, :n_y] + xu[L, :n_y].dot(J_before.T).dot(J.T)
    sx_1 = J_before.dot(X) + _paired(E[1:], HW[: L - 1])
    sx_1 += crossed(J_squares, P.dot(X) + JA.dot(Z_L), Ht_squares, L - 1).dot(H.T)
    sx_0 = J.dot(sx_1) + P.dot(xx_0) + JA.dot(Z_0)

    # The heads, smoothed from mean0 as above, and from the start that makes the means exact.
    ends = edges(p, ss, ss.memory)
    plain, exact = np.empty((2, edge + 1, n, n_x))
    zero, gain = np.zeros(n_x), 0.0
    heads = data.heads[:edge]
    for i in range(n):
        y = heads[:, i]
        plain[:, i], r, _ = smooth_block(p, ss, y, p.mean0, zero)
        shift = ends.B.dot(r)
        exact[:, i] = smooth_block(p, ss, y, p.mean0 + shift, zero)[0]
        gain += shift.dot(r)
    plain, exact = plain[:-1], exact[:-1]

    Js_1 = plain[0].dot(J.T)
    sxP = sx_1.dot(P.T)
    G = P.dot(sx_0.T) + JA.dot(Z_0) - Js_1.T.dot(Js_1) + J.dot(sxP)
    ss_0 = stein(J_squares, G, transposed(J_squares))  # 10
    ss_1 = ss_0.dot(J.T) - plain[0].T.dot(Js_1) + sxP  # 7
    ss_0 += _paired(exact, exact) - _paired(plain, plain)
    ss_1 += _paired(exact[1:], exact[:-1]) - _paired(plain[1:], plain[:-1])
    ys_0 += _paired(heads, exact - plain)

    # Σ eᵀS⁻¹e, for e_t = y_t − CA x_{t−1} and e_1 = y_1 − C mean0.
    yy_0 = uu[0, :n_y, :n_y]
    ee = yy_0 + (CA.dot(xx_0 - Z_0) - 2 * yx_1).dot(CA.T)
    misfit = np.vdot(ss.S_inverse, ee)
    misfit += (n * C_mean0 - 2 * uu[0, n_y, :n_y]).dot(ss.S_inverse).dot(C_mean0)
    constant = n_y * math.log(2 * math.pi) + ss.log_det_S
    return Statistics(
        xx=0.5 * (ss_0 + ss_0.T) + T * ss.Lambda0 + n * ends.xx,
        x1x=ss_1 + (T - n) * lag_one_covariance(ss) + n * ends.x1x,
        yx=ys_0,
        yy=yy_0,
        first_mean=exact[0].sum(axis=0),
        first=exact[0].T.dot(exact[0]) + n * ends.first,
        last=Z_0 + n * ends.last,
        rows=T,
        series=n,
        log_likelihood=-0.5 * float(T * constant + misfit - gain + n * ends.log_det),
    )
