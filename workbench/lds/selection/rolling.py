"""The test: forecasts from many origins, of rows that a candidate has not learned from."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.cancelling import checkpoint
from workbench.lds.inference.adapting import Adapting
from workbench.lds.inference.kalman import filter_blocks
from workbench.lds.inference.stretch import StretchView
from workbench.lds.local_clock import clock_positions
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet
from workbench.lds.selection.reduction import is_learnable

# A shorter series has too few rows to spare.
FEWEST_ROWS = 200
_ORIGINS, _CELLS = 48, 1_000_000


def repeated(y: Floats, positions: Ints, period: int, steps: int) -> Floats:
    """The plainest forecast: each place in the season keeps its latest value.

    ``positions`` are those on the local clock of y's rows, and then of the rows to forecast.
    """
    last = np.full((period, y.shape[1]), np.nan)
    for end in range(len(y), 0, -period):
        cycle = slice(max(end - period, 0), end)
        places = positions[cycle] % period
        last[places] = np.where(np.isnan(last[places]), y[cycle], last[places])
        if not np.isnan(last).any():
            break
    return last[positions[len(y) : len(y) + steps] % period]


class Losses(NamedTuple):
    """Mean squared errors, with a row for each origin and a column for each horizon."""

    squares: Floats
    independent: Floats

    def over(self, other: "Losses") -> float:
        """The ratio of the root-mean-square errors: its geometric mean over the horizons."""
        with np.errstate(all="ignore"):
            ratio = np.exp(np.log(self._means / other._means).mean() / 2)
        return float(np.nan_to_num(ratio, nan=np.inf, posinf=np.inf))

    def doubt(self, other: "Losses") -> float:
        """The standard error of the logarithm of `over`."""
        differences = self.squares / self._means - other.squares / other._means
        # Few stretches that do not overlap show too little of the scatter, as in Student's t.
        errors = differences.std(axis=0) / np.sqrt(self.independent) * (1 + 2 / self.independent)
        return float(errors.mean() / 2)

    @property
    def _means(self) -> Floats:
        return self.squares.mean(axis=0) + 1e-12


class RollingTest:
    """Holds out the last quarter of each series. The horizons are the periods.

    Without a period they are a short and a long one. With inputs they run from one step to a long
    one, which tests the simulation.

    Attributes
    ----------
    training : SeriesSet
    horizons : list of int
        It is empty if the series is too short for a test.
    baselines : dict
        The `Losses` of repeating the last so many rows.
    """

    def __init__(self, series: SeriesSet, periods: Sequence[float]) -> None:
        self.series = self.training = series
        self.horizons: list[int] = []
        self.baselines: dict[int, Losses] = {}
        self.origins: list[Ints] = [np.empty(0, np.int64)] * len(series.arrays)
        lengths = np.array([len(y) for y in series.arrays])
        held = np.where(lengths >= max(FEWEST_ROWS, lengths.max() / 2), lengths // 4, 0)
        if not held.any():
            return
        room = min(held[held > 0].min() // 2, _CELLS // 8 // series.n_y)
        usual = (
            []
            if periods and not series.inputs
            else [10, min(room, 200 + 800 * bool(series.inputs))]
        )
        horizons = sorted(
            {min(round(h), room) for h in [*periods, *usual, *[1] * bool(series.inputs)]}
        )
        count = np.clip(_CELLS // (horizons[-1] * series.n_y), 8, _ORIGINS) / np.count_nonzero(held)
        self.origins = [
            np.unique(
                np.linspace(T - k, T - horizons[-1], math.ceil(count) if k else 0).astype(int)
            )
            for T, k in zip(lengths, held, strict=True)
        ]
        training = series.cut([slice(T - k) for T, k in zip(lengths, held, strict=True)])
        starts = list(self._each_origin())
        self._actual = np.array([y[o : o + horizons[-1]] for y, _, o in starts], float)
        if np.isnan(self._actual[:, : horizons[0]]).all() or not is_learnable(training):
            self.origins = [each[:0] for each in self.origins]
            return
        self.training, self.horizons = training, horizons
        self._independent = np.minimum(held.sum() / np.array(horizons), len(self._actual))
        errors = {
            p: np.array([repeated(y[:o], at, p, horizons[-1]) for y, at, o in starts])
            - self._actual
            for p in sorted({1, *map(round, periods)})
        }
        # Each column counts by how hard it is to forecast.
        sizes = [
            np.nansum(e**2, axis=(0, 1)) / np.maximum(np.isfinite(e).sum(axis=(0, 1)), 1)
            for e in errors.values()
        ]
        self._scale = np.maximum(np.min(sizes, axis=0), 1e-12 * np.max(sizes, axis=0)) + 1e-300
        self.baselines = {p: self._losses(e, ~np.isnan(e)) for p, e in errors.items()}

    def _each_origin(self) -> Iterator[tuple[Floats, Ints, int]]:
        series = self.series
        for y, index, origins in zip(series.arrays, series.indexes, self.origins, strict=True):
            positions = clock_positions(index, len(y))
            yield from ((y, positions, origin) for origin in origins.tolist())

    def run(self, model: LDS) -> tuple[float, Losses | None]:
        """The log-likelihood of all rows, and the losses of the forecasts if there is a test."""
        steps = max(self.horizons, default=0)
        pairs = zip(model._stretches(self.series), self.origins, strict=True)
        with np.errstate(all="ignore"):
            values, means = zip(*(_rolled(*pair, steps) for pair in pairs), strict=True)
            total = sum(values) if math.isfinite(sum(values)) else -math.inf
            if not steps:
                return total, None
            errors = np.nan_to_num(np.concatenate(means), nan=np.inf) - self._actual
            return total, self._losses(errors, ~np.isnan(self._actual))

    def _losses(self, errors: Floats, seen: Floats) -> Losses:
        squares = np.where(seen, np.minimum(errors**2 / self._scale, 1e100), 0.0).sum(axis=2)
        last = np.array(self.horizons) - 1
        counts = np.maximum(np.cumsum(seen.sum(axis=2), axis=1)[:, last].mean(axis=0), 1e-9)
        return Losses(np.cumsum(squares, axis=1)[:, last] / counts, self._independent)


def _rolled(stretch: StretchView, origins: Ints, steps: int) -> tuple[float, Floats]:
    """The log-likelihood, and the forecasts from all origins, from one pass of the filter."""
    (p, z, offset), m = stretch.problem, stretch.series.n_y
    total, x = 0.0, np.empty((len(origins), len(p.A)))
    for block in filter_blocks(p, z, offset):
        total += block.log_likelihood
        here = (block.rows.start < origins) & (origins <= block.rows.stop)
        x[here] = block.means[origins[here] - 1 - block.rows.start]
        checkpoint()
    means = np.empty((len(origins), steps, m))
    if not len(origins):
        return total, means
    z = z[:]
    u = z[:, m:][origins[:, None] + np.arange(-1, steps)]
    for k in range(steps):
        x = x @ p.A.T + u[:, k] @ p.B.T
        means[:, k] = x @ p.C.T
    means += u[:, 1:] @ p.D.T + offset
    if stretch.adapting and stretch.positions is not None:
        adapting, at, done = Adapting(stretch.adapting.season.of(range(m))), stretch.positions, 0
        for mean, origin in zip(means, origins, strict=True):
            adapting.read(z[done:origin, :m], at[done:origin], True)
            mean += adapting.copy().read(mean, at[origin : origin + steps], True)
            done = origin
    return total, means
