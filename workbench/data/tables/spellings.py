"""How a cell spells a time, and how a column of times is named.

A field of a time has a letter: ``y`` year, ``h`` half-year, ``q`` quarter, ``m`` month, ``w`` week,
``d`` day, ``j`` day of the year, ``H`` hour, ``M`` minute and ``S`` second. ``z`` is the second
year in 2018/19, and ``p`` a numbered period of a year or a day. An order, such as ``"dmy"``, gives
a field to each number in a cell.
"""

import math
import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

# Where the dates fit several orders equally well, the first is taken.
ORDERS = (
    *("dmy", "mdy", "ymd", "myd", "ydm", "dym"),
    *("yz", "my", "ym", "yw", "wy", "yq", "qy", "yh", "hy", "yj", "jy", "y", "md", "dm"),
)
_FIELD_NAMES = {
    "y": "year|yr|yy|yyyy|fy|jahr|annee|ano|anno|jaar|rok|год",
    "q": "quarter|qtr|quartal|trimestre|kwartaal|квартал|кв",
    "m": "month|mon|mo|mth|mnth|mm|monat|mois|mes|mese|maand|месяц",
    "w": "week|wk|kw|woche|semaine|semana|settimana|неделя",
    "j": "doy|dayofyear|yday",
    "d": "day|dd|dy|da|dayofmonth|tag|jour|dia|giorno|dag|день",
    "p": "period|settlementperiod|tradingperiod|interval|tradinginterval",
    "H": "hour|hr|hh|hhmm|hourending|hourofday|stunde|heure|hora|ora|uur|час",
    "M": "minute|min|mn|mi|minuto",
    "S": "second|sec|ss|sekunde",
}
_FIELDS = {name: field for field, names in _FIELD_NAMES.items() for name in names.split("|")}
_QUALIFIER = re.compile(r"^(calendar|fiscal|iso|mmwr|epi)|(?<=...)(no|nr|num|number|name|utc)$")
_MARKERS = {"q": "q", "t": "q", "k": "q", "w": "w", "m": "m", "h": "h", "s": "h"} | {
    name: field
    for name, field in _FIELDS.items()
    if field in "yqmwjd" and name not in ("mo", "mon")
}
_MONTHS = (
    "january januar janvier enero gennaio janeiro januari janner январь января",
    "february februar fevrier febrero febbraio fevereiro februari февраль февраля",
    "march marz mrz maerz mars marzo marco maart mrt marts март марта",
    "april avril abril aprile апрель апреля",
    "may mai mayo maggio maio mei maj маи мая",
    "june juni juin junio giugno junho июнь июня",
    "july juli juillet julio luglio julho июль июля",
    "august aout agosto augustus augusti август августа",
    "september septembre septiembre settembre setembro сентябрь сентября",
    "october oktober octobre octubre ottobre outubro октябрь октября",
    "november novembre noviembre novembro ноябрь ноября",
    "december dezember decembre diciembre dicembre dezembro desember декабрь декабря",
)
_MONTH_OF = {
    name[:length]: month
    for month, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_FILLER = re.compile(
    unicodedata.normalize("NFKD", "st|nd|rd|th|er?|o|и|of|del?|г|年|月|日|년|월|일")
)
# What a number could stand for, by the count of its digits.
_BY_DIGITS = {1: "mdwq", 2: "yzmdw", 3: "j", 4: "yz"}
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
_REMARK = re.compile(r" ?(\(.*\)|\[.*\]|\*+)$")
_PACKED = re.compile(r"(\d{4})(\d{3}$|\d\d)(\d\d)?t?(\d\d)?(\d\d)?(\d\d)?z?")
_IN_FIGURES = re.compile(
    r"\d+([-/.]) ?\d+\1 ?\d+\.?([ T]\d\d?(\.\d\d){0,2}h?)?|\d{4}[-/]\d\d(\d\d)?|\d\d?[-/]\d{4}"
    r"|\d{8}T\d*Z?"
)
# These are months or quarters in some language, but far likelier to be names.
_NUMBERED_NAME = re.compile(r"(?i)(set|gen|out|mag) ?\d\d|t\d[-_.]\d\d|q\d[_.]\d\d")

_UNIT = r"([ _]?[(\[].*[)\]]|[ _](s|ms|us|ns|secs?|seconds|min|minutes|h|hours|days|utc))?"
TIME_NAME = re.compile(
    rf"(?i)(time([ _]?stamp)?|date([ _]?time)?|datum|zeit|elapsed([ _]time)?){_UNIT}"
)
ROW_NAME = re.compile(r"(?i)#|no\.?|nr\.?|id|idx|index|row|unnamed: 0|rownames")
# These can also name a measurement, as T does a temperature, so their values must rise as well.
COUNTER_NAME = re.compile(
    rf"{ROW_NAME.pattern}|(t|n|k|obs|observation|sample|frame|step|tick|epoch|period|ms|row"
    r"|secs?|(milli)?seconds?|minutes?|hours?|days?|weeks?|months?|years?|id|index"
    r"|decimal([ _]?(date|year))?|.*[ _]time|time[ _].*)"
    rf"([ _]?(no\.?|number|num|id|index))?{_UNIT}"
)
DATE_WORD = re.compile(
    r"(?i)date|time|when|day|week|month|quarter|year|period|datum|zeit|monat|jahr|fecha|mois|дата"
)

_HALF_DAY = r"(?:\s?([ap])\.?\s?m\b\.?)?"
CLOCK = re.compile(rf"(?i)(?:(-?\d+) days?,? \+?)?(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?{_HALF_DAY}")
_STAMP = re.compile(
    r"(?i)(.*?\d.*?)(?:[\s,_-]+|t|:)(\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[ap]\.?\s?m\b\.?)?)"
    r"\s?((?:utc|gmt)?\s?[+-]\d\d?(?::?\d\d)?\b|(?:z|utc|gmt)\b)?(?:\s?[a-z]{2,5}\b)?( \d{4})?"
    r"(?: \(.*\))?"
)


class Spelling(NamedTuple):
    """``shape`` holds, for each of a date's ``numbers``, the fields that it could stand for."""

    shape: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()


def split(cell: str) -> tuple[str, str, str]:
    """A cell's date, its time of day and its offset from UTC. The last two may be empty.

    A span, such as 2024-01-01 - 2024-01-07, stands for its start.
    """
    if " - " in cell:
        start, _, end = cell.partition(" - ")
        cell = start if 8 <= len(start) <= len(end) else cell
    if ":" in cell and len(cell) < 100 and (match := _STAMP.fullmatch(cell)):
        day, clock, zone, year = match.groups("")
        return day + year, clock, zone
    return cell, "", ""


@lru_cache(maxsize=2**13)
def spelling(day: str) -> Spelling:
    """The numbers in a date. A month's name is one, and a word such as Q or week marks one."""
    text = _plain(_REMARK.sub("", day))
    packed = _PACKED.fullmatch(text)
    tokens = list(filter(None, packed.groups())) if packed else _TOKEN.findall(text)
    tokens = [token for token in tokens if not _FILLER.fullmatch(token)]
    found = {
        place: (_BY_DIGITS.get(len(token), "") * (token >= "1" or len(token) < 4), int(token[:9]))
        for place, token in enumerate(tokens)
        if token.isdecimal()
    }
    months = [place for place, token in enumerate(tokens) if token in _MONTH_OF]
    if months and len(found) < 3:
        # In French and Spanish, "mar" before the month is a Tuesday.
        found[months[-1]] = "m", _MONTH_OF[tokens[months[-1]]]
    unknown = 0
    for place, word in enumerate(tokens):
        if place in found or word.isdecimal():
            continue
        field = _MARKERS.get(word, "")
        longest = {"y": 4, "j": 3, "q": 1, "h": 1}.get(field, 2)
        beside = [at for at in (place + 1, place - 1) if at in found and len(tokens[at]) <= longest]
        if field and beside and (len(found) < 3 or len(word) > 1):
            is_credible = field != "y" or "y" in found[beside[0]][0]
            found[beside[0]] = field * is_credible, found[beside[0]][1]
            # Statistics offices list a year's own mean as M13.
            if word == "m" and found[beside[0]][1] == 13:
                del found[beside[0]]
        else:
            unknown += 1
    # A full date may have a weekday beside it. In any other, an unknown word may be the month.
    if unknown > (len(found) >= 3) or not found or {"am", "pm"} & set(tokens):
        return Spelling()
    return Spelling(*zip(*(found[place] for place in sorted(found)), strict=True))


@cache
def orders(shape: tuple[str, ...]) -> tuple[str, ...]:
    """The orders that a shape allows. Numbers after a full date are its time of day."""
    if len(shape) > 6 or not all("d" in fields for fields in shape[3:]):
        return ()
    date = shape[:3]
    fitting = [o for o in ORDERS if len(o) == len(date) and all(map(str.__contains__, date, o))]
    # The year stands in the middle, or before the day, only where nothing else is possible.
    return tuple([order for order in fitting if order not in ("myd", "ydm", "dym")] or fitting[:1])


@lru_cache(maxsize=2**13)
def is_date(cell: str) -> bool:
    """Whether a cell is a date beyond doubt. ``2024`` could be a count, and ``01/24`` a score."""
    if len(cell) > 80 or not cell[:1].isalnum():
        return False
    day, clock, _ = split(cell)
    shape, numbers = spelling(day)
    if not any("y" in order for order in orders(shape)):
        return False
    has_year = any(1_000 <= number < 3_000 for number in numbers)
    if _IN_FIGURES.fullmatch(day) or (clock and _PACKED.fullmatch(day)):
        return has_year or max(numbers) < 100
    words = [token for token in _TOKEN.findall(_plain(day)) if not token.isdecimal()]
    if "q" in shape or any(word in _MONTH_OF for word in words):
        return not _NUMBERED_NAME.fullmatch(day)
    is_known = all(word in _MARKERS or _FILLER.fullmatch(word) for word in words)
    return has_year and bool(words) and (is_known or bool(_IN_FIGURES.search(day)))


def field_named(name: str) -> str:
    """The field that a column's name stands for, such as ``m`` for "Month No.", or ""."""
    word = "".join(_TOKEN.findall(_plain(_REMARK.sub("", name))))
    return _FIELDS.get(_QUALIFIER.sub("", word), "")


def field_spelt(cell: str) -> str:
    """The field that a cell such as ``Jan``, ``Q1`` or ``W05`` gives on its own, or ""."""
    shape = spelling(cell).shape
    return shape[0] if len(shape) == 1 and len(shape[0]) == 1 and not cell.isdecimal() else ""


def seconds(clock: str) -> float:
    """A time of day, or a time elapsed. ``12:30`` is hours and minutes, and ``12:30.5`` is not."""
    with_colons = clock.replace(".", ":") if clock.count(".") == 2 else clock
    if not (match := CLOCK.fullmatch(with_colons)):
        return math.nan
    days, a, b, c, fraction, half = match.groups("")
    rest = float("0" + fraction.replace(",", "."))
    if fraction and not c:
        return 60 * int(a) + int(b) + rest
    hours = int(a) % 12 + 12 * (half.lower() == "p") if half else int(a)
    return 3600 * (24 * int(days or 0) + hours) + 60 * int(b) + int(c or 0) + rest


def offset(zone: str) -> float:
    """The seconds by which a clock is ahead of UTC. ``GMT+0100`` is an hour ahead."""
    if match := re.search(r"([+-])(\d\d?):?(\d\d)?$", zone):
        sign, hours, minutes = match.groups("0")
        return int(sign + "60") * (60 * int(hours) + int(minutes))
    return 0 if zone else math.nan


def _plain(text: str) -> str:
    """In lower case, and without accents."""
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))
