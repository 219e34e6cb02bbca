"""How every time loop is compiled, cached and called."""

from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from typing import Any, TypeVar, cast, get_args, get_origin

import numba
import numpy as np
from numba.extending import typeof_impl

from workbench._common.interrupts import uninterrupted
from workbench._common.kernel_sources import kernel_key

_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    """Compile on first use, cache on disk, and release the GIL so that a lab stays live.

    Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
    A kernel must also work as plain Python, as it runs under ``NUMBA_DISABLE_JIT=1``.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    return cast(_F, Kernel(function))


class Kernel:
    """A compiled function that Ctrl-C waits for.

    numba runs Python code as it returns an array, and a KeyboardInterrupt raised there can crash
    the interpreter. So can one that is raised while it compiles.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        returned = function.__annotations__["return"]
        parts = get_args(returned) if get_origin(returned) is tuple else [returned]
        # Waiting costs microseconds, and a compiled kernel that returns only numbers needs none.
        self._returns_numbers = all(part in (None, bool, int, float) for part in parts)
        self._is_safe = False
        # numba names its files after the function, and checks only the function's own source. But
        # compiled code holds that of the kernels that it calls.
        function.__qualname__ += f"_{kernel_key()}"
        options: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}
        self.compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # With no folder to write to, each process compiles for itself.
        with suppress(RuntimeError):
            self.compiled.enable_caching()

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self._is_safe:
            return self.compiled(*arguments, **keywords)
        result = uninterrupted(self.compiled, *arguments, **keywords)
        self._is_safe = self._returns_numbers
        return result


@typeof_impl.register(Kernel)
def _type_in_another_kernel(called: Kernel, _: object) -> Any:
    """One kernel calls another directly, without Python in between."""
    return numba.typeof(called.compiled)
