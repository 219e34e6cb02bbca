"""The one way in which long work is stopped: it calls `checkpoint` between its rounds.

Whoever runs the work says what happens there. A lab ends work that nobody wants any more, and a
progress bar redraws itself.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

_calls: ContextVar[tuple[Callable[[], object], ...]] = ContextVar("calls", default=())


class Cancelled(BaseException):
    """Not an Exception, so that code which survives a failed candidate does not swallow it."""


def checkpoint() -> None:
    """Raise `Cancelled` if the work under way is outdated. Outside a lab it never is."""
    for call in _calls.get():
        call()


@contextmanager
def at_checkpoints(call: Callable[[], object]) -> Iterator[None]:
    """In this block, on this thread, each `checkpoint` makes this call. Do not yield inside it."""
    token = _calls.set((*_calls.get(), call))
    try:
        yield
    finally:
        _calls.reset(token)


def cancellable(is_outdated: Callable[[], bool]) -> AbstractContextManager[None]:
    """In this block, on this thread, `checkpoint` raises once ``is_outdated()`` is true."""

    def check() -> None:
        if is_outdated():
            raise Cancelled

    return at_checkpoints(check)
