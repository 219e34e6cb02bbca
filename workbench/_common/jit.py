"""How every time loop is compiled, and how it runs when it is not."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

from workbench._common import meanwhile

_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    """Compile on first use, cache on disk, and release the GIL so that a lab stays live.

    Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
    The cache misses edits to a kernel that is called from another file: after such an edit,
    delete the package's ``__pycache__`` folders.

    A kernel must also work as plain Python. It runs so under ``NUMBA_DISABLE_JIT=1``, and in the
    app during its first start.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    options: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # With no folder to write to, each process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    compiled._compile_for_args = meanwhile.Interim(compiled)
    return cast(_F, compiled)
