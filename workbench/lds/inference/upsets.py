"""Outages, spikes and a step of the level in one column: what a Gaussian model cannot take in.

These are the additive outliers and the level shift of intervention analysis. They are sought in the
column less its season and its drift, so that a model which they have spoiled cannot hide them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from workbench._common.arrays import Floats
from workbench._common.limits import DEAD_TIME

# The rows that show a new level to be one, or a value to be stuck.
SETTLED = 5
# A change is far if it is this many times the size that nine in ten stay below: 6.6 σ, if normal.
FAR = 4.0
# Runs that cover more than this share of the rows, besides the longest, are part of the series.
RARE = 0.03
# So are more far jumps than these, however long it is.
_MOST_JUMPS = 1_000
# Fewer rows than these give a rough idea of what is ordinary, so the limit is raised.
_ENOUGH = 200
# A run is compared with this many times its rows on each side. A step is sized with these lags.
_AROUND, _LAGS = 15, 8


class Upset(NamedTuple):
    """A run of rows to set aside, and their root-mean-square distance from the rows before them."""

    start: int
    stop: int
    size: float
    is_stuck: bool = False


class Step(NamedTuple):
    """From ``row`` on the level is higher by ``size``, which is estimated with this variance."""

    row: int
    size: float
    variance: float


class Readings:
    """The values that are present, and ``left``: those less their season and their drift."""

    def __init__(self, values: Floats, season: Floats | float, inputs: Floats) -> None:
        self._length, self.rows = len(values), np.flatnonzero(~np.isnan(values))
        self.values, self._all = values[self.rows], (values, season, inputs)
        left, lag = (values - season)[self.rows], max(len(self.rows) // 10, 1)
        slopes = (left[lag:] - left[:-lag]) / (self.rows[lag:] - self.rows[:-lag])
        self.left = left - self.rows * (np.median(slopes) if len(slopes) > SETTLED else 0.0)

    def without(self, runs: list[Upset]) -> "Readings":
        """The same, with these rows missing."""
        values, season, inputs = self._all
        return Readings(blanked(values, runs), season, inputs) if runs else self

    def changes(self, width: int) -> Floats:
        """At each value, the mean of the ``width`` from it on, less that of as many before it.

        A level may wander in a gap, so a change across one counts for less. The ends get 0.
        """
        changes = np.zeros(len(self.left))
        if len(changes) >= 2 * width:
            means, reach = sliding_window_view(self.left, width).mean(axis=1), 2 * width - 1
            spans = np.sqrt((self.rows[reach:] - self.rows[:-reach]) / reach)
            changes[width : len(means)] = (means[width:] - means[:-width]) / spans
        return changes

    def stuck(self) -> list[Upset]:
        """Runs of one value that chance would not give, in a column that seldom repeats a value."""
        starts = np.flatnonzero(np.diff(self.values, prepend=np.nan) != 0)
        lengths = np.diff(starts, append=len(self.values))
        short = lengths[lengths < SETTLED]
        ties = (short.sum() - len(short) + 1) / (short.sum() + 2)
        if ties > 0.5 or len(starts) < 2:
            return []
        long = lengths >= max(SETTLED, 1 + math.log(1e-4 / len(self.values)) / math.log(ties))
        pairs = zip(starts[long], lengths[long], strict=True)
        return [self._run(start, start + n)._replace(is_stuck=True) for start, n in pairs]

    def runs(self, limit: float) -> list[Upset]:
        """Those that begin with a jump over ``limit``, and end with a jump back.

        The first few rows need no beginning. The last few need no end, if other jumps came back.
        """
        left, n, jumps = self.left, len(self.left), np.abs(self.changes(1))
        starts = np.flatnonzero(jumps > limit).tolist()
        runs, stop, all_came_back = [], 0, True
        for start in starts if len(starts) <= _MOST_JUMPS else ():
            if start <= stop:
                continue
            level = np.median(left[max(start - 3, 0) : start])
            is_back = np.abs(left[start : start + n // 5 + SETTLED] - level) < 0.75 * limit
            back = start + int(is_back.argmax())
            if back > start and jumps[back] > limit / 2:
                stop = back
            elif not is_back.any() and n - start < SETTLED and all_came_back:
                stop = n
            elif not is_back.any() and start < min(SETTLED, n - 1) and jumps[start + 1] < limit / 2:
                start, stop = 0, start
            else:
                all_came_back = False
                continue
            if self._stands_alone(start, stop, (run := self._run(start, stop)).size):
                runs.append(run)
        return runs

    def step(self, limit: float) -> tuple[Step, list[Upset]] | None:
        """The largest change of level, if it is over ``limit`` and lasts; and the rows half way."""
        changes, left = self.changes(SETTLED), self.left
        at = int(np.abs(changes).argmax())
        if abs(changes[at]) <= limit:
            return None
        width = max(len(left) // 10, SETTLED)
        before, after = left[:at], left[at:]
        near, far = (np.median(after[:k]) - np.median(before[-k:]) for k in (SETTLED, width))
        if not (near and 2 / 3 < far / near < 3 / 2):
            return None
        moved = left - near * (np.arange(len(left)) >= at)
        window = np.arange(at - SETTLED, at + SETTLED)
        off = np.abs(moved[window] - np.median(moved[window])) > max(abs(near) / 8, limit)
        between = [self._run(i, i + 1) for i in window[off].tolist()]
        rough = Step(int(self.rows[at]), float(near), (limit / FAR) ** 2)
        fine = self.without(between)._sized(rough.row, rough.size)
        # A short stretch has too few rows for the regression.
        is_sound = fine.variance < limit**2 and abs(fine.size - near) < abs(near) / 2
        return fine if is_sound else rough, between

    def is_driven(self, rows: list[int]) -> NDArray:
        """Whether each of these rows comes soon after a rare, large move of an input."""
        moves = np.abs(np.diff(self._all[2][: self._length], axis=0))
        usual = np.sort(moves, axis=0)[-min(4 * len(rows) + 2, len(moves))]
        large = np.flatnonzero((moves > 1.5 * usual).any(axis=1)) + 1
        since = np.array(rows, int)[:, None] - large
        return ((since >= -SETTLED) & (since <= min(DEAD_TIME, self._length // 5))).any(axis=1)

    def _stands_alone(self, start: int, stop: int, size: float) -> bool:
        """Whether the rows on both sides have one level, and move far less in as long a time."""
        lag = stop - start
        sides = self.left[:start][-_AROUND * lag :], self.left[stop:][: _AROUND * lag]
        changes = np.concatenate([side[lag:] - side[:-lag] for side in sides])
        if not len(changes) or size <= FAR * np.quantile(np.abs(changes), 0.75):
            return False
        before, after = sides[0][-lag - 2 :], sides[1][: lag + 2]
        is_at_an_end = not (len(before) and len(after))
        return is_at_an_end or bool(abs(np.median(after) - np.median(before)) < size / 2)

    def _run(self, start: int, stop: int) -> Upset:
        beside = self.left[max(start - 3, 0) : start] if start else self.left[stop : stop + 3]
        off = self.left[start:stop] - np.median(beside)
        size = float(np.sqrt(np.mean(off**2)))
        return Upset(int(self.rows[start]), int(self.rows[stop - 1]) + 1, size)

    def _sized(self, row: int, size: float) -> Step:
        """Generalised least squares, with autoregressive errors, by Gauss–Newton steps."""
        lags, after = min(_LAGS, len(self.rows) // 10), (self.rows >= row).astype(float)
        u = self._all[2][self.rows]
        u = (u - u.mean(axis=0)) / (u.std(axis=0) + 1e-300)
        driven = _lagged(u, lags).reshape(len(u), -1)
        known = np.c_[np.vander(self.rows / self._length, 2), driven]
        variance = 0.0
        for _ in range(4):
            left = self.left - size * after
            left = (left - left.mean()) / (unit := left.std() + 1e-300)
            X = np.c_[_lagged(left, lags)[:, 1:], known]
            weights = np.linalg.lstsq(X, left)[0]
            shape = _lagged(after, lags) @ np.r_[1, -weights[:lags]]
            shape -= X @ np.linalg.lstsq(X, shape)[0]
            errors, information = unit * (left - X @ weights), shape @ shape + 1e-9
            size, variance = size + errors @ shape / information, errors.var() / information
        return Step(row, float(size), float(variance))


def _lagged(values: Floats, lags: int) -> Floats:
    """Each row's value and the ``lags`` before it, along a last axis. The first is held."""
    held = np.concatenate([np.repeat(values[:1], lags, axis=0), values])
    return sliding_window_view(held, lags + 1, axis=0)[..., ::-1]


