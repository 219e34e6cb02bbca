"""Users' labels to the integer codes that the numerics use, and back."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import chain
from reprlib import repr as brief
from typing import Any

import numpy as np
import pandas as pd

from workbench._common import limits
from workbench._common.arrays import Ints

Alphabet = tuple[Hashable, ...]
# One sequence. An array of whole numbers stays an array, which is much faster to code.
Labels = Sequence[Any] | np.ndarray

MISSING = -1
_FEWEST_STARTS = 5

_SEVERAL = "Several sequences are a list of lists, such as [list(s) for s in strings]."


class _Mark(Enum):
    END = "<end>"

    def __repr__(self) -> str:
        return self.value

    __str__ = __repr__


END = _Mark.END
"""The key under which a model of finite strings predicts that the string ends."""


@dataclass(frozen=True)
class Coded:
    """Sequences end to end: the i-th is ``codes[bounds[i]:bounds[i + 1]]``.

    A code is a place in ``alphabet``, or −1 for a missing symbol. With ``ends``, each sequence
    closes with one more code, ``len(alphabet)``.
    """

    codes: Ints
    bounds: Ints
    alphabet: Alphabet
    ends: bool = False

    @property
    def size(self) -> int:
        """The number of outcomes, the end included."""
        return len(self.alphabet) + self.ends

    @property
    def observed(self) -> int:
        """The number of symbols that are not missing."""
        return int(np.count_nonzero(self.codes != MISSING))

    @cached_property
    def start_doubt(self) -> float:
        """How many sequences with a typical start to imagine, beside the real ones.

        It is the James-Stein weight, from the first symbols: near 1 if they are plainly unlike
        the other symbols, and infinite if they could be typical or are too few to tell.
        """
        firsts = self.codes[self.bounds[:-1][np.diff(self.bounds) > 0]]
        if (n := np.count_nonzero(firsts != MISSING)) < _FEWEST_STARTS:
            return np.inf
        first, typical = (
            np.bincount(codes + 1, minlength=self.size + 1)[1:] for codes in (firsts, self.codes)
        )
        typical = typical / typical.sum()
        variance = 1 - typical @ typical
        signal = np.sum((first / n - typical) ** 2) - variance / n
        return float(variance / signal) if signal > 0 else np.inf


def is_missing(label: object) -> bool:
    return label is None or label is pd.NA or bool(label != label)


def as_alphabet(alphabet: Iterable[Hashable] | None, size: int | None = None) -> Alphabet:
    """A checked tuple of labels. ``None`` stands for 0 to ``size`` − 1."""
    if alphabet is None and size is not None:
        alphabet = range(size)
    if not isinstance(alphabet, Iterable):
        raise ValueError(f"alphabet must list the symbols, such as 'ACGT', not {alphabet!r}.")
    listed = _listed(_in_order(alphabet) if isinstance(alphabet, Set) else alphabet)
    labels = tuple(map(_plain, listed))
    if not labels:
        raise ValueError("The alphabet is empty. It needs at least one symbol.")
    if len(labels) > limits.ALPHABET:
        raise ValueError(
            f"There are {len(labels):,} distinct symbols, and the limit is {limits.ALPHABET:,}. "
            "Merge the rare ones into one label, or bin numeric values."
        )
    if len(_distinct(labels)) < len(labels):
        raise ValueError(f"The alphabet {brief(labels)} repeats a symbol. List each one once.")
    if any(label is END or is_missing(label) for label in labels):
        raise ValueError("None, NaN and END are not symbols. Take them out of the alphabet.")
    if size is not None and len(labels) != size:
        raise ValueError(f"The alphabet has {len(labels)} symbols, but the model has {size}.")
    return labels


def encode(data: Any, alphabet: Iterable[Hashable] | None = None, *, ends: bool = False) -> Coded:
    """Code one sequence or several. Without ``alphabet``, it is the labels that occur, sorted."""
    return encode_sequences(*as_sequences(data), alphabet, ends)


def encode_sequences(
    sequences: list[Labels], several: bool, alphabet: Iterable[Hashable] | None, ends: bool
) -> Coded:
    """`encode`, of what `as_sequences` gave."""
    if ends and not several:
        raise ValueError(f"ends=True needs several finite strings, not one sequence. {_SEVERAL}")
    labels = _joined(sequences) if several else sequences[0]
    if alphabet is None:
        alphabet = _in_order(label for label in _distinct(labels) if not is_missing(label))
        if not alphabet:
            raise ValueError("The data hold no symbols: they are empty, or all missing.")
    alphabet = as_alphabet(alphabet)
    codes = _codes(labels, alphabet)
    bounds = np.cumsum([0, *map(len, sequences)], dtype=np.int64)
    if ends:
        codes = np.insert(codes, bounds[1:], len(alphabet))
        bounds += np.arange(len(bounds))
    return Coded(codes, bounds, alphabet, ends)


def encode_one(sequence: Any, alphabet: Alphabet) -> Ints:
    """The codes of a single sequence."""
    sequences, several = as_sequences(sequence)
    if several:
        raise ValueError("This takes one sequence: a string or a flat list, not a list of lists.")
    return _codes(sequences[0], alphabet)


def decode(codes: Ints, alphabet: Alphabet) -> list[Hashable]:
    """The labels of ``codes``, with None for a missing symbol."""
    return list(map((*alphabet, None).__getitem__, codes.tolist()))


def as_sequences(data: Any) -> tuple[list[Labels], bool]:
    """The sequences in ``data``, and whether it was a list of them."""
    items = _listed(data)
    if isinstance(items, str | np.ndarray):
        return [items], False
    nested = {issubclass(kind, list | np.ndarray | pd.Series) for kind in set(map(type, items))}
    if True not in nested:
        return [items], False
    if False in nested:
        raise ValueError(f"The data mix sequences with single labels. {_SEVERAL}")
    return [_listed(item) for item in items], True


def _joined(sequences: list[Labels]) -> Labels:
    types = {each.dtype.str if isinstance(each, np.ndarray) else "" for each in sequences}
    return np.concatenate(sequences) if len(types) == 1 and all(types) else list(chain(*sequences))


def _listed(items: Any) -> Labels:
    if isinstance(items, str | list):
        return items
    if getattr(items, "shape", ())[1:] == (1,):
        items = np.asarray(items)[:, 0]
    if getattr(items, "ndim", 1) > 1:
        raise ValueError(
            f"A table of shape {items.shape} is not a sequence of symbols. Pass one column, or, "
            "if each row is a sequence, a list of lists: [list(row) for row in array]."
        )
    unordered = isinstance(items, Set | Mapping)
    if unordered or not isinstance(items, Iterable) or getattr(items, "ndim", 1) == 0:
        raise ValueError(
            f"Symbols come as a string, list, array or Series, not as {type(items).__name__}."
        )
    if type(items) is np.ndarray and items.dtype.kind in "iu" and items.dtype.isnative:
        return items
    return items.tolist() if hasattr(items, "tolist") else list(items)


def _distinct(labels: Iterable[Any]) -> dict[Any, Any]:
    try:
        return dict.fromkeys(pd.unique(labels) if isinstance(labels, np.ndarray) else labels)
    except TypeError as error:
        raise ValueError(
            f"A symbol must be hashable, such as a string, number or tuple ({error})."
        ) from error


def _in_order(labels: Iterable[Any]) -> list[Any]:
    """Sorted, or as they come if they cannot be compared."""
    listed = list(labels)
    try:
        return sorted(listed)
    except TypeError:
        return listed


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.number | np.str_ | np.bool_) else label


def _codes(labels: Labels, alphabet: Alphabet) -> Ints:
    if isinstance(labels, np.ndarray):
        counting = alphabet == tuple(range(len(alphabet)))
        if counting and labels.min(initial=0) >= 0 and labels.max(initial=0) < len(alphabet):
            return labels.astype(np.int64)
        places, distinct = pd.factorize(labels)
        return _codes(distinct.tolist(), alphabet)[places]
    known = {label: code for code, label in enumerate(alphabet)}
    for label in _distinct(labels):
        if label not in known:
            if not is_missing(label):
                word = isinstance(label, str) and len(label) > 1 and set(label) <= known.keys()
                raise ValueError(
                    f"The symbol {brief(_plain(label))} is not in the alphabet {brief(alphabet)}. "
                    f"{'A string in a list is one symbol; list(s) gives its letters. ' * word}"
                    "Declare every symbol with alphabet= when you fit, or mark it missing (None)."
                )
            known[label] = MISSING
    return np.fromiter(map(known.__getitem__, labels), np.int64, len(labels))
