"""The E-step of ASOS-EM (Martens, 2010), whose cost does not depend on the series' length.

x is the filtered mean, s the smoothed one, L is k_lim, and (a,b)_k = Σ_t a_{t+k} b_tᵀ. Numbers in
comments count the slides' eight recursions and two equations in their order.

Two things differ from the slides, and neither changes the result. First, y gains a channel that is
1 in a series' first row and 0 after it. Call the result u: then x_t = H x_{t−1} + W u_t from
x_0 = 0, with W = [K, (I − KC) mean0], and the terms in x_1 and y_1 vanish into the products of u.
Second, (x,x)_k is needed only inside sums over k, which collapse into matrix products. So no lag
costs N_x³, and an E-step costs O(N_x³ log L + L N_x² N_y).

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
    combine,
    identity,
    inner,
    inverse,
    minus,
    mul,
    paired,
    plus,
    recur,
    transposed,
    zeros,
)
from workbench.lds.estep.edges import covariances
from workbench.lds.estep.lagged import lagged_products
from workbench.lds.estep.plan import Plan
from workbench.lds.estep.smoother import interleaved, smoothed
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import Breakdown, SteadyState
from workbench.lds.estep.stepping import Sweep
from workbench.lds.parameters import Parameters
from workbench.lds.units import Rows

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


def gather(series: Sequence[Rows], yy: Floats) -> Products:
    """Add the ends of ``series`` to their lagged products ``yy``, which run up to k_lim."""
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
    return Products(uu, heads, tails, u_back, sum(map(len, series)), n, lags)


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
def _filter(p: Parameters, ss: SteadyState, data: Products, L: int, edge: int) -> _Filtered:
    A, (n_y, n_x), n = p.A, p.C.shape, data.series
    m, Lm = n_y + 1, L * (n_y + 1)
    uu, mean0 = data.uu[: Lm + m], p.mean0.reshape((1, n_x))
    CA, C_mean0 = mul(p.C, A), mul(mean0, transposed(p.C))
    KCA = mul(ss.K, CA)
    H = minus(A, KCA)
    Ht = transposed(H)
    Ht_squares = squares(Ht, len(ss.loop_squares) + 1)
    Ht_L = power(Ht_squares, L)

    HW, Kt = zeros(Lm + m, n_x), transposed(ss.K)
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
    return _Filtered(HW, Ht_squares, x_T, Z_0, Z_L, X, xu, xx_0, inner(ss.S_inverse, ee))


@kernel
def _smooth(
    p: Parameters, ss: SteadyState, data: Products, L: int, f: _Filtered, s_1: Floats
) -> tuple[Floats, Floats, Floats]:
    """(s,s)_0, (s,s)_1 and (y,s)_0, from (s,y)_L ≈ (x,y)_L and (s,x)_L ≈ X."""
    n_y, n_x = p.C.shape
    m, Lm = n_y + 1, L * (n_y + 1)
    Jt = mul(inverse(ss.Sigma)[0], mul(p.A, ss.F))
    J = transposed(Jt)
    JA = mul(J, p.A)
    P = minus(identity(n_x), JA)
    Pt, JAZ = transposed(P), mul(JA, f.Z_0)
    J_squares = squares(J, len(ss.loop_squares) + 1)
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


def statistics(p: Parameters, ss: SteadyState, data: Products, L: int) -> Statistics:
    """The approximate statistics at k_lim = L, which is at most ``data.lags``."""
    T, n, (n_y, n_x) = data.rows, data.series, p.C.shape
    edge = min(ss.memory, longest_edge(L), len(data.heads) // n)
    y, zero = data.heads[: edge * n], np.zeros((n, n_x))
    s, r, _ = smoothed(p, ss, y, zero + p.mean0, zero)
    f = _filter(p, ss, data, L, edge)
    if not math.isfinite(f.misfit):
        raise Breakdown("ASOS's equation for the last lag has no stable solution")
    ss_0, ss_1, ys_0 = _smooth(p, ss, data, L, f, s[:n])
    if not math.isfinite(ss_0[0, 0]):
        raise Breakdown("the predicted covariance is singular, so the smoother has no gain J")

    # The true prior shifts the start, which moves the head's means by d: see `edges`.
    V = covariances(p, ss, ss.memory)
    shifts = np.zeros(s.shape)
    shifts[:n] = shift = r.dot(V.B)
    recur(shifts, n, ss.loop)
    d = shifts.dot(ss.D.T)
    exact = s + d
    s_1 = exact[:n]
    constant = n_y * math.log(2 * math.pi) + ss.log_det_S
    misfit = f.misfit - np.vdot(shift, r)
    return Statistics(
        xx=ss_0 + d.T.dot(exact) + s.T.dot(d) + T * ss.Lambda0 + n * V.xx,
        x1x=ss_1 + d[n:].T.dot(exact[:-n]) + s[n:].T.dot(d[:-n]) + (T - n) * V.Lambda1 + n * V.x1x,
        yx=ys_0 + y.T.dot(d[:-n]),
        yy=data.uu[:n_y, :n_y],
        first_mean=s_1.sum(axis=0),
        first=s_1.T.dot(s_1) + n * V.first,
        last=f.Z_0 + n * V.last,
        rows=T,
        series=n,
        log_likelihood=-0.5 * float(T * constant + misfit + n * V.log_det),
    )


def sweep_all(p: Parameters, series: Sequence[Rows], plan: Plan, memo: dict[str, Any]) -> Sweep:
    """This method's entry in the table. Only its first call passes over the data."""
    assert plan.steady and plan.lags
    data = memo.get("products")
    if data is None or data.lags < plan.lags or data.series != len(series):
        data = memo["products"] = gather(series, (yield from lagged_products(series, plan.stored)))
    return statistics(p, plan.steady, data, plan.lags)
