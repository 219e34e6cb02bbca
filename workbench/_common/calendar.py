"""How the times in an index are spaced: what comes next, and what is irregular.

Months differ in length and trading days skip weekends, yet both are regular. So times are first
measured on a `Ruler` of their own calendar, on which regular times are one step apart.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats, Ints
from workbench._common.limits import VALUES

_DAY = pd.Timedelta(days=1)
_DAYS_IN_MONTH = 365.2425 / 12
_HALF_MONTHS = (pd.offsets.SemiMonthBegin(), pd.offsets.SemiMonthEnd())
_MONTHS = (pd.offsets.MonthEnd(), pd.offsets.BMonthEnd(), pd.offsets.BMonthBegin())

# Times count as even if each step is this near the usual one, as a fraction of it,
_JITTER = 0.15
# or if each time is this near an even grid, as rounded times are.
_ROUNDING = 0.2
# Times with gaps count as regular only if there is one in every so many steps.
_SPARSEST = 20


class Ruler(NamedTuple):
    """``places`` counts each time in usual steps, with the last at 0. ``at`` is its inverse."""

    places: Floats
    at: Callable[[Floats], pd.Index]


def ruler(index: pd.Index) -> Ruler | None:
    """None unless the index holds times or numbers, and none of them is missing."""
    if not _holds_times(index) or index.hasnans or not len(index):
        return None
    if isinstance(index, pd.DatetimeIndex):
        units, at = _months(index) or _weekdays(index) or _wall_clock(index) or _elapsed(index)
    else:
        units, at = _elapsed(index)
    if not np.isfinite(units).all():
        return None
    step = usual_step(np.diff(units))
    if index.dtype.kind == "f" and len(index) > 1:
        # In 0.33, 0.67, 1.00 each step is rounded, and their mean is not.
        steps = np.abs(np.diff(units))
        near = steps[np.abs(steps - step) < 2 * _ROUNDING * step]
        step = near.mean() if len(near) else step
    return Ruler(units / step, lambda places: at(places * step).rename(index.name))


def continued(index: pd.Index, steps: int) -> pd.Index:
    """The next ``steps`` times on the index's own calendar, or row numbers if it has none."""
    index = _with_dates(index)
    times = _next_times(index, steps)
    # A zone that moves across the date line skips a day, which then falls on the next.
    is_doubled = getattr(times, "tz", None) and not times.is_unique
    return _next_times(index, steps + 1).unique()[:steps] if is_doubled else times


def _next_times(index: pd.Index, steps: int) -> pd.Index:
    if frequency := _frequency(index):
        return _at_frequency(index, frequency, steps)
    if isinstance(index, pd.PeriodIndex) and len(index) == 1 and not index.hasnans:
        return pd.period_range(index[-1] + 1, periods=steps, name=index.name)
    scale = ruler(index)
    if scale is None or (index.dtype.kind in "mM" and not scale.places.any()):
        return pd.RangeIndex(len(index), len(index) + steps)
    direction = -1.0 if np.sign(np.diff(scale.places)).sum() < 0 else 1.0
    return scale.at(direction * np.arange(1, steps + 1, dtype=float))


def unevenness(index: pd.Index, *, may_close: bool = True) -> str | None:
    """What keeps the rows from being equal steps forward in time, and the remedy, if anything.

    If the series ``may_close``, the hours that it always skips do not count.
    """
    index = _with_dates(index)
    if len(index) < 2 or not _holds_times(index) or _numbers_rows(index):
        return None
    times = "The times" if index.name is None else f"The times in {index.name!r}"
    rule = "A model takes each row as one step forward."
    if (scale := ruler(index)) is None:
        return f"{times} have missing values. {rule} Fill in those times, or drop their rows."
    steps = np.diff(scale.places)

    def first(faults: Any) -> str:
        pair = index[int(faults.argmax()) :][:2].astype(str)
        return f"{pair[0]} is followed by {pair[1]}"

    if (steps < 0).any():
        fault = "are out of order" if (steps > 0).any() else "are in descending order"
        return f"{times} {fault}: {first(steps < 0)}. {rule} Sort the rows with sort_index()."
    if (steps == 0).any():
        return (
            f"{times} repeat: {first(steps == 0)}. {rule} Give several series as a list, or "
            "average the repeats with groupby(level=0).mean()."
        )
    uneven = np.abs(steps - 1) > _JITTER
    off_grid = scale.places - np.linspace(scale.places[0], 0, len(index))
    is_rounded = max(np.ptp(off_grid), np.abs(steps - 1).max()) < 2 * _ROUNDING
    if not uneven.any() or is_rounded or _frequency(index):
        return None
    if may_close and (gaps := absent_times(index, VALUES)) and not len(gaps.times):
        return None
    return (
        f"{times} are unevenly spaced at {uneven.sum():,} of {len(steps):,} steps: "
        f"{first(uneven)}. {rule} Add rows of NaN for the gaps with asfreq(), or make the "
        "times even with resample()."
    )


