"""How every time loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    """Compile on first use, cache on disk, and release the GIL so that a lab stays live.

    Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
    The cache misses edits to a kernel that is called from another file: after such an edit,
    delete the package's ``__pycache__`` folders.
    """
    compile_lazily = numba.njit(
        cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"}
    )
    return cast(_F, compile_lazily(function))
