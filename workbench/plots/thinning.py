"""Fewer points for a long series, with its peaks kept."""

import numpy as np

from workbench._common.arrays import Floats, Ints


def peaks(values: Floats, most: int = 800) -> Ints:
    """At most ``most`` + 2 positions: both ends, and each stretch's lowest and highest value."""
    n = len(values)
    if n <= most:
        return np.arange(n)
    width = -(-2 * n // most)
    padded = np.append(values, np.full(-n % width, np.nan)).reshape(-1, width)
    gaps = np.isnan(padded)
    lowest = np.where(gaps, np.inf, padded).argmin(axis=1)
    highest = np.where(gaps, -np.inf, padded).argmax(axis=1)
    starts = width * np.arange(len(padded))
    return np.unique(np.concatenate([[0, n - 1], starts + lowest, starts + highest]))
