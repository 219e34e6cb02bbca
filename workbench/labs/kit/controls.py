"""Controls: each describes one setting to the page, and checks the values that come back.

A value may arrive from Python, from the page or, as text, from a link. ``parse`` takes all three.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from numbers import Integral
from typing import Any

from workbench._common.checks import one_of

Settings = Mapping[str, Any]

# Among a control's columns, this stands for an argument's False.
NO_COLUMN = "(none)"


@dataclass(frozen=True)
class Control:
    """One setting.

    ``place`` is a heading in the side bar, or the key of the panel that holds the control.
    It shows only for the ``sources`` named, if any are. A ``view`` setting changes what is
    drawn and leaves the run going. A ``per_file`` setting goes back to its default when another
    file is opened; so does every setting that has "own" among its ``sources``.
    """

    key: str
    name: str
    hint: str
    default: Any
    place: str
    symbol: str = ""
    sources: tuple[str, ...] = ()
    view: bool = False
    per_file: bool = False
    # Whether it shows only while a model file is open.
    needs_model: bool = False
    # It shows only for a file with one of these endings, if any are named.
    suffixes: tuple[str, ...] = ()

    @property
    def accepts(self) -> str:
        """The values allowed, in words."""
        return "bool" if isinstance(self.default, bool) else "str"

    def parse(self, value: Any) -> Any:
        raise NotImplementedError

    def to_link(self, value: Any) -> list[str]:
        """The texts that a link gives for this key: one, or one for each item of a tuple."""
        return list(value) if isinstance(value, tuple) else [str(value)]

    def from_link(self, texts: list[str]) -> Any:
        return self.parse(texts if isinstance(self.default, tuple) else texts[-1])

    def applies(self, settings: Settings) -> bool:
        return not self.sources or settings["source"] in self.sources

    def doubt(self, text: str) -> str:
        """A sentence on how ``text`` could be misread, or ""."""
        return ""

    def label(self, value: Any) -> str:
        """A value as the page shows it."""
        names = getattr(self, "options", {}) | {"True": "yes", "False": "no"}
        items = value if isinstance(value, tuple) else (value,)
        return ", ".join(names.get(item, item) for item in map(str, items))

    def help(self) -> str:
        """This setting's entry in the lab's docstring."""
        kind = f"tuple of {self.accepts}" if isinstance(self.default, tuple) else self.accepts
        only = f" For source {', '.join(map(repr, self.sources))}." if self.sources else ""
        return (
            f"{self.key} : {kind}, default {self.default!r}\n    {self.name}. {self.hint}{only}\n"
        )

    def describe(self) -> dict[str, Any]:
        return {"kind": type(self).__name__, **asdict(self)}


@dataclass(frozen=True, kw_only=True)
class Number(Control):
    """A slider with a box. A whole ``step`` makes it an integer; ``auto`` allows "auto".

    The run follows a ``live`` slider while it is still held.
    """

    low: float
    high: float
    step: float = 1
    log: bool = False
    auto: bool = False
    live: bool = False

    @property
    def accepts(self) -> str:
        kind = "whole number" if isinstance(self.step, int) else "number"
        return f"{kind} from {self.low:,} to {self.high:,}{' or auto' * self.auto}"

    def parse(self, value: Any) -> Any:
        if self.auto and value == "auto":
            return value
        whole = isinstance(self.step, int)
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not self.low <= number <= self.high or (whole and not number.is_integer()):
            raise ValueError(f"{self.key} must be a {self.accepts}, not {value!r}.")
        return int(number) if whole else number


@dataclass(frozen=True, kw_only=True)
class Seed(Number):
    """A box with a button that draws a new seed."""


@dataclass(frozen=True, kw_only=True)
class Numbers(Number):
    """Up to ``most`` numbers, typed with commas between them."""

    most: int

    def parse(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, str) and (doubt := self.doubt(value)):
            raise ValueError(doubt)
        items = value if isinstance(value, list | tuple) else str(value).replace(",", " ").split()
        if not 1 <= len(items) <= self.most:
            raise ValueError(f"{self.key} takes 1 to {self.most} numbers, not {value!r}.")
        numbers = {Number.parse(self, item) for item in items}
        return tuple(sorted(numbers, key=lambda number: math.inf if number == "auto" else number))

    def to_link(self, value: Any) -> list[str]:
        text = ",".join(map(str, value))
        return [text.replace(",", ", ") if self.doubt(text) else text]

    def from_link(self, texts: list[str]) -> Any:
        """In a link, a comma has always separated two numbers."""
        return self.parse(texts[-1].replace(",", " "))

    def doubt(self, text: str) -> str:
        for first, rest in re.findall(r"(?<!\d)(?=(\d{1,3}),(\d{3})(?!\d))", text):
            if int(first + rest) <= self.high:
                return (
                    f"“{first},{rest}” could be one number or two. Write {first}{rest} for one, "
                    "or put a space after the comma for two."
                )
        return ""


@dataclass(frozen=True)
class Toggle(Control):
    def parse(self, value: Any) -> bool:
        return one_of(self.key, str(value).lower(), ("true", "false")) == "true"


@dataclass(frozen=True, kw_only=True)
class Text(Control):
    longest: int = 2000

    def parse(self, value: Any) -> str:
        if not isinstance(value, str) or len(value) > self.longest:
            raise ValueError(f"{self.key} must be text of at most {self.longest:,} characters.")
        return value


@dataclass(frozen=True)
class Lines(Control):
    """Any number of short texts, typed one a line. The value is a tuple of them."""

    def parse(self, value: Any) -> tuple[str, ...]:
        items = value if isinstance(value, list | tuple) else str(value).splitlines()
        return tuple(text for item in items if (text := str(item).strip()))


@dataclass(frozen=True, kw_only=True)
class Choice(Control):
    """One of ``options``, which maps each value to its label.

    With ``extras``, the names that the user gave in ``extra=`` are options too.
    """

    options: dict[str, str] = field(default_factory=dict)
    extras: bool = False

    @property
    def accepts(self) -> str:
        return f"{{{', '.join(map(repr, self.options))}}}" if self.options else "str"

    def parse(self, value: Any) -> Any:
        return one_of(self.key, value, self.options)


@dataclass(frozen=True)
class Tabs(Choice):
    """A strip above the panels, which chooses the group of them that the run draws."""

    view: bool = True


@dataclass(frozen=True)
class Column(Text):
    """One of the data's columns, or "" for none. The data supply the options."""

    per_file: bool = True


