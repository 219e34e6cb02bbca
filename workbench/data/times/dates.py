"""A column of text as dates: of its possible readings, the one that makes the best index."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workbench._common.arrays import Floats, Ints
from workbench._common.calendar import ruler
from workbench.data.tables import spellings
from workbench.data.tables.cells import MISSING_LABELS
from workbench.data.tables.columns import Table

Days = NDArray[np.datetime64]

_FIRST_YEAR, _LAST_YEAR = 1_000, 2_999
_ISO = re.compile(r"[12]\d{3}-\d\d-\d\d(?:[ T][\d:.]+(Z|[+-]\d\d:?\d\d)?)?")
_DAY_NAME = re.compile(r"(?i)date|datum|day")
_NO_DAY = np.datetime64("NaT", "D")
# A rare order is taken only where it has this `credit`, and only this much settles a doubt.
CREDIBLE = 0.45
_RARE = ("ymd", "yz", "yw", "wy", "yq", "qy", "md", "dm")


class Dates(NamedTuple):
    """``periods`` has each row's finest field, such as ``m`` for a month, if they differ."""

    times: pd.DatetimeIndex
    periods: NDArray[np.str_] | None = None


class _Reading(NamedTuple):
    """The distinct dates of a column, with their numbers taken in one order."""

    order: str
    days: Days
    seconds: Ints
    periods: NDArray[np.str_]
    lacks_century: bool

    @property
    def known(self) -> Days:
        return self.days[~np.isnat(self.days)]


def read_dates(table: Table, name: str, dayfirst: bool | None) -> Dates:
    """The column as dates, with NaT for each cell that gives none."""
    # The usual case needs none of the slow work below.
    with suppress(ValueError):
        return Dates(_iso(table, name))
    rows, distinct = pd.factorize(table.columns[name].astype(object))
    (codes, days), clocks, zones = (
        pd.factorize(np.array(part, object))
        for part in zip(*map(spellings.split, distinct), strict=True)
    )
    reading = _best(table, name, _readings(days, dayfirst), codes[rows])
    seconds = np.array([spellings.seconds(clock or "0:00") for clock in clocks[1]])[clocks[0]]
    offsets = np.array([spellings.offset(zone) for zone in zones[1]])[zones[0]]
    local = reading.days[codes] + durations(reading.seconds[codes] + seconds).to_numpy()
    is_mixed = len(set(reading.periods) - {""}) > 1
    periods = reading.periods[codes][rows] if is_mixed else None
    local = _in_century(local[rows]) if reading.lacks_century else local[rows]
    times = _zoned(pd.DatetimeIndex(local), offsets[rows])
    if reading.lacks_century and times.max().year > date.today().year:
        table.notes.append(
            f"The years in {name!r} were read as {times.min().year} to {times.max().year}. If the "
            "century is wrong, write them with four digits."
        )
    return Dates(times, periods)


def formatted(cells: NDArray[Any], time_format: str) -> pd.Index:
    """The cells as ``strptime`` reads them, or as durations if the format has no date.

    There is one more code, ``%q`` for the quarter.
    """
    codes = set(re.findall("%(.)", time_format))
    has_year = bool(codes & set("YyGcx"))
    if not has_year and (codes & set("bBmdjqUVW") or not codes):
        raise ValueError(
            f"The format {time_format!r} has no year, which is %Y, or %y for two digits. Correct "
            "time_format=, or leave it out."
        )
    # strptime places a week only by one of its days.
    monday = bool(codes & set("UVW")) and not codes & set("aAuw")
    pattern = time_format.replace("%Y", "%G") if "V" in codes else time_format

    def parse(cell: str) -> datetime | None:
        try:
            time = datetime.strptime(
                cell + " 1" * monday, pattern.replace("%q", "%m") + " %u" * monday
            )
            time = time.replace(month=3 * time.month - 2) if "q" in codes else time
        except (ValueError, re.error):
            return None
        return time if _FIRST_YEAR <= time.year <= _LAST_YEAR else None

    rows, distinct = pd.factorize(cells.astype(object))
    times = list(map(parse, distinct))
    local = np.array([time and time.replace(tzinfo=None) for time in times], "datetime64[us]")
    if not has_year:
        return pd.TimedeltaIndex(local - np.datetime64("1900-01-01"))[rows]
    offsets = pd.to_timedelta([time and time.utcoffset() for time in times]).total_seconds()
    local = _in_century(local[rows]) if "y" in codes else local[rows]
    return _zoned(pd.DatetimeIndex(local), offsets.to_numpy()[rows])


def durations(seconds: Floats) -> pd.TimedeltaIndex:
    return pd.TimedeltaIndex(np.rint(seconds * 1e6).astype("timedelta64[us]"))


