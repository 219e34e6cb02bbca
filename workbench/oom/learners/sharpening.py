"""Efficiency sharpening (ES): choose the P whose states vary least (Zhao & Jaeger, §2.1)."""

from collections.abc import Callable, Iterator

import numpy as np

from workbench._common.arrays import Floats
from workbench.oom.counts.counting import Counts, NoModel
from workbench.oom.learners.equation import Estimate, solve
from workbench.oom.learners.error_control import ErrorControl
from workbench.oom.model import OOM

_ROUNDS = 5


class Sharpening(ErrorControl):
    """Sharpen EC's model. The rounds need not improve, so ``judge`` picks the best of them."""

    def __init__(self, counts: Counts, judge: Callable[[OOM], float]) -> None:
        super().__init__(counts)
        self.judge = judge

    def learn(self, m: int) -> Estimate:
        start = super().learn(m).model
        return Estimate(max(sharpen(self.counts, start), key=self.judge, default=start))


def sharpen(counts: Counts, model: OOM) -> Iterator[OOM]:
    """Rounds of P = (UᵀD⁻¹U)⁻¹UᵀD⁻¹ and Qᵀ = (PV)⁺, while they can be solved."""
    for _ in range(_ROUNDS):
        U = evaluation_rows(counts, model)
        # A poor model makes some words all but impossible; their own frequencies bound D.
        D = np.maximum(U @ model.stationary_state(), counts.typical / 2 + 1 / counts.windows)
        root = np.sqrt(D)
        try:
            model = solve(counts, np.linalg.pinv(U / root[:, None]) / root)
        except (NoModel, np.linalg.LinAlgError):
            return
        yield model


def evaluation_rows(counts: Counts, model: OOM) -> Floats:
    """U, (futures, m): the row 1ᵀτ_b of each future b, built from its last symbol back."""
    U, word = np.ones((len(counts.rows), model.m)), counts.rows
    while word.any():
        symbols = counts.tree.symbol[word]
        for a in np.unique(symbols[word > 0]):
            U[symbols == a] @= model.operators[a]
        word = counts.tree.parent[word]
    return U
