"""The lessons' exercises, in which you write a function and have it checked."""

import inspect
from collections.abc import Callable
from typing import Any

from workbench._common.checks import one_of, whole_number
from workbench.exercises import on_lds, on_ooms  # noqa: F401 - they fill EXERCISES
from workbench.exercises.course_seed import find_seed
from workbench.exercises.defining import define
from workbench.exercises.exercise import EXERCISES, Exercise, statement
from workbench.exercises.listings import Listing, Prose, fenced
from workbench.exercises.marking import Verdict, examine, practise
from workbench.exercises.student_data import own_data, true_model

__all__ = [
    "Verdict",
    "check",
    "code",
    "define",
    "hint",
    "mark",
    "names",
    "own_data",
    "solution",
    "task",
    "true_model",
]


def names() -> list[str]:
    """List the exercises.

    Returns
    -------
    list of str
        Those on OOMs, those on the LDS, and then any from `define`. Each is also the name of the
        function to write.
    """
    return sorted(EXERCISES, key=lambda name: (EXERCISES[name].own, name not in vars(on_ooms)))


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
    return Prose(statement(chosen, Solution=fenced(chosen.solution)))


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
        in your function gives a false verdict too. A function that lets the package do its work
        passes, and is told that `mark` would refuse it.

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
    return practise(_named(name), answer)


def mark(name: str, answer: Callable[..., Any], *, seed: int | None = None) -> None:
    """Test an answer as homework: on secret inputs, and without the package's help.

    This is the line for a hidden test in nbgrader, which sets the time limit.

    Parameters
    ----------
    name : str
        One of `names`.
    answer : callable
        The student's function. It must pass `check`, and agree to four digits on twelve more
        inputs. Of the package it may call only the helpers that its assignment names.
    seed : int, optional
        Draws those inputs. By default it is read from ``marking-seed.txt``, in the course folder
        that holds the working directory.

    Raises
    ------
    AssertionError
        If the answer earns nothing. The message says why, and tells nothing of the secret inputs.

    Examples
    --------
    >>> mark("lagged_product", lambda a, b, k: a[k:].T @ b[: len(b) - k], seed=7)
    >>> mark("kappa", solution("kappa"), seed=7)
    Traceback (most recent call last):
    AssertionError: ✗ kappa is not right yet.
    It calls exercises.solution("kappa"), so as homework it earns no marks.
    """
    chosen = _named(name)
    seed = find_seed() if seed is None else whole_number("seed", seed, 0)
    if not (verdict := examine(chosen, answer, seed)):
        raise AssertionError(repr(verdict))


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
