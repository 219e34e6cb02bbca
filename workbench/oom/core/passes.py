"""Keeping a long compiled pass over the data from blocking Ctrl-C, or a lab's next run."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

from workbench._common.cancelling import checkpoint

_LONG = 2e8
"""This many multiplications take about a tenth of a second."""


def interruptibly(multiplications: int, kernel: Callable[..., Any], *arguments: Any) -> Any:
    """Call ``kernel``. A long call gets a thread of its own, so that this one can give it up."""
    checkpoint()
    if multiplications < _LONG:
        return kernel(*arguments)
    call: Future[Any] = Future()

    def work() -> None:
        try:
            call.set_result(kernel(*arguments))
        except Exception as error:
            call.set_exception(error)

    Thread(target=work, daemon=True).start()
    while not wait([call], 0.02).done:
        checkpoint()
    return call.result()
