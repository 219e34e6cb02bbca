"""The lessons' exercises, in which you write a function and have it checked."""

import inspect
from collections.abc import Callable
from typing import Any

from workbench._common.checks import one_of
from workbench.exercises import on_lds, on_ooms  # noqa: F401 - they fill EXERCISES
from workbench.exercises.exercise import EXERCISES, Exercise
from workbench.exercises.listings import Listing, Prose, fenced
from workbench.exercises.marking import Verdict, arguments, mark

__all__ = ["Verdict", "check", "code", "hint", "names", "solution", "task"]


def names() -> list[str]:
    """List the exercises.

    Returns
    -------
    list of str
        Those on OOMs, and then those on the LDS. Each is also the name of the function to write.
    """
    return sorted(EXERCISES, key=lambda name: EXERCISES[name].solution.__module__, reverse=True)


def task(name: str) -> str:
    """Say what to write.

    Parameters
    ----------
    name : str
        One of `names`.

    Returns
    -------
    str
        Markdown. A notebook displays it with the hint and the solution folded away.
    """
    chosen = _named(name)
    folds = {"Hint": chosen.hint, "Solution": fenced(chosen.solution)}
    head = f"**`{name}({', '.join(arguments(chosen))})`** {chosen.task}"
    rest = (f"<details><summary>{k}</summary>\n\n{text}\n\n</details>" for k, text in folds.items())
    return Prose("\n\n".join([head, *rest]))


def hint(name: str) -> str:
    """Give a push in the right direction.

    Parameters
    ----------
    name : str
        One of `names`.

    Returns
    -------
    str
        Markdown.
    """
    return Prose(_named(name).hint)


def solution(name: str) -> Callable[..., Any]:
    """Give a function that passes.

    Parameters
    ----------
    name : str
        One of `names`.

    Returns
    -------
    callable
        It displays as its source code, which needs only ``import numpy as np``.
    """
    return Listing(_named(name).solution)


def check(name: str, answer: Callable[..., Any]) -> Verdict:
    """Try your function on four inputs, and compare its results with `workbench.reference`.

    Parameters
    ----------
    name : str
        One of `names`.
    answer : callable
        Your function. It gets copies of the inputs, and must agree to about six digits.

    Returns
    -------
    Verdict
        True or false. It displays what differs, and names the slip if it is a usual one. An error
        in your function gives a false verdict too.

    Examples
    --------
    >>> bool(check("lagged_product", lambda a, b, k: a[k:].T @ b[: len(b) - k]))
    True
    >>> check("lagged_product", lambda a, b, k: b[: len(b) - k].T @ a[k:])
    ✗ lagged_product is not right yet.
    The result is an array of shape (2, 3), but should be an array of shape (3, 2).
    It is transposed: its rows should be its columns.
    This was input 1 of 4: a of shape (12, 3), b of shape (12, 2), k = 2.
    """
    return mark(_named(name), answer)


def code(*functions: Callable[..., Any]) -> str:
    """Show the code of functions from `workbench.reference`, without their docstrings.

    Parameters
    ----------
    *functions : callable

    Returns
    -------
    str
        Markdown, which a notebook displays as highlighted code.
    """
    if not functions or not all(inspect.isfunction(f) and f.__name__[0] != "<" for f in functions):
        raise ValueError("code takes functions made by def, such as reference.learning_equation.")
    return fenced(*functions)


def _named(name: str) -> Exercise:
    return EXERCISES[one_of("name", name, names())]
