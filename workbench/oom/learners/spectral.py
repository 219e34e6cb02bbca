"""The weighted spectral estimator: P and Q from the SVD of V, scaled to even out its noise."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from workbench.oom.core.algebra import to_unit_sums
from workbench.oom.counts.svd import Matrix
from workbench.oom.learners.base import Estimate, Recipe, Task
from workbench.oom.learners.equation import EquationLearner, solve

_PSEUDO_COUNTS = 5
"""Added to each word's count, so that a word seen once or twice gets no huge weight."""


class Spectral(EquationLearner):
    """With D = diag(word frequency)^(−weighting) and DVD ≈ LΣRᵀ: P = Σ^(−½)LᵀD, Qᵀ = DRΣ^(−½).

    A weighting of ½ gives every entry about the same variance; less favours the common words.
    The first singular value left out, σ_{m+1}, shows the noise, so direction j of each state is
    scaled by 1 − shrinkage · (σ_{m+1}/σ_j)². Exact counts of rank m are not shrunk.
    """

    uses = ("d", "words", "weighting", "shrinkage")

    def __init__(self, task: Task, recipe: Recipe) -> None:
        super().__init__(task, recipe)
        assert recipe.weighting is not None and recipe.shrinkage is not None
        counts, weighting, self._shrinkage = self.counts, recipe.weighting, recipe.shrinkage
        self._past_frequencies = counts.V.T @ counts.c
        few = _PSEUDO_COUNTS / counts.windows
        self._rows = (counts.typical + few) ** -weighting
        self._columns = (self._past_frequencies + few) ** -weighting

    def matrix(self) -> Matrix:
        V = self.counts.V
        if isinstance(V, np.ndarray):
            return self._rows[:, None] * V * self._columns
        left, right = (aslinearoperator(sparse.diags_array(D)) for D in (self._rows, self._columns))
        return left @ V @ right

    def learn(self, m: int) -> Estimate:
        L, sigma, R = self.triplets(m)
        root = np.sqrt(sigma)[:, None]
        P, Q = L.T * self._rows / root, R.T * self._columns / root
        M = to_unit_sums(Q @ self._past_frequencies)
        noise = self.spectrum.around(m)[1][m:].max(initial=0.0)
        trust = M * (1 - self._shrinkage * (noise / sigma) ** 2) @ np.linalg.inv(M)
        return Estimate(solve(self.counts, M @ P, Q, trust))
