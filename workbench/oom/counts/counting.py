"""The counting matrices V and W_a (Zhao & Jaeger, eq. 2.5), over the words that occur."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from workbench._common import limits
from workbench._common.arrays import Floats, Ints
from workbench.oom.counts.words import Words, grow
from workbench.oom.symbols import MISSING, Alphabet, Coded

MOST_WORDS = 2000
"""With words of any length, this many of the most frequent are the pasts and the futures."""
_DENSE_ENTRIES = 250_000


class NoModel(ValueError):
    """These settings give no model from these data, though others may."""


@dataclass(frozen=True)
class Counts:
    """Frequencies of past·future (V) and past·a·future (W_a). Rows are futures, columns pasts.

    A window is counted once, under its longest past and future. ``to_futures`` and ``to_pasts``
    spread it over the shorter words, so V = to_futures · pairs · to_pastsᵀ is never stored.
    """

    pairs: sparse.csr_array
    triples: list[tuple[Ints, sparse.csr_array]]
    """For each symbol a: the pasts that it follows, and (those pasts, futures) frequencies."""
    to_futures: sparse.csr_array
    to_pasts: sparse.csr_array
    c: Floats
    """Marks the futures whose counts sum to the count of their past. The constraint is 1ᵀP = cᵀ."""
    typical: Floats
    """The futures' frequencies over all windows."""
    opening: Floats
    """The futures' frequencies where a sequence starts."""
    starts: float
    """How many sequences ``opening`` rests on."""
    windows: float
    tree: Words
    """The futures, and the words that lead to them."""
    rows: Ints
    """Each future's place in ``tree``."""
    alphabet: Alphabet
    ends: bool
    past_tree: Words | None = None
    """The same for the pasts, each read backwards. Only their labels need it."""
    columns: Ints | None = None
    start_doubt: float = np.inf
    """See `Coded.start_doubt`."""

    @cached_property
    def V(self) -> Floats | LinearOperator:
        """A dense array if it is small, else an operator that multiplies like one."""
        if len(self.c) * self.to_pasts.shape[0] <= _DENSE_ENTRIES:
            return self.entries().toarray(order="C")
        left, middle, right = map(aslinearoperator, (self.to_futures, self.pairs, self.to_pasts.T))
        return left @ middle @ right

    def entries(self) -> sparse.csr_array:
        """V, multiplied out."""
        return self.to_futures @ self.pairs @ self.to_pasts.T

    def project(self, P: Floats, B: Floats) -> Floats:
        """(ℓ, m, m): P W_a B for each symbol a."""
        left, right = self.to_futures.T @ P.T, self.to_pasts.T @ B
        products = np.empty((len(self.triples), len(P), B.shape[1]))
        for product, (pasts, frequencies) in zip(products, self.triples, strict=True):
            np.matmul((frequencies @ left).T, right[pasts], out=product)
        return products


def count(data: Coded, d: int, most: int | None = None, mark_starts: bool = False) -> Counts:
    """Count words of exactly ``d`` symbols or, with ``most``, that many of any length up to d.

    No window holds a missing symbol or crosses a join. In finite strings a past reaches back
    to the string's start at most, and a future stops at its end. With ``mark_starts``, a past
    may reach back to the start of any sequence, so that the first symbols are counted too.
    """
    codes, starts, stop = _stream(data, d)
    end = data.size - 1 if data.ends else None
    futures, future = grow(codes, data.size, end, d, most)
    backwards, start = codes[::-1], end
    if mark_starts and not data.ends:
        backwards, start = backwards.copy(), data.size
        backwards[-starts] = start
    pasts, past = grow(backwards, data.size + 1, start, d, most)
    past = np.append(0, past[::-1])

    # V and the W_a share their windows, so V and ΣW_a have equal column sums.
    gaps = np.append(0, np.cumsum(codes == MISSING))
    usable = gaps[d + 1 : stop + d + 1] == gaps[:stop]
    usable[: starts[0]] = False
    if most is None:
        usable &= _complete(pasts, d, start)[past[:stop]]
    t = np.flatnonzero(usable)
    if len(t) == 0:
        needed = d + 1 if most else 2 * d + 1
        raise NoModel(
            f"With d = {d}, a window needs {needed} symbols in a row, none of them missing, and "
            "the data have no such run. Use a smaller d, or longer sequences."
        )
    if most is None and max(len(futures), len(pasts)) > limits.WORDS:
        raise NoModel(
            f"With d = {d} the data hold over {limits.WORDS:,} distinct words. Use a smaller d, "
            "or words='any', which keeps the most frequent."
        )

    if most is None:
        rows, columns = np.unique(np.append(future[t], future[t + 1])), np.unique(past[t])
        to_futures, to_pasts = _select(rows, futures), _select(columns, pasts)
        c = np.ones(len(rows))
    else:
        rows, columns = np.arange(len(futures)), np.arange(len(pasts))
        to_futures, to_pasts = futures.ancestry(), pasts.ancestry()
        c = (rows == 0).astype(float)

    def frequencies(at: Ints) -> Floats:
        return to_futures @ np.bincount(future[at], minlength=len(futures)) / len(at)

    starts = starts[gaps[starts + d] == gaps[starts]]
    return Counts(
        pairs=_tally(future[t], past[t], (len(futures), len(pasts))),
        triples=_triples(past[t], codes[t], future[t + 1], len(pasts), data.size, len(futures)),
        to_futures=to_futures,
        to_pasts=to_pasts,
        c=c,
        typical=frequencies(t),
        opening=frequencies(starts if len(starts) else t),
        starts=len(starts),
        windows=len(t),
        tree=futures,
        rows=rows,
        alphabet=data.alphabet,
        ends=data.ends,
        past_tree=pasts,
        columns=columns,
        start_doubt=data.start_doubt,
    )


def _stream(data: Coded, d: int) -> tuple[Ints, Ints, int]:
    """All the sequences as one, with where each starts and where the last one stops.

    Finite strings are joined in a ring by their ends. Other sequences get a gap between them.
    """
    padding = np.full(d + 1, MISSING)
    starts = data.bounds[:-1] + 1
    if data.ends:
        ring = np.resize(data.codes[: d + 1], d + 1)
        codes = np.concatenate([[MISSING], data.codes[-1:], data.codes, ring, padding])
        return codes, starts + 1, len(data.codes) + 2
    codes = np.insert(data.codes, data.bounds[:-1], MISSING)
    return np.append(codes, padding), starts + np.arange(len(starts)), len(codes)


def _complete(words: Words, d: int, end: int | None) -> np.ndarray:
    return (words.length == d) | (words.symbol == end)


def _select(chosen: Ints, words: Words) -> sparse.csr_array:
    return sparse.eye_array(len(words), format="csr")[chosen]


def _tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    keys, counts = np.unique(rows * shape[1] + columns, return_counts=True)
    return sparse.csr_array((counts / len(rows), np.divmod(keys, shape[1])), shape=shape)


def _triples(
    past: Ints, symbol: Ints, future: Ints, pasts: int, size: int, futures: int
) -> list[tuple[Ints, sparse.csr_array]]:
    keys, row = np.unique(symbol * pasts + past, return_inverse=True)
    table = _tally(row, future, (len(keys), futures))
    cuts = np.searchsorted(keys, np.arange(size + 1) * pasts)
    return [(keys[a:b] % pasts, table[a:b]) for a, b in pairwise(cuts)]
