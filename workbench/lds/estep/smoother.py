"""The E-step of SS-EM: the steady-state smoother with exact edges, O(N_x² T + N_x³ log T).

Series of one length are smoothed together. Their rows are interleaved: with n series, row t of
series i is at index t·n + i.
"""

import math
from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.generators import drain
from workbench.lds._linalg.matrices import recur
from workbench.lds._linalg.rows import Rows
from workbench.lds.estep.edges import Covariances, add_covariances, covariances, log_likelihood
from workbench.lds.estep.plan import Plan
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import SteadyState
from workbench.lds.estep.stepping import Sweep, in_turn
from workbench.lds.parameters import Parameters

BLOCK = 8192


def interleaved(series: Sequence[Rows], start: int, stop: int) -> Floats:
    """Rows ``start`` to ``stop`` of each series."""
    if len(series) == 1:
        return series[0][start:stop]
    return np.stack([y[start:stop] for y in series], axis=1).reshape(-1, series[0].shape[1])


def predicted(p: Parameters, ss: SteadyState, z: Floats, start: Floats) -> Floats:
    """The predicted mean of each row of z = [y, u], from ``start``, and of the row after them."""
    gain = p.A.dot(ss.K)
    if p.B.size:
        gain = np.concatenate([gain, p.B - gain.dot(p.D)], axis=1)
    a = np.concatenate([start, z.dot(gain.T)])
    recur(a, len(start), ss.loop)
    return a


def smoothed(
    p: Parameters, ss: SteadyState, z: Floats, start: Floats, adjoint_after: Floats
) -> tuple[Floats, Floats, Floats]:
    """A block's smoothed means s, with the next row's; its first adjoint; and its innovations.

    The adjoint is Σ⁻¹(s − a), where a is the predicted mean.
    """
    n, n_y = len(start), len(p.C)
    a = predicted(p, ss, z, start)
    e = z[:, :n_y] - a[:-n].dot(p.C.T)
    if p.B.size:
        e -= z[:, n_y:].dot(p.D.T)
    adjoints = np.concatenate([e.dot(ss.S_inverse_C), adjoint_after])
    recur(adjoints, -n, ss.loop_t_squares[0])
    a += adjoints.dot(ss.Sigma)
    return a, adjoints[:n], e


def _means(
    p: Parameters, ss: SteadyState, series: Sequence[Rows], rows: int, start: Floats, skip: int
) -> Generator[float, None, tuple[Statistics, float, Floats]]:
    """Smooth the first ``rows`` rows. Only each block's first predicted mean is stored.

    Gives the products of the means, Σ eᵀS⁻¹e over the innovations after the first ``skip``, and
    each series' first adjoint.
    """
    n, (n_y, n_x), size = len(series), p.C.shape, sum(p.B.shape)
    step = max(BLOCK // n, 1)
    starts = [start]
    for stop in range(step, rows, step):
        z = interleaved(series, stop - step, stop)
        starts.append(predicted(p, ss, z, starts[-1])[-n:].copy())
        yield 0.25 * stop / rows
    rr, x1r = np.zeros((size, size)), np.zeros((n_x, size))
    yr, yy = np.zeros((n_y, size)), np.zeros((n_y, n_y))
    adjoint, misfit = np.zeros((n, n_x)), 0.0
    for index in reversed(range(len(starts))):
        z = interleaved(series, index * step, min(rows, (index + 1) * step))
        s, adjoint, e = smoothed(p, ss, z, starts[index], adjoint)
        y, r = z[:, :n_y], np.hstack([s[:-n], z[:, n_y:]]) if p.B.size else s[:-n]
        rr += r.T.dot(r)
        yr += y.T.dot(r)
        yy += y.T.dot(y)
        e = e[max(skip - index * step, 0) * n :]
        misfit += float(np.vdot(e, e.dot(ss.S_inverse)))
        if index == len(starts) - 1:
            s, last = s[:-n], r[-n:]
        x1r += s[n:].T.dot(r[: len(s) - n])
        if index:
            yield 1.0 - 0.75 * index * step / rows
    ends = s[:n].sum(axis=0), s[:n].T.dot(s[:n]), last.T.dot(last)
    return Statistics(rr, x1r, yr, yy, *ends, n * rows, n, math.nan), misfit, adjoint


def _of_one_length(p: Parameters, ss: SteadyState, V: Covariances, series: list[Rows]) -> Sweep:
    n, T = len(series), len(series[0])
    start = np.tile(p.mean0, (n, 1))
    _, head_misfit, adjoint = drain(_means(p, ss, series, min(T, ss.memory), start, 0))
    shift = adjoint.dot(V.B)
    means, misfit, _ = yield from _means(p, ss, series, T, start + shift, ss.memory)
    # After the head, the shift is forgotten.
    total = log_likelihood(V, ss, n * T, n, head_misfit + misfit - float(np.vdot(shift, adjoint)))
    add_covariances(V, ss, n * T, n, means.rr, means.x1r, means.first, means.last)
    return replace(means, log_likelihood=total)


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
