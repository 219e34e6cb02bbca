"""Running a generator for its result."""

from collections.abc import Generator
from typing import Any, TypeVar

_T = TypeVar("_T")


def drain(work: Generator[Any, None, _T]) -> _T:
    """Run a generator to its end, and give what it returns."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value
