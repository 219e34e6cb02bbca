"""The parameters that the E-steps and the M-step pass between them."""

from typing import NamedTuple

from workbench._common.arrays import Floats


class Parameters(NamedTuple):
    """x_{t+1} = A x_t + N(0, Q), y_t = C x_t + N(0, R) and x_1 ~ N(mean0, cov0), for centred y.

    Every array is writable, C-contiguous float64, ready for a kernel, and is never changed.
    """

    A: Floats
    C: Floats
    Q: Floats
    R: Floats
    mean0: Floats
    cov0: Floats
