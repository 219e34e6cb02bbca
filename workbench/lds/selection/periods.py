"""Which periods a series has: those of the calendar, and any others that its values show."""

import math
from collections.abc import Sequence

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint
from workbench.lds.local_clock import Clock, clock_positions
from workbench.lds.observations import SeriesSet
from workbench.lds.selection import folding, waves
from workbench.lds.selection.spectrum import Periodograms

_MOST_PERIODS, _ROUNDS, _COLUMNS, _PADDING = 4, 7, 8, 8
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

    Each is taken out before the next is sought.
    """
    z, calendar = _by_the_clock(series), of_calendar(series)
    found: list[float] = []
    if len(z) < 8:
        return []
    if z.shape[1] > _COLUMNS:
        z = z[:, np.argsort(-Periodograms(z, 1).power.max(axis=0))[:_COLUMNS]]
    left, rows = z, np.arange(len(z))
    for _ in range(_ROUNDS):
        period = _next(Periodograms(left, _PADDING), found, calendar)
        if period is None:
            break
        # An overtone may be found before its season, and is then no season of its own.
        found = [p for p in found if p in calendar or not _is_overtone(p, period, len(z))]
        if period not in calendar:
            period = waves.refined(z, period, found)
        if len(found) == _MOST_PERIODS or not _is_new(period, found, len(z)):
            break
        found.append(period)
        left = z - waves.fitted([(z, rows)], found).season.at(rows)
        checkpoint()
    return found


def _next(spectrum: Periodograms, found: list[float], calendar: list[float]) -> float | None:
    """The period that explains the highest peak, or else one whose many weak waves add up.

    One that the calendar does not suggest pays a price, as among so many some fit by chance.
    """
    rows, peak = spectrum.rows, spectrum.peak()
    peak = peak if peak and _is_new(peak, found, rows) else None
    suggested = [p for p in calendar if _is_new(p, found, rows)]
    explaining = [p for p in suggested if peak is None or _has_wave(p, peak, rows)]
    # Of a day and a week the day comes first, and of 52 and 52.18 weeks the clearer.
    gains = {p: spectrum.evidence(p, found) - 0.5 for p in explaining}
    if likely := [p for p, gain in gains.items() if gain > 0]:
        return max((p for p in likely if p < 1.01 * likely[0]), key=gains.__getitem__)
    known = [*found, peak] if peak else found
    multiples = (k * p for p in found if p not in calendar for k in range(2, 25))
    gains = {
        p: spectrum.evidence(p, known) - math.log(rows) - 4
        for p in multiples
        if 2 * p <= rows + 1 and (peak is None or _has_wave(p, peak, rows))
    }
    if gains and max(gains.values()) > 0:
        return max(gains, key=gains.__getitem__)
    period = peak or _folded(spectrum.white[-_FOLDED_ROWS:], () if found else USUAL)
    return period if period and _is_new(period, found, rows) else None


def _folded(white: Floats, usual: tuple[int, ...]) -> int | None:
    """The short whole period that gains most by folding, if that is more than its price."""
    periods = np.arange(2, min((len(white) + 1) // 2, _FOLDED_PERIODS) + 1, dtype=np.int64)
    prices = np.where(np.isin(periods, usual), 2.5, 3.5 + math.log(len(periods) + 1))
    each = np.array([folding.gains(np.array(e), periods) for e in white.T])
    gains = np.logaddexp.reduce(each) - math.log(len(each)) - prices
    return int(periods[gains.argmax()]) if gains.max() > 0 else None


def _has_wave(period: float, wave: float, rows: int) -> bool:
    """Whether the two keep in step. A season's first waves may stray more, as its shape changes."""
    k = max(round(period / wave), 1)
    return abs(1 / wave - k / period) < (max(1.2 / rows, 0.01 / wave) if k <= 3 else 0.4 / rows)


def _is_overtone(short: float, period: float, rows: int) -> bool:
    """A cycle of some length that repeats in a longer one, as a day does in a week, is more."""
    is_own_season = 7 <= short <= period / 2.5 and (short % 1 == 0 or short > 12)
    return short < period and _has_wave(period, short, rows) and not is_own_season


def _is_new(period: float, known: Sequence[float], rows: int) -> bool:
    return not any(_has_wave(p, period, rows) for p in known)


def _by_the_clock(series: SeriesSet) -> Floats:
    """The longest series less its inputs' effect, with each row at its place on the clock."""
    longest = int(np.argmax([len(y) for y in series.arrays]))
    y, index = np.asarray(series.arrays[longest], dtype=float), series.indexes[longest]
    if series.inputs:
        y = y - _effect(y, series.inputs.arrays[longest])
    at = clock_positions(index, len(y))
    z = np.full((np.ptp(at) + 1, y.shape[1]), np.nan)
    z[at - at.min()] = y
    return z


def _effect(y: Floats, u: Floats) -> Floats:
    """Roughly: by a regression on the inputs, as they are and as smoothed at a few rates."""
    X = waves.responses(u, len(u))
    # Steps from row to row, so that a trend does not pass for an effect.
    steps = np.diff(waves.bridged(y), axis=0)
    return X @ np.linalg.lstsq(np.diff(X, axis=0), steps - steps.mean(axis=0))[0]
