"""Which periods a series has: those of the calendar, and any others that its values show."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint
from workbench._common.jit import kernel
from workbench.lds.clock import Clock
from workbench.lds.observations import SeriesSet
from workbench.lds.selection import waves

_MOST_PERIODS, _COLUMNS = 4, 8
# The periodogram is read this many times between two Fourier frequencies.
_PADDING = 8
# The noise at a frequency is the median of this many neighbours, which is worth about a third.
_BLOCK, _FREEDOM = 24, 8
# Short whole periods are also sought by folding, which finds a pattern in as few as two cycles.
_FOLDED_PERIODS, _FOLDED_ROWS = 200, 1_000
USUAL = 4, 7, 12, 24, 52


def of_calendar(series: SeriesSet) -> list[float]:
    """The rows in a day, a week and a year, if the series has one and a half of them."""
    longest = int(np.argmax([len(y) for y in series.arrays]))
    clock = Clock.of(series.indexes[longest])
    periods = clock.periods if clock else []
    # A year of weeks is often kept as 52 of them.
    periods = [round(p) for p in periods[-1:] if p % 1 and p < 100] + periods
    return sorted(p for p in periods if 2 <= p <= len(series.arrays[longest]) / 1.5)


def find(series: SeriesSet) -> list[float]:
    """The periods that stand out from the noise, the clearest first.

    Each is taken out before the next is sought. One that the calendar does not suggest pays a
    price in evidence, since among so many some would fit by chance.
    """
    z, calendar = _by_the_clock(series), of_calendar(series)
    found: list[float] = []
    if len(z) < 8:
        return []
    if z.shape[1] > _COLUMNS:
        z = z[:, np.argsort(-_Spectrum(z, 1).power.max(axis=0))[:_COLUMNS]]
    left = z
    for _ in range(_MOST_PERIODS):
        spectrum = _Spectrum(left, _PADDING)
        gains = {p: spectrum.evidence(p, found) - 1 for p in calendar if _is_new(p, found, len(z))}
        others = {p: spectrum.evidence(p, found) - price for p, price in spectrum.proposals(found)}
        for p, gain in spectrum.folded().items():
            others[p] = max(spectrum.evidence(p, found) - math.log(len(z)) / 2, min(gain, 1.0))
        gains |= {p: gain for p, gain in others.items() if _is_new(p, found + calendar, len(z))}
        if not gains or (most := max(gains.values())) <= 0:
            break
        best = max(gains, key=gains.__getitem__)
        # A multiple of a period has all its waves, and gains a little from what leaks beside them.
        parts = [p for p, gain in gains.items() if gain > 0.3 * most and best % p == 0]
        found.append(
            min([p for p in parts if p in calendar] or [p for p in parts if gains[p] > 0.8 * most])
        )
        left = z - waves.fitted([(z, np.arange(len(z)))], found).season.at(np.arange(len(z)))
        checkpoint()
    # The first overtones of a season, if they were found before it, are no seasons of their own.
    return [
        p
        for p in found
        if p in calendar or all(_is_new(p, [q], len(z)) for q in found if p < q < 4.5 * p)
    ]


def _is_new(period: float, known: Sequence[float], rows: int) -> bool:
    """Whether its slowest wave is not, or nearly not, a wave of a period that is known."""
    nearest = (max(round(p / period), 1) / p for p in known)
    return all(abs(1 / period - f) > max(1 / rows, 0.01 / period) for f in nearest)


def _by_the_clock(series: SeriesSet) -> Floats:
    """The longest series, with each row at its position on the local clock."""
    longest = int(np.argmax([len(y) for y in series.arrays]))
    y, index = np.asarray(series.arrays[longest], dtype=float), series.indexes[longest]
    if (clock := Clock.of(index)) is None or (at := clock.positions(index)) is None:
        return y
    z = np.full((np.ptp(at) + 1, y.shape[1]), np.nan)
    z[at - at.min()] = y
    return z


class _Spectrum:
    """The columns' periodograms, each over the level of its noise at that frequency."""

    def __init__(self, z: Floats, padding: int) -> None:
        seen = ~np.isnan(z)
        z = waves.bridged(z)
        line = np.linalg.qr(np.vander(np.arange(len(z), dtype=float), 2))[0]
        size = np.abs(z).max(axis=0)
        z -= line @ (line.T @ z)
        # Less a share of the row before, so that slow swings do not leak over all frequencies.
        z = z[1:] - z[:-1] * np.vecdot(z[1:].T, z[:-1].T) / (np.vecdot(z.T, z.T) + 1e-300)
        z = (z - z.mean(axis=0)) * (z.std(axis=0) > 1e-12 * size)
        # A spike would hide every wave under its own flat spectrum.
        reach = 4 * np.quantile(np.abs(z), 0.995, axis=0, method="lower")
        z = np.clip(z, -reach, reach)
        self.rows, self._size = len(z), next_fast_len(padding * len(z), real=True)
        F = rfft(z, self._size, axis=0)
        F /= np.sqrt(self._noise(np.abs(F) ** 2, padding))
        self.power = np.abs(F) ** 2
        self._white = np.where(seen[1:], irfft(F, self._size, axis=0)[: len(z)], np.nan)

    @staticmethod
    def _noise(power: Floats, padding: int) -> Floats:
        """Medians of blocks of frequencies, joined by lines. The first two blocks are narrower."""
        coarse = power[padding::padding]
        first = [coarse[:8], coarse[8:_BLOCK]] if len(coarse) >= 4 * _BLOCK else []
        rest = coarse[_BLOCK * bool(first) :]
        size = len(rest) // max(len(rest) // _BLOCK, 1)
        blocks = rest[: len(rest) // size * size].reshape(-1, size, power.shape[1])
        medians = np.vstack(
            [*(np.median(each, axis=0) for each in first), np.median(blocks, axis=1)]
        )
        widths = np.array([*map(len, first), *[size] * len(blocks)])
        centres = padding * (np.cumsum(widths) - widths / 2 + 0.5)
        logs = np.log(medians / math.log(2) + 1e-12 * power.mean(axis=0) + 1e-300)
        return np.exp([np.interp(np.arange(len(power)), centres, each) for each in logs.T]).T

    def _at(self, frequencies: Floats) -> Floats:
        """The power at any frequencies, by a parabola through the three nearest."""
        place = np.minimum(frequencies, 0.5) * self._size
        i = np.clip(np.rint(place).astype(int), 1, len(self.power) - 2)
        d, (a, b, c) = (place - i)[..., None], (self.power[i + k] for k in (-1, 0, 1))
        return np.maximum(b + d * (c - a) / 2 + d**2 * (a + c - 2 * b) / 2, 0.0)

    def evidence(self, period: float, known: Sequence[float]) -> float:
        """In nats, for waves at the first so many harmonics that no ``known`` period has."""
        frequencies = np.arange(1, min(int(period / 2), 200) + 1) / period
        for p in known:
            off = frequencies - np.maximum(np.rint(frequencies * p), 1) / p
            frequencies = frequencies[np.abs(off) * self.rows > 1]
        if not len(frequencies):
            return -math.inf
        # Each wave is absent, or has one of these strengths. The noise is known only roughly.
        power, scales = self._at(frequencies)[..., None], np.array([1, 1, 1, 4, 30, 300.0])
        ratios = ((_FREEDOM + power) / (_FREEDOM + power / scales)) ** (_FREEDOM + 1) / scales
        each = np.cumsum(np.log(ratios.mean(axis=2)), axis=0)
        counts = np.arange(1, len(each) + 1)[:, None]
        columns = (each - np.log(counts)).max(axis=0)
        return float(np.logaddexp.reduce(columns) - math.log(len(columns)))

    def proposals(self, known: Sequence[float]) -> list[tuple[float, float]]:
        """Periods with their prices: multiples of the known ones, and of the highest peak's."""
        slowest, price = math.ceil(2.5 * self._size / self.rows), math.log(self.rows) + 2
        pairs = [
            (round(k * p) if abs(k * p - round(k * p)) < 0.02 else k * p, price / 2)
            for p in known
            for k in range(2, 13)
        ]
        total = np.log1p(self.power[slowest:] / _FREEDOM).sum(axis=1)
        if len(total) and self.power[slowest + total.argmax()].max() > price:
            peak = self._size / (slowest + total.argmax())
            multiples = [k * peak for k in range(1, 25) if 2.5 * k * peak <= self.rows]
            gains = np.array([self.evidence(p, known) for p in multiples or [peak]])
            best = peak * (1 + np.argmax(gains >= min(gains.max(), 0.9 * gains.max())))
            pairs.append((self._refined(best, peak), price))
        return [(p, price) for p, price in pairs if 2 <= p <= self.rows / 2]

    def _refined(self, period: float, peak: float) -> float:
        """The period nearby whose strong waves have most power, or a whole one as good."""
        k = np.arange(1, min(max(int(period / 2), 1), 200) + 1)
        k = k[(self._at(k / period).max(axis=1) > 6) | (k == round(period / peak))]
        tried = np.r_[round(period), period * (1 + np.linspace(-0.2, 0.2, 201) * peak / self.rows)]
        power = self._at(k / tried[:, None]).sum(axis=(1, 2))
        is_whole = power[0] > 0.997 * power.max() - 3
        return round(period) if is_whole else round(float(tried[power.argmax()]), 5)

    def folded(self) -> dict[int, float]:
        """The short whole period that gains most by folding, with its gain beyond its price."""
        white = self._white[-_FOLDED_ROWS:]
        periods = np.arange(2, min((len(white) + 1) // 2, _FOLDED_PERIODS) + 1)
        prices = np.where(np.isin(periods, USUAL), 2.0, 3.0 + math.log(len(periods) + 1))
        each = np.array([_gains_by_folding(np.array(e), periods) for e in white.T])
        gains = np.logaddexp.reduce(each) - math.log(len(each)) - prices
        return {int(periods[gains.argmax()]): gains.max()} if gains.max() > 0 else {}


def _gains_by_folding(e: Floats, periods: Any) -> Floats:
    """For each period, the nats gained by giving each place in it a random mean of its own."""
    seen = ~np.isnan(e)
    if (count := seen.sum()) < 4:
        return np.zeros(len(periods))
    e, between, groups = e - e[seen].mean(), np.zeros(len(periods)), np.zeros(len(periods))
    _fold(e, periods, between, groups)
    share = np.clip(between / (e[seen] @ e[seen] + 1e-300), 1e-12, 1 - 1e-12)
    chance = np.clip((groups - 1) / (count - 1), 1e-12, 1 - 1e-12)
    gains = chance * np.log(chance / share) + (1 - chance) * np.log((1 - chance) / (1 - share))
    return np.where(share > chance, 0.5 * (count - 1) * gains, 0.0)


@kernel
def _fold(e: Floats, periods: Floats, between: Floats, groups: Floats) -> None:
    """Group the rows by their place in each period, and add up count × mean²."""
    for i in range(len(periods)):
        for first in range(periods[i]):
            total, count = 0.0, 0
            for t in range(first, len(e), periods[i]):
                if not math.isnan(e[t]):
                    total, count = total + e[t], count + 1
            if count:
                between[i] += total * total / count
                groups[i] += 1
