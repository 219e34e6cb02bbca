"""The search for a word to which an OOM gives a negative probability."""

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.cancelling import checkpoint
from workbench.oom.core.filtering import ROUNDING

_ENTRIES = 1_000_000
"""The states of the words of one length hold at most this many numbers."""
_VANISHED = 1e-6
"""A symbol that shrinks a state by this factor is impossible there: what is left is rounding."""


def negative_word(operators: Floats, w0: Floats, ends: bool, longest: int) -> list[int] | None:
    """Search breadth first, for the codes of a word of at most ``longest`` symbols.

    Only a state's direction matters to the signs, so words that share one are followed once.
    Where too many remain, those whose predictions come nearest to negative go on.
    """
    symbols, m = len(operators) - ends, len(w0)
    rows, most = operators.sum(axis=1), max(_ENTRIES // (symbols * m), 1)
    fingerprint = np.random.default_rng(0).standard_normal(m)
    states, words = (w0 / np.linalg.norm(w0))[None], np.empty((1, 0), np.int64)
    for _ in range(longest + ends):
        checkpoint()
        predictions = states @ (rows[-1:] if ends else rows).T
        if (predictions < -ROUNDING).any():
            k, last = np.unravel_index(predictions.argmin(), predictions.shape)
            return [*words[k].tolist(), *[int(last)] * (not ends)]
        nearest = np.argsort(predictions.min(axis=1), kind="stable")[:most]
        images = (states[nearest] @ operators[:symbols].transpose(0, 2, 1)).reshape(-1, m)
        norms = np.linalg.norm(images, axis=1)
        possible = np.flatnonzero(norms > _VANISHED)
        states = images[possible] / norms[possible, None]
        distinct: Ints = np.unique((states @ fingerprint).round(12), return_index=True)[1]
        code, parent = np.divmod(possible[distinct], len(nearest))
        states, words = states[distinct], np.column_stack([words[nearest[parent]], code])
    return None