def blanked(values: Floats, runs: list[Upset]) -> Floats:
    """A copy, with NaN in these rows."""
    values = np.array(values, float)
    for run in runs:
        values[run.start : run.stop] = np.nan
    return values


def far(changes: Floats) -> float:
    """The size past which such a change is no ordinary one."""
    caution = math.sqrt(max(_ENOUGH / len(changes), 1))
    return FAR * caution * float(np.quantile(np.abs(changes), 0.9))


def share(runs: list[Upset], rows: int) -> float:
    """How much of the rows they cover. The longest is left out: once is no habit."""
    return sum(sorted(run.stop - run.start for run in runs)[:-1]) / rows


def are_regular(runs: list[Upset], rows: int, periods: list[float]) -> bool:
    """Whether they are alike, and evenly spaced all through the series, as a season's peaks are."""
    starts, sizes = [run.start for run in runs], np.array([run.size for run in runs])
    if len(runs) < 2 or np.mean(np.abs(np.log2(sizes / np.median(sizes))) < 1) <= 0.6:
        return False
    spaces = np.diff(starts)
    space = np.median(spaces)
    slack = 0.02 * space + 1
    is_period = len(starts) > 2 or any(abs(space - p) <= slack for p in periods)
    is_even = np.mean(np.abs(spaces - space) <= slack) > 0.6
    return bool(is_period and is_even and max(starts[0], rows - starts[-1]) <= space + slack)
