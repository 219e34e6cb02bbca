"""Work that cannot be cut into slices, done on a thread of its own so that it can be left."""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, TypeVar

from workbench._common.cancelling import Cancelled, cancellable, checkpoint

_T = TypeVar("_T")
_SLICE = 0.0125
# This many multiplications take about a tenth of a second.
_LONG = 2e8

# A lab's player sets this for each of its turns. The event says that the run has been replaced.
outdated: ContextVar[threading.Event] = ContextVar("outdated")


class Background(Generic[_T]):
    """Does work on demand. A call that a pause left running is taken up by the next demand.

    When its run is replaced, the work ends at its next `checkpoint`.
    """

    def __init__(self) -> None:
        self._call: Future[_T] | None = None

    @property
    def pending(self) -> bool:
        return self._call is not None

    def call(self, work: Callable[[], _T]) -> Generator[None, None, _T]:
        """Yield while the work goes on, then return its result or raise its error."""
        if self._call is None:
            self._call = Future()
            arguments = work, self._call, outdated.get(threading.Event())
            threading.Thread(target=_fulfil, args=arguments, daemon=True).start()
        call = self._call
        while not wait([call], _SLICE).done:
            yield None
        self._call = None
        return call.result()


def _fulfil(work: Callable[[], _T], call: Future[_T], cancel: threading.Event) -> None:
    try:
        with cancellable(cancel.is_set):
            call.set_result(work())
    except Cancelled:
        # A new one: this one's traceback would hold the replaced run in a reference cycle.
        call.set_exception(Cancelled())
    except Exception as error:
        call.set_exception(error)


def interruptibly(multiplications: int, kernel: Callable[..., _T], *arguments: Any) -> _T:
    """Call ``kernel``. A long call goes to the background, so that it holds up no Ctrl-C."""
    checkpoint()
    if multiplications < _LONG:
        return kernel(*arguments)
    waiting = Background[_T]().call(partial(kernel, *arguments))
    try:
        while True:
            next(waiting)
            checkpoint()
    except StopIteration as end:
        return end.value
