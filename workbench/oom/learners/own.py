"""Users' own learners, and the learning equation and κ₁ for a P and Q of their choice."""

import math
from functools import cached_property
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats
from workbench.oom.core.algebra import to_unit_sums
from workbench.oom.core.process import Process
from workbench.oom.core.validation import finite
from workbench.oom.counts.counting import NoModel
from workbench.oom.counts.dense import CountingMatrices
from workbench.oom.ec import conditioning
from workbench.oom.learners import equation
from workbench.oom.learners.base import Estimate
from workbench.oom.model import OOM

EXPECTED = (
    "A learner takes (counts, m). It returns (P, Q), where P is (m, futures) and Q is "
    "(m, pasts) or None; or it returns a model."
)


def solve(counts: CountingMatrices, P: ArrayLike, Q: ArrayLike | None = None) -> OOM:
    """Solve the learning equation τ_a = (P W_a Qᵀ)(P V Qᵀ)⁻¹ (Zhao & Jaeger, eq. 2.7).

    Parameters
    ----------
    counts : CountingMatrices
        From `count`.
    P : (m, futures) array_like
        If its columns do not sum to ``counts.c``, it is first adjusted so that they do. The
        predicted probabilities would otherwise not sum to 1.
    Q : (m, pasts) array_like, optional
        By default Qᵀ = (PV)⁺, which has the least κ₁ for this P.

    Returns
    -------
    OOM
        It has no floor, so it may give a symbol probability 0. `fit` chooses one.

    Examples
    --------
    >>> from workbench import oom
    >>> counts = oom.count("abc" * 100, d=1)
    >>> U = np.linalg.svd(counts.V)[0]
    >>> round(solve(counts, U[:, :3].T).predict("ab")["c"], 6)
    1.0
    """
    P, Q, _ = _checked(counts, P, Q)
    if not np.allclose(P.sum(axis=0), counts._sparse.c):
        # A change of basis that makes the mean state sum to 1, as the adjustment needs.
        mean = P @ counts._sparse.typical
        P = to_unit_sums(mean / (mean @ mean)) @ P
    return equation.solve(counts._sparse, P, Q)


def condition(counts: CountingMatrices, P: ArrayLike, Q: ArrayLike | None = None) -> float:
    """The condition indicator κ₁ = ‖P‖ ‖Qᵀ(PVQᵀ)⁻¹‖ (Zhao & Jaeger, eq. 2.11).

    It bounds how much an error in the counts is magnified in the operators.

    Parameters
    ----------
    counts : CountingMatrices
        From `count`.
    P : (m, futures) array_like
        It is taken as it is, whatever its columns sum to.
    Q : (m, pasts) array_like, optional
        By default Qᵀ = (PV)⁺, which has the least κ₁ for this P.

    Returns
    -------
    float
        κ₁, in Frobenius norms. A singular PVQᵀ raises a ValueError.

    Examples
    --------
    >>> from workbench import oom
    >>> round(condition(oom.count("ab" * 50, d=1), np.eye(2)), 6)
    4.0
    """
    return _checked(counts, P, Q)[2]


class OwnLearner(equation.EquationLearner):
    """Calls the user's ``function(counts, m)``, and checks what it returns."""

    # Such a function often takes a full SVD of V for each m.
    auto_words = 1000

    @cached_property
    def _matrices(self) -> CountingMatrices:
        return CountingMatrices(self.counts)

    def learn(self, m: int) -> Estimate:
        try:
            answer = self.recipe.function(self._matrices, m)
        except Exception as error:
            self.triplets(m)  # An m above V's rank is not the function's fault.
            if isinstance(error, np.linalg.LinAlgError):
                raise NoModel(f"With m = {m} the learner raised LinAlgError: {error}.") from error
            error.add_note(f"Raised by the learner, with m = {m}, d = {self.recipe.d}. {EXPECTED}")
            raise
        if isinstance(answer, Process):
            if (answer.alphabet, answer.ends) != (self.counts.alphabet, self.counts.ends):
                raise ValueError(
                    f"The learner's model must be one of the symbols {brief(self.counts.alphabet)}"
                    ". Give it counts.alphabet and counts.ends."
                )
            return Estimate(answer)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise ValueError(f"The learner returned {_described(answer)}. {EXPECTED}")
        self.triplets(m)
        P = finite("P", answer[0], f"(m, futures) = ({m}, {len(self.counts.c)})", m, None)
        return Estimate(solve(self._matrices, P, answer[1]))


def _described(answer: Any) -> str:
    if isinstance(answer, np.ndarray):
        return f"one array, of shape {answer.shape}"
    return f"{len(answer)} items" if isinstance(answer, tuple | list) else brief(answer)


def _checked(counts: CountingMatrices, P: Any, Q: Any) -> tuple[Floats, Floats | None, float]:
    """P and Q with their columns in the sparse counts' order, and their κ₁."""
    if not isinstance(counts, CountingMatrices):
        raise ValueError(f"counts must be a result of oom.count, not {type(counts).__name__}.")
    futures, pasts = len(counts.futures), len(counts.pasts)
    P = finite("P", P, f"(m, futures) = (m, {futures})", None, futures)[:, np.argsort(counts._rows)]
    m, V = len(P), conditioning.CountMatrix(counts._sparse.entries())
    if Q is not None:
        Q = finite("Q", Q, f"(m, pasts) = ({m}, {pasts})", m, pasts)[:, np.argsort(counts._columns)]
    pair = conditioning.with_best_q(V, P) if Q is None else conditioning.rescaled(V, P, Q)
    if m > pasts or math.isinf(pair.kappa):
        raise NoModel(
            f"PVQᵀ is singular, and must be an invertible {m} × {m} matrix. P and Q each need "
            f"{m} independent rows, and V a rank of at least m = {m}."
        )
    return P, Q, pair.kappa
