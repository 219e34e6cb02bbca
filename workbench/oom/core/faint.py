"""Probabilities that are too small for a float.

An HMM with zeros can make a state less likely than 1e-308, and need it again later. Rounded to 0,
the state would be lost for good. So such a faint probability is kept as its logarithm.
"""

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.jit import kernel

FAINT = 1e-290
"""An entry of the state that is below this is read from its logarithm."""
DOUBTFUL = 1e-250
"""A sum that is below this may have lost terms to underflow, and is done again in logarithms."""


@kernel
def log_dot(row: Floats, w: Floats, logs: Floats) -> float:
    """ln(row · w), with no entry negative. ``logs`` holds the logarithms of w's faint entries."""
    total = -np.inf
    for j in range(len(w)):
        if row[j] > 0 and (w[j] >= FAINT or logs[j] > -np.inf):
            term = np.log(row[j]) + (np.log(w[j]) if w[j] >= FAINT else logs[j])
            total = np.logaddexp(total, term)
    return total


@kernel
def rescale(operator: Floats, w: Floats, logs: Floats, image: Floats) -> None:
    """w ← τw / 1ᵀτw, where some entries of ``image`` = τw are doubtful, or 0."""
    total, faint = 0.0, False
    for i in range(len(w)):
        total += image[i]
        faint = faint or (image[i] < DOUBTFUL and log_dot(operator[i], w, logs) > -np.inf)
    if not faint:
        for i in range(len(w)):
            w[i], logs[i] = image[i] / total, -np.inf
        return
    total = -np.inf
    for i in range(len(w)):
        image[i] = np.log(image[i]) if image[i] >= DOUBTFUL else log_dot(operator[i], w, logs)
        total = np.logaddexp(total, image[i])
    for i in range(len(w)):
        logs[i] = image[i] - total
        w[i] = np.exp(logs[i])
