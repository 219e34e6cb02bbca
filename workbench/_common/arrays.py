"""Array types, and the one layout that the compiled kernels accept."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def for_kernel(values: ArrayLike) -> Floats:
    """Writable, C-ordered float64, copied only if need be. Any other layout recompiles a kernel."""
    return np.require(values, dtype=np.float64, requirements=["C", "W", "A", "E"])


def frozen(values: ArrayLike) -> Floats:
    """A read-only float64 copy, for the parameters of an immutable model."""
    array = np.array(values, dtype=np.float64, order="C")
    array.flags.writeable = False
    return array
