"""A small model as its matrices, which may break their conditions while they are being edited.

Its text is JSON, such as ``{"kind":"lds","A":[[0.9]],"C":[[1]],"Q":[[1]],"R":[[0.1]]}``.
That is what a setting holds and a link carries.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pprint import pformat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench import lds, oom
from workbench._common.arrays import Floats
from workbench.lds.validation import covariance
from workbench.oom.core.validation import TOLERANCE

# The most states, and the most symbols or channels.
MOST = 8
_LONGEST_TEXT, _LONGEST_LABEL, _LARGEST_ENTRY = 16_000, 24, 1e9


class Array(NamedTuple):
    """One of a model's arrays, and its conditions.

    ``axes`` has an "s" for each axis over the states, and an "o" for one over the symbols or
    channels. It sums to 1 over the axes ``sums``, for the reason ``rule``.
    """

    title: str
    axes: str
    sums: tuple[int, ...] = ()
    rule: str = ""
    signed: bool = True
    is_covariance: bool = False
    optional: bool = False


class Schema(NamedTuple):
    """A class of model, with its constructor's arguments."""

    name: str
    cls: type
    labels: str
    arrays: dict[str, Array]


_START = Array("start", "s", (0,), "The start must sum to 1", signed=False)
KINDS = {
    "hmm": Schema("HMM", oom.HMM, "alphabet", {
        "transition": Array("transitions", "ss", (1,), "Each row of the transitions must sum to 1",
                            signed=False),
        "emission": Array("emissions", "so", (1,), "Each row of the emissions must sum to 1",
                          signed=False),
        "start": _START,
    }),
    "te-hmm": Schema("HMM", oom.TransitionHMM, "alphabet", {
        "transition": Array("T", "oss", (0, 2), "Each row, over all the T together, must sum to 1",
                            signed=False),
        "start": _START,
    }),
    "oom": Schema("OOM", oom.OOM, "alphabet", {
        "operators": Array("τ", "oss", (0, 1),
                           "Each column, over all the τ together, must sum to 1"),
        "w0": Array("w₀", "s", (0,), "w₀ must sum to 1"),
    }),
    "lds": Schema("LDS", lds.LDS, "columns", {
        "A": Array("A", "ss"),
        "C": Array("C", "os"),
        "Q": Array("Q", "ss", is_covariance=True),
        "R": Array("R", "oo", is_covariance=True),
        "mean0": Array("first mean", "s", optional=True),
        "cov0": Array("first covariance", "ss", is_covariance=True, optional=True),
        "offset": Array("offset", "o", optional=True),
    }),
}  # fmt: skip


class Fault(NamedTuple):
    """The entries of the array ``key`` that break a ``condition``."""

    key: str
    entries: NDArray[np.bool_]
    condition: str


