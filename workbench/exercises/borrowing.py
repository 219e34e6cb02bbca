"""Noticing that an answer lets the package do its work.

The calls are watched as they happen, so it does not matter how a function was named or imported.
"""

import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from workbench.exercises.exercise import EXERCISES, Function

# These look a solution up or pass a call on. What they call is judged in their place.
_GO_BETWEENS = {f"workbench.exercises{part}" for part in ("", ".listings", ".borrowing")}


class Borrowing:
    """Collects the calls that go from an answer into the package, other than to ``helpers``."""

    def __init__(self, helpers: Sequence[Function]) -> None:
        self._helpers = helpers
        self._classes = tuple(helper for helper in helpers if isinstance(helper, type))
        # By identity: code of the same text is equal, and the student may have typed the same.
        self._solutions = {id(_code(each.solution)): name for name, each in EXERCISES.items()}
        self._given: Sequence[Any] = ()
        self._entered: FrameType | None = None
        self._called: set[str] = set()

    @contextmanager
    def over(self, given: Sequence[Any]) -> Iterator[None]:
        """Watch one call of the answer. It may use its arguments, ``given``, and their methods."""
        self._given, self._entered = given, None
        before, collecting = sys.getprofile(), gc.isenabled()
        gc.disable()  # or the clearing up of an old lab could pass for a call by the answer
        sys.setprofile(self._notice)
        try:
            yield
        finally:
            sys.setprofile(before if callable(before) else None)
            if collecting:
                gc.enable()

    def reasons(self) -> tuple[str, ...]:
        """What to tell the student. It is empty if the work was their own."""
        called = " and ".join(sorted(self._called))
        return (f"It calls {called}, so as homework it earns no marks.",) if called else ()

    def _notice(self, frame: FrameType, event: str, _: object) -> None:
        if event == "return" and frame is self._entered:
            self._entered = None
        elif event == "call" and self._entered is None and (name := self._name(frame)):
            self._entered = frame
            if not self._allowed(frame):
                self._called.add(name)

    def _name(self, frame: FrameType) -> str | None:
        """What the frame runs, if that is a solution or a part of the package."""
        module, code = str(frame.f_globals.get("__name__")), frame.f_code
        package, _, inside = module.partition(".")
        if name := self._solutions.get(id(code)):
            return f'exercises.solution("{name}")'
        if package != "workbench" or module in _GO_BETWEENS:
            return None
        return f"{inside.partition('.')[0] or package}.{code.co_qualname}"

    def _allowed(self, frame: FrameType) -> bool:
        code = frame.f_code
        if code.co_name in ("<module>", "__getattr__"):  # an import
            return True
        if frame.f_back and frame.f_back.f_globals.get("__name__") == "workbench.exercises":
            return True  # The check of an exercise's name, as in solution("predict").
        owner = frame.f_locals.get("self", frame)
        return isinstance(owner, self._classes) or any(
            each is owner or _code(each) is code for each in (*self._helpers, *self._given)
        )


def _code(function: Any) -> CodeType | None:
    return getattr(function, "__code__", None)