@dataclass(frozen=True)
class Part(Control):
    """One of the data's series, by its name or its place from 1; or "" for the lab's choice."""

    @property
    def accepts(self) -> str:
        return "str or int"

    def parse(self, value: Any) -> int | str:
        return int(text) if (text := str(value)).isdecimal() else text


@dataclass(frozen=True)
class Span(Control):
    """The first and the last of a run of the data's columns, or () for none."""

    def parse(self, value: Any) -> tuple[str, ...]:
        if not isinstance(value, list | tuple) or len(value) not in (0, 2):
            raise ValueError(f"{self.key} takes a first and a last column, not {value!r}.")
        return tuple(map(str, value))


@dataclass(frozen=True)
class Choices(Choice):
    """One or more of ``options``. With no options they are the data's columns.

    For columns, () means all of them, or with ``empty`` none of them.
    """

    empty: bool = False

    def parse(self, value: Any) -> tuple[str, ...]:
        items = value if isinstance(value, list | tuple) else [value]
        if not self.options:
            if not all(isinstance(item, str | Integral) for item in items):
                raise ValueError(f"{self.key} takes the names of columns of the lab's data.")
            return tuple(map(str, items))
        if not items:
            raise ValueError(f"Choose at least one of the {self.key}.")
        chosen = {one_of(self.key, item, self.options) for item in items}
        return tuple(option for option in self.options if option in chosen)


def seed(place: str) -> Seed:
    hint = "Fixes every random draw. Reset keeps it."
    return Seed("seed", "Seed", hint, 0, place, low=0, high=999_999)
