"""A path of hidden states that is drawn given the symbols: filter forward, sample backward."""

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.cancelling import checkpoint

_ENTRIES = 1_000_000


def draw(operators: Floats, beliefs: Floats, codes: Ints, rng: np.random.Generator) -> Ints:
    """The n + 1 states around n symbols. ``beliefs`` is (n + 1, m), the filter's states.

    Given the next state j and the symbol a, the state is i with a chance ∝ τ_a[j, i] w[i].
    """
    m = beliefs.shape[1]
    path, size = [int(rng.choice(m, p=beliefs[-1] / beliefs[-1].sum()))], max(_ENTRIES // m**2, 1)
    for stop in range(len(codes), 0, -size):
        checkpoint()
        part = slice(max(stop - size, 0), stop)
        sums = (operators[codes[part]] * beliefs[part, None]).cumsum(axis=2)
        levels = rng.random((len(sums), 1, 1)) * sums[:, :, -1:]
        before = (sums[:, :, :-1] <= levels).sum(axis=2).ravel().tolist()
        for row in range(len(before) - m, -1, -m):
            path.append(before[row + path[-1]])
    return np.array(path[::-1], np.int64)
