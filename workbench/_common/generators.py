"""Running a generator for its result."""

from collections.abc import Generator
from typing import Any, TypeVar

_T = TypeVar("_T")


def drain(work: Generator[Any, None, _T]) -> _T:
    """Run a generator to its end, and give what it returns."""
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value
    except KeyboardInterrupt as interrupt:
        # It may have struck between two steps, where the generator could not hand back its work.
        work.throw(interrupt)
        raise
