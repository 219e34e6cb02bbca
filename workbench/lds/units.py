"""Standardised units, in which all learning runs, and the way back to the data's."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from workbench._common.arrays import Floats, for_kernel
from workbench._common.limits import CHANNELS, INPUTS
from workbench.lds._linalg.rows import Rows, lazy, side_by_side
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.parameters import Parameters, without_constant

COPIED_CELLS = 1 << 23
# From this many rows, ASOS saves time worth having if the column means can serve as the offset.
_LONG, _BLOCKS = 100_000, 256
_CHUNK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Standardised:
    """Series whose columns are (y − offset) / scale, then the inputs likewise, then perhaps 1.

    That ``constant`` is there if the offset is learned by likelihood. ``gaps`` says which series
    have a missing cell. ``log_jacobian`` turns a standardised log-likelihood into one in the
    data's units. ``floor`` is the least eigenvalue of a learned Q or R.
    """

    series: list[Rows]
    gaps: list[bool]
    offset: Floats
    scale: Floats
    input_offset: Floats
    input_scale: Floats
    constant: bool
    rows: int
    log_jacobian: float
    floor: float
    source: SeriesSet

    @property
    def n_y(self) -> int:
        return len(self.scale)


def _moments(data: SeriesSet) -> tuple[Floats, Floats, Floats, list[bool]]:
    """Each column's count, mean and standard deviation, and which series have gaps.

    A constant column has a standard deviation of exactly 0.
    """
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
    for j in np.flatnonzero((low < high) & ~((spread > 1e-140) & (spread < 1e140))).tolist():
        name = data.column_name(j)
        raise ValueError(f"The variance of {name} is beyond floating point. Rescale it.")
    return count, mean, np.where(low < high, spread, 0.0), gaps


def _check_inputs(inputs: SeriesSet, mean: Floats, spread: Floats) -> None:
    """Refuse inputs whose effects the data cannot tell apart."""
    for j in np.flatnonzero(spread == 0).tolist():
        raise ValueError(
            f"The input {inputs.column_name(j)} is always {mean[j]:g}, so its effect cannot be "
            "told from the offset. Drop that input."
        )
    step = max(_CHUNK_CELLS // inputs.n_y, 1)
    chunks = (u[at : at + step] for u in inputs.arrays for at in range(0, len(u), step))
    correlation: Any = sum(z.T @ z for z in ((u - mean) / spread for u in chunks)) / inputs.rows
    for j in range(1, inputs.n_y):
        weights = np.linalg.solve(correlation[:j, :j], correlation[:j, j])
        if 1 - weights @ correlation[:j, j] < 1e-10:
            others = " and ".join(inputs.column_name(i) for i in range(j) if abs(weights[i]) > 1e-4)
            raise ValueError(
                f"The input {inputs.column_name(j)} repeats what is in {others}, so their effects "
                "cannot be told apart. Drop one of them."
            )


def check_shape(data: SeriesSet) -> None:
    """Refuse a series that lies on its side, or has too many channels or inputs to learn from."""
    rows, n_y = data.rows, data.n_y
    shape = f"The series has {rows:,} row{'s' * (rows > 1)} and {n_y:,} columns"
    if n_y > max(4 * rows, 30) or (n_y > rows and (rows < 3 or n_y > CHANNELS)):
        raise ValueError(
            f"{shape}, but each row must be one time and each column one channel. "
            "If time runs along the columns, transpose it: give y.T."
        )
    if n_y > CHANNELS:
        raise ValueError(
            f"{shape}, and the limit is {CHANNELS:,} columns. Keep fewer, or learn from their "
            "leading principal components."
        )
    if data.n_u > INPUTS:
        raise ValueError(
            f"There are {data.n_u:,} inputs, and the limit is {INPUTS:,}. Keep fewer, or use their "
            "leading principal components."
        )


def _scaled(z: Rows, offset: Floats, scale: Floats, start: int, stop: int) -> Floats:
    chunk = z[start:stop]
    chunk -= offset
    chunk /= scale
    return chunk


def _floor(series: list[Rows], n_y: int) -> float:
    """A variance far below any noise in these standardised series, yet above rounding.

    A trend inflates a column's variance, but not that of its second differences. Where those
    are rounding too, as in a ramp, there is no noise to stay below.
    """
    stretches = (
        y[start : start + 1000][:, :n_y]
        for y in series[:: -(-len(series) // 1000)]
        for start in range(0, len(y), max(len(y) // 10, 1000))
    )
    bends = np.concatenate([np.diff(rows, 2, axis=0) for rows in stretches])
    noise = np.nansum(bends**2, axis=0) / (6 * np.isfinite(bends).sum(axis=0) + 1)
    return float(np.clip(1e-5 * noise[noise > 1e-26].min(initial=1.0), 1e-16, 1e-9))


def _means_suffice(data: SeriesSet) -> bool:
    """Whether the column means are the best offset, to a fraction of its standard error.

    They are if a long series forgets its past well within a block of its rows, and its first and
    last blocks are like the others. A trend fails the first test, and a transient the second.
    """
    for y in data.arrays:
        if len(y) < _LONG:
            return False
        edges = np.linspace(0, len(y), _BLOCKS + 1).astype(int)
        means = np.array([_means(y[a:b], data.has_gaps) for a, b in pairwise(edges)])
        off = means - np.median(means, axis=0)
        forgets = np.sum(off[1:] * off[:-1], axis=0) < 0.3 * np.sum(off**2, axis=0)
        usual = np.abs(off[[0, -1]]) < 6 * np.median(np.abs(off), axis=0)
        if not (forgets.all() and usual.all()):
            return False
    return True


def _means(rows: Floats, has_gaps: bool) -> Floats:
    """Each column's. One with no values has NaN, which fails every test."""
    ones = np.ones(len(rows))
    if not has_gaps:
        return ones @ rows / len(rows)
    with np.errstate(invalid="ignore"):
        return ones @ np.nan_to_num(rows) / (ones @ ~np.isnan(rows))


