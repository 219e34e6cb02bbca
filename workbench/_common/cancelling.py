"""Ending work whose result nobody wants any more.

A lab runs long work under `cancellable`. Long loops call `checkpoint` between their rounds.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_outdated: ContextVar[Callable[[], bool]] = ContextVar("is_outdated", default=lambda: False)


class Cancelled(BaseException):
    """Not an Exception, so that code which survives a failed candidate does not swallow it."""


@contextmanager
def cancellable(is_outdated: Callable[[], bool]) -> Iterator[None]:
    """In this block, on this thread, `checkpoint` raises once ``is_outdated()`` is true."""
    token = _is_outdated.set(is_outdated)
    try:
        yield
    finally:
        _is_outdated.reset(token)


def checkpoint() -> None:
    """Raise `Cancelled` if the work under way is outdated. Outside a lab it never is."""
    if _is_outdated.get()():
        raise Cancelled
