"""What an exercise is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Function = Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """A function for the student to write. It is named after its solution."""

    solution: Function
    task: str
    """Markdown, as is the hint."""
    hint: str
    inputs: Callable[[np.random.Generator, int], Sequence[Any]]
    """Draws the arguments of trial 0, 1, 2 or 3. Trial 0 must tell the slips apart."""
    expected: Function
    """The right result for these arguments, from `workbench.reference`."""
    returns: tuple[str, ...] = ("the result",)
    """The names of the values returned."""
    slips: Mapping[str, Function] = field(default_factory=dict)
    """What to tell a student whose result is that of a known wrong function.

    Of several values returned, those that the slip gives as None are not compared.
    """
    measure: Function | None = None
    """Where many results are right: turns one, and the arguments, into what ``expected`` gives."""


EXERCISES: dict[str, Exercise] = {}


def exercise(**parts: Any) -> Callable[[Function], Function]:
    """Make the function below the solution of a new exercise."""

    def add(solution: Function) -> Function:
        EXERCISES[solution.__name__] = Exercise(solution=solution, **parts)
        return solution

    return add
