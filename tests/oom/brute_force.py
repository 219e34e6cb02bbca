"""Word probabilities and counting matrices from their definitions."""

from itertools import product

import numpy as np
from scipy import sparse

from workbench.oom.counts.counting import Counts
from workbench.oom.counts.words import Words


def words(size, *lengths):
    return [word for length in lengths for word in product(range(size), repeat=length)]


def probability(model, word):
    """1ᵀ τ_aₙ ⋯ τ_a₁ w₀ for a word of codes."""
    w = model.w0
    for a in word:
        w = model.operators[a] @ w
    return w.sum()


def exact_counts(source, d, any_length=False):
    """The probability matrices of an OOM, as if from endlessly many sequences."""
    size = len(source.alphabet)
    tree = words(size, *range(d + 1))
    basis = tree if any_length else words(size, d)

    def matrix(middle):
        return np.array([[probability(source, a + middle + b) for a in basis] for b in basis])

    V, everything = matrix(()), np.arange(len(basis))
    c = (everything == 0).astype(float) if any_length else np.ones(len(basis))
    identity = sparse.eye_array(len(basis), format="csr")
    return Counts(
        pairs=sparse.csr_array(V),
        triples=[(everything, sparse.csr_array(matrix((a,)).T)) for a in range(size)],
        to_futures=identity,
        to_pasts=identity,
        c=c,
        typical=V @ c,
        opening=V.T @ c,
        starts=np.inf,
        windows=1e9,
        tree=Words(
            np.array([tree.index(word[:-1]) for word in tree]),
            np.array([word[-1] if word else -1 for word in tree]),
            np.array([len(word) for word in tree]),
        ),
        rows=np.array([tree.index(word) for word in basis]),
        alphabet=source.alphabet,
        ends=False,
    )
