"""Kretzschmar's robust algorithm (Zhao & Jaeger, §2.2), in closed form."""

from workbench._common.arrays import Floats
from workbench.oom.core.algebra import to_unit_sums
from workbench.oom.learners.base import Estimate
from workbench.oom.learners.equation import EquationLearner, solve


class Robust(EquationLearner):
    """Choose P and Q from V's SVD so that PVQᵀ has the condition number κ₂ = 1."""

    def learn(self, m: int) -> Estimate:
        return Estimate(solve(self.counts, *self.matrices(m)))

    def matrices(self, m: int) -> tuple[Floats, Floats]:
        """P = Φ diag(θ) L₁ᵀ + e_m cᵀL₂L₂ᵀ and Q = R₁ᵀ.

        With g = Σ₁L₁ᵀc, Φ takes g/‖g‖ to 1_m/√m, and θ_i = ‖g‖/(√m σ_i).
        """
        L, sigma, R = self.triplets(m)
        c = self.counts.c
        P = to_unit_sums(sigma * (c @ L)) @ (L / sigma).T
        P[-1] += c - L @ (c @ L)
        return P, R.T
