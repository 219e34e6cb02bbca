"""How every time loop is compiled, and how it runs when it is not."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

_F = TypeVar("_F", bound=Callable[..., Any])

# This variable names a file that exists for as long as another process is filling the cache.
COMPILING = "WORKBENCH_COMPILING"
_SECONDS_BETWEEN_LOOKS = 1.0
# Work is light while a kernel has taken less time than this, and its arrays are smaller than this.
_LIGHT_SECONDS = 0.06
_LIGHT_CELLS = 20_000


def kernel(function: _F) -> _F:
    """Compile on first use, cache on disk, and release the GIL so that a lab stays live.

    Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
    The cache misses edits to a kernel that is called from another file: after such an edit,
    delete the package's ``__pycache__`` folders.

    A kernel must also work as plain Python. It runs so under ``NUMBA_DISABLE_JIT=1``, and in the
    app during its first start.
    """
    plain = np.errstate(all="ignore")(function)
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return plain
    compiled: Any = numba.njit(
        nogil=True, error_model="numpy", fastmath={"reassoc", "contract"}, no_cfunc_wrapper=True
    )(function)
    # With no folder to write to, each process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    # numba calls this when it has no code for the arguments, and then calls what it returns.
    compiled._compile_for_args = _Meanwhile(compiled._compile_for_args, plain)
    return cast(_F, compiled)


class _Meanwhile:
    """Runs a kernel while another process is filling the cache, which takes a minute.

    It takes the compiled code as soon as that is cached. Until then, light work runs as plain
    Python, so that a lab waits only for the few kernels that do its heavy work.
    """

    def __init__(self, load_or_compile: Callable[..., Any], plain: Callable[..., Any]) -> None:
        self._load_or_compile = load_or_compile
        self._plain = plain
        self._seconds = 0.0
        self._next_look = 0.0

    def __call__(self, *arguments: Any, **keywords: Any) -> Callable[..., Any]:
        if time.monotonic() < self._next_look and self._is_light(arguments):
            return self._run_plain
        began = time.thread_time()
        try:
            if not (os.path.exists(os.environ.get(COMPILING, "")) and self._is_light(arguments)):
                return self._load_or_compile(*arguments, **keywords)
            with event.install_listener("numba:compile", _CacheOnly()):
                return self._load_or_compile(*arguments, **keywords)
        except _NotCached:
            self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
            return self._run_plain
        finally:
            _spent.seconds += time.thread_time() - began

    def _is_light(self, arguments: tuple[Any, ...]) -> bool:
        sizes = (each.size for each in arguments if isinstance(each, np.ndarray))
        return self._seconds < _LIGHT_SECONDS and max(sizes, default=0) < _LIGHT_CELLS

    def _run_plain(self, *arguments: Any, **keywords: Any) -> Any:
        began = time.thread_time() - _spent.seconds
        try:
            return self._plain(*arguments, **keywords)
        finally:
            own = time.thread_time() - _spent.seconds - began
            self._seconds += own
            _spent.seconds += own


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
