"""The user's own functions that follow a lab."""

import io
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

_MOST_SHOWN = 600


class Observers:
    """A function that fails is reported, once for each error, and stops nothing."""

    def __init__(self) -> None:
        self.lab: Any = None
        self.callbacks: list[Callable[[Any], object]] = []
        self._failures: list[str] = []
        self._printed = ""
        self._notifying = False

    @property
    def notices(self) -> list[str]:
        return [*self._failures, *([f"Printed: {self._printed}"] if self._printed else [])]

    def notify_from_page(self) -> None:
        """No cell is running to show what they print, so the page shows the latest of it."""
        if self.callbacks:
            with _Copier.copying() as copy:
                self._call_each()
            text = copy.getvalue().strip() or self._printed
            self._printed = text if len(text) <= _MOST_SHOWN else f"{text[: _MOST_SHOWN - 1]}…"
        else:
            self._failures, self._printed = [], ""

    def notify(self) -> None:
        if not self._notifying:
            self._printed = ""
            self._call_each()

    def _call_each(self) -> None:
        # An observer that changes the lab must not call itself without end.
        known, self._failures, self._notifying = self._failures, [], True
        try:
            for callback in list(self.callbacks):
                try:
                    callback(self.lab)
                except Exception as error:
                    self._failures.append(f"A function that observes this lab raised {error!r}.")
                    if self._failures[-1] not in known:
                        logging.getLogger("workbench").exception(self._failures[-1])
        finally:
            self._notifying = False


class _Copier:
    """Stands in for ``sys.stdout`` while any lab's thread wants a copy of what it prints itself.

    ``redirect_stdout`` would also take what a cell, or another lab, prints meanwhile.
    """

    _copies: ClassVar[dict[int, io.StringIO]] = {}
    _lock = threading.Lock()

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if (copy := self._copies.get(threading.get_ident())) is not None:
            copy.write(text)
        return self._stream.write(text)

    @classmethod
    @contextmanager
    def copying(cls) -> Iterator[io.StringIO]:
        with cls._lock:
            copy = cls._copies[threading.get_ident()] = io.StringIO()
            if not isinstance(sys.stdout, cls):
                sys.stdout = cls(sys.stdout)
        try:
            yield copy
        finally:
            with cls._lock:
                del cls._copies[threading.get_ident()]
                if not cls._copies and isinstance(sys.stdout, cls):
                    sys.stdout = sys.stdout._stream
