"""The user's own functions that follow a lab."""

import logging
from collections.abc import Callable
from typing import Any


class Observers:
    """A function that fails is reported, once for each error, and stops nothing."""

    def __init__(self) -> None:
        self.lab: Any = None
        self.callbacks: list[Callable[[Any], object]] = []
        self.failures: list[str] = []
        self._notifying = False

    def notify(self) -> None:
        if self._notifying:  # An observer has changed the lab, and would call itself without end.
            return
        known, self.failures, self._notifying = self.failures, [], True
        try:
            for callback in list(self.callbacks):
                try:
                    callback(self.lab)
                except Exception as error:
                    self.failures.append(f"A function that observes this lab raised {error!r}.")
                    if self.failures[-1] not in known:
                        logging.getLogger("workbench").exception(self.failures[-1])
        finally:
            self._notifying = False
