"""Evidence for whole periods, from laying a series' cycles on top of each other."""

import math

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.jit import kernel


def gains(e: Floats, periods: Ints) -> Floats:
    """For each period, the nats gained by giving each place in it a random mean of its own."""
    seen = ~np.isnan(e)
    if (count := seen.sum()) < 4:
        return np.zeros(len(periods))
    e, between, groups = e - e[seen].mean(), np.zeros(len(periods)), np.zeros(len(periods))
    _fold(e, periods, between, groups)
    share = np.clip(between / (e[seen] @ e[seen] + 1e-300), 1e-12, 1 - 1e-12)
    chance = np.clip((groups - 1) / (count - 1), 1e-12, 1 - 1e-12)
    nats = chance * np.log(chance / share) + (1 - chance) * np.log((1 - chance) / (1 - share))
    return np.where(share > chance, 0.5 * (count - 1) * nats, 0.0)


@kernel
def _fold(e: Floats, periods: Ints, between: Floats, groups: Floats) -> None:
    """Group the rows by their place in each period, and add up count × mean²."""
    for i in range(len(periods)):
        for first in range(periods[i]):
            total, count = 0.0, 0
            for t in range(first, len(e), periods[i]):
                if not math.isnan(e[t]):
                    total, count = total + e[t], count + 1
            if count:
                between[i] += total * total / count
                groups[i] += 1
