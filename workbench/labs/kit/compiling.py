"""Hearing when numba compiles, so that a page can say why it waits."""

from collections.abc import Callable

from numba.core import event


class CompilerWatch(event.Listener):
    """Calls ``tell`` with True as a kernel begins to compile, and with False at its end."""

    def __init__(self, tell: Callable[[bool], None]) -> None:
        self._tell = tell
        self._kernel: object = None

    @property
    def compiling(self) -> bool:
        return self._kernel is not None

    def on_start(self, heard: event.Event) -> None:
        if not self.compiling:  # Otherwise this is one that the first calls.
            self._kernel = heard.data["dispatcher"]
            self._tell(True)

    def on_end(self, heard: event.Event) -> None:
        if heard.data["dispatcher"] is self._kernel:
            self._kernel = None
            self._tell(False)