class AbsentSteps(NamedTuple):
    """The steps from the first time to each ``given`` one, and to each of the absent ``times``."""

    given: Ints
    absent: Ints
    times: pd.Index


def absent_times(index: pd.Index, most: float) -> AbsentSteps | None:
    """The times that a regular index skips, other than at hours when it is never open.

    None if it skips no step, is not regular, or spans over ``most`` steps.
    """
    if (scale := ruler(index)) is None:
        return None
    steps = np.diff(scale.places)
    whole = np.rint(steps)
    if whole.min() < 1 or whole.max() < 2 or np.abs(steps - whole).max() > _JITTER:
        return None
    if whole.sum() > min(_SPARSEST * len(index), most):
        return None
    given = np.r_[0, np.cumsum(whole)].astype(np.int64)
    absent = np.setdiff1d(np.arange(given[-1]), given)
    times = scale.at(np.interp(absent, given, scale.places))
    kept = is_open(times, index)
    return AbsentSteps(given, absent[kept], times[kept])


def local_times(index: pd.Index | None, zone: str | None = None) -> pd.DatetimeIndex | None:
    """What the clock on the wall showed, in ``zone`` or the index's own. None without dates."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if index is None or index.inferred_type not in ("datetime64", "date") or index.hasnans:
        return None
    times = pd.DatetimeIndex(index)
    return (times.tz_convert(zone) if zone and times.tz else times).tz_localize(None)


def is_open(times: pd.Index, index: pd.Index) -> Any:
    """False at the hours, and on the weekdays, that rows less than a day apart always skip."""
    found = np.ones(len(times), bool)
    new, seen = local_times(times), local_times(index[-20_000:])
    if new is None or seen is None or len(seen) < 3:
        return found
    seconds = [(each - seen[0]).total_seconds().to_numpy() for each in (new, seen)]
    day, step, span = _DAY.total_seconds(), usual_step(np.diff(seconds[1])), seconds[1][-1]
    if step < day and day % step == 0 and span > 3 * day:
        found &= np.isin(*(np.rint(each / step) % (day / step) for each in seconds))
    weekdays = seen.day_of_week
    if step < day and span > 10 * day:
        found &= np.isin(new.day_of_week, weekdays.unique())
    elif step < day and weekdays.max() == 4 and (np.diff(weekdays) == -4).any():
        # A weekend need show itself only once.
        found &= new.day_of_week < 5
    return found


def _with_dates(index: pd.Index) -> pd.Index:
    is_dates = index.dtype == object and index.inferred_type == "date"
    return pd.DatetimeIndex(index) if is_dates else index


def _holds_times(index: pd.Index) -> bool:
    return index.dtype.kind in "iufmM" or isinstance(index, pd.PeriodIndex)


def _numbers_rows(index: pd.Index) -> bool:
    """Whether it is pandas' default index, perhaps left over from before the rows were sorted."""
    if isinstance(index, pd.RangeIndex):
        return index.name is None or index.step > 0
    is_plain = index.name is None and index.dtype.kind == "i" and not index.hasnans
    return is_plain and np.array_equal(np.sort(index), np.arange(len(index)))


def _frequency(index: pd.Index) -> Any:
    """The frequency that the index declares, or one that only pandas can infer."""
    if not isinstance(index, pd.DatetimeIndex) or not len(index):
        return None
    inferred = index.freq or pd.DatetimeIndex(index, freq="infer").freq
    is_unusual = isinstance(inferred, pd.offsets.BusinessHour | pd.offsets.WeekOfMonth)
    return inferred if index.freq or is_unusual else None


def _at_frequency(index: pd.DatetimeIndex, frequency: Any, steps: int) -> pd.DatetimeIndex:
    """Hours and shorter steps are durations. Days and longer ones keep to the local clock."""
    is_duration = isinstance(frequency, pd.offsets.Tick) and frequency.rule_code != "D"
    last = index[-1] if is_duration else _local(index)[-1]
    times = pd.date_range(last, periods=steps + 1, freq=frequency, name=index.name)[1:]
    return times if is_duration else _like(index, times)


def usual_step(steps: Floats) -> float:
    """The median size of the steps that move, and the smaller one if there are two."""
    sizes = np.abs(steps[np.abs(steps) > 0])
    return float(np.quantile(sizes, 0.5, method="lower")) if len(sizes) else 1.0


