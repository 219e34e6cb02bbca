"""What an exercise is made of."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Function = Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """A function for the student to write."""

    name: str
    arguments: tuple[str, ...]
    solution: Function
    task: str
    """Markdown, as is the hint."""
    hint: str
    inputs: Callable[[np.random.Generator, int], Sequence[Any]]
    """Draws the arguments of trial 0, 1, 2 or 3. Trial 0 must tell the slips apart."""
    expected: Function
    """The right result for these arguments. The lessons' come from `workbench.reference`."""
    returns: tuple[str, ...] = ("the result",)
    """The names of the values returned."""
    slips: Mapping[str, Function] = field(default_factory=dict)
    """What to tell a student whose result is that of a known wrong function.

    Of several values returned, those that the slip gives as None are not compared.
    """
    measure: Function | None = None
    """Where many results are right: turns one, and the arguments, into what ``expected`` gives."""
    hardness: Function = lambda *given: ()
    """Numbers that grow as the arguments get harder for an iteration, or for rounding.

    Marking takes only arguments for which none is above its highest in practice.
    """
    helpers: Sequence[Function] = ()
    """The only functions and classes of the package that an answer may call in homework."""
    own: bool = False
    """Made by `define`. Its arguments are passed by name, to a function that takes them so."""


EXERCISES: dict[str, Exercise] = {}


def exercise(**parts: Any) -> Callable[[Function], Function]:
    """Make the function below the solution of a new exercise."""

    def add(solution: Function) -> Function:
        name, arguments = solution.__name__, tuple(inspect.signature(solution).parameters)
        EXERCISES[name] = Exercise(name=name, arguments=arguments, solution=solution, **parts)
        return solution

    return add


def statement(exercise: Exercise, **folds: str) -> str:
    """The task in Markdown, with its hint and any other ``folds`` folded away."""
    head = f"**`{exercise.name}({', '.join(exercise.arguments)})`** {exercise.task}"
    rest = [
        f"<details><summary>{title}</summary>\n\n{text}\n\n</details>"
        for title, text in {"Hint": exercise.hint, **folds}.items()
        if text
    ]
    return "\n\n".join([head, *rest])
