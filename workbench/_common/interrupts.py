"""Ctrl-C around compiled code."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def interrupt_afterwards() -> Iterator[None]:
    """Hold a first Ctrl-C until the block ends; a second one strikes at once. Keep blocks short.

    numba runs Python code as a kernel returns an array. A KeyboardInterrupt raised there comes
    out as a SystemError, or crashes the interpreter if the array is part of a tuple.
    """
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    held: list[FrameType | None] = []

    def hold(number: int, frame: FrameType | None) -> None:
        if held:
            handler(number, held.pop())
        else:
            held.append(frame)

    try:
        signal.signal(signal.SIGINT, hold)
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(signal.SIGINT, held.pop())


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
