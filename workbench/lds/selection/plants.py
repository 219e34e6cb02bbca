"""What a plant needs beyond a free model: its dead time, and slow modes that behave."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.linalg import block_diag

from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint
from workbench._common.limits import DEAD_TIME
from workbench.lds.inference.estimates import innovations, state_means
from workbench.lds.inference.season import convolved
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.selection.waves import bridged

_ROWS, _OUTPUTS = 10_000, 8
# The outputs' own lags that are allowed for, and the lags of an input around its strongest.
_OWN, _BEFORE, _AFTER = 8, 30, 6
# A mode is slow if the series lasts for fewer than this many of its time constants.
_SLOW = 30
# In parameters: what a slow mode pays for being driven, beyond its row of B.
_LASTING = 4
# The ratios of errors that count as about as good.
_NEXT_ROW, _SIMULATION = 1.03, 1.05


def dead_times(series: SeriesSet) -> tuple[int, ...]:
    """For each input, the first lag at which any output answers it.

    A lag of one row is a state's own, so it counts as none.
    """
    z = bridged(max(series.tables(), key=len)[-_ROWS:])
    z = (z - z.mean(axis=0)) / (z.std(axis=0) + 1e-300)
    y, u = np.hsplit(z, [series.n_y])
    if series.n_y > _OUTPUTS:
        y = np.linalg.svd(y, full_matrices=False)[0][:, :_OUTPUTS] * math.sqrt(len(y))
    longest = min(len(z) // 5, DEAD_TIME)
    if longest < 2 * _AFTER:
        return (0,) * series.n_u
    first = longest + _AFTER
    own = [_lags(column, first, 1, _OWN) for column in y.T]
    delays = [0] * series.n_u
    # The second round allows for the other inputs at the dead times that the first has found.
    for j in [*range(series.n_u)] * min(series.n_u, 2):
        others = [_lags(u[:, i], first, d, d + 2) for i, d in enumerate(delays) if i != j]
        known = np.hstack([*own, *others, np.ones((len(z) - first, 1))])
        delays[j] = _dead_time(y[first:], u[:, j], np.linalg.qr(known)[0], longest)
        checkpoint()
    while sum(delays) > DEAD_TIME:
        delays[int(np.argmax(delays))] = 0
    return tuple(delays)


def _lags(x: Floats, first: int, low: int, high: int) -> Floats:
    """For the rows from ``first`` on, x at the lags from ``high`` down to ``low``."""
    return sliding_window_view(x, high - low + 1)[first - high : len(x) - high]


def _dead_time(y: Floats, u: Floats, known: Floats, longest: int) -> int:
    """Find the one lag that adds most to the ``known`` basis, and then where its effect begins."""
    first, rows = len(u) - len(y), len(y)
    y = y - known @ (known.T @ y)
    y = y / (y.std(axis=0) + 1e-300)
    sums = convolved(u[:, None], np.c_[y, known][::-1])[rows - 1 : len(u)][::-1]
    total = np.r_[0, np.cumsum(u**2)]
    squares = (total[rows:] - total[:-rows])[::-1] - (sums[:, y.shape[1] :] ** 2).sum(axis=1)
    gains = (sums[:, : y.shape[1]] ** 2).sum(axis=1) / np.maximum(squares, 1e-6 * rows)
    strongest = int(gains[: longest + 1].argmax())
    price = y.shape[1] + 2 * math.sqrt(y.shape[1]) + math.log(rows)
    if gains[strongest] < 2 * price:
        return 0
    low, high = max(strongest - _BEFORE, 0), strongest + _AFTER
    X = _lags(u, first, low, high)
    Q, R = np.linalg.qr(X - known @ (known.T @ X))
    explained = (Q.T @ y) ** 2 * (np.abs(np.diag(R)) > 1e-6)[:, None]
    noise = np.maximum(1 - explained.sum(axis=0) / rows, 1e-12)
    onset = high - int(np.cumsum((explained / noise).sum(axis=1) - price).argmax())
    onset = min(onset, strongest)
    return onset if onset > 1 else 0


def delayed(series: SeriesSet, delays: tuple[int, ...]) -> SeriesSet:
    """The series with each input as late as its dead time, less the rows that then lack one."""
    assert series.inputs is not None
    most, rows = max(delays), [np.arange(len(y))[:, None] for y in series.arrays]
    pairs = zip(series.inputs.arrays, rows, strict=True)
    late = [np.take_along_axis(u, np.maximum(t - delays, 0), axis=0) for u, t in pairs]
    if not any(len(t) > most + 2 for t in rows):
        raise ValueError(f"The series is too short for a dead time of {most:,} rows.")
    series = replace(series, inputs=replace(series.inputs, arrays=late))
    return series.cut([slice(most, None)] * len(rows))


def with_dead_times(model: LDS, delays: tuple[int, ...], usual: Floats, spread: Floats) -> LDS:
    """The model of the inputs as they come: a chain of states hands each on, a row at a time.

    Before the first row, the inputs are taken to have had their ``usual`` value and ``spread``.
    """
    p, n, k = model._parameters, model.n_x, sum(delays)
    A, B = block_diag(p.A, *(np.eye(d, k=-1) for d in delays)), np.pad(p.B, ((0, k), (0, 0)))
    C, D = np.pad(p.C, ((0, 0), (0, k))), p.D.copy()
    for j, end in enumerate(n + np.cumsum(delays)):
        if delays[j]:
            A[:n, end - 1], C[:, end - 1] = p.B[:, j], p.D[:, j]
            B[:, j], D[:, j] = np.arange(n + k) == end - delays[j], 0.0
    mean0 = np.r_[p.mean0, np.repeat(usual, delays)]
    cov0 = block_diag(p.cov0, np.diag(np.repeat(spread**2, delays)))
    return replace(model, A=A, B=B, C=C, D=D, Q=np.pad(p.Q, (0, k)), mean0=mean0, cov0=cov0)


def without_dead_times(model: LDS, delays: tuple[int, ...]) -> LDS:
    """The inverse of `with_dead_times`."""
    p, n = model._parameters, model.n_x - sum(delays)
    ends = n + np.cumsum(delays) - 1
    B, D = np.where(delays, p.A[:n, ends], p.B[:n]), np.where(delays, p.C[:, ends], p.D)
    square = {name: getattr(p, name)[:n, :n] for name in ("A", "Q", "cov0")}
    return replace(model, **square, B=B, C=p.C[:, :n], D=D, mean0=p.mean0[:n])


def is_slow(modes: NDArray, rows: int) -> NDArray:
    """Which modes grow, or last for much of the series without turning."""
    return (np.abs(modes) > 1) | (np.abs(modes - 1) < _SLOW / rows)


def tamed(model: LDS, series: SeriesSet, may_grow: bool) -> tuple[LDS, bool]:
    """The model with slow modes that behave, and whether one of them has become a drift.

    A drift of the outputs' own shows as a slow mode. EM gives it a tiny share of B, which it then
    integrates. So the inputs are kept from each slow mode, unless the data insist. A mode that
    grows is reflected into the unit circle, which keeps its spectrum, unless it ``may_grow``.
    """
    values, rows = np.linalg.eig(model.A)[0], max(map(len, series.arrays))
    slow = np.flatnonzero(is_slow(values, rows) & (values.imag >= 0))
    if not (len(slow) and series.inputs):
        return model, False
    altered = _alteration(model, series, may_grow)
    undriven = np.zeros(len(values), bool)
    best = altered(undriven)
    price = 0.5 * (model.n_u + _LASTING) * math.log(series.rows)
    for mode in values[slow[np.argsort(-np.abs(values[slow]))]]:
        more = undriven | (values == mode) | (values == mode.conjugate())
        if (other := altered(more)).log_likelihood(series) > best.log_likelihood(series) - price:
            best, undriven = other, more
        checkpoint()
    return best, bool(undriven.any())


def best_iterate(models: list[LDS], series: SeriesSet) -> int:
    """Which of EM's models to keep. It aims at the next row, and may spoil the simulation for that.

    An earlier one is kept if it simulates clearly better, and predicts the next row about as well.
    """
    assert series.inputs is not None
    y, u = np.concatenate(series.arrays), replace(series.inputs, several=True)

    def size(errors: Floats) -> float:
        return math.sqrt(np.mean(np.nanvar(errors, axis=0) / np.nanvar(y, axis=0)))

    errors = np.empty((len(models), 2))
    for row, model in zip(errors, models, strict=True):
        model = tamed(model, series, False)[0]
        predicted = [innovations(each, False)[model.n_x :] for each in model._problems(series)]
        row[:] = size(y - np.concatenate(model.simulate(u))), size(np.concatenate(predicted))
    simulated = np.where(errors[:, 1] <= _NEXT_ROW * errors[-1, 1], errors[:, 0], np.inf)
    best = int(simulated.argmin())
    return best if _SIMULATION * simulated[best] < simulated[-1] else len(models) - 1


def _alteration(model: LDS, series: SeriesSet, may_grow: bool) -> Callable[[NDArray], LDS]:
    """Makes the model with some modes undriven. At the average state and input, it moves alike."""
    assert series.inputs is not None
    p, (values, right) = model._parameters, np.linalg.eig(model.A)
    left, size = np.linalg.pinv(right), np.abs(values)
    x = np.concatenate([state_means(each, False) for each in model._problems(series)]).mean(axis=0)
    u = np.concatenate(series.inputs.arrays).mean(axis=0)

    def along(weights: Floats) -> Floats:
        return (right * weights @ left).real

    def altered(undriven: NDArray) -> LDS:
        reflected = (size > 1) & (not may_grow)
        new = np.divide(values, size**2 + 1e-7, out=values.copy(), where=reflected)
        A, B = p.A + along(new - values), p.B - along(undriven) @ p.B
        gains = np.divide(1, 1 - new, out=0 * new, where=(reflected | undriven) & (new != 1))
        origin = along(gains) @ ((p.A - A) @ x + (p.B - B) @ u)
        return replace(model, A=A, B=B, mean0=p.mean0 - origin, offset=model.offset + p.C @ origin)

    return altered
