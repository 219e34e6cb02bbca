"""The rule by which a stream's running surprise stands out, for symbols and for rows alike."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from workbench._common.arrays import Floats, Ints

# The running surprise is a mean over RECENT items. The USUAL items before those are its baseline,
# once there are FEWEST of them.
RECENT, USUAL, FEWEST = 20, 300, 50
# A verdict rests on the baseline's items, and their caps on as many again.
_REACH = 2 * USUAL + RECENT
STANDARD_ERRORS = 6.0
# In nats. Without this floor, a stream that is nearly certain would raise alarms over nothing.
LEAST_SPREAD = 0.5
# In the baseline, an item counts at most this many nats above the 95th percentile. Otherwise one
# wild value would hide every change for the next USUAL items.
_CAP = 5.0
# An impossible item has an infinite surprise, and counts as this.
_HUGE = 1e6

RULE = (
    f"Marked where the mean of the last {RECENT} is over {STANDARD_ERRORS:g} standard errors "
    f"above that of the {USUAL} before them."
)


class Alarms(NamedTuple):
    """An entry for each item. ``limit`` is NaN while the baseline is too short."""

    running: Floats
    limit: Floats
    marked: NDArray[np.bool_]

    @property
    def starts(self) -> Ints:
        """Where each alarm begins. Marks that are at most RECENT items apart are one alarm."""
        marks = np.flatnonzero(self.marked)
        return marks[np.diff(marks, prepend=-RECENT - 1) > RECENT]


def remembered(baseline: Floats, surprise: Floats) -> Floats:
    """What a learner keeps, and saves, to judge its later items: its latest surprises."""
    return np.concatenate([baseline, surprise[~np.isnan(surprise)]])[-_REACH:]


def alarms(
    surprise: ArrayLike, earlier: Alarms | None = None, *, baseline: ArrayLike = ()
) -> Alarms:
    """Judge each item's surprise, in nats, by the items up to it. NaN is skipped, as missing.

    ``baseline`` is what was `remembered` of the stream before these items. ``earlier`` is the
    verdict on more or fewer of the same items, which saves time.
    """
    values = np.asarray(surprise, dtype=float)
    done = min(len(earlier.running), len(values)) if earlier else 0
    if earlier and done == len(values):
        return Alarms._make(each[:done] for each in earlier)
    before = remembered(np.asarray(baseline, dtype=float), values[:done])
    new = Alarms._make(each[len(before) :] for each in _judged(np.append(before, values[done:])))
    if not earlier:
        return new
    return Alarms._make(np.append(old[:done], more) for old, more in zip(earlier, new, strict=True))


def with_expectation(judged: Alarms, expected: Floats, spread: float) -> Alarms:
    """While there is no baseline, a model that is already known can stand in for one.

    It expects each item's surprise to have the mean ``expected``, and the standard deviation
    ``spread``. The sum of the last RECENT may exceed its expectation by the usual margin.
    """
    if not len(early := np.flatnonzero(np.isnan(judged.limit))):
        return judged
    window = pd.Series(expected[: early[-1] + 1]).dropna().rolling(RECENT, min_periods=1)
    margin = STANDARD_ERRORS * max(spread, LEAST_SPREAD) * RECENT**0.5
    limit = judged.limit.copy()
    limit[early] = ((window.sum() + margin) / window.count()).reindex(early).ffill()
    return Alarms(judged.running, limit, judged.running > limit)


def _judged(surprise: Floats) -> Alarms:
    values = pd.Series(np.clip(surprise, -_HUGE, _HUGE))
    known = values.dropna()
    running = known.rolling(RECENT, min_periods=1).mean()
    cap = known.rolling(USUAL, min_periods=1).quantile(0.95, interpolation="lower") + _CAP
    usual = known.clip(upper=cap).shift(RECENT).rolling(USUAL, min_periods=FEWEST)
    error = usual.std().clip(lower=LEAST_SPREAD) * (1 / RECENT + 1 / usual.count()).pow(0.5)
    limit = usual.mean() + STANDARD_ERRORS * error
    mean, most = (each.reindex(values.index).ffill().to_numpy() for each in (running, limit))
    return Alarms(mean, most, mean > most)
