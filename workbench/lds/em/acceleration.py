"""SQUAREM (Varadhan & Roland, 2008): extrapolation along two successive EM steps."""

import math

import numpy as np

from workbench._common.arrays import Floats
from workbench.lds.parameters import Parameters

_COVARIANCES = ("Q", "R", "cov0")
# One row for each series informs the prior, so its long steps would mislead the step length.
_PRIOR = ("mean0", "cov0")
_GROWTH = 4.0


def _roots(stack: Floats) -> Floats:
    """Symmetric roots, which unlike Cholesky factors do not depend on the order of the columns."""
    values, vectors = np.linalg.eigh(stack)
    return vectors * np.sqrt(np.maximum(values, 0.0))[:, None] @ vectors.swapaxes(1, 2)


def _square(root: Floats, floor: float, diagonal: bool) -> Floats:
    if diagonal:
        return np.diag(np.maximum(np.diag(root) ** 2, floor))
    values, vectors = np.linalg.eigh(root)
    factor = vectors * np.maximum(np.abs(values), floor**0.5)
    return factor @ factor.T


class Squarem:
    """Proposes θ₀ + 2αr + α²v, where r and v are the first and second differences of the steps.

    α = ‖r‖ / ‖v‖ is held under a bound that grows while proposals succeed. The caller is the
    safeguard: it tells ``judge`` whether a proposal beat the last plain step.

    α is rounded down to a power of √2. Unrounded, it feeds rounding errors back into the path,
    and a fit then moves by 1e-3 when the columns are reordered.
    """

    def __init__(self, learn: frozenset[str], diagonal: frozenset[str], floor: float) -> None:
        self._names = [name for name in Parameters._fields if name in learn | {"B", "D"}]
        self._diagonal, self._floor = diagonal, floor
        self._trail: list[Parameters] = []
        self._bound = _GROWTH
        self._alpha = 1.0

    def forget(self) -> None:
        """Start a new trail, as the next point does not follow from the last by an EM step."""
        self._trail = []

    def propose(self, p: Parameters) -> Parameters | None:
        """Take EM's latest result. Every third gives a proposal, unless EM's own is as good."""
        self._trail = [*self._trail, p]
        if len(self._trail) < 3:
            return None
        differences = {}
        for name in (name for name in self._names if getattr(p, name).size):
            stack = np.array([getattr(point, name) for point in self._trail])
            a, b, c = _roots(stack) if name in _COVARIANCES else stack
            differences[name] = a, b - a, c - 2 * b + a
        measured = [d for name, d in differences.items() if name not in _PRIOR]
        rr = sum(np.vdot(r, r) for _, r, _ in measured)
        vv = sum(np.vdot(v, v) for _, _, v in measured)
        self._trail = [p]
        if not math.inf > rr >= 2 * vv > 0:
            return None
        self._alpha = alpha = min(2.0 ** (math.floor(math.log2(rr / vv)) / 2), self._bound)
        arrays = {name: a + 2 * alpha * r + alpha**2 * v for name, (a, r, v) in differences.items()}
        for name in arrays.keys() & _COVARIANCES:
            floor = 0.0 if name == "cov0" else self._floor
            arrays[name] = _square(arrays[name], floor, name in self._diagonal)
        return p._replace(**arrays)

    def judge(self, accepted: bool) -> None:
        """Learn how the proposal fared. If it failed, EM goes on from its own last result."""
        if not accepted:
            self._bound = max(self._alpha / _GROWTH, 2.0)
            return
        self.forget()
        if self._alpha == self._bound:
            self._bound *= _GROWTH
