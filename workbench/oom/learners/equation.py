"""The learning equation (Zhao & Jaeger, eq. 2.7), and what its learners have in common."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench._common.arrays import Floats
from workbench.oom.counts.counting import Counts, NoModel
from workbench.oom.counts.svd import Matrix, Spectrum
from workbench.oom.model import OOM

_STARTS_A_DIMENSION = 10
_FACTOR_ENTRIES = 30_000_000


@dataclass(frozen=True)
class Estimate:
    """A learned OOM with no floor yet, and κ₁'s descent if the learner lowers it."""

    model: OOM
    kappas: tuple[float, ...] = ()


class Learner:
    """One way to choose P and Q for given counts. It keeps the work that serves every m."""

    def __init__(self, counts: Counts) -> None:
        self.counts = counts

    def learn(self, m: int) -> Estimate:
        raise NotImplementedError

    def matrix(self) -> Matrix:
        """The matrix whose singular values tell this learner's dimensions apart."""
        return self.counts.V

    @cached_property
    def spectrum(self) -> Spectrum:
        return Spectrum(self.matrix())

    def triplets(self, m: int) -> tuple[Floats, Floats, Floats]:
        """The ``m`` leading singular triplets of ``matrix``, which must have that rank."""
        words = max(self.counts.V.shape)
        if words * m > _FACTOR_ENTRIES:
            raise NoModel(
                f"m = {m} over {words:,} words needs too much memory. Use a smaller m or d, or "
                "words='any', which keeps the most frequent."
            )
        L, sigma, R = self.spectrum.around(m)
        if len(sigma) < m:
            raise NoModel(
                f"The counts have rank {len(sigma)}, so they cannot fix m = {m} dimensions. "
                f"Use m = {len(sigma)} or less, a larger d, or more data."
            )
        return L[:, :m], sigma[:m], R[:, :m]


@np.errstate(all="ignore")
def solve(counts: Counts, P: Floats, Q: Floats | None = None, trust: Floats | None = None) -> OOM:
    """τ_a = (P W_a Qᵀ)(P V Qᵀ)⁻¹, with Qᵀ = (PV)⁺ by default.

    P is first moved along the mean state until 1ᵀP = cᵀ, which gives Σ τ_a unit column sums.
    ``trust`` (m, m) scales each new state's departure from the mean state.
    """
    mean = P @ counts.typical
    mean /= mean.sum()
    P = P + np.outer(mean, counts.c - P.sum(axis=0))
    # A few sequences say little about how sequences start, so w₀ then leans to the mean state.
    doubt = _STARTS_A_DIMENSION * len(P)
    lean = 0.0 if counts.ends else doubt / (doubt + max(counts.starts - 1, 0))
    w0 = P @ (lean * counts.typical + (1 - lean) * counts.opening)
    try:
        # Whatever went wrong above ends as NaN or a singular matrix, which are refused here.
        PV = (counts.V.T @ P.T).T
        if Q is None:
            Q = np.linalg.qr(PV.T).Q.T
        if trust is not None:
            departure = np.eye(len(P)) - mean[:, None]
            P = (mean[:, None] + departure @ trust @ departure) @ P
        operators = counts.project(P, Q.T @ np.linalg.inv(PV @ Q.T))
        return OOM(operators, w0 / w0.sum(), alphabet=counts.alphabet, ends=counts.ends)
    except ValueError as error:
        raise NoModel(
            f"With m = {len(P)} the learning equation is singular. Use a smaller m."
        ) from error
