"""The entropy rate and the divergence rate, estimated along samples of a process."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.summary import Summarised

RUNS = 32
"""Independent samples. Unlike the parts of one sample, they also differ if the start matters."""


@dataclass(frozen=True, repr=False)
class Rate(Summarised):
    """An estimate in nats a symbol. ``float(rate)`` is its value.

    Attributes
    ----------
    value, standard_error : float
        Divide them by ln 2 for bits.
    """

    value: float
    standard_error: float

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def _summary(self) -> tuple[str, dict[str, str]]:
        units = {"nats a symbol": 1.0, "bits a symbol": np.log(2)}
        return "Rate", {
            name: f"{self.value / unit:.5g} ± {self.standard_error / unit:.2g}"
            for name, unit in units.items()
        }


def averaged(runs: Iterator[Floats]) -> Rate:
    """The mean of each run's terms, without the first tenth, in which its state settles."""
    means = np.array([terms[len(terms) // 10 :].mean() for terms in runs])
    if np.isinf(means).any():
        return Rate(np.inf, 0.0)
    return Rate(max(float(means.mean()), 0.0), float(means.std(ddof=1) / np.sqrt(len(means))))
