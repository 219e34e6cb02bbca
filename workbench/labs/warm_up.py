"""Run every numerical kernel once, so that numba compiles and caches it."""

import gc
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numba.core import event

from workbench import lds, oom
from workbench.labs import catalogue
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.session import Session

_SMALL: dict[str, Settings] = {
    "em-race": {"T": 500},
    "series": {"T": 500},
    "sequences": {"source": "logistic", "length": 500},
}


def warm_up_lab(key: str) -> None:
    """Compile or load what this lab needs to open and to take a step."""
    session = Session(catalogue.blueprint(key), _SMALL.get(key, {}), Inputs())
    list(session.run.step())
    session.contents()


def _warm_up_library() -> None:
    """What no lab's first step reaches."""
    symbols = oom.probability_clock().sample(500)
    for method in "es", "robust", "refined", "hmm", "te-hmm", "markov":
        oom.fit(symbols, method=method, m=2, d=2, progress=False).model.sample(1)
    oom.random_hmm(2, 2).decode([0, 1])
    oom.fit(symbols, method="ec", m=3, d=2, minimizer="cbc", progress=False)
    gappy = lds.oscillators(2, 2).sample(100)
    gappy[5, 0] = np.nan
    lds.fit(gappy, n_x=2, max_iter=2, progress=False).model.fitted(gappy)
    lds.OnlineLDS(2, n_x=2).extend(gappy)


def warm_up(
    wishes: Callable[[], list[str]] = list,
    report: Callable[[int, list[str]], None] = lambda kernels, labs: None,
) -> None:
    """Compile everything, but first the labs that ``wishes`` names at any moment.

    ``report`` is told how many kernels have been compiled, and which labs are ready.
    """
    gc.freeze()  # Compiling makes much garbage, and none of it is among the modules.
    order = _Order(wishes, report)
    with event.install_listener("numba:compile", order):
        while (key := order.begin_next()) is not None:
            with suppress(_Overtaken):
                warm_up_lab(key)
                order.finish(key)
        _warm_up_library()


class _Overtaken(BaseException):
    """Leaves a lab for one that a visitor has opened. What was compiled is kept."""


class _Order(event.Listener):
    """Hears of each kernel that numba compiles, and between two of them may change the lab."""

    def __init__(
        self, wishes: Callable[[], list[str]], report: Callable[[int, list[str]], None]
    ) -> None:
        self._wishes, self._report = wishes, report
        self._ready: list[str] = []
        self._kernels: set[object] = set()
        self._current: str | None = None
        self._depth = 0

    def _most_urgent(self) -> str | None:
        waiting = [key for key in catalogue.LABS if key not in self._ready]
        return next((key for key in [*self._wishes(), *waiting] if key in waiting), None)

    def begin_next(self) -> str | None:
        self._current = self._most_urgent()
        return self._current

    def finish(self, key: str) -> None:
        self._ready.append(key)
        self._report(len(self._kernels), self._ready)

    def on_start(self, event: Any) -> None:
        self._depth += 1
        may_leave = self._depth == 1 and threading.current_thread() is threading.main_thread()
        if may_leave and self._most_urgent() != self._current:
            raise _Overtaken

    def on_end(self, event: Any) -> None:
        self._depth -= 1
        dispatcher = event.data["dispatcher"]
        if dispatcher.signatures and dispatcher.py_func.__module__.startswith("workbench."):
            self._kernels.add(dispatcher)
            self._report(len(self._kernels), self._ready)
