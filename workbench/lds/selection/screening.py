"""Which columns have outages, spikes or a step that a fit should set aside."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint
from workbench.lds.anatomy import Screen
from workbench.lds.inference import screened, upsets
from workbench.lds.inference.screened import Screened
from workbench.lds.inference.season import Season
from workbench.lds.inference.upsets import SETTLED, Readings, Upset
from workbench.lds.observations import SeriesSet
from workbench.lds.selection import derived, periods, waves
from workbench.lds.selection.reduction import is_learnable, recent

# Fewer values cannot show that a spike is rare, or that a step is.
FEWEST_FOR_RUNS, FEWEST_FOR_STEP = 40, 100
# The search works on a copy of the data.
_MOST_CELLS = 2_000_000
# Runs are worth setting aside if they add this share to the variance of the jumps, and if
# their own jumps outweigh the other far ones so many times.
_MATTERS, _CLEAR = 0.25, 4


class Screening(NamedTuple):
    """The data as they were ``given``, the screens by column, and each series after them."""

    given: SeriesSet
    screens: dict[int, Screen]
    each: list[Screened]

    @property
    def series(self) -> SeriesSet:
        return screened.holding(self.given, self.each)


def screen(series: SeriesSet) -> Screening | None:
    """None if there is nothing to set aside.

    An upset spoils the season, and the season hides an upset. So each is estimated in turn.
    """
    longest = max(map(len, series.arrays))
    if longest < FEWEST_FOR_RUNS or series.rows * series.n_y > _MOST_CELLS:
        return None
    if not is_learnable(series):
        return None
    calendar = periods.of_calendar(series)
    # A step would have to be the same in a total as in its parts, and in all series of a list.
    may_step = len(series.arrays) == 1 and len(derived.independent(series)) == series.n_y
    found = _screening(series, None, calendar, may_step)
    for _ in range(2):
        latest = recent(replace(found.series if found else series, inputs=None), tuple(calendar))
        if not (seasons := periods.find(latest)):
            return found
        season = waves.estimate(latest, seasons).season
        if season.clock is None:
            season = replace(season, start=max(map(len, latest.arrays)) - longest)
        if not (found := _screening(series, season, calendar, may_step)):
            return None
    return found


def _screening(
    series: SeriesSet, season: Season | None, calendar: list[float], may_step: bool
) -> Screening | None:
    screens, numbers = {}, range(len(series.arrays))
    for j in range(series.n_y):
        own = season and season.of([j])
        columns = [screened.column(series, i, j, own) for i in numbers]
        if made := _screen([c for c in columns if len(c.rows) > SETTLED], calendar, may_step):
            screens[j] = made._replace(column=j, season=screened.as_text(own))
        checkpoint()
    if not screens:
        return None
    found = Screening(series, screens, [Screened.of(series, i, screens) for i in numbers])
    return found if is_learnable(found.series) else None


def _screen(columns: list[Readings], calendar: list[float], may_step: bool) -> Screen | None:
    """The limits for one column of all the series, if what lies past them is rare, and matters."""
    rows = sum(len(each.rows) for each in columns)
    if rows < FEWEST_FOR_RUNS:
        return None
    jumps = np.concatenate([each.without(each.stuck()).changes(1)[1:] for each in columns])
    # Where most values repeat, as in intermittent demand, any change would count as far.
    if np.mean(np.concatenate([np.diff(each.values) for each in columns]) == 0) > 0.5:
        return None
    screen = Screen(0, "", upsets.far(jumps))
    found = [screened.find(each, screen).runs for each in columns]
    runs = [run for each in found for run in each]
    is_regular = any(
        upsets.are_regular(own, each.rows[-1] + 1, calendar)
        for each, own in zip(columns, found, strict=True)
    )
    if not screen.jump or is_regular or upsets.share(runs, rows) > upsets.RARE:
        return None
    calm = [each.without(own) for each, own in zip(columns, found, strict=True)]
    # The longest counts as one row.
    screen = screen._replace(share=upsets.share(runs, rows) + bool(runs) / rows)
    if may_step and rows >= FEWEST_FOR_STEP:
        changes = np.abs(calm[0].changes(SETTLED))
        stepping = screen._replace(step=_limit_for_step(changes))
        step = screened.find(columns[0], stepping).step
        # A long run that comes and goes is two more steps.
        long = [r.size for r in runs if r.stop - r.start >= SETTLED and not r.is_stuck]
        if step and max(long, default=0) < abs(step.size) / 2:
            return stepping._replace(size=step.size)
        # There is none so far, but later rows may bring one.
        screen = screen._replace(step=max(upsets.far(changes), 2 * float(changes.max())))
    return screen if _matter(runs, calm, screen.jump) else None


def _matter(runs: list[Upset], calm: list[Readings], limit: float) -> bool:
    """Whether they add much to the variance, and are not just some among many far jumps."""
    left = np.concatenate([each.changes(1) for each in calm]) ** 2
    added = sum((run.stop - run.start + 1) * run.size**2 for run in runs)
    # Any two jumps may happen to cancel. A stuck value is evidence in each of its rows.
    own = sum((run.stop - run.start if run.is_stuck else 2) * run.size**2 for run in runs)
    return bool(added > _MATTERS * left.sum() and own > _CLEAR * left[left > limit**2].sum())


def _limit_for_step(changes: Floats) -> float:
    """What only the largest change of level exceeds; or 0, since steps that recur are a trait."""
    at = int(changes.argmax())
    others = np.r_[changes[: max(at - 2 * SETTLED, 0)], changes[at + 2 * SETTLED :]]
    limit = max(upsets.far(others), changes[at] / 5)
    return float(limit) if others.max() < min(limit, changes[at] / 2) else 0.0
