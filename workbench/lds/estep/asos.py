"""The E-step of ASOS-EM (Martens, 2010), whose cost does not depend on the series' length.

x is the filtered mean, s the smoothed one, L is k_lim, and (a,b)_k = Σ_t a_{t+k} b_tᵀ. Numbers in
comments count the slides' eight recursions and two equations in their order.

Two things differ from the slides, and neither changes the result. First, y gains a channel that is
1 in a series' first row and 0 after it. Call the result u: then x_t = H x_{t−1} + W u_t from
x_0 = 0, with W = [K, (I − KC) mean0], and the terms in x_1 and y_1 vanish into the products of u.
Second, (x,x)_k is needed only inside sums over k, which collapse into matrix products. So no lag
costs N_x³, and an E-step costs O(N_x³ log L + L N_x² N_y).

Inputs are not in the slides. They are treated as more states, which are observed without noise:
see `_gains`. The slides' identities then hold as they are, with the inputs as more channels of y.

A sequence over k is stored as one matrix, with a block of m = N_y + 1 rows for each lag. The blocks
are transposed: block k of ``xu`` is (x,u)_kᵀ. A trailing t in a name means a transpose.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.jit import kernel
from workbench.lds._linalg.doubling import crossed, each_transposed, power, squares, stein
from workbench.lds._linalg.matrices import (
    add_to,
    beside,
    columns,
    combine,
    identity,
    inner,
    inverse,
    minus,
    mul,
    paired,
    placed,
    plus,
    recur,
    transposed,
    zeros,
)
from workbench.lds._linalg.rows import Rows
from workbench.lds.estep.edges import add_covariances, covariances, log_likelihood
from workbench.lds.estep.lagged import lagged_products
from workbench.lds.estep.plan import Plan
from workbench.lds.estep.smoother import interleaved, smoothed
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import Breakdown, SteadyState
from workbench.lds.estep.stepping import Sweep
from workbench.lds.parameters import Parameters

_FEEDBACK_ROUNDS = 200


class Products(NamedTuple):
    """All that ASOS reads of the data: the blocks (u,u)_kᵀ, and the two ends of each series.

    ``heads`` holds the first rows of y and ``tails`` the last of u, interleaved as in `smoother`.
    Block k of ``u_back`` has each series' u_{T−k} as a column.
    """

    uu: Floats
    heads: Floats
    tails: Floats
    u_back: Floats
    rows: int
    series: int
    lags: int
    persistence: Floats  # the regression of the inputs on their last values


class _Gains(NamedTuple):
    """The steady filter and smoother. ``rounds`` of squaring make H and J negligible."""

    A: Floats
    C: Floats
    K: Floats
    J: Floats
    S_inverse: Floats
    mean0: Floats
    rounds: int


class _Filtered(NamedTuple):
    """Products of the filtered means. Z_k is Σ x_T x_{T−k}ᵀ over the series, X is (x,x)_L."""

    HW: Floats  # blocks (HᵏW)ᵀ
    Ht_squares: Floats
    x_T: Floats
    Z_0: Floats
    Z_L: Floats
    X: Floats
    xu: Floats
    xx_0: Floats
    misfit: float  # Σ eᵀS⁻¹e over the innovations


def longest_edge(k_lim: int) -> int:
    """The most rows that ASOS filters at either end of a series to find its boundary terms."""
    return max(k_lim + 1, 64)


def longest_lag(rows: int) -> int:
    """The largest k_lim for a series of this length, which must have 2 k_lim + 1 rows."""
    return (rows - 1) // 2


def gather(series: Sequence[Rows], yy: Floats, n_u: int = 0) -> Products:
    """Add the ends of ``series`` to their lagged products ``yy``, which run up to k_lim.

    Their last ``n_u`` columns are inputs.
    """
    n, lags, n_y = len(series), len(yy) - 1, yy.shape[1]
    edge = min(longest_edge(lags), *map(len, series))
    heads = np.array(interleaved(series, 0, edge), order="C")
    uu = np.zeros((lags + 1, n_y + 1, n_y + 1))
    uu[:, :n_y, :n_y] = yy.swapaxes(1, 2)
    uu[:, n_y, :n_y] = heads.reshape(edge, n, n_y)[: lags + 1].sum(axis=1)
    uu[0, :, n_y] = *uu[0, n_y, :n_y], n
    tails = np.zeros((lags + edge, n, n_y + 1))
    for index, y in enumerate(series):
        kept = min(len(y), len(tails))
        tails[-kept:, index, :n_y] = y[len(y) - kept :]
        tails[-kept, index, n_y] = kept == len(y)
    u_back = tails[: -lags - 1 : -1].swapaxes(1, 2).copy().reshape(-1, n)
    uu, tails = uu.reshape(-1, n_y + 1), tails.reshape(-1, n_y + 1)
    now, next_ = yy[:2, n_y - n_u :, n_y - n_u :]
    persistence = next_ @ np.linalg.pinv(now, hermitian=True) if n_u else now.copy()
    return Products(uu, heads, tails, u_back, sum(map(len, series)), n, lags, persistence)


@kernel
def _blocks(top_left: Floats, top_right: Floats, bottom_right: Floats) -> Floats:
    """The block triangular matrix."""
    (rows, width), k, zero = top_left.shape, len(bottom_right), np.intp(0)
    M = placed(beside(top_left, top_right), zero, zero, zeros(rows + k, width + k))
    return placed(bottom_right, rows, width, M)


@kernel
def _gains(p: Parameters, ss: SteadyState, persistence: Floats) -> _Gains:
    """The gains for the state [x; u] and the observation [y; u].

    The inputs are observed, so their own dynamics change neither x's posterior nor the gains.
    They matter only to ASOS's guess at the lag after k_lim, and ``persistence`` makes that good
    for white inputs and for slow ones.
    """
    n_x, n_u = p.B.shape
    one, none, minus_D = identity(n_u), zeros(n_u, n_u), combine(-1.0, p.D, 0.0, p.D)
    to_error = beside(identity(len(p.C)), minus_D)
    return _Gains(
        _blocks(p.A, p.B, persistence),
        _blocks(p.C, p.D, one),
        _blocks(ss.K, mul(ss.K, minus_D), one),
        _blocks(paired(mul(p.A, ss.F), inverse(ss.Sigma)[0]), zeros(n_x, n_u), none),
        paired(to_error, mul(ss.S_inverse, to_error)),
        beside(p.mean0.reshape((1, n_x)), zeros(np.intp(1), n_u)),
        len(ss.loop_squares) + 1,
    )


@kernel
def _last_lag(A: Floats, G: Floats, Ht_squares: Floats, Ht_L: Floats, KCA: Floats) -> Floats:
    """Solve X = A X Hᵀ + H^(2L+1) Xᵀ (KCA)ᵀ + G by feeding the middle term back, or give NaN."""
    A_squares = squares(A, len(Ht_squares))
    far_t = mul(mul(Ht_L, Ht_L), Ht_squares[0])
    X = term = stein(A_squares, G, Ht_squares)
    # An error in X reaches the statistics only through about L powers of H or J.
    weight, size = min(inner(Ht_L, Ht_L), 1.0), inner(X, X)
    for _ in range(_FEEDBACK_ROUNDS):
        G = transposed(mul(mul(KCA, term), far_t))
        if weight * inner(G, G) <= 1e-24 * size:
            return X
        term = stein(A_squares, G, Ht_squares)
        X = plus(X, term)
    return combine(np.nan, X, np.nan, X)


@kernel
def _filter(p: _Gains, data: Products, L: int, edge: int) -> _Filtered:
    A, (n_y, n_x), n = p.A, p.C.shape, data.series
    m, Lm = n_y + 1, L * (n_y + 1)
    uu, mean0 = data.uu[: Lm + m], p.mean0
    CA, C_mean0 = mul(p.C, A), mul(mean0, transposed(p.C))
    KCA = mul(p.K, CA)
    H = minus(A, KCA)
    Ht = transposed(H)
    Ht_squares = squares(Ht, p.rounds)
    Ht_L = power(Ht_squares, L)

    HW, Kt = zeros(Lm + m, n_x), transposed(p.K)
    add_to(HW[:n_y], 1.0, Kt)
    add_to(HW[n_y:m], 1.0, minus(mean0, mul(C_mean0, Kt)))
    recur(HW, m, H)
    Wt = HW[:m]

    tail = mul(data.tails[len(data.tails) - (L + edge) * n :], Wt)
    recur(tail, n, H)
    x_T = tail[(L + edge - 1) * n :]
    Z_0, Z_L = paired(x_T, x_T), paired(x_T, tail[(edge - 1) * n : edge * n])

    # Recursions 1 and 2 with X = 0, from (y,x)_{L+1} ≈ CA (X − Z_L).
    ux_1 = paired(uu[m:], HW[:Lm])
    yx_1 = ux_1[:n_y]
    add_to(yx_1, -1.0, mul(mul(CA, Z_L), Ht_L))
    xu = mul(uu, Wt)
    add_to(xu[:m], 1.0, mul(ux_1, Ht))
    add_to(xu[m:], -1.0, mul(data.u_back[:Lm], mul(x_T, Ht)))
    recur(xu, m, H)

    # Equation 9 at k = L gives X, whose share then joins recursions 1 and 2.
    X = _last_lag(A, minus(paired(xu[Lm:], Wt), mul(mul(A, Z_L), Ht)), Ht_squares, Ht_L, KCA)
    XH = mul(X, Ht_L)
    from_X = mul(CA, XH)
    add_to(yx_1, 1.0, from_X)
    share = zeros(Lm + m, n_x)
    add_to(share[:n_y], 1.0, mul(from_X, Ht))
    recur(share, m, H)
    add_to(xu, 1.0, share)
    xx_0 = plus(XH, paired(xu[:Lm], HW[:Lm]))  # 3

    # e_t = y_t − CA x_{t−1}, and e_1 = y_1 − C mean0.
    ee = mul(combine(1.0, mul(CA, minus(xx_0, Z_0)), -2.0, yx_1), transposed(CA))
    for i in range(n_y):
        for j in range(n_y):
            ee[i, j] += uu[i, j] + (n * C_mean0[0, i] - 2.0 * uu[n_y, i]) * C_mean0[0, j]
    return _Filtered(HW, Ht_squares, x_T, Z_0, Z_L, X, xu, xx_0, inner(p.S_inverse, ee))


@kernel
def _smooth(
    p: _Gains, data: Products, L: int, f: _Filtered, s_1: Floats
) -> tuple[Floats, Floats, Floats]:
    """(s,s)_0, (s,s)_1 and (y,s)_0, from (s,y)_L ≈ (x,y)_L and (s,x)_L ≈ X."""
    n_y, n_x = p.C.shape
    m, Lm = n_y + 1, L * (n_y + 1)
    J, Jt = p.J, transposed(p.J)
    JA = mul(J, p.A)
    P = minus(identity(n_x), JA)
    Pt, JAZ = transposed(P), mul(JA, f.Z_0)
    J_squares = squares(J, p.rounds)
    J_before = power(J_squares, L - 1)

    # E is recursion 5 from a zero start; recursion 6 unrolls into sums over it.
    E = plus(mul(f.xu[:Lm], Pt), mul(data.u_back[:Lm], mul(f.x_T, transposed(JA))))
    recur(E, -m, J)
    ys_0 = plus(E[:n_y], mul(mul(f.xu[Lm : Lm + n_y], Jt), transposed(J_before)))
    far = crossed(J_squares, plus(mul(P, f.X), mul(JA, f.Z_L)), f.Ht_squares, L - 1)
    sx_1 = plus(paired(E[m:], f.HW[: Lm - m]), plus(mul(J_before, f.X), mul(far, f.Ht_squares[0])))
    sx_0 = plus(plus(mul(J, sx_1), mul(P, f.xx_0)), JAZ)

    first = paired(s_1, s_1)
    sxP = mul(sx_1, Pt)
    G = plus(plus(mul(P, transposed(sx_0)), mul(J, sxP)), minus(JAZ, mul(mul(J, first), Jt)))
    ss_0 = stein(J_squares, G, each_transposed(J_squares))  # 10
    ss_1 = plus(mul(minus(ss_0, first), Jt), sxP)  # 7
    return combine(0.5, ss_0, 0.5, transposed(ss_0)), ss_1, ys_0


@kernel
def _sums(
    p: Parameters, ss: SteadyState, data: Products, L: int, s: Floats, adjoint: Floats
) -> tuple[tuple[Floats, Floats, Floats, Floats, Floats, Floats], float]:
    """The statistics' rr, x1r, yr, first_mean, first and last, and the log-likelihood.

    ``s`` holds the steady smoothed means of the head and of the row after it. The true prior
    shifts the start, which moves those means by d: see `edges`.
    """
    n, (n_x, n_u), n_y, zero = data.series, p.B.shape, len(p.C), np.intp(0)
    z, no_inputs = data.heads[: len(s) - n], zeros(len(s), n_u)
    r = placed(columns(z, n_y, n_y + n_u), zero, n_x, beside(s, no_inputs))
    gains = _gains(p, ss, data.persistence)
    f = _filter(gains, data, L, len(z) // n)
    rr, r1r, zr = _smooth(gains, data, L, f, r[:n])

    V = covariances(p, ss, ss.memory)
    shifts = placed(mul(adjoint, V.B), zero, zero, zeros(len(s), n_x))
    total = log_likelihood(V, ss, data.rows, n, f.misfit - inner(shifts[:n], adjoint))
    recur(shifts, n, ss.loop)
    d = beside(mul(shifts, transposed(ss.D)), no_inputs)
    exact, before = plus(r, d), d[: len(z)]
    rr = plus(rr, plus(paired(d, exact), paired(r, d)))
    x1r = plus(r1r, plus(paired(d[n:], exact[: len(z)]), paired(r[n:], before)))[:n_x]
    yr, s_1 = plus(zr, paired(z, before))[:n_y], columns(exact[:n], zero, n_x)
    first, first_mean = paired(s_1, s_1), mul(np.ones((1, n)), s_1)[0]
    add_covariances(V, ss, data.rows, n, rr, x1r, first, f.Z_0)
    return (rr, x1r, yr, first_mean, first, f.Z_0), total


def statistics(p: Parameters, ss: SteadyState, data: Products, L: int) -> Statistics:
    """The approximate statistics at k_lim = L, which is at most ``data.lags``."""
    n, (n_y, n_x) = data.series, p.C.shape
    edge, zero = min(ss.memory, longest_edge(L), len(data.heads) // n), np.zeros((n, n_x))
    s, adjoint, _ = smoothed(p, ss, data.heads[: edge * n], zero + p.mean0, zero)
    sums, total = _sums(p, ss, data, L, s, adjoint)
    if not math.isfinite(total):
        raise Breakdown("ASOS's equation for the last lag has no stable solution")
    if not math.isfinite(sums[0][0, 0]):
        raise Breakdown("the predicted covariance is singular, so the smoother has no gain J")
    return Statistics(*sums[:3], data.uu[:n_y, :n_y], *sums[3:], data.rows, n, total)


def sweep_all(p: Parameters, series: Sequence[Rows], plan: Plan, memo: dict[str, Any]) -> Sweep:
    """This method's entry in the table. Only its first call passes over the data."""
    assert plan.steady and plan.lags
    data = memo.get("products")
    if data is None or data.lags < plan.lags or data.series != len(series):
        yy = yield from lagged_products(series, plan.stored)
        data = memo["products"] = gather(series, yy, p.B.shape[1])
    return statistics(p, plan.steady, data, plan.lags)
