"""Standardised units, in which all learning runs, and the way back to the data's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats, for_kernel
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.parameters import Parameters

# A series, of which only len, shape and slices of rows may be used. A long one is `lazy`.
Rows = Floats

COPIED_CELLS = 1 << 23
_CHUNK_CELLS = 1 << 20


@dataclass(frozen=True)
class _Lazy:
    read: Callable[[int, int], Floats]
    rows: range
    shape: tuple[int, int]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> Floats:
        return self.read(self.rows[rows].start, self.rows[rows].stop)


def lazy(read: Callable[[int, int], Floats], rows: range, columns: int) -> Rows:
    """A series that never has to fit in memory: ``read(start, stop)`` makes rows when asked."""
    return cast(Rows, _Lazy(read, rows, (len(rows), columns)))


@dataclass(frozen=True, eq=False)
class Standardised:
    """Series as (y − offset) / scale. ``gaps`` says which of them have a missing cell.

    ``log_jacobian`` turns a standardised log-likelihood into one in the data's units.
    """

    series: list[Rows]
    gaps: list[bool]
    offset: Floats
    scale: Floats
    rows: int
    log_jacobian: float
    source: SeriesSet

    @property
    def n_y(self) -> int:
        return len(self.scale)


def _moments(data: SeriesSet) -> tuple[Floats, Floats, Floats, list[bool]]:
    """Each column's count, mean and standard deviation, and which series have gaps."""
    count, mean, squares = np.zeros((3, data.n_y))
    low, high = np.full(data.n_y, np.inf), np.full(data.n_y, -np.inf)
    gaps = [False] * len(data.arrays)
    step = max(_CHUNK_CELLS // data.n_y, 1)
    for index, array in enumerate(data.arrays):
        for start in range(0, len(array), step):
            chunk = np.array(array[start : start + step].T, dtype=float, order="C")
            low, high = (
                np.fmin(low, np.fmin.reduce(chunk, 1)),
                np.fmax(high, np.fmax.reduce(chunk, 1)),
            )
            missing = np.isnan(chunk)
            gaps[index] |= bool(missing.any())
            seen = chunk.shape[1] - missing.sum(axis=1)
            chunk[missing] = 0.0
            chunk_mean = chunk.sum(axis=1) / np.maximum(seen, 1)
            chunk -= chunk_mean[:, None]
            chunk[missing] = 0.0
            # Chan's update, which a large mean does not spoil.
            share = seen / np.maximum(count + seen, 1)
            squares += np.vecdot(chunk, chunk) + count * share * (chunk_mean - mean) ** 2
            mean += share * (chunk_mean - mean)
            count += seen
    spread = np.sqrt(squares / np.maximum(count, 1))
    for j in range(data.n_y):
        name = data.column_name(j)
        if count[j] < 2:
            raise ValueError(
                f"There are fewer than 2 values in {name}. Drop it, or give more rows."
            )
        if low[j] == high[j]:
            raise ValueError(
                f"Every value in {name} is {low[j]:g}, so its likelihood has no maximum. "
                "Drop that column."
            )
        if not 1e-140 < spread[j] < 1e140:
            raise ValueError(f"The variance of {name} is beyond floating point. Rescale it.")
    return count, mean, spread, gaps


def _scaled(y: NDArray, offset: Floats, scale: Floats, start: int, stop: int) -> Floats:
    chunk = np.subtract(np.asarray(y[start:stop]), offset, dtype=float, order="C")
    chunk /= scale
    return chunk


def standardise(data: SeriesSet, offset: Floats | None = None) -> Standardised:
    """Scale each column to unit variance, and centre it on ``offset``, or else on its mean."""
    with np.errstate(over="ignore", invalid="ignore"):
        count, mean, scale, gaps = _moments(data)
    offset = mean if offset is None else offset
    views = [lazy(partial(_scaled, y, offset, scale), range(len(y)), data.n_y) for y in data.arrays]
    fits = data.rows * data.n_y <= COPIED_CELLS
    series = [view[:] if fits else view for view in views]
    log_jacobian = -float(count @ np.log(scale))
    return Standardised(series, gaps, offset, scale, data.rows, log_jacobian, data)


@dataclass(frozen=True, eq=False)
class Units:
    """Maps parameters between the data's units and standardised ones.

    A given model's states are scaled too, so that the floor on Q means the same in any units.
    Its arrays that are not learned come back exactly as they were given.
    """

    data: Standardised
    state_scale: Floats | None = None
    given: LDS | None = None
    learn: frozenset[str] = frozenset()

    def _factors(self, n_x: int) -> list[Floats]:
        x = np.ones(n_x) if self.state_scale is None else self.state_scale
        y = self.data.scale
        xx = np.outer(x, x)
        return [np.outer(x, 1 / x), np.outer(y, 1 / x), xx, np.outer(y, y), x, xx]

    def parameters(self, model: LDS) -> Parameters:
        pairs = zip(model._parameters, self._factors(model.n_x), strict=True)
        return Parameters(*(for_kernel(array / factor) for array, factor in pairs))

    def model(self, p: Parameters) -> LDS:
        triples = zip(p._fields, p, self._factors(len(p.A)), strict=True)
        arrays = {name: array * factor for name, array, factor in triples}
        if self.given is not None:
            arrays |= {name: getattr(self.given, name) for name in arrays.keys() - self.learn}
        return LDS(**arrays, offset=self.data.offset, columns=self.data.source.columns)


def state_scale(model: LDS, scale: Floats) -> Floats:
    """The size of each state that moves the standardised observations by about 1."""
    radius = max(np.abs(np.linalg.eigvals(model.A)).max(), 1.0)
    response, effect = model.C / scale[:, None], np.zeros(model.n_x)
    for _ in range(model.n_x):
        effect = np.maximum(effect, np.linalg.norm(response, axis=0))
        response = response @ model.A / radius
    return 1 / np.where(effect > 1e-150, effect, effect.max() or 1.0)
