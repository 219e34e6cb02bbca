"""Trying a student's function, and saying what is wrong with it."""

import inspect
import os
import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import cycle
from typing import Any

import numpy as np
from numpy import ndarray

from workbench.exercises.borrowing import Borrowing
from workbench.exercises.exercise import Exercise, Function

TRIALS = 4
_HIDDEN = 3 * TRIALS
# Practice is the stricter, so an iteration that just passes it has room to spare on other inputs.
_TOLERANCE, _MARKING_TOLERANCE = 1e-6, 1e-4
_EMPTY = "It returns nothing yet. Write the function's body, and end it with return."
_ONLY_IN_PRACTICE = "It is right on the inputs for practice, but not on those for marking."
_ON_A_PAGE = (
    "This page cannot be edited. To write the function, open the lesson in JupyterLab: run "
    "<code>workbench lessons</code> on your computer. On Binder, replace the end of this page's "
    "address, from <code>/voila</code> on, by <code>/lab</code>."
)


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of `check`. It is true if the answer passed, and displays its reasons.

    Attributes
    ----------
    name : str
        The exercise.
    passed : bool
    reasons : tuple of str
        What was tried, or what differs and its likely cause.
    """

    name: str
    passed: bool
    reasons: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n".join([self._heading(), *self.reasons])

    def _heading(self) -> str:
        return f"✓ {self.name} is right." if self.passed else f"✗ {self.name} is not right yet."

    def _repr_html_(self) -> str:
        # MathJax leaves this class alone, so a $ in an error message stays as typed.
        lines = [f"<b>{escape(self._heading())}</b>", *map(escape, self.reasons)]
        colour = "#009e73" if self.passed else "#d55e00"
        if self.reasons == (_EMPTY,):
            colour = "#888"
            if os.environ.get("SERVER_SOFTWARE", "").startswith("voila"):
                lines = [_ON_A_PAGE]
        style = f"border-left:3px solid {colour};padding:2px 14px;margin-bottom:1em"
        return f'<div class="mathjax_ignore" style="{style}">{"<br>".join(lines)}</div>'


def practise(exercise: Exercise, answer: Any) -> Verdict:
    """The verdict on the inputs that everyone has, with the reasons of the first that fails."""
    name, watch = exercise.name, Borrowing(exercise.helpers)
    if not callable(answer):
        advice = f"Pass the function itself, as in check({name!r}, {name}), and do not call it."
        return Verdict(name, False, (f"The answer is {_kind(answer)}, not a function.", advice))
    for trial, given in enumerate(_practice_inputs(exercise)):
        if reasons := list(_faults(exercise, answer, given, watch)):
            if reasons != [_EMPTY]:
                reasons.append(_described(exercise, given, trial))
            return Verdict(name, False, tuple(reasons))
    agrees = f"It agrees with the reference on {TRIALS} different inputs."
    return Verdict(name, True, (agrees, *watch.reasons()))


def examine(exercise: Exercise, answer: Any, seed: int) -> Verdict:
    """The verdict that counts. Its reasons tell nothing of the inputs that ``seed`` gives."""
    if not (verdict := practise(exercise, answer)):
        return verdict
    name, watch = exercise.name, Borrowing(exercise.helpers)
    usual = [_arrays(exercise, exercise.expected(*given)) for given in _practice_inputs(exercise)]
    for given, results in zip(_marking_inputs(exercise, seed), cycle(usual)):
        if reasons := list(_faults(exercise, answer, given, watch, results)):
            slips = [reason for reason in reasons if reason in exercise.slips]
            return Verdict(name, False, (_ONLY_IN_PRACTICE, *slips))
    if borrowed := watch.reasons():
        return Verdict(name, False, borrowed)
    return Verdict(name, True, (f"It agrees with the reference on {_HIDDEN} other inputs too.",))


def _practice_inputs(exercise: Exercise) -> Iterator[Sequence[Any]]:
    return (exercise.inputs(np.random.default_rng(trial), trial) for trial in range(TRIALS))


def _marking_inputs(exercise: Exercise, seed: int) -> Iterator[Sequence[Any]]:
    """Of the same kinds and sizes as those for practice, and no harder."""
    limits = np.max([exercise.hardness(*given) for given in _practice_inputs(exercise)], axis=0)
    for draw in range(_HIDDEN):
        rng = np.random.default_rng([seed, draw, 1])  # With 0 last, it could be one of practice.
        given = exercise.inputs(rng, draw % TRIALS)
        while np.any(exercise.hardness(*given) > limits):
            given = exercise.inputs(rng, draw % TRIALS)
        yield given


def _bound(exercise: Exercise, answer: Function, given: Sequence[Any]) -> Function:
    if exercise.own:
        named = dict(zip(exercise.arguments, given, strict=True))
        with suppress(TypeError, ValueError):
            inspect.signature(answer).bind(**named)
            return partial(answer, **named)
    return partial(answer, *given)


def _faults(
    exercise: Exercise,
    answer: Function,
    given: Sequence[Any],
    watch: Borrowing,
    usual: Sequence[ndarray] = (),
) -> Iterator[str]:
    """What is wrong. For marking, ``usual`` has the results of the same trial in practice."""
    call = _bound(exercise, answer, copies := deepcopy(given))
    try:
        with watch.over(copies):
            result = call()
    except NotImplementedError:
        result = None
    except (Exception, SystemExit) as error:
        yield _raised(exercise, error)
        return
    if result is None or result is Ellipsis:
        yield _EMPTY
        return
    try:
        found = _arrays(exercise, exercise.measure(result, *given) if exercise.measure else result)
    except (TypeError, ValueError) as error:
        yield str(error)
        return
    expected = _arrays(exercise, exercise.expected(*given))
    parts = zip(exercise.returns, found, expected, strict=True)
    agree = map(_near, found, expected, usual) if usual else map(_same, found, expected)
    if not (wrong := [part for part, right in zip(parts, agree, strict=True) if not right]):
        return
    slips = list(_slips(exercise, found, given))
    if not slips and all(any(_same(ours, each) for each in found) for ours in expected):
        yield f"The values are in the wrong order. Return {', '.join(exercise.returns)}."
        return
    yield from slips
    for name, theirs, ours in wrong:
        yield f"{re.sub('^the', 'The', name)} {_difference(theirs, ours)}"
        if not slips and not exercise.measure:
            yield from _resemblance(theirs, ours)


def _raised(exercise: Exercise, error: BaseException) -> str:
    """The error, and the student's line that it came from."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    text = f"It raised {type(error).__name__}: {str(error).rstrip('.')}."
    if not frames:
        return f"{text} It must take the arguments {', '.join(exercise.arguments)}."
    line = [frame.line for frame in frames if frame.filename == frames[0].filename][-1]
    return f"{text} The line is: {line}" if line else text


