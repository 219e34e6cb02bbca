"""The E-step of SS-EM: the steady-state smoother with exact edges, O(N_x² T + N_x³ log T)."""

import math
from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench.lds.doubling import recur
from workbench.lds.edges import Edges, edges, lag_one_covariance
from workbench.lds.parameters import Parameters
from workbench.lds.standardise import Rows
from workbench.lds.statistics import Statistics
from workbench.lds.steady import SteadyState
from workbench.lds.stepping import drain, in_turn

BLOCK = 8192


class Means(NamedTuple):
    """Sums over the smoothed means s of one series.

    ``misfit`` is Σ eᵀS⁻¹e over the innovations, and ``r`` the adjoint Σ⁻¹(s₁ − start).
    """

    ss: Floats
    s1s: Floats
    ys: Floats
    yy: Floats
    first: Floats
    last: Floats
    misfit: float
    r: Floats


def predicted(p: Parameters, ss: SteadyState, y: Floats, start: Floats) -> Floats:
    """The predicted mean of each row of ``y``, from ``start``, and of the row after them."""
    a = np.empty((len(y) + 1, len(start)))
    a[0] = start
    np.dot(y, p.A.dot(ss.K).T, out=a[1:])
    recur(a.reshape(len(a), 1, -1), ss.loop, False)
    return a


def smooth_block(
    p: Parameters, ss: SteadyState, y: Floats, start: Floats, r_after: Floats
) -> tuple[Floats, Floats, float]:
    """Smoothed means of a block and of the row after it, the block's first adjoint, its misfit."""
    a = predicted(p, ss, y, start)
    e = y - a[:-1].dot(p.C.T)
    weighted = e.dot(ss.S_inverse)
    r = np.empty_like(a)
    r[-1] = r_after
    np.dot(weighted, p.C, out=r[:-1])
    recur(r.reshape(len(r), 1, -1), ss.loop_t_squares[0], True)
    a += r.dot(ss.Sigma)
    return a, r[0], float(np.vdot(e, weighted))


def _means(
    p: Parameters, ss: SteadyState, y: Rows, rows: int, start: Floats
) -> Generator[float, None, Means]:
    """Smooth the first ``rows`` rows. Only each block's first predicted mean is stored."""
    starts = [start]
    for stop in range(BLOCK, rows, BLOCK):
        starts.append(predicted(p, ss, y[stop - BLOCK : stop], starts[-1])[-1].copy())
        yield 0.25 * stop / rows
    n_y, n_x = p.C.shape
    xx, x1x = np.zeros((n_x, n_x)), np.zeros((n_x, n_x))
    yx, yy = np.zeros((n_y, n_x)), np.zeros((n_y, n_y))
    r, misfit = np.zeros(n_x), 0.0
    for index in reversed(range(len(starts))):
        block = y[index * BLOCK : min(rows, (index + 1) * BLOCK)]
        s, r, block_misfit = smooth_block(p, ss, block, starts[index], r)
        xx += s[:-1].T.dot(s[:-1])
        yx += block.T.dot(s[:-1])
        yy += block.T.dot(block)
        misfit += block_misfit
        if index == len(starts) - 1:
            s = s[:-1]
            last = s[-1]
        x1x += s[1:].T.dot(s[:-1])
        if index:
            yield 1.0 - 0.75 * index * BLOCK / rows
    return Means(xx, x1x, yx, yy, s[0], last, misfit, r)


def _series(
    p: Parameters, ss: SteadyState, ends: Edges, Lambda1: Floats, y: Rows
) -> Generator[float, None, Statistics]:
    T = len(y)
    r = drain(_means(p, ss, y, min(T, ss.memory), p.mean0)).r
    shift = ends.B.dot(r)
    m = yield from _means(p, ss, y, T, p.mean0 + shift)
    # The misfit at the shifted start is that at mean0 less μᵀ(r + m.r); the prior takes back μᵀr.
    misfit = m.misfit + shift.dot(m.r)
    constant = len(p.C) * math.log(2 * math.pi) + ss.log_det_S
    return Statistics(
        xx=m.ss + T * ss.Lambda0 + ends.xx,
        x1x=m.s1s + (T - 1) * Lambda1 + ends.x1x,
        yx=m.ys,
        yy=m.yy,
        first_mean=m.first,
        first=np.outer(m.first, m.first) + ends.first,
        last=np.outer(m.last, m.last) + ends.last,
        rows=T,
        series=1,
        log_likelihood=-0.5 * float(T * constant + misfit + ends.log_det),
    )


def sweep(
    p: Parameters, ss: SteadyState, series: Sequence[Rows]
) -> Generator[float, None, Statistics]:
    """The exact statistics of complete series. Yields the fraction done."""
    Lambda1 = lag_one_covariance(ss)
    lengths = {min(len(y), ss.memory) for y in series}
    ends = {length: edges(p, ss, length) for length in lengths}
    parts = (_series(p, ss, ends[min(len(y), ss.memory)], Lambda1, y) for y in series)
    return in_turn(parts, [len(y) for y in series])
