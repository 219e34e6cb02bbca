"""The E-step of SS-EM: the steady-state smoother with exact edges, O(N_x² T + N_x³ log T).

Series of one length are smoothed together. Their rows are interleaved: with n series, row t of
series i is at index t·n + i.
"""

import math
from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.generators import drain
from workbench.lds._linalg.matrices import recur
from workbench.lds.estep.edges import Covariances, covariances
from workbench.lds.estep.plan import Plan
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import SteadyState
from workbench.lds.estep.stepping import Sweep, in_turn
from workbench.lds.parameters import Parameters
from workbench.lds.units import Rows

BLOCK = 8192


class _Means(NamedTuple):
    """Sums over the smoothed means s.

    ``misfit`` is Σ eᵀS⁻¹e over the innovations, and ``r`` each series' adjoint Σ⁻¹(s₁ − start).
    """

    ss: Floats
    s1s: Floats
    ys: Floats
    yy: Floats
    first: Floats
    last: Floats
    misfit: float
    r: Floats


def interleaved(series: Sequence[Rows], start: int, stop: int) -> Floats:
    """Rows ``start`` to ``stop`` of each series."""
    if len(series) == 1:
        return series[0][start:stop]
    return np.stack([y[start:stop] for y in series], axis=1).reshape(-1, series[0].shape[1])


def predicted(p: Parameters, ss: SteadyState, y: Floats, start: Floats) -> Floats:
    """The predicted mean of each row of ``y``, from ``start``, and of the row after them."""
    a = np.concatenate([start, y.dot(p.A.dot(ss.K).T)])
    recur(a, len(start), ss.loop)
    return a


def smoothed(
    p: Parameters, ss: SteadyState, y: Floats, start: Floats, r_after: Floats
) -> tuple[Floats, Floats, Floats]:
    """Smoothed means of a block and of the row after it, its first adjoint, its innovations."""
    n = len(start)
    a = predicted(p, ss, y, start)
    e = y - a[:-n].dot(p.C.T)
    r = np.concatenate([e.dot(ss.S_inverse_C), r_after])
    recur(r, -n, ss.loop_t_squares[0])
    a += r.dot(ss.Sigma)
    return a, r[:n], e


def _means(
    p: Parameters, ss: SteadyState, series: Sequence[Rows], rows: int, start: Floats, skip: int
) -> Generator[float, None, _Means]:
    """Smooth the first ``rows`` rows, leaving the first ``skip`` out of the misfit.

    Only each block's first predicted mean is stored.
    """
    n, (n_y, n_x) = len(series), p.C.shape
    step = max(BLOCK // n, 1)
    starts = [start]
    for stop in range(step, rows, step):
        y = interleaved(series, stop - step, stop)
        starts.append(predicted(p, ss, y, starts[-1])[-n:].copy())
        yield 0.25 * stop / rows
    xx, x1x = np.zeros((n_x, n_x)), np.zeros((n_x, n_x))
    yx, yy = np.zeros((n_y, n_x)), np.zeros((n_y, n_y))
    r, misfit = np.zeros((n, n_x)), 0.0
    for index in reversed(range(len(starts))):
        y = interleaved(series, index * step, min(rows, (index + 1) * step))
        s, r, e = smoothed(p, ss, y, starts[index], r)
        xx += s[:-n].T.dot(s[:-n])
        yx += y.T.dot(s[:-n])
        yy += y.T.dot(y)
        e = e[max(skip - index * step, 0) * n :]
        misfit += float(np.vdot(e, e.dot(ss.S_inverse)))
        if index == len(starts) - 1:
            s = s[:-n]
            last = s[-n:]
        x1x += s[n:].T.dot(s[:-n])
        if index:
            yield 1.0 - 0.75 * index * step / rows
    return _Means(xx, x1x, yx, yy, s[:n], last, misfit, r)


def _of_one_length(p: Parameters, ss: SteadyState, V: Covariances, series: list[Rows]) -> Sweep:
    n, T = len(series), len(series[0])
    start = np.tile(p.mean0, (n, 1))
    head = drain(_means(p, ss, series, min(T, ss.memory), start, 0))
    shift = head.r.dot(V.B)
    m = yield from _means(p, ss, series, T, start + shift, ss.memory)
    # The misfit is that from mean0, less μᵀr. After the head, the shift is forgotten.
    misfit = head.misfit + m.misfit - np.vdot(shift, head.r)
    constant = len(p.C) * math.log(2 * math.pi) + ss.log_det_S
    return Statistics(
        xx=m.ss + n * (T * ss.Lambda0 + V.xx),
        x1x=m.s1s + n * ((T - 1) * V.Lambda1 + V.x1x),
        yx=m.ys,
        yy=m.yy,
        first_mean=m.first.sum(axis=0),
        first=m.first.T.dot(m.first) + n * V.first,
        last=m.last.T.dot(m.last) + n * V.last,
        rows=n * T,
        series=n,
        log_likelihood=-0.5 * float(n * (T * constant + V.log_det) + misfit),
    )


def sweep(p: Parameters, ss: SteadyState, series: Sequence[Rows]) -> Sweep:
    """The exact statistics of complete series."""
    by_length = defaultdict(list)
    for y in series:
        by_length[len(y)].append(y)
    groups = [same[i : i + 64] for same in by_length.values() for i in range(0, len(same), 64)]

    def parts() -> Generator[Sweep, None, None]:
        known = 0
        for group in groups:
            if (length := min(len(group[0]), ss.memory)) != known:
                known, V = length, covariances(p, ss, length)
            yield _of_one_length(p, ss, V, group)

    return in_turn(parts(), [len(group) * len(group[0]) for group in groups])


def sweep_all(p: Parameters, series: Sequence[Rows], plan: Plan, memo: dict[str, Any]) -> Sweep:
    """This method's entry in the table."""
    assert plan.steady
    return sweep(p, plan.steady, series)
