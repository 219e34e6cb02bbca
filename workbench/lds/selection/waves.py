"""Estimate a season as waves of the clock, each shrunk by how little it stands out from noise."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.fft import irfft, rfft
from scipy.sparse import csr_array

from workbench._common.arrays import Floats, Ints
from workbench._common.cancelling import checkpoint
from workbench.lds.inference.season import Season, places
from workbench.lds.local_clock import Clock
from workbench.lds.observations import SeriesSet

_ROUNDS = 12
# A period that is not whole has a table of at least this many values.
_FINE = 2_048
_KNOTS = 40


class Waves(NamedTuple):
    """A season, and the number of parameters that it took for each column."""

    season: Season
    parameters: Floats


def estimate(series: SeriesSet, periods: Sequence[float], delays: Sequence[int] = ()) -> Waves:
    """The outputs' own fixed season. Each undated series has its own phase."""
    tables, m = series.tables(), series.n_y
    first = max(range(len(tables)), key=lambda number: len(tables[number]))
    clock = Clock.of(series.indexes[first])
    positions = [clock.positions(index) if clock else None for index in series.indexes]
    positions[first] = positions[first] if clock else np.arange(len(tables[first]))
    if any(at is None for at in positions):
        known = [(z, at) for z, at in zip(tables, positions, strict=True) if at is not None]
        phases = fitted(known, periods, clock).season.positions
        pairs = zip(tables, positions, strict=True)
        positions = [phases(z, None) if at is None else at for z, at in pairs]
    stretches: Any = list(zip(tables, positions, strict=True))
    if series.inputs:
        stretches = _without_inputs(stretches, m, periods, delays or [0] * series.n_u)
    season, parameters = fitted(stretches, periods, clock)
    return Waves(season.mixed(np.eye(m + series.n_u, m)), parameters)


def _without_inputs(
    stretches: list[tuple[Floats, Ints]], m: int, periods: Sequence[float], delays: Sequence[int]
) -> list[tuple[Floats, Ints]]:
    """The outputs less the inputs' rough effect, which is judged by what neither repeats."""
    rows, wide = sum(len(z) for z, _ in stretches), []
    for z, at in stretches:
        late = np.maximum(np.arange(len(z))[:, None] - delays, 0)
        wide.append((np.c_[z[:, :m], responses(np.take_along_axis(z[:, m:], late, 0), rows)], at))
    seen = [(np.where(np.isnan(z[:, :m]).all(axis=1)[:, None], np.nan, z), at) for z, at in wide]
    season = fitted(seen, periods, shrink=False).season
    left = np.nan_to_num(np.concatenate([np.diff(z - season.at(at), axis=0) for z, at in seen]))
    whole = np.concatenate([np.diff(z[:, m:], axis=0) for z, _ in wide])
    # An input that only repeats, such as a mark for weekends, leaves its effect to the season.
    X = np.vstack([left[:, m:], 1e-3 * whole])
    weights = np.linalg.lstsq(X, np.pad(left[:, :m], ((0, len(whole)), (0, 0))))[0]
    return [(z[:, :m] - z[:, m:] @ weights, at) for z, at in wide]


