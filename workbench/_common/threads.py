"""Settings for the threads of the whole process. Each is put back when it has served."""

import sys
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from threadpoolctl import ThreadpoolController

_SWITCH_INTERVAL = 0.0005


@cache
def _libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (It loads a BLAS of its own, which the search must find.)

    return ThreadpoolController().select(user_api="blas").lib_controllers


class WhileInUse:
    """A setting of the whole process, which lasts from its first user's entry to its last's exit.

    ``change`` makes the setting, and returns the function that undoes it.
    """

    def __init__(self, change: Callable[[], Callable[[], object]]) -> None:
        self._change, self._lock, self._users = change, threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo = self._change()
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo()


def _limit_blas() -> Callable[[], object]:
    before = [(library, library.num_threads) for library in _libraries()]
    for library, _ in before:
        library.set_num_threads(1)
    return lambda: [library.set_num_threads(threads) for library, threads in before]


def _switch_sooner() -> Callable[[], object]:
    before = sys.getswitchinterval()
    sys.setswitchinterval(min(before, _SWITCH_INTERVAL))
    return partial(sys.setswitchinterval, before)


# For small matrices. On a busy machine, more threads make a fit many times slower.
one_blas_thread = WhileInUse(_limit_blas)
# For a lab at work. The kernel's own threads pass each message on, and wait for the GIL to do so.
prompt_threads = WhileInUse(_switch_sooner)
