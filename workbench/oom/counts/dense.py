"""The counting matrices as plain arrays, for users' own learners."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from workbench._common import limits
from workbench._common.arrays import Floats
from workbench._common.checks import one_of, whole_number
from workbench._common.summary import Summarised
from workbench.oom.counts import counting
from workbench.oom.counts.words import LONGEST_WORD
from workbench.oom.symbols import END, encode


class CountingMatrices(Summarised):
    """The counting matrices of some symbols (Zhao & Jaeger, eq. 2.5), as `count` returns them.

    A row is a future and a column is a past. Only words that occur are listed, shortest first
    and then in the alphabet's order. The arrays are read-only.

    Attributes
    ----------
    V : (futures, pasts) array
        The share of the windows in which that past is followed by that future.
    W : (ℓ, futures, pasts) array
        ``W[a]`` is the same for past, symbol a, future. With ``ends``, the end comes last.
    futures, pasts : list of tuple
        The word of each row and of each column, oldest symbol first. A past that opens with
        `END` reaches back to the start of its sequence.
    c : (futures,) array
        Marks the futures whose counts sum to the count of their past. The constraint on P is
        1ᵀP = cᵀ. For words of one length, c is all ones.
    windows : int
        How many windows were counted. ``windows * V`` holds whole numbers.
    alphabet : tuple
    ends : bool
    """

    def __init__(self, _counts: counting.Counts) -> None:
        assert _counts.past_tree is not None and _counts.columns is not None
        self._sparse = _counts
        self.alphabet, self.ends, self.windows = _counts.alphabet, _counts.ends, _counts.windows
        # Pasts were grown backwards in time.
        pasts = [word[::-1] for word in _counts.past_tree.spelled(_counts.columns)]
        self._rows, self.futures = self._sorted(_counts.tree.spelled(_counts.rows))
        self._columns, self.pasts = self._sorted(pasts)
        self.c = _counts.c[self._rows]

    @cached_property
    def V(self) -> Floats:
        """(futures, pasts): how often each past is followed by each future."""
        return self._dense("V", [self._sparse.entries()], 1)[0]

    @cached_property
    def W(self) -> Floats:
        """(ℓ, futures, pasts): how often each past is followed by a symbol and each future."""
        counts = self._sparse
        parts = (counts.to_futures @ each.T @ counts.to_pasts.T[at] for at, each in counts.triples)
        return self._dense("W", parts, len(counts.triples))

    def _sorted(self, words: list[tuple[int, ...]]) -> tuple[list[int], list[tuple[Hashable, ...]]]:
        order = sorted(range(len(words)), key=lambda i: (len(words[i]), words[i]))
        labels = (*self.alphabet, END)
        return order, [tuple(labels[code] for code in words[i]) for i in order]

    def _dense(self, name: str, parts: Iterable[Any], n: int) -> Floats:
        shape = n, len(self.futures), len(self.pasts)
        if (size := n * shape[1] * shape[2]) > limits.VALUES:
            raise counting.NoModel(
                f"With {shape[1]:,} futures and {shape[2]:,} pasts, {name} would take "
                f"{8 * size // limits.MEGABYTE:,} MB, and the limit is "
                f"{8 * limits.VALUES // limits.MEGABYTE} MB. Use a smaller d, or merge rare "
                "symbols. oom.solve needs no dense W."
            )
        array = np.empty(shape)
        for target, part in zip(array, parts, strict=True):
            target[:] = part.tocsr()[self._rows][:, self._columns].toarray()
        array.flags.writeable = False
        return array

    def _summary(self) -> tuple[str, dict[str, str]]:
        sizes = {"futures": len(self.futures), "pasts": len(self.pasts), "windows": self.windows}
        return "Counting matrices", {name: f"{size:,}" for name, size in sizes.items()}


def count(
    data: Any,
    *,
    d: int,
    alphabet: Iterable[Hashable] | None = None,
    words: str = "fixed",
    ends: bool = False,
) -> CountingMatrices:
    """Count how often each past is followed by each future (Zhao & Jaeger, eq. 2.5).

    Parameters
    ----------
    data : str, list, 1-D array or Series; or a list of lists for several sequences
        As for `fit`. No window holds a missing symbol, or spans two sequences.
    d : int
        The length of a past and of a future.
    alphabet : sequence of labels, optional
        The symbols, in the order of ``W``. By default, those in ``data``, sorted.
    words : {"fixed", "any"}
        Words of exactly d symbols, or the 2,000 most frequent of up to d.
    ends : bool
        The sequences are finite strings. `END` is then one more symbol.

    Returns
    -------
    CountingMatrices
        With ``V``, ``W``, ``futures`` and ``pasts``. Each array is built when it is first
        read, and is refused if it would take over 256 MB.

    Examples
    --------
    >>> counts = count("aabaabaabaabaab", d=1)
    >>> counts.pasts
    [('a',), ('b',)]
    >>> counts.windows * counts.V
    array([[5., 4.],
           [4., 0.]])
    """
    most = counting.MOST_WORDS if one_of("words", words, ("fixed", "any")) == "any" else None
    coded = encode(data, alphabet, ends=bool(ends))
    return CountingMatrices(counting.count(coded, whole_number("d", d, 1, LONGEST_WORD), most))
