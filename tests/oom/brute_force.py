"""The reference's probabilities, in the forms that the fast code takes."""

import numpy as np
from scipy import sparse

from workbench import reference
from workbench.oom.counts.counting import Counts
from workbench.oom.counts.words import Words


def words(size, *lengths):
    return [word for length in lengths for word in reference.words(size, length)]


def probability(model, word):
    return reference.word_probability(model.operators, model.w0, word)


def exact_counts(source, d, any_length=False):
    """The probability matrices of an OOM, as if from endlessly many sequences."""
    size = len(source.alphabet)
    tree = words(size, *range(d + 1))
    basis = tree if any_length else words(size, d)
    V, W = reference.probability_matrices(source.operators, source.w0, basis)
    everything = np.arange(len(basis))
    c = (everything == 0).astype(float) if any_length else np.ones(len(basis))
    identity = sparse.eye_array(len(basis), format="csr")
    return Counts(
        pairs=sparse.csr_array(V),
        triples=[(everything, sparse.csr_array(W_a.T)) for W_a in W],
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
