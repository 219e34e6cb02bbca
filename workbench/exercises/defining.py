"""A lecturer's own exercises."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import deepcopy
from keyword import iskeyword
from typing import Any

import numpy as np

from workbench.exercises.exercise import EXERCISES, Exercise
from workbench.exercises.listings import Listing
from workbench.exercises.marking import practise


def define(
    name: str,
    solution: Callable[..., Any],
    *,
    inputs: Callable[[np.random.Generator], Mapping[str, Any]],
    task: str,
    hint: str | None = None,
    helpers: Sequence[Callable[..., Any]] = (),
) -> None:
    """Make an exercise of your own, for `task`, `hint`, `solution`, `check` and `mark`.

    Parameters
    ----------
    name : str
        The name of the function to write. To define it again replaces it, but the lessons' names
        are taken.
    solution : callable
        A right answer. It returns a number, an array, or a tuple of those.
    inputs : callable
        Takes a NumPy random generator, and returns a dict of the solution's arguments. It must draw
        from that generator alone, and give the same keys each time.
    task : str
        What to write, in Markdown.
    hint : str, optional
        Markdown too.
    helpers : sequence of functions or classes
        What an answer may call of this package, such as ``[reference.kalman_predict, lds.LDS]``.
        `mark` refuses any other call to it, but for the methods of the answer's own arguments.

    Examples
    --------
    >>> from workbench import exercises
    >>> exercises.define(
    ...     "gram",
    ...     lambda X: X.T @ X / len(X),
    ...     inputs=lambda rng: {"X": rng.normal(size=(5, 2))},
    ...     task="Return the mean of the rows' outer products.",
    ... )
    >>> exercises.check("gram", lambda X: X.T @ X).reasons[1]
    'It is 5 times the right result. Check what you divide by.'
    """
    if not (isinstance(name, str) and name.isidentifier()) or iskeyword(name):
        raise ValueError(f"name must be one that a function can have, not {name!r}.")
    if name in EXERCISES and not EXERCISES[name].own:
        raise ValueError(f"The lessons have an exercise {name!r} already. Choose another name.")
    if not (callable(solution) and callable(inputs)):
        raise ValueError("solution and inputs must be functions. Pass them, and do not call them.")
    if not (isinstance(task, str) and isinstance(hint, str | None)):
        raise ValueError("task and hint must be text.")
    if not (isinstance(helpers, Collection) and all(map(callable, helpers))):
        raise ValueError(
            "helpers must be a list of functions or classes, without quotes, "
            f"such as [reference.words], not {helpers!r}."
        )
    arguments = _arguments(solution, inputs(np.random.default_rng(0)))

    def drawn(rng: np.random.Generator, trial: int) -> list[Any]:
        if (given := inputs(rng)).keys() != set(arguments):
            raise ValueError(f"inputs must give the same keys each time: {', '.join(arguments)}.")
        return [given[argument] for argument in arguments]

    def expected(*given: Any) -> Any:
        return solution(**dict(zip(arguments, deepcopy(given), strict=True)))

    first = expected(*drawn(np.random.default_rng(0), 0))
    count = len(first) if isinstance(first, tuple) else 1
    exercise = Exercise(
        name=name,
        arguments=arguments,
        solution=solution,
        task=task,
        hint=hint or "",
        inputs=drawn,
        expected=expected,
        returns=tuple(f"the result [{i}]" for i in range(count)) if count > 1 else ("the result",),
        helpers=tuple(inspect.unwrap(h) if isinstance(h, Listing) else h for h in helpers),
        own=True,
    )
    if not (verdict := practise(exercise, solution)):
        raise ValueError(
            "The solution must return finite numbers, and the same ones for the same arguments. "
            + " ".join(verdict.reasons)
        )
    EXERCISES[name] = exercise


def _arguments(solution: Callable[..., Any], given: Any) -> tuple[str, ...]:
    """The keys of ``given``, in the order in which the solution takes them."""
    if not isinstance(given, Mapping):
        raise ValueError(f"inputs must return a dict of arguments, not a {type(given).__name__}.")
    signature = inspect.signature(solution)
    try:
        signature.bind(**given)
    except TypeError as error:
        raise ValueError(f"The keys from inputs do not fit the solution: {error}.") from None
    return tuple(key for key in {**signature.parameters, **given} if key in given)
