"""How far each frequency of a series stands out from the noise around it."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from workbench._common.arrays import Floats
from workbench.lds.selection import waves

# The noise at a frequency is the median of this many neighbours, which is worth about a third.
_BLOCK, _FREEDOM = 24, 8


class Periodograms:
    """The columns' periodograms, each over the level of its noise at that frequency.

    They are read ``padding`` times from one Fourier frequency to the next. ``white`` is the series
    that has these periodograms.
    """

    def __init__(self, z: Floats, padding: int) -> None:
        seen = ~np.isnan(z)
        z = waves.bridged(z)
        line = np.linalg.qr(np.vander(np.arange(len(z), dtype=float), 2))[0]
        size = np.abs(z).max(axis=0)
        z -= line @ (line.T @ z)
        # Less a share of the row before, so that slow swings do not leak over all frequencies.
        z = z[1:] - z[:-1] * np.vecdot(z[1:].T, z[:-1].T) / (np.vecdot(z.T, z.T) + 1e-300)
        z = np.where(seen[1:], z, 0.0)
        z = seen[1:] * (z - z.mean(axis=0)) * (z.std(axis=0) > 1e-12 * size)
        # A spike would hide every wave under its own flat spectrum.
        reach = 4 * np.quantile(np.abs(z), 0.995, axis=0, method="lower")
        z = np.clip(z, -reach, reach)
        self.rows, self._size = len(z), next_fast_len(padding * len(z), real=True)
        F = rfft(z, self._size, axis=0)
        F /= np.sqrt(self._noise(np.abs(F) ** 2, padding))
        self.power = np.abs(F) ** 2
        self.white = np.where(seen[1:], irfft(F, self._size, axis=0)[: len(z)], np.nan)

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
            frequencies = frequencies[np.abs(off) * self.rows > 1.4]
        if not len(frequencies):
            return -math.inf
        # Each wave is absent, or has one of these strengths. The noise is known only roughly.
        power, scales = self._at(frequencies)[..., None], np.array([1, 1, 1, 4, 30, 300.0])
        ratios = ((_FREEDOM + power) / (_FREEDOM + power / scales)) ** (_FREEDOM + 1) / scales
        each = np.cumsum(np.log(ratios.mean(axis=2)), axis=0)
        counts = np.arange(1, len(each) + 1)[:, None]
        columns = (each - np.log(counts)).max(axis=0)
        return float(np.logaddexp.reduce(columns) - math.log(len(columns)))

    def peak(self) -> float | None:
        """The period of the highest peak, if chance would hardly give it."""
        slowest = math.ceil(2.3 * self._size / self.rows)
        total = np.log1p(self.power[slowest:] / _FREEDOM).sum(axis=1)
        if not len(total):
            return None
        highest = slowest + int(total.argmax())
        nats = _FREEDOM * np.log1p(self.power[highest].max() / _FREEDOM)
        return self._size / highest if nats > math.log(self.rows) + 4 else None
