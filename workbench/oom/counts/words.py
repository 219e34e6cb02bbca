"""Numbering the words that occur in coded symbols."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from workbench._common.arrays import Ints
from workbench.oom.symbols import MISSING

LONGEST_WORD = 64


@dataclass(frozen=True)
class Words:
    """A tree of words. Word 0 is empty, and any other is its parent and one more symbol.

    Words are numbered as they first occur, so the numbers do not depend on the labels.
    """

    parent: Ints
    symbol: Ints
    length: Ints

    def __len__(self) -> int:
        return len(self.parent)

    def spelled(self, chosen: Ints) -> list[tuple[int, ...]]:
        """The codes of the ``chosen`` words."""
        words: list[tuple[int, ...]] = [()]
        for parent, symbol in zip(self.parent[1:].tolist(), self.symbol[1:].tolist(), strict=True):
            words.append((*words[parent], symbol))
        return [words[k] for k in chosen]

    def ancestry(self) -> sparse.csr_array:
        """(words, words): entry [i, j] is 1 where word j begins with word i, or is word i."""
        rows = columns = np.arange(len(self))
        pairs = [(rows, columns)]
        while rows.any():
            rows, columns = self.parent[rows[rows > 0]], columns[rows > 0]
            pairs.append((rows, columns))
        rows, columns = np.concatenate(pairs, axis=1)
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(self),) * 2)


def grow(codes: Ints, size: int, end: int | None, d: int, most: int | None) -> tuple[Words, Ints]:
    """The words of up to ``d`` symbols, and the longest of them that starts at each position.

    A word stops before a missing symbol and after ``end``. With ``most``, only that many of the
    most frequent words are kept. The last code must be a missing one.
    """
    parent, symbol, length = (np.zeros(1, np.int64) for _ in range(3))
    symbol[0] = MISSING
    count = np.array([len(codes)])
    longest = np.zeros(len(codes), np.int64)
    alive = np.arange(len(codes))
    for k in range(d):
        alive = alive[codes[alive + k] != MISSING]
        found, keys = pd.factorize(longest[alive] * size + codes[alive + k])
        longest[alive] = found + len(parent)
        parent, symbol = np.append(parent, keys // size), np.append(symbol, keys % size)
        length = np.append(length, np.full(len(keys), k + 1))
        count = np.append(count, np.bincount(found))
        if most is not None and len(count) > most:
            # A parent is as frequent as its child and comes first, so the kept words form a tree.
            kept = np.sort(np.argsort(-count, kind="stable")[:most])
            number = np.full(len(count), -1)
            number[kept] = np.arange(most)
            for level in range(1, k + 2):
                dropped = (number < 0) & (length == level)
                number[dropped] = number[parent[dropped]]
            longest, parent = number[longest], number[parent[kept]]
            symbol, length, count = symbol[kept], length[kept], count[kept]
        alive = alive[((length == k + 1) & (symbol != end))[longest[alive]]]
    return Words(parent, symbol, length), longest