def credit(times: NDArray[Any]) -> float:
    """How good an index the times make: 1 if they are in order and evenly spaced, and 0 at worst.

    It is the share of their path that leads straight from end to end, times the share of the
    steps between the ends that they fill. Repeats do not count.
    """
    distinct = pd.Index(times).dropna().unique()
    if len(distinct) < 3 or (scale := ruler(distinct.sort_values())) is None:
        return 0.0
    places = scale.places[distinct.argsort().argsort()]
    span = np.ptp(places)
    return float(span / np.abs(np.diff(places)).sum() * min(1, len(places) / (span + 1)))


def _iso(table: Table, name: str) -> pd.DatetimeIndex:
    """Times such as 2024-01-31 14:30, with one offset or none. Any others raise ValueError."""
    cells, matches = table.columns[name], list(map(_ISO.fullmatch, table.sample(name)))
    [zone] = {match and (match[1] or "") for match in matches}
    if zone is None or not np.strings.endswith(cells, zone).all():
        raise ValueError
    cells = np.strings.replace(cells, zone, "") if zone else cells
    times = pd.DatetimeIndex(pd.to_datetime(cells.astype(object), format="ISO8601", cache=False))
    if not _FIRST_YEAR <= times.min().year <= times.max().year <= _LAST_YEAR:
        raise ValueError
    return _zoned(times, np.array([spellings.offset(zone)]))


def _readings(days: NDArray[Any], dayfirst: bool | None) -> list[_Reading]:
    """One for each order that some date allows. A date that does not allow it keeps its own."""
    spelt = [spellings.spelling(day if day not in MISSING_LABELS else "") for day in days]
    by_shape: dict[tuple[str, ...], list[int]] = {}
    for row, (shape, _) in enumerate(spelt):
        if spellings.orders(shape):
            by_shape.setdefault(shape, []).append(row)
    allowed = list(map(spellings.orders, by_shape))
    orders = [order for order in spellings.ORDERS if any(order in each for each in allowed)]
    if dayfirst is not None and {"dmy", "mdy"} <= set(orders):
        orders = ["dmy" if dayfirst else "mdy"]
    readings: dict[tuple[str, ...], _Reading] = {}
    for order in orders or ["y"]:
        taken = tuple(order if order in each else each[0] for each in allowed)
        if taken in readings:
            continue
        fields = {field: np.full(len(days), -1) for field in "yzhqmwjdHMS"}
        for rows, own in zip(by_shape.values(), taken, strict=True):
            numbers = np.array([spelt[row].numbers for row in rows])
            for field, values in zip(own + "HMS", numbers.T, strict=False):
                fields[field][rows] = values
        readings[taken] = _assembled(order, fields)
    return list(readings.values())


def _assembled(order: str, fields: dict[str, Ints]) -> _Reading:
    """The dates that the fields give, where -1 is no value. A period stands for its first day."""
    y, z, h, q, m, w, j, d, H, M, S = fields.values()
    if "y" not in order:
        y = np.where(m < 0, -1, 2000)
    is_short = (y >= 0) & (y < 100)
    y[is_short] = _with_century(y[is_short])
    month = np.select([m >= 0, q >= 0, h >= 0], [m, 3 * q - 2, 6 * h - 5], 1)
    start = (12 * (y - 1970) + month - 1).astype("datetime64[M]")
    days = start.astype("datetime64[D]") + np.select([d >= 0, j >= 0], [d - 1, j - 1], 0)
    is_valid = (y >= _FIRST_YEAR) & (y <= _LAST_YEAR) & (month >= 1) & (month <= 12)
    is_valid &= np.where(j >= 0, days.astype("M8[Y]") == start, days.astype("M8[M]") == start)
    is_valid &= ((z < 0) | (z % 100 == (y + 1) % 100)) & (H <= 24) & (M < 60) & (S < 60)
    days[w >= 0] = _mondays(y[w >= 0], w[w >= 0])
    days[~is_valid] = _NO_DAY
    finest = [(d >= 0) | (j >= 0), w >= 0, m >= 0, q >= 0, h >= 0, y >= 0]
    seconds = 3600 * H.clip(0) + 60 * M.clip(0) + S.clip(0)
    return _Reading(
        order, days, seconds, np.select(finest, list("dwmqhy"), ""), bool(is_short.all())
    )


