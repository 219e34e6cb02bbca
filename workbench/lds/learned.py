"""What a fitted model remembers of its fit, so that tests and criteria can allow for it."""

import math
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from workbench.lds.observations import SeriesSet


class Learned(NamedTuple):
    """How much was learned, and from which data.

    Attributes
    ----------
    parameters : int
        The numbers that were learned, and that data can tell apart.
    dynamic : int
        Those of them that shape the autocorrelation of the one-step errors.
    rows, checksum : int, float
        By these the model knows the data that it learned from.
    """

    parameters: int
    dynamic: int
    rows: int
    checksum: float

    @classmethod
    def of(cls, series: SeriesSet, parameters: int, dynamic: int) -> "Learned":
        """The record of a fit to ``series``."""
        return cls(parameters, dynamic, series.rows, _checksum(series))

    def is_from(self, series: SeriesSet) -> bool:
        """Whether these are the fitted data, with their columns in any order."""
        return series.rows == self.rows and math.isclose(_checksum(series), self.checksum)


def _checksum(series: SeriesSet) -> float:
    return float(sum(np.nansum(np.abs(y[:1000], dtype=float)) for y in series.arrays))


def of_free_model(series: SeriesSet, n_x: int, learn: Set[str], diagonal: Set[str]) -> Learned:
    """The record of a fit by EM that learned the arrays named in ``learn``."""
    n, m, n_u = n_x, series.n_y, series.n_u
    sizes = {"A": n * n, "C": m * n, "B": n * n_u, "D": m * n_u, "mean0": n, "offset": m}
    for name, side in ("Q", n), ("R", m), ("cov0", n):
        sizes[name] = side if name in diagonal else side * (side + 1) // 2
    size = {name: count * (name in learn) for name, count in sizes.items()}
    # Where A and C are free, a change of the states' basis gives Q any value, at no cost.
    states = m * n + n * (n + 1) // 2 if learn >= {"A", "C"} else size["A"] + size["C"] + size["Q"]
    # Data show no more than the steady filter: its A, C and gain, and its errors' covariance.
    covariances = min(states + size["R"], 2 * n * m + m * (m + 1) // 2)
    means = sum(size[name] for name in ("B", "D", "offset", "mean0", "cov0"))
    return Learned.of(series, covariances + means, covariances - size["R"])
