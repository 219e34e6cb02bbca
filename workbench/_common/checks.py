"""Checks on scalar arguments, with messages that name the cause."""

import sys
import warnings
from collections.abc import Collection
from numbers import Integral

from workbench._common.limits import RESULT_BYTES


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """``value`` as an int, if it is a whole number from ``low`` to ``high``."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")


def affordable_count(name: str, value: object, low: int, bytes_each: int) -> int:
    """A `whole_number` of rows or symbols to make, if they would fit in memory."""
    count, most = whole_number(name, value, low), RESULT_BYTES // bytes_each
    if count > most:
        raise ValueError(
            f"{name} = {count:,} would take about {count * bytes_each // 10**9:,} GB of memory, "
            f"and the limit is {RESULT_BYTES // 10**9} GB. Ask for at most {most:,}."
        )
    return count


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """``value``, if it is one of ``choices``."""
    if isinstance(value, str) and value in choices:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's own line, however deep in the package this is called."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("workbench."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
