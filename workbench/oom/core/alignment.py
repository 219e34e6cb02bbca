"""One model's states in terms of another's, from the states of both along one sample."""

import numpy as np

from workbench._common.arrays import Floats, Ints

SYMBOLS = 20_000
"""The length of the sample."""


def regression(own: Floats, true: Floats) -> Floats:
    """The M that brings M own_t nearest to true_t. Its columns sum to 1, as the states do.

    A learned OOM's state can fly far out after a surprise, so the worst rows count for less.
    """
    weights = 1 / np.linalg.norm(own, axis=1, keepdims=True)
    for _ in range(3):
        M = np.linalg.lstsq(own * weights, true * weights, 1e-10)[0].T
        misses = np.linalg.norm(own @ M.T - true, axis=1, keepdims=True)
        weights = 1 / np.maximum(misses, max(np.quantile(misses, 0.9), 1e-6))
    return M + (1 - M.sum(axis=0)) / len(M)


def permutation(own: Floats, true: Floats) -> Ints:
    """For each of the true states, the own state whose belief is nearest to it."""
    from scipy.optimize import linear_sum_assignment  # Here, since it is slow to import.

    return linear_sum_assignment(true.T @ own, maximize=True)[1]
