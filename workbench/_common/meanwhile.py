"""How kernels run in the app during its first start, while another process fills the cache.

That takes a minute or more. Meanwhile a kernel is loaded from the cache if it is there. If not, it
runs as plain Python for as long as that is cheaper than compiling it. So a lab waits only for the
few kernels that do its heavy work.
"""

import os
import threading
import time
from collections.abc import Callable
from functools import cache, cached_property
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
from numba.core import event

# This variable names a file that exists for as long as the other process is at work.
COMPILING = "WORKBENCH_COMPILING"

_F = TypeVar("_F", bound=Callable[..., Any])
_STAND_INS: dict[Any, Callable[..., Any]] = {}
_GUESSES: dict[Any, Callable[..., float]] = {}

_SECONDS_BETWEEN_LOOKS = 1.0
# Rough guides: to compile any kernel, and a byte of its bytecode; to pass a cell in Python.
_SECONDS_A_KERNEL = 1.0
_SECONDS_A_BYTE = 1e-3
_SECONDS_A_CELL = 3e-6
# A kernel that has used this share of its compile time is likely to be called much more.
# A stand-in may use all of it: it is quick enough to go on with until the other process is done.
_PATIENCE = 0.5


def stands_in_for(
    kernel: Any, seconds: Callable[..., float] = lambda *_: 0.0
) -> Callable[[_F], _F]:
    """Name a function that does in NumPy what ``kernel`` does, faster than its loops in Python.

    If one call can take long, ``seconds`` guesses its time from its arguments.
    """

    def register(function: _F) -> _F:
        _STAND_INS[kernel], _GUESSES[kernel] = function, seconds
        return function

    return register


@cache
def uncompiled(kernel: Any) -> Any:
    """The kernel as plain Python, calling the stand-ins of other kernels where they have any."""
    function = kernel.py_func
    called = {name: _STAND_INS.get(each, each) for name, each in _called(kernel).items()}
    names = function.__globals__ | called
    return FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)


def is_pending(kernel: Any) -> bool:
    """Whether the other process has yet to compile this kernel."""
    if not _is_compiling() or not hasattr(kernel, "py_func") or kernel.signatures:
        return False
    files = getattr(kernel._cache, "_cache_file", None)
    return files is not None and not files._load_index()


def _is_compiling() -> bool:
    return os.path.exists(os.environ.get(COMPILING, ""))


class Interim:
    """Stands in for the method that numba calls when it has no code for a kernel's arguments.

    It returns the function that numba then calls with them.
    """

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled
        self._load_or_compile = compiled._compile_for_args
        self._seconds = self._allowance = self._next_look = 0.0

    def __call__(self, *arguments: Any, **keywords: Any) -> Callable[..., Any]:
        if time.monotonic() < self._next_look and self._is_light(arguments):
            return self._run_plain
        if not _is_compiling():
            return self._load_or_compile(*arguments, **keywords)
        began = time.thread_time()
        size = _bytes_to_compile(self._compiled, set())
        patience = 1.0 if self._compiled in _STAND_INS else _PATIENCE
        self._allowance = patience * (_SECONDS_A_KERNEL + _SECONDS_A_BYTE * size)
        try:
            if not self._is_light(arguments):
                return self._load_or_compile(*arguments, **keywords)
            if is_pending(self._compiled):  # Asking numba would first load its whole compiler.
                raise _NotCached
            with event.install_listener("numba:compile", _CacheOnly()):
                return self._load_or_compile(*arguments, **keywords)
        except _NotCached:
            self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
            return self._run_plain
        finally:
            _spent.seconds += time.thread_time() - began

    def _is_light(self, arguments: tuple[Any, ...]) -> bool:
        guess = _GUESSES.get(self._compiled, _seconds_in_python)
        return self._seconds + guess(*arguments) < self._allowance

    @cached_property
    def _plain(self) -> Callable[..., Any]:
        plain = _STAND_INS.get(self._compiled) or uncompiled(self._compiled)
        return np.errstate(all="ignore")(plain)

    def _run_plain(self, *arguments: Any, **keywords: Any) -> Any:
        began = time.thread_time() - _spent.seconds
        try:
            return self._plain(*arguments, **keywords)
        finally:
            own = time.thread_time() - _spent.seconds - began
            self._seconds += own
            _spent.seconds += own


def _seconds_in_python(*arguments: Any) -> float:
    cells = max((each.size for each in arguments if isinstance(each, np.ndarray)), default=0)
    return _SECONDS_A_CELL * cells


def _called(compiled: Any) -> dict[str, Any]:
    """The kernels that this one calls, by name."""
    function = compiled.py_func
    named = {name: function.__globals__.get(name) for name in function.__code__.co_names}
    return {name: each for name, each in named.items() if isinstance(each, type(compiled))}


def _bytes_to_compile(compiled: Any, counted: set[Any]) -> int:
    """The bytecode of a kernel and of those that it calls, but for any that have been compiled."""
    counted.add(compiled)
    total = len(compiled.py_func.__code__.co_code)
    for called in _called(compiled).values():
        if not (called in counted or called.signatures):
            total += _bytes_to_compile(called, counted)
    return total


class _Spent(threading.local):
    """This thread's seconds that are accounted for: a kernel is not charged for those it calls."""

    seconds = 0.0


_spent = _Spent()


class _NotCached(Exception):
    pass


class _CacheOnly(event.Listener):
    """Stops this thread from compiling."""

    def __init__(self) -> None:
        self._thread = threading.current_thread()

    def on_start(self, event: Any) -> None:
        if threading.current_thread() is self._thread:
            raise _NotCached

    def on_end(self, event: Any) -> None:
        pass
