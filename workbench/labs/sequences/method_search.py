"""One method's search in the Sequences lab."""

import re
import time
from collections.abc import Iterator
from typing import Any

import pandas as pd

from workbench import oom
from workbench._common.background import Background
from workbench.labs.kit.markup import call
from workbench.oom.methods import METHODS

# The remedies that `oom.fit` offers to a program, and what the user of the page can do instead.
_REMEDIES = {
    r"A string inside a list.*": "Check “Column” and “A symbol is”, or give more data.",
    r"Nearly every label is distinct": "As the data are now read, nearly every symbol is distinct",
    r"Merge the rare ones into one label, bin.*": "Choose another “Column”, set “Bins” for "
    "numbers, or change “A symbol is”.",
    r"words='any', which keeps the most frequent": "set “Word length” to auto",
    r"smaller m or d": "smaller “Dimension” or “Word length”",
    r"(?<=smaller )m\b": "“Dimension”",
    r"(?:(?<=smaller )|(?<=larger ))d\b": "“Word length”",
    r"Use m = ": "Use a “Dimension” of ",
    r"Use d = ": "Use a “Word length” of ",
}
_COLUMNS = {
    "held_out_accuracy": "held-out DA",
    "train_accuracy": "training DA",
    "seconds": "seconds",
}


def for_the_page(message: str) -> str:
    """A message of `oom.fit`, with its remedy in the names of this lab's controls."""
    for pattern, remedy in _REMEDIES.items():
        message = re.sub(pattern, remedy, message)
    return message


class MethodSearch:
    """Keeps every candidate's scores, but only the leader's model.

    ``method`` names a built-in method, or the user's ``function``.
    """

    def __init__(self, data: Any, method: str, function: Any, options: dict[str, Any]) -> None:
        self.method, self._function = method, function
        self.label = METHODS[method].label if function is None else method
        self.rows: list[dict[str, Any]] = []
        self.leader: oom.Candidate | None = None
        self.fit: oom.Fit | None = None
        self.failure = ""
        self._options = options
        self._candidates = oom.iterate(
            data, method=method if function is None else function, **options
        )
        self._next = Background[oom.Candidate | oom.Fit]()
        self._began = 0.0

    @property
    def finished(self) -> bool:
        return self.fit is not None or bool(self.failure)

    @property
    def seconds(self) -> float:
        return sum(row["seconds"] for row in self.rows)

    @property
    def pending(self) -> bool:
        return self._next.pending

    @property
    def waited(self) -> float:
        """The seconds since the pending candidate was begun."""
        return time.monotonic() - self._began

    @property
    def result(self) -> Any:
        return self.fit or self.leader

    @property
    def accuracy(self) -> float:
        """The held-out DA of the result."""
        return float(self.chosen["held_out_accuracy"])

    @property
    def chosen(self) -> dict[str, Any]:
        """The row of the result."""
        if self.fit is None:
            return max(self.rows, key=lambda row: row["held_out_accuracy"])
        return self.rows[self.fit.candidates["chosen"].argmax()]

    @property
    def table(self) -> pd.DataFrame:
        """A row a candidate, for the user to download."""
        table = pd.DataFrame(self.rows).astype({"d": "Int64"})
        table.insert(0, "method", self.label)
        chosen = self.chosen
        return table.rename(columns=_COLUMNS).assign(chosen=[row is chosen for row in self.rows])

    def advance(self) -> Iterator[None]:
        """Try one more candidate, or finish."""
        if not self.pending:
            self._began = time.monotonic()
        try:
            found = yield from self._next.call(self._learn)
        except Exception as error:
            # Only an error from inside the user's function has a note, on what was expected.
            if notes := getattr(error, "__notes__", ()):
                self.failure = f"{type(error).__name__}: {error}. {notes[-1]}"
            elif isinstance(error, ValueError):
                self.failure = str(error)
            else:
                raise
            return
        if isinstance(found, oom.Fit):
            self.fit = found
            return
        tried = {name: found.settings.get(name) for name in ("m", "d", "words", "floor")}
        self.rows.append(tried | {name: getattr(found, name) for name in _COLUMNS})
        if self.leader is None or found.held_out_accuracy > self.leader.held_out_accuracy:
            self.leader = found

    def _learn(self) -> Any:
        try:
            candidate = next(self._candidates)
        except StopIteration as done:
            return done.value
        candidate.train_accuracy  # noqa: B018 - computed here, off the player's thread
        return candidate

    def code(self, target: str) -> list[str]:
        """Lines that take ``data`` to this search's result, which they call ``target``."""
        method, lines = repr(self.method), []
        if self._function is not None:
            name = getattr(self._function, "__qualname__", "")
            method = name if name.isidentifier() else f"extra[{method}]"
            lines.append(f"# `{method}` is the learner that you gave to the lab.")
        arguments = "data", f"method={method}"
        if self.fit is not None:
            return [*lines, f"{target} = {call('oom.fit', *arguments, **self._options)}"]
        return [
            *lines,
            f"search = {call('oom.iterate', *arguments, **self._options)}",
            f"tried = [next(search) for _ in range({len(self.rows)})]",
            f"{target} = max(tried, key=lambda candidate: candidate.held_out_accuracy)",
        ]