def _arrays(exercise: Exercise, result: Any) -> list[ndarray]:
    """One array of numbers for each value that the function should return."""
    count = len(exercise.returns)
    if count > 1 and not (isinstance(result, tuple | list) and len(result) == count):
        raise ValueError(f"It must return {count} values: {', '.join(exercise.returns)}.")
    arrays = []
    for name, value in zip(exercise.returns, result if count > 1 else [result], strict=True):
        try:
            arrays.append(np.asarray(value))
        except ValueError:
            raise ValueError(f"The parts of {name} differ in shape.") from None
        if arrays[-1].dtype.kind not in "biufc":
            raise ValueError(f"Expected numbers for {name}, but got {_kind(value)}.")
    return arrays


def _slips(exercise: Exercise, found: list[ndarray], given: Sequence[Any]) -> Iterator[str]:
    for message, slip in exercise.slips.items():
        # On some inputs a slip has no result, and so explains nothing.
        with suppress(ValueError), np.errstate(all="ignore"):
            result = exercise.measure(slip(*given), *given) if exercise.measure else slip(*given)
            right = exercise.expected(*given)
            values, rights = (result, right) if len(found) > 1 else ([result], [right])
            pairs = [
                each for each in zip(found, values, rights, strict=True) if each[1] is not None
            ]
            if all(_same(a, b) for a, b, _ in pairs) and not all(_same(b, c) for _, b, c in pairs):
                yield message


def _same(theirs: Any, ours: Any, tolerance: float = _TOLERANCE, least: float = 1e-6) -> bool:
    if np.shape(theirs) != np.shape(ours):
        return False
    return bool(np.all(np.abs(theirs - ours) <= tolerance * np.abs(ours).max(initial=least)))


def _near(theirs: ndarray, ours: ndarray, usual: ndarray) -> bool:
    """A result that happens to be close to 0 needs no more decimal places than a usual one."""
    return _same(theirs, ours, _MARKING_TOLERANCE, np.abs(usual).max(initial=1e-6))


def _difference(theirs: ndarray, ours: ndarray) -> str:
    if theirs.shape != ours.shape:
        return f"is {_shape(theirs)}, but should be {_shape(ours)}."
    if not np.isfinite(theirs).all():
        return "holds NaN or infinity. Look for a division by zero."
    if ours.ndim == 0:
        return f"is {theirs + 0:.7g}, but should be {ours:.7g}."
    at = np.unravel_index(np.argmax(np.abs(theirs - ours)), ours.shape)
    return f"has {theirs[at] + 0:.7g} at {[*map(int, at)]}, but should have {ours[at]:.7g}."


def _resemblance(theirs: ndarray, ours: ndarray) -> Iterator[str]:
    """The slips that any exercise allows."""
    if ours.ndim > 1 and _same(theirs, ours.mT):
        yield "It is transposed: its rows should be its columns."
    elif theirs.shape != ours.shape:
        if _same(theirs.squeeze(), ours.squeeze()):
            yield "The numbers are right. Only an axis of length 1 is extra or missing."
    elif _same(theirs, -ours):
        yield "Its sign is wrong."
    elif np.count_nonzero(ours) > 1 and theirs.any() and np.isfinite(theirs).all():
        factor = np.vdot(ours, theirs) / np.vdot(ours, ours)
        if _same(theirs, factor * ours):
            yield f"It is {factor:.4g} times the right result. Check what you divide by."


def _described(exercise: Exercise, given: Sequence[Any], trial: int) -> str:
    """The trial's inputs, in brief."""
    facts = []
    for name, value in zip(exercise.arguments, given, strict=True):
        if isinstance(value, ndarray):
            facts.append(f"{name} of shape {value.shape}")
        elif isinstance(value, list) and len(value) > 8:
            facts.append(f"{len(value)} {name}")
        elif isinstance(value, int | float | list):
            facts.append(f"{name} = {value}")
        elif hasattr(value, "C"):
            facts.append(f"a model with C of shape {value.C.shape}")
    passed = f" It passed the {trial} before." if trial else ""
    return f"This was input {trial + 1} of {TRIALS}{': ' * bool(facts)}{', '.join(facts)}.{passed}"


def _shape(array: ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single number"


def _kind(value: object) -> str:
    return "None" if value is None else f"of type {type(value).__name__}"