def _elapsed(index: pd.Index) -> Ruler:
    """In the index's own unit. Integers are subtracted exactly, since a float may not hold them."""
    if index.dtype.kind == "f":
        values = index.to_numpy(float)
        return Ruler(values - values[-1], lambda units: pd.Index(values[-1] + units))
    ticks = index.to_numpy(np.int64) if index.dtype.kind in "iu" else index.asi8

    def at(units: Floats) -> pd.Index:
        new = ticks[-1] + np.rint(units).astype(np.int64)
        if isinstance(index, pd.PeriodIndex):
            return pd.PeriodIndex.from_ordinals(new, freq=index.freq)
        if index.dtype.kind == "m":
            return pd.Index(new.view(index.dtype))
        return pd.Index(new, dtype=None if index.dtype.kind in "iu" else index.dtype)

    return Ruler((ticks - ticks[-1]).astype(float), at)


def _local(index: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The times by the local clock. On a day that skips the usual hour, it counts as kept."""
    if index.tz is None:
        return index
    local = index.tz_localize(None)
    usual = local.normalize() + (local - local.normalize()).value_counts().index[0]
    return local.where(_like(index, usual) != index, usual)


def _days(index: pd.DatetimeIndex) -> Floats:
    """Days from the last time, by the local clock."""
    local = _local(index)
    return ((local - local[-1]) / _DAY).to_numpy()


def _like(index: pd.DatetimeIndex, local: Any) -> pd.DatetimeIndex:
    """Times by the local clock, in the unit and the zone of ``index``.

    An hour or a day that the zone skips becomes the next. Of an hour that it repeats, the first
    counts.
    """
    times = pd.DatetimeIndex(local).as_unit(index.unit)
    noons = times.normalize() + _DAY / 2
    is_skipped = noons.tz_localize(index.tz, ambiguous=True, nonexistent="NaT").isna()
    times = times.where(~is_skipped, times + _DAY).as_unit(index.unit)
    return times.tz_localize(index.tz, ambiguous=True, nonexistent="shift_forward")


def _months(index: pd.DatetimeIndex) -> Ruler | None:
    """For times that keep their place in the month: half months, months, quarters and years."""
    days = _days(index)
    if (step := usual_step(np.diff(days))) < 13:
        return None
    local = _local(index)
    last, distinct = local[-1], local.unique()
    same_day = pd.DateOffset(months=1, day=int(local.day.max()) if last.is_month_end else last.day)
    offsets = _HALF_MONTHS if step < 20 else _MONTHS if local.day.nunique() > 1 else _MONTHS[:1]
    offset = next((each for each in offsets if all(map(each.is_on_offset, distinct))), None)
    months = days / _DAYS_IN_MONTH * (2 if step < 20 else 1)
    near = np.abs(months - np.rint(months)) < 0.3
    # Dates may wander by a few days, unless they are every 28 or 30 days exactly.
    may_wander = step >= 27 and near.mean() >= 0.9 and (days % step).any()
    if offset is None and local.day.nunique() > 1 and not may_wander:
        return None

    def at(units: Floats) -> pd.Index:
        return _like(index, [last + round(count) * (offset or same_day) for count in units])

    return Ruler(np.where(near, np.rint(months), months), at)


def _weekdays(index: pd.DatetimeIndex) -> Ruler | None:
    """For daily times that leave out the same days of each week, such as Saturday and Sunday."""
    days = _days(index)
    if not 0.9 < usual_step(np.diff(days)) < 5 or np.abs(days - np.rint(days)).max() > 0.1:
        return None
    last = _local(index)[-1]
    origin = np.datetime64(last.date())
    dates = origin + np.rint(days).astype(int)
    seen = np.bincount((last.day_of_week + np.rint(days).astype(int)) % 7, minlength=7)
    # A working week other than Monday to Friday must show itself twice.
    week = seen > 0 if seen[seen > 0].min() > 1 else np.arange(7) < 5
    units = np.busday_count(dates.min(), dates, weekmask=week.tolist()).astype(float)
    if (
        seen[~week].any()
        or usual_step(np.diff(units)) > 1
        or np.ptp(units) == np.ptp(np.rint(days))
    ):
        return None

    def at(units: Floats) -> pd.Index:
        new = np.busday_offset(origin, np.rint(units).astype(int), weekmask=week.tolist())
        return _like(index, pd.DatetimeIndex(new) + (last - last.normalize()))

    return Ruler(units - units[-1], at)


def _wall_clock(index: pd.DatetimeIndex) -> Ruler | None:
    """For times that keep to the local clock when daylight saving starts or ends."""
    if index.tz is None:
        return None
    local = _elapsed(_local(index))
    by_clock, by_duration = (
        np.count_nonzero(np.abs(np.diff(units)) != usual_step(np.diff(units)))
        for units in (local.places, _elapsed(index).places)
    )
    if by_clock > by_duration or (
        by_clock == by_duration and usual_step(np.diff(_days(index))) < 1
    ):
        return None
    return Ruler(local.places, lambda units: _like(index, local.at(units)))