def standardise(data: SeriesSet, learn: frozenset[str], given: LDS | None = None) -> "Units":
    """The units in which to learn the parameters named in ``learn``, from the start ``given``."""
    with np.errstate(over="ignore", invalid="ignore"):
        count, offset, scale, gaps = _moments(data)
        input_offset, input_scale = _moments(data.inputs)[1:3] if data.inputs else np.empty((2, 0))
    for j in np.flatnonzero(scale == 0).tolist():
        name = data.column_name(j)
        raise ValueError(
            f"There are fewer than 2 values in {name}. Drop it, or give more rows."
            if count[j] < 2
            else f"Every value in {name} is {offset[j]:g}, so its likelihood has no maximum. "
            "Drop that column."
        )
    if data.inputs and learn & {"B", "D"}:
        _check_inputs(data.inputs, input_offset, input_scale)
    input_scale = np.where(input_scale > 0, input_scale, 1.0)

    constant = "offset" in learn and bool(given or data.inputs or not _means_suffice(data))
    if constant and moves_origin(learn, data.n_u):
        learn |= {"drift"}
    else:
        input_offset = np.zeros(data.n_u)
    if given and "offset" not in learn:
        offset = given.offset

    shift = np.concatenate([offset, input_offset, np.zeros(int(constant))])
    divisor = np.concatenate([scale, input_scale, np.ones(int(constant))])
    series = []
    for number, y in enumerate(data.arrays):
        parts = [y, data.inputs.arrays[number]] if data.inputs else [y]
        parts += [np.broadcast_to(1.0, (len(y), 1))] * constant
        view = lazy(
            partial(_scaled, side_by_side(*parts), shift, divisor), range(len(y)), len(shift)
        )
        series.append(view[:] if data.rows * len(shift) <= COPIED_CELLS else view)
    sizes = constant, data.rows, -float(count @ np.log(scale)), _floor(series, data.n_y)
    standardised = Standardised(
        series, gaps, offset, scale, input_offset, input_scale, *sizes, data
    )
    return Units(standardised, learn, given, state_scale(given, scale) if given else None)


