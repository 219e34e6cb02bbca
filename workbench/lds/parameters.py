"""The parameters that the E-steps and the M-step pass between them."""

from typing import Any, NamedTuple

import numpy as np

from workbench._common.arrays import Floats


class Parameters(NamedTuple):
    """x_{t+1} = A x_t + B u_t + N(0, Q), y_t = C x_t + D u_t + N(0, R), x_1 ~ N(mean0, cov0).

    Without inputs, B and D have no columns. The series that goes with these parameters has the
    columns of y, centred, and then those of u. While an offset is being learned, it is the weight
    of one more input, which is always 1.

    Every array is writable, C-contiguous float64, ready for a kernel, and is never changed.
    """

    A: Floats
    C: Floats
    Q: Floats
    R: Floats
    mean0: Floats
    cov0: Floats
    B: Floats
    D: Floats


def without_constant(p: Parameters) -> tuple[Parameters, Floats, Floats]:
    """The same system without its last input, which is always 1; its offset; and x̄.

    That input holds the state at x̄ = A x̄ + b. The new states are measured from there.
    """
    b, d = p.B[:, -1], p.D[:, -1]
    level: Any = np.linalg.lstsq(np.eye(len(b)) - p.A, b)[0] if b.any() else b
    plain = p._replace(B=p.B[:, :-1], D=p.D[:, :-1], mean0=p.mean0 - level)
    return plain, d + p.C @ level, level
