"""Which seasons are worth trying: those of the calendar, or those that the data show."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats, Ints
from workbench._common.calendar import usual_step
from workbench._common.jit import kernel
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.structural.channel import channel, errors, estimate
from workbench.lds.structural.forms import Form

# One channel's one-step errors, and the rows at which its series stop.
Errors = tuple[Floats, Ints]

_LONGEST = 400
_USUAL = 4, 7, 12, 24, 52
# A season with more harmonics than a year of weeks has keeps only its strongest.
_ALL_HARMONICS, _STRONGEST = 26, 16


def period_of(y: Any) -> int | None:
    """The likeliest period, without a whole fit: from the dates, or else from the data.

    Parameters
    ----------
    y
        One series or several, as for `fit`.

    Returns
    -------
    int or None
    """
    series = as_series(y)
    if dated := from_dates(series):
        return dated[0]
    channels = [channel(series, j, 5 * _LONGEST) for j in range(series.n_y)]
    left = [(errors(data, estimate(data, Form("a steady slope"))), data.ends) for data in channels]
    return next(iter(from_errors(left)), None)


def from_dates(series: SeriesSet) -> list[int]:
    """The rows in a day, a week or a year, shortest first, if the series is longer than that."""
    index = series.indexes[int(np.argmax([len(y) for y in series.arrays]))]
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if index is None or index.inferred_type not in ("datetime64", "date") or index.hasnans:
        return []
    times = pd.DatetimeIndex(index).tz_localize(None)
    seconds = np.diff(times.to_numpy()) / np.timedelta64(1, "s")
    days = usual_step(seconds) / 86_400
    weekdays = times.day_of_week.nunique()
    if days < 0.9:
        # Counted, since the rows may keep to opening hours.
        a_day = int(
            np.median(np.unique(times.normalize(), return_counts=True)[1][1:-1].tolist() or 0)
        )
        periods = [a_day, a_day * weekdays]
    elif days < 1.1:
        periods = [weekdays, round(365 * weekdays / 7)]
    else:
        periods = [round(365.25 / days)]
    return sorted({p for p in periods if 2 <= p <= len(times) / 1.5})


def from_errors(
    channels: Sequence[Errors], among: Sequence[int] = (), least: float = 0.0
) -> dict[int, float]:
    """The one or two periods that best explain the errors, each with the price of finding it.

    The price is in nats: among many periods, some will fit by chance. A period must gain
    ``least`` nats beyond its price.
    """
    longest = max(int(np.diff(ends, prepend=0).max()) for _, ends in channels)
    periods = np.array(among or range(2, min(longest // 2, _LONGEST) + 1), dtype=np.int64)
    prices = np.where(np.isin(periods, among or _USUAL), 1.0, 2.0 + math.log(len(periods) + 1))
    gains = sum(_evidence(*each, periods) for each in channels) - prices
    best = [i for i in np.argsort(-gains)[:2] if gains[i] > max(0.7 * gains.max(), least)]
    return {int(periods[i]): float(prices[i]) for i in best}


def harmonics(period: int, left: Errors, most: int) -> tuple[int, ...]:
    """All that a period has, or else up to ``most``: the first and those strong in the errors."""
    if period // 2 <= min(most, _ALL_HARMONICS):
        return tuple(range(1, period // 2 + 1))
    power = np.zeros(period // 2 + 1)
    for e in np.split(np.nan_to_num(left[0]), left[1][:-1]):
        power += np.abs(np.fft.rfft(np.bincount(np.arange(len(e)) % period, e, period))) ** 2
    strong = np.flatnonzero(power[2:] > math.log(period) * np.median(power[1:]) / math.log(2)) + 2
    strongest = strong[np.argsort(-power[strong])][: min(most, _STRONGEST) - 1]
    return (1, *sorted(strongest.tolist()))


def _evidence(e: Floats, ends: Ints, periods: Ints) -> Floats:
    """For each period, the nats gained by giving each place in it a random mean of its own."""
    seen = ~np.isnan(e)
    if (count := seen.sum()) < 4:
        return np.zeros(len(periods))
    e, between, groups = e - e[seen].mean(), np.zeros(len(periods)), np.zeros(len(periods))
    _fold(e, ends, periods, between, groups)
    share = np.clip(between / (e[seen] @ e[seen] + 1e-300), 1e-12, 1 - 1e-12)
    chance = np.clip((groups - 1) / (count - 1), 1e-12, 1 - 1e-12)
    gains = chance * np.log(chance / share) + (1 - chance) * np.log((1 - chance) / (1 - share))
    return np.where(share > chance, 0.5 * (count - 1) * gains, 0.0)


@kernel
def _fold(e: Floats, ends: Ints, periods: Ints, between: Floats, groups: Floats) -> None:
    """Group each series' rows by their place in each period, and add up count × mean²."""
    for i in range(len(periods)):
        start = 0
        for end in ends:
            for first in range(start, min(start + periods[i], end)):
                total, count = 0.0, 0
                for t in range(first, end, periods[i]):
                    if not math.isnan(e[t]):
                        total, count = total + e[t], count + 1
                if count:
                    between[i] += total * total / count
                    groups[i] += 1
            start = end