def _with_century(years: Ints) -> Ints:
    """Two-digit years in the century that keeps them together, and out of the far future."""
    if not len(years):
        return years
    distinct = np.unique(years)
    gaps = np.diff(distinct, prepend=distinct[-1] - 100)
    # Where they fill a century or more, only their order tells.
    joined = np.unwrap(years + 100 * (years < distinct[gaps.argmax()]), discont=99, period=100)
    # A plan or a loan may start within ten years, and end within fifty.
    return joined + (date.today().year + min(10 - joined.min(), 50 - joined.max())) // 100 * 100


def _in_century(times: Days) -> Days:
    """The times, each moved to the century that `_with_century` gives its year."""
    known = ~np.isnat(times)
    years, months = (times[known].astype(unit) for unit in ("datetime64[Y]", "datetime64[M]"))
    given = years.astype(int) + 1970
    times[known] = months + 12 * (_with_century(given % 100) - given) + (times[known] - months)
    return times


def _mondays(years: Ints, weeks: Ints) -> Days:
    """By ISO's weeks or, where those fit worse, by the US health agencies', which start on Sunday.

    In both, the first week is the one that holds 4 January.
    """

    def mondays(first_day: str) -> Days:
        fourth = (np.stack([years, years + 1]) - 1970).astype("M8[Y]").astype("M8[D]") + 3
        start, end = np.busday_offset(fourth, 0, "backward", weekmask=first_day)
        days = start + 7 * (weeks - 1)
        return np.where((weeks > 0) & (days < end), days + (first_day == "Sun"), _NO_DAY)

    def faults(days: Days) -> tuple[int, Any]:
        known = days[~np.isnat(days)]
        return -len(known), len(known) and np.ptp(known)

    return min(mondays("Mon"), mondays("Sun"), key=faults)


def _best(table: Table, name: str, readings: list[_Reading], codes: Ints) -> _Reading:
    """The reading that gives the most dates and, among those, clearly the most `credit`."""
    if "week" in name.casefold():
        readings = [each for each in readings if "w" in each.order] or readings
    best, *rivals = _contenders(readings) if len(readings) > 1 else readings
    # Jan-01, Jan-02, … are days rather than years, if the column's name says so.
    if _DAY_NAME.fullmatch(name):
        best = next((each for each in rivals if "y" not in each.order), best)
    if "y" not in best.order:
        return best._replace(days=np.full_like(best.days, _NO_DAY))
    for rival in rivals if 2 * len(best.known) > len(best.days) else ():
        if not (differ := (best.days != rival.days) & ~np.isnat(best.days)).any():
            continue
        row = int(differ[codes].argmax())
        cell = table.columns[name][row]
        # Where dates are written with points, the day comes first.
        if (best.order, rival.order) == ("dmy", "mdy") and not re.search(r"\.\s?\d+\.", cell):
            raise table.fault(
                name,
                row,
                "could have the day or the month first, and no other date tells. "
                "Set dayfirst=True or dayfirst=False.",
            )
        years = best.known.astype("datetime64[Y]")
        if len(set(years)) == len(years) > len(set(rival.known.astype("datetime64[Y]"))):
            table.notes.append(
                f"In column {name!r}, {cell!r} was read as {best.days[codes[row]]}, so the rows "
                "are years apart. If that is wrong, set time=False or, if the times have a year, "
                "give their spelling in time_format=."
            )
            break
    return best


def _contenders(readings: list[_Reading]) -> list[_Reading]:
    credits = {each.order: _credit(each) for each in readings}
    credible = [r for r in readings if r.order not in _RARE or credits[r.order] >= CREDIBLE]
    most = max(len(each.known) for each in credible or readings)
    fullest = [each for each in credible or readings if len(each.known) == most]
    top = max(credits[each.order] for each in fullest)
    return [r for r in fullest if top < CREDIBLE or most < 4 or 2 * credits[r.order] > top]


def _credit(reading: _Reading) -> float:
    if "y" in reading.order:
        return credit(reading.known)
    # Days without a year may pass New Year. If they are a month apart, the day is likelier a year.
    days = np.unwrap(reading.known.astype(int), period=366)
    return credit(days) if len(days) > 2 and np.median(np.abs(np.diff(days))) < 20 else 0.0


def _zoned(local: pd.DatetimeIndex, offsets: Floats) -> pd.DatetimeIndex:
    """One constant offset is kept. Times whose offset changes become UTC.

    The exception is times that keep one time of day, for which only the local date matters.
    """
    local = local.as_unit("us")
    distinct = np.unique(offsets[np.abs(offsets) < 86_400])
    if len(distinct) == 1:
        return local.tz_localize(timezone(timedelta(seconds=float(distinct[0]))))
    if not len(distinct) or (local.is_unique and (local - local.normalize()).nunique() == 1):
        return local
    return (local - durations(np.nan_to_num(offsets))).tz_localize("UTC")
