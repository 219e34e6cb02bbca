"""Exact corrections around a few gaps, so that ASOS or the steady-state smoother can do the rest.

A gap changes the posterior only within the filter's memory of it. So fill the gaps with zeros, let
a fast E-step do that complete series, and add a patch for the window around each gap:

    patch = textbook(window) − steady(filled window)

Only the gap's own rows need the textbook smoother. On both sides the change dies away through the
filter's closed loop G, so the covariances' share is a Stein sum, as in `edges`.
"""

import math

import numpy as np

from workbench._common.arrays import Floats, for_kernel
from workbench._common.generators import drain
from workbench._common.jit import kernel
from workbench.lds._linalg.doubling import stein
from workbench.lds._linalg.matrices import (
    Index,
    add_to,
    beside,
    columns,
    combine,
    congruent,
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
from workbench.lds._linalg.rows import Rows, lazy
from workbench.lds.estep import exact, smoother
from workbench.lds.estep.gaps import filled
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import SteadyState
from workbench.lds.estep.stepping import Sweep, in_turn
from workbench.lds.inference.kalman_kernels import (
    LOG_2PI,
    backward_covariances,
    backward_means,
    forward,
    impute,
)
from workbench.lds.parameters import Parameters

# The covariances of a stretch of gaps are held at once only if they have fewer cells than this.
_HELD_CELLS = 500_000


def sweep(p: Parameters, ss: SteadyState, y: Rows, windows: list[tuple[int, int]]) -> Sweep:
    """The sum of the patches. Each window has ``ss.memory`` rows on both sides of its gaps."""
    (m, n), size = p.C.shape, sum(p.B.shape)
    longest = 2 * ss.memory + _HELD_CELLS // (n + m) ** 2

    def quick(spans: list[tuple[int, int]]) -> Sweep:
        sums, total, rows = (
            [np.zeros(s) for s in [(size, size), (n, size), (m, size), (m, m)]],
            0.0,
            0,
        )
        for done, (start, stop) in enumerate(spans):
            total += _patch(p, ss, for_kernel(y[start:stop]), *sums)
            if (rows := rows + stop - start) > 2 * smoother.BLOCK:
                rows = 0
                yield done / len(spans)
        ends = np.zeros(n), np.zeros((n, n)), np.zeros((size, size))
        return Statistics(sums[0], sums[1], sums[2], sums[3], *ends, 0, 0, total)

    def slow(start: int, stop: int) -> Sweep:
        rows = lazy(lambda first, last: y[first:last], range(start, stop), y.shape[1])
        return (yield from exact.sweep(p, rows)) - drain(smoother.sweep(p, ss, [filled(rows)]))

    inside = [(a, b) for a, b in windows if a > 0 and b < len(y) and b - a <= longest]
    others = sorted(set(windows) - set(inside))
    if not others:
        return quick(inside)
    return in_turn([quick(inside), *(slow(*span) for span in others)], [1] * (1 + len(others)))


@kernel
def _patch(
    p: Parameters, ss: SteadyState, z: Floats, rr: Floats, x1r: Floats, yr: Floats, yy: Floats
) -> float:
    """Add the patch of a window whose two ends are in the steady state, and give its likelihood.

    The gaps lie in the rows from a to b. Vectors are rows here, and r is the smoother's adjoint.
    """
    (m, n), T, zero, one = p.C.shape, len(z), np.intp(0), np.intp(1)
    A, G, Gt, Sigma, N, D = p.A, ss.loop, ss.loop_t_squares[0], ss.Sigma, ss.N, ss.D
    b: Index
    y, u, a, b = columns(z, zero, m), columns(z, m, z.shape[1]), T, zero
    for t in range(T):
        for i in range(m):
            if math.isnan(y[t, i]):
                y[t, i], a, b = 0.0, min(a, t), t + 1

    # The steady smoother, on the filled window.
    direct, drive = mul(u, transposed(p.D)), mul(u, transposed(p.B))
    e, predicted = minus(y, direct), zeros(T, n)
    placed(plus(mul(e, transposed(mul(A, ss.K))), drive)[: T - 1], one, zero, predicted)
    recur(predicted, one, G)
    add_to(e, -1.0, mul(predicted, transposed(p.C)))
    adjoints = mul(e, ss.S_inverse_C)
    recur(adjoints, -one, Gt)
    s = plus(predicted, mul(adjoints, Sigma))

    # The textbook filter, through the gap.
    k, true_s, gap = b - a, s.copy(), minus(columns(z[a:b], zero, m), direct[a:b])
    x, P, slot, whitened = predicted[a].copy(), Sigma.copy(), np.empty(k, np.int64), zeros(k, m)
    F, LC, LCP = np.empty((k, n, n)), np.empty((k, m, n)), np.empty((k, m, n))
    total = forward(
        A, p.C, p.Q, p.R, gap, drive[a:b], bool(k < 0), x, P, np.zeros(2),
        slot, true_s[a:b], zeros(k, m), whitened, zeros(k, m), F, LC, LCP,
    )[1]  # fmt: skip

    # The rows after the gap see its end as a prior of their own: see `edges`.
    moved, Delta = minus(x.reshape((1, n)), predicted[b : b + 1]), minus(P, Sigma)
    shrink, log_det = inverse(plus(identity(n), mul(Delta, N)))
    B, score = mul(shrink, Delta), minus(adjoints[b : b + 1], mul(moved, N))
    shift = mul(score, B)
    total += 0.5 * (inner(moved, plus(adjoints[b : b + 1], score)) + inner(score, shift) - log_det)
    total += 0.5 * (k * (m * LOG_2PI + ss.log_det_S) + inner(e[a:b], mul(e[a:b], ss.S_inverse)))

    # The textbook smoother. V and NAF are what the sums of V_t and of N A F gain by the gap.
    AF, r, N_gap, yx = mul(A, ss.F), mul(score, shrink), mul(N, shrink), zeros(m, n)
    V, NAF = combine(-1.0 * k, ss.Lambda0, 0.0, N), combine(-1.0 * k, mul(N, AF), 0.0, N)
    backward_means(A, slot, whitened, F, LC, LCP, r[0], true_s[a:b])
    backward_covariances(A, p.Q, F, LC, LCP, N_gap, plus(ss.Lambda0, congruent(D, B)), NAF)
    impute(p.C, p.R, true_s[a:b], F, gap, yx, yy)
    true_y = placed(plus(gap, direct[a:b]), a, zero, y.copy())
    for t in range(k):
        add_to(V, 1.0, F[t])

    # Carry the change into the rows before the gap, and into those after it.
    early = placed(minus(r, adjoints[a : a + 1]), a, zero, zeros(a + 1, n))
    late = placed(plus(moved, shift), zero, zero, zeros(T - b, n))
    recur(early, -one, Gt)
    recur(late, one, G)
    add_to(true_s[:a], 1.0, mul(early[:a], Sigma))
    add_to(true_s[b:], 1.0, mul(late, transposed(D)))
    before = stein(ss.loop_t_squares, minus(N_gap, N), ss.loop_squares)
    after = mul(stein(ss.loop_squares, B, ss.loop_t_squares), transposed(D))
    add_to(V, -1.0, congruent(mul(Sigma, Gt), before))
    cross = plus(minus(mul(A, V), mul(p.Q, plus(NAF, mul(before, AF)))), mul(mul(D, G), after))

    for sign, means, outputs in (1.0, true_s, true_y), (-1.0, s, y):
        both = beside(means, u)
        add_to(rr, sign, paired(both, both))
        add_to(x1r, sign, paired(means[1:], both[: T - 1]))
        add_to(yr, sign, paired(outputs, both))
        add_to(yy, sign, paired(outputs[a:b], outputs[a:b]))
    for sums, gain in (rr, plus(V, mul(D, after))), (x1r, cross), (yr, yx):
        add_to(sums, 1.0, placed(gain, zero, zero, zeros(len(sums), len(rr))))
    return total
