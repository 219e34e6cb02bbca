"""Orthogonal search against gradient descent (Zhao & Jaeger, §4.3, Figures 2 and 3)."""

import time
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.checks import one_of, whole_number
from workbench._common.progress import Progress
from workbench.experiments.sweeps import Row, listed, sweep
from workbench.oom import Objective, gradient_descent, orthogonal_search, toy_objective

_METHODS: dict[str, Any] = {"os": orthogonal_search, "gd": gradient_descent}
# The dimensions, the problems of each, and the starts of gradient descent.
_SIZES = {
    "quick": ((10, 20, 50), 4, 3),
    "paper": ((10, 20, 30, 50, 80, 100, 200, 300, 400, 500), 10, 10),
}


def toy_search(*, size: str = "quick", jobs: int = 1, progress: Progress = "auto") -> pd.DataFrame:
    """Figure 2: both methods' paths on the toy objective (4.18), from (1, 2).

    Parameters
    ----------
    size : {"quick", "paper"}
        Both are the report's.
    jobs, progress
        As for `sweep`.

    Returns
    -------
    DataFrame
        A row an iteration: ``method`` ("os" or "gd"), ``iteration``, ``x``, ``y`` and ``value``.
    """
    one_of("size", size, _SIZES)
    return sweep(_toy_path, {"method": _METHODS}, jobs=jobs, progress=progress)


def random_searches(
    *,
    size: str = "quick",
    dimensions: Iterable[int] | None = None,
    jobs: int = 1,
    progress: Progress = "auto",
) -> pd.DataFrame:
    """Figure 3: both methods on random objectives of the form (4.6).

    The report does not say how it drew them. Here α = β = 1 and G = AAᵀ/2n for an n × 2n
    matrix A, which keeps G far from singular. A, r, u and v are standard normal, as is each
    start of gradient descent but the first, which is 0.

    Parameters
    ----------
    size : {"quick", "paper"}
        12 problems of up to 50 dimensions, or 100 of up to 500.
    dimensions : iterable of int, optional
        In place of the size's own. The largest sets the cost.
    jobs, progress
        As for `sweep`.

    Returns
    -------
    DataFrame
        A row a run: ``dimension``, ``seed``, ``method`` ("os" or "gd"), ``start``,
        ``iterations``, ``seconds``, ``value``, and ``excess``, the value less that of OS.
    """
    default, problems, starts = _SIZES[one_of("size", size, _SIZES)]
    chosen = default if dimensions is None else listed("dimensions", dimensions)
    grid = {"dimension": [whole_number("Each dimension", n, 1, 2000) for n in chosen]}
    run = partial(_random_problem, starts=starts)
    return sweep(run, grid, seeds=range(problems), jobs=jobs, progress=progress)


def _toy_path(method: str, seed: int) -> list[Row]:
    return [
        {"iteration": i, "x": step.point[0], "y": step.point[1], "value": step.value}
        for i, step in enumerate(_METHODS[method](toy_objective(), start=(1, 2)))
    ]


def _random_problem(dimension: int, starts: int, seed: int) -> list[Row]:
    rng = np.random.default_rng([dimension, seed])
    A = rng.standard_normal((dimension, 2 * dimension))
    objective = Objective(1, 1, A @ A.T / (2 * dimension), *rng.standard_normal((3, dimension)))
    points = [np.zeros(dimension), *rng.standard_normal((starts - 1, dimension))]
    for method in _METHODS:  # so that no run is timed while it compiles
        _toy_path(method, seed)
    next(orthogonal_search(toy_objective()))

    def timed(method: str, number: int, start: Any) -> dict[str, Any]:
        began = time.process_time()
        values = [step.value for step in _METHODS[method](objective, start=start)]
        cost = {"iterations": len(values) - 1, "seconds": time.process_time() - began}
        return {"method": method, "start": number, **cost, "value": values[-1]}

    rows = [timed("os", 0, None), *(timed("gd", n, point) for n, point in enumerate(points))]
    return [row | {"excess": row["value"] - rows[0]["value"]} for row in rows]