def responses(u: Floats, rows: int) -> Floats:
    """The inputs as they are, and as followed at as many rates as ``rows`` can tell apart."""
    late = pd.DataFrame(np.r_[u[:1], u[:-1]])
    rates = (1.0, 0.3, 0.1, 0.5, 0.03)[: rows // (20 * u.shape[1])]
    return np.hstack([u, *(late.ewm(alpha=rate, adjust=False).mean() for rate in rates)])


def adapting(periods: Sequence[float]) -> list[float]:
    """The periods that can adapt. A year beside a day comes round too seldom."""
    return [p for p in periods if p % 1 == 0 and p <= 31 * min(periods)]


def rates(periods: Sequence[float], adaptation: float) -> tuple[float, ...]:
    """The longest period that adapts has this rate, and the shorter ones as long a memory."""
    live = adapting(periods)
    return tuple(adaptation * p / max(live) if p in live else 0.0 for p in periods)


def fitted(
    stretches: Sequence[tuple[Floats, Ints]],
    periods: Sequence[float],
    clock: Clock | None = None,
    shrink: bool = True,
) -> Waves:
    """Least squares of a slow trend and all waves, by backfitting. Then each wave is shrunk.

    A wave's weight is a Fourier coefficient of the rows summed by their place in the period, so
    a round costs O(T), however many waves there are.
    """
    periods, lengths = sorted(periods), [len(z) for z, _ in stretches]
    z, at = (np.concatenate(each) for each in zip(*stretches, strict=True))
    seen = ~np.isnan(z)
    trend = _Trend(lengths, periods[-1])
    cycles = [_Cycle(at, p, periods[:j], max(lengths)) for j, p in enumerate(periods)]
    left = np.where(seen, z - trend.of(np.concatenate([bridged(y) for y, _ in stretches])), 0.0)
    weights = [np.zeros((len(cycle.is_own), z.shape[1]), complex) for cycle in cycles]
    for _ in range(_ROUNDS):
        for cycle, weight in zip(cycles, weights, strict=True):
            weight += (change := cycle.weights(left))
            left -= seen * cycle.table(change)[cycle.places]
        left -= seen * trend.of(left)
        checkpoint()

    counts = np.maximum(seen.sum(axis=0), 1)
    spent = sum(2 * cycle.is_own.sum() for cycle in cycles)
    noise = np.abs(rfft(left, axis=0)) ** 2 / counts / np.maximum(counts - spent, counts / 10)
    tables, parameters = [], np.zeros(z.shape[1])
    for cycle, weight in zip(cycles, weights, strict=True):
        frequencies = np.arange(len(weight)) / cycle.period
        shares = _shares(np.abs(weight) ** 2 / (_around(noise, frequencies * len(z)) + 1e-300))
        shares = shares if shrink else np.ones(shares.shape)
        tables.append(cycle.table(weight * shares))
        parameters += 2 * shares.sum(axis=0)
    persistence = np.vecdot(left[1:].T, left[:-1].T) / (np.vecdot(left.T, left.T) + 1e-300)
    rates = (0.0,) * len(periods)
    season = Season(tuple(periods), tuple(tables), rates, float(persistence.mean()), clock)
    return Waves(season, parameters)


def refined(z: Floats, period: float, others: Sequence[float]) -> float:
    """The period nearby that fits best, or a whole one that is about as good."""
    doubt = 0.0
    for _ in range(3):
        step, doubt = _change_of_frequency(z, period, others)
        reach = 0.3 * period / len(z)
        period = max(period / (1 + float(np.clip(step, -reach, reach))), 2.0)
    # A real season's phase wanders a little. A whole period can follow that, by adapting.
    leeway = period * max(3 * doubt, min(10 * doubt, 0.02 * period / len(z)), 1e-6)
    wholes = [round(period / p) * p for p in others if p % 1 == 0 and p < period] + [round(period)]
    return next((p for p in wholes if abs(p - period) <= leeway), float(f"{period:.7g}"))


def _change_of_frequency(z: Floats, period: float, others: Sequence[float]) -> tuple[float, float]:
    """A Gauss–Newton step in the logarithm of the frequency, and its standard error."""
    rows = np.arange(len(z))
    season = fitted([(z, rows)], [period, *others]).season
    table, left = season.tables[season.periods.index(period)], z - season.at(rows)
    left = np.nan_to_num(left - _Trend([len(z)], period).of(bridged(left)))
    # A fast wave that is only noise would swamp the season's slope.
    weights = rfft(table, axis=0)
    weights *= np.abs(weights) > 0.25 * np.abs(weights).max(axis=0)
    slope = irfft(2j * np.pi * np.arange(len(weights))[:, None] * weights, len(table), axis=0)
    change = slope[places(rows, period, len(table))] * (rows - rows.mean())[:, None] / period
    G, E = rfft(change * ~np.isnan(z), axis=0), rfft(left, axis=0)
    noise = _around(np.abs(E) ** 2, np.arange(len(E), dtype=float), 16) + 1e-200
    information = np.sum(np.abs(G) ** 2 / noise) + 1e-9
    return np.sum((G.conj() * E).real / noise) / information, (2 * information) ** -0.5


def bridged(z: Floats) -> Floats:
    """The columns with straight lines across their gaps."""
    z, rows = np.array(z, dtype=float), np.arange(len(z))
    for column in z.T:
        if (missing := np.isnan(column)).any():
            known = np.flatnonzero(~missing)
            column[:] = np.interp(rows, known, column[known]) if len(known) else 0.0
    return z


class _Trend:
    """Broken lines, with knots too far apart to follow the longest period."""

    def __init__(self, lengths: list[int], period: float) -> None:
        self._ends, self._bases = np.cumsum(lengths)[:-1], []
        for rows in lengths:
            pieces = int(np.clip(rows / (2 * period), 1, _KNOTS))
            place = np.linspace(0, pieces, rows)[:, None]
            hats = np.maximum(1 - np.abs(place - np.arange(pieces + 1)), 0)
            self._bases.append((hats, np.linalg.pinv(hats.T @ hats)))

    def of(self, z: Floats) -> Floats:
        pairs = zip(self._bases, np.split(z, self._ends), strict=True)
        return np.concatenate([X @ (inverse @ (X.T @ y)) for (X, inverse), y in pairs])


class _Cycle:
    """The waves of one period, less those that ``rows`` cannot tell from a shorter period's."""

    def __init__(self, positions: Ints, period: float, shorter: list[float], rows: int) -> None:
        self.period = period
        self._slots = int(period) if period % 1 == 0 else max(_FINE, 4 * math.ceil(period))
        self.places, count = places(positions, period, self._slots), len(positions)
        self._sums = csr_array(
            (np.ones(count), (self.places, np.arange(count))), (self._slots, count)
        )
        # No place has more rows than this supposes, so the rounds converge.
        fullest = np.bincount(places(positions, period, int(period))).max()
        self._rows = max(count, 0.7 * fullest * int(period))
        frequencies = np.arange(int(period / 2) + 1) / period
        self.is_own = frequencies > 0
        if period % 1:
            self.is_own &= frequencies < 0.5 - 0.5 / rows
        for p in shorter:
            nearest = np.maximum(np.rint(frequencies * p), 1) / p
            self.is_own &= np.abs(frequencies - nearest) * rows > 0.7

    def weights(self, z: Floats) -> Floats:
        return rfft(self._sums @ z, axis=0)[: len(self.is_own)] * self.is_own[:, None] / self._rows

    def table(self, weights: Floats) -> Floats:
        return irfft(weights, self._slots, axis=0) * self._slots


def _around(values: Floats, centres: Floats, reach: Floats | int = 8) -> Floats:
    """The mean of the rows of ``values`` within ``reach`` of each centre."""
    sums = np.vstack([np.zeros(values.shape[1]), np.cumsum(values, axis=0)])
    low = np.clip(np.rint(centres - reach), 1, len(values) - 1).astype(int)
    high = np.clip(np.rint(centres + reach) + 1, low + 1, len(values)).astype(int)
    return np.maximum(sums[high] - sums[low], 0.0) / (high - low)[:, None]


def _shares(power: Floats) -> Floats:
    """How much of each wave to keep, from its power over that of the noise.

    Among strong neighbours it is 1 − 1 / power. A wave that stands alone may be chance, so it must
    be up to four times as strong.
    """
    k = np.arange(len(power), dtype=float)
    company = _around(np.minimum(power, 8.0), k, 4 + k / 4)
    doubt = 1 + 3 / (1 + np.maximum(company - 1, 0) ** 2)
    return np.maximum(1 - doubt / np.maximum(power, 1e-300), 0.0)
