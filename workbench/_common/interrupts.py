"""Ctrl-C: putting it off until it is safe, and keeping the work done so far."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, TypeVar

_T = TypeVar("_T")
_holding = False


def uninterrupted(work: Callable[..., _T], *arguments: Any, **keywords: Any) -> _T:
    """Call ``work``, and let a Ctrl-C strike only once it has returned. Keep such work short."""
    global _holding
    if _holding or threading.current_thread() is not threading.main_thread():
        return work(*arguments, **keywords)
    if not callable(handler := signal.getsignal(signal.SIGINT)):
        return work(*arguments, **keywords)
    held: list[FrameType | None] = []
    try:
        signal.signal(signal.SIGINT, lambda _, frame: held.append(frame))
        _holding = True
        return work(*arguments, **keywords)
    finally:
        _holding = False
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(signal.SIGINT, held[0])


@contextmanager
def handing_back(name: str, best: Callable[[], object]) -> Iterator[None]:
    """On Ctrl-C, put ``best()`` in the exception's attribute ``name``, and tell the user of it."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        result = vars(interrupt)[name] = best()
        if result is not None:
            interrupt.add_note(
                f"The result so far is this exception's .{name}: sys.last_value.{name}"
            )
        raise
