"""The learning equation (Zhao & Jaeger, eq. 2.7), and what its learners have in common."""

from functools import cached_property

import numpy as np

from workbench._common.arrays import Floats
from workbench.oom.counts.counting import Counts, NoModel
from workbench.oom.counts.svd import Matrix, Spectrum
from workbench.oom.learners.base import Learner
from workbench.oom.model import OOM

AUTO_WORDS = 20_000
"""The automatic d keeps the number of futures below this."""
_STARTS_A_DIMENSION = 10
_FACTOR_ENTRIES = 30_000_000


class EquationLearner(Learner):
    """A learner that chooses P and Q for the counts of its recipe's words."""

    auto_words = AUTO_WORDS

    @cached_property
    def counts(self) -> Counts:
        return self.task.counts(self.recipe.d, self.recipe.words)

    def singular_values(self, m: int) -> Floats:
        return self.spectrum.around(m)[1]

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
    doubt = min(_STARTS_A_DIMENSION * len(P), counts.start_doubt)
    lean = 0.0 if counts.ends else doubt / (doubt + max(counts.starts - 1, 0))
    w0 = P @ (lean * counts.typical + (1 - lean) * counts.opening)
    try:
        # Any earlier trouble shows here, as NaN or as a singular matrix.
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
