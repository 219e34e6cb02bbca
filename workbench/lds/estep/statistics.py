"""The sufficient statistics that every E-step returns."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import add, sub
from typing import Any

from workbench._common.arrays import Floats


@dataclass(frozen=True, eq=False)
class Statistics:
    """Expected second moments, summed over rows and series. They add and subtract."""

    xx: Floats  # Σ E[x_t x_tᵀ], over all rows
    x1x: Floats  # Σ E[x_{t+1} x_tᵀ]
    yx: Floats  # Σ E[y_t x_tᵀ]
    yy: Floats  # Σ E[y_t y_tᵀ]
    first_mean: Floats  # Σ E[x_1], over series
    first: Floats  # Σ E[x_1 x_1ᵀ]
    last: Floats  # Σ E[x_T x_Tᵀ]
    rows: int
    series: int
    log_likelihood: float

    def __add__(self, other: "Statistics") -> "Statistics":
        return self._combined(add, other)

    def __sub__(self, other: "Statistics") -> "Statistics":
        return self._combined(sub, other)

    def _combined(self, operation: Callable[[Any, Any], Any], other: "Statistics") -> "Statistics":
        return Statistics(*map(operation, vars(self).values(), vars(other).values()))