@dataclass(frozen=True)
class Draft:
    """``labels`` name the symbols or the channels. Channels may have none."""

    kind: str
    arrays: dict[str, Floats]
    labels: tuple[str | int, ...]

    @classmethod
    def of(cls, model: Any) -> "Draft":
        name = next((key for key, kind in KINDS.items() if isinstance(model, kind.cls)), None)
        if name is None or any(getattr(model, part, None) for part in ("ends", "n_u", "season")):
            raise ValueError(
                "Only an HMM, an OOM or an LDS can be written as matrices here, and not one that "
                "has inputs or a season, or models finite strings."
            )
        kind = KINDS[name]
        fields = {"kind": name, kind.labels: getattr(model, kind.labels)}
        for key, array in kind.arrays.items():
            values = getattr(model, key)
            if not (array.optional and np.array_equal(values, _blank(array, values.shape))):
                fields[key] = values
        return cls.read(fields)

    @classmethod
    def parse(cls, text: str) -> "Draft":
        return cls.read(fields_in(text))

    @classmethod
    def read(cls, fields: dict[str, Any]) -> "Draft":
        """Check the shapes and the sizes. Only `model` checks the conditions."""
        if (name := str(fields.get("kind"))) not in KINDS:
            raise ValueError(f"The model's kind must be one of {', '.join(KINDS)}.")
        kind, arrays, sizes = KINDS[name], {}, dict[str, int]()
        for key, array in kind.arrays.items():
            if array.optional and key not in fields:
                continue
            try:
                values = np.array(fields.get(key), float)
            except (TypeError, ValueError, OverflowError):
                values = np.array(np.nan)
            if values.ndim != len(array.axes) or not (abs(values) <= _LARGEST_ENTRY).all():
                raise ValueError(f"The model's “{key}” is not a full array of numbers up to 10⁹.")
            for axis, size in zip(array.axes, values.shape, strict=True):
                if sizes.setdefault(axis, _checked_size(size)) != size:
                    raise ValueError(f"The shape of the model's “{key}” does not fit the rest.")
            arrays[key] = values + 0.0
        labels = fields.get(kind.labels)
        if labels is None:
            return cls(name, arrays, () if name == "lds" else tuple(range(sizes["o"])))
        return cls(name, arrays, _checked_labels(labels, sizes["o"]))

    @property
    def text(self) -> str:
        fields = {"kind": self.kind, **self._arguments()}
        return json.dumps(fields, separators=(",", ":"), ensure_ascii=False)

    def size(self, axis: str) -> int:
        """The number of states, for "s", or of symbols or channels, for "o"."""
        layout = KINDS[self.kind].arrays
        key = next(key for key in self.arrays if axis in layout[key].axes)
        return self.arrays[key].shape[layout[key].axes.index(axis)]

    def faults(self) -> Iterator[Fault]:
        for key, values in self.arrays.items():
            array = KINDS[self.kind].arrays[key]
            if not array.signed and (values < 0).any():
                yield Fault(key, values < 0, "An HMM holds probabilities, so none can be negative.")
            if array.sums:
                sums = np.broadcast_to(values.sum(array.sums, keepdims=True), values.shape)
                wrong = abs(sums - 1) > TOLERANCE * max(1, abs(values).max())
                for total in dict.fromkeys(sums[wrong].tolist()):
                    yield Fault(key, sums == total, f"{array.rule}, not to {total:.7g}.")
            if array.is_covariance:
                yield from _covariance_faults(key, array.title, values)

    def model(self) -> Any:
        for fault in self.faults():
            raise ValueError(f"{fault.condition} Mend the marked entries of the matrices.")
        return KINDS[self.kind].cls(**self._arguments())

    def code(self) -> str:
        """An expression that builds the model."""
        family = "lds" if self.kind == "lds" else "oom"
        lines = [f"{family}.{KINDS[self.kind].cls.__name__}("]
        for key, value in self._arguments().items():
            text = pformat(value, width=84).replace("\n", "\n" + " " * (len(key) + 5))
            lines.append(f"    {key}={text},")
        return "\n".join([*lines, ")"])

    def resized(self, axis: str, size: int) -> "Draft":
        """With rows and columns cut off, or added in a way that keeps the conditions."""
        sizes = {each: self.size(each) for each in "so"} | {axis: _checked_size(size)}
        arrays = {}
        for key, values in self.arrays.items():
            array = KINDS[self.kind].arrays[key]
            arrays[key] = _blank(array, tuple(sizes[each] for each in array.axes))
            kept = tuple(map(slice, np.minimum(values.shape, arrays[key].shape)))
            arrays[key][kept] = values[kept]
        unused = (name for name in "abcdefghijklmnop" if name not in self.labels)
        labels = (*self.labels, *unused)[: sizes["o"]] if self.labels else ()
        return Draft(self.kind, arrays, labels).rescaled()

    def relabelled(self, labels: Any) -> "Draft":
        labels = _checked_labels(labels, len(labels) if isinstance(labels, list) else 0)
        return replace(self.resized("o", len(labels)), labels=labels)

    def rescaled(self) -> "Draft":
        """With each sum made 1. Entries that sum to nothing are made equal."""
        arrays = dict(self.arrays)
        for key, values in self.arrays.items():
            if axes := KINDS[self.kind].arrays[key].sums:
                values = np.where(abs(values.sum(axes, keepdims=True)) < TOLERANCE, 1.0, values)
                sums = values.sum(axes, keepdims=True)
                arrays[key] = values / np.where(abs(sums - 1) < 1e-12, 1, sums)
        return replace(self, arrays=arrays)

    def switched(self) -> "Draft":
        """An HMM as an OOM, or an OOM as an HMM: τ_a is T_a transposed."""
        if self.kind == "lds":
            raise ValueError("An LDS is neither an HMM nor an OOM.")
        moves, *emission, start = self.arrays.values()
        moves = emission[0].T[:, :, None] * moves if emission else moves
        kind = "te-hmm" if self.kind == "oom" else "oom"
        arrays = zip(KINDS[kind].arrays, (moves.transpose(0, 2, 1), start), strict=True)
        return Draft(kind, dict(arrays), self.labels)

    def _arguments(self) -> dict[str, Any]:
        named = {KINDS[self.kind].labels: list(self.labels)} if self.labels else {}
        return {key: values.tolist() for key, values in self.arrays.items()} | named


def fields_in(text: str) -> dict[str, Any]:
    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"The model is longer than the limit of {_LONGEST_TEXT:,} characters.")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ValueError("The model cannot be read. Its text may have been cut short.")
    return fields


def _checked_size(size: Any) -> int:
    if not isinstance(size, int) or not 1 <= size <= MOST:
        raise ValueError(
            f"A model made of matrices here has 1 to {MOST} states, and 1 to {MOST} symbols or "
            "channels."
        )
    return size


def _checked_labels(labels: Any, count: int) -> tuple[str | int, ...]:
    names = tuple(labels) if isinstance(labels, list | tuple) else ()
    plain = all(type(each) in (str, int) and 0 < len(str(each)) <= _LONGEST_LABEL for each in names)
    if not plain or not len(names) == len(set(map(str, names))) == count:
        raise ValueError(
            "Each of the model's symbols or channels needs a name of its own, of at most "
            f"{_LONGEST_LABEL} characters."
        )
    return names


def _blank(array: Array, shape: tuple[int, ...]) -> Floats:
    return np.eye(shape[0]) if array.is_covariance else np.zeros(shape)


def _covariance_faults(key: str, title: str, S: Floats) -> Iterator[Fault]:
    """The LDS decides whether ``S`` will do. Here the entries to blame are found."""
    try:
        covariance(title, S, len(S), "")
    except ValueError:
        variances = np.diag(S)
        suspects = {
            "no variance on its diagonal can be negative": np.diag(variances < 0),
            "it must be symmetric": ~np.isclose(S, S.T, 1e-7, 0),
            "no entry's square can pass the product of its two variances": (
                np.outer(variances, variances) < S * S
            ),
            "it must have no negative eigenvalue": np.ones(S.shape, bool),
        }
        rule = next(rule for rule, entries in suspects.items() if entries.any())
        yield Fault(key, suspects[rule], f"“{title}” is a covariance, so {rule}.")