def moves_origin(learn: frozenset[str], n_u: int) -> bool:
    """Whether all that changes with the states' origin is learned.

    EM then also learns a constant "drift" b in x_{t+1} = A x_t + B u_t + b, and moves the origin
    to where b is zero. The models are the same, but the offset converges in a few iterations
    instead of thousands, and the inputs can be centred.
    """
    return learn >= {"A", "mean0", "offset"} and ("B" in learn or not n_u)


@dataclass(frozen=True, eq=False)
class Units:
    """Maps parameters between the data's units and standardised ones.

    A given model's states are scaled too, so that the floor on Q means the same in any units.
    Its arrays that are not learned come back exactly as they were given.
    """

    data: Standardised
    learn: frozenset[str]
    given: LDS | None
    state_scale: Floats | None

    def scale_of_states(self, n_x: int) -> Floats:
        return np.ones(n_x) if self.state_scale is None else self.state_scale

    def _factors(self, p: Parameters) -> list[Floats]:
        x, y = self.scale_of_states(len(p.A))[:, None], self.data.scale[:, None]
        u = np.append(self.data.input_scale, 1.0)[: p.B.shape[1]]
        return [x / x.T, y / x.T, x * x.T, y * y.T, x[:, 0], x * x.T, x / u, y / u]

    def parameters(self, model: LDS) -> Parameters:
        p, data = model._parameters, self.data
        if data.constant:
            # Measured from mean0, the states are small even where the inputs are far from zero.
            origin = p.mean0 * ("drift" in self.learn)
            b = p.A @ origin + p.B @ data.input_offset - origin
            d = p.C @ origin + p.D @ data.input_offset + model.offset - data.offset
            p = p._replace(mean0=p.mean0 - origin, B=np.c_[p.B, b], D=np.c_[p.D, d])
        pairs = zip(p, self._factors(p), strict=True)
        return Parameters(*(for_kernel(array / factor) for array, factor in pairs))

    def model(self, p: Parameters) -> LDS:
        return self.model_and_origin(p)[0]

    def model_and_origin(self, p: Parameters) -> tuple[LDS, Floats]:
        """The model in the data's units, and the scaled state of ``p`` at which its own is 0."""
        data, shift, origin = self.data, np.zeros(len(p.C)), np.zeros(len(p.A))
        if data.constant:
            centre = np.append(-data.input_offset / data.input_scale, 1.0)
            B, D = (np.c_[M[:, :-1], M @ centre] for M in (p.B, p.D))
            p, shift, origin = without_constant(p._replace(B=B, D=D))
        triples = zip(p._fields, p, self._factors(p), strict=True)
        arrays: dict[str, Any] = {name: array * factor for name, array, factor in triples}
        if self.given is not None:
            arrays |= {name: getattr(self.given, name) for name in arrays.keys() - self.learn}
        (columns, inputs), offset = data.source.names, data.offset + data.scale * shift
        return LDS(**arrays, offset=offset, columns=columns, input_columns=inputs), origin


def state_scale(model: LDS, scale: Floats) -> Floats:
    """The size of each state that moves the standardised observations by about 1."""
    radius = max(np.abs(np.linalg.eigvals(model.A)).max(), 1.0)
    response, effect = model.C / scale[:, None], np.zeros(model.n_x)
    for _ in range(model.n_x):
        effect = np.maximum(effect, np.linalg.norm(response, axis=0))
        response = response @ model.A / radius
    return 1 / np.where(effect > 1e-150, effect, effect.max() or 1.0)
