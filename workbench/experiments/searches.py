"""Orthogonal search against gradient descent (Zhao & Jaeger, §4.3, Figures 2 and 3)."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.checks import one_of
from workbench._common.progress import Progress
from workbench.experiments._dimensions import chosen
from workbench.experiments.sweeps import sweep
from workbench.oom.ec.search import (
    Objective,
    SearchStep,
    gradient_descent,
    orthogonal_search,
    toy_objective,
)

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
    return sweep(_toy_path, {"method": ["os", "gd"]}, jobs=jobs, progress=progress)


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
    grid = {"dimension": chosen(dimensions, default, most=2000), "starts": [starts]}
    table = sweep(_random_problem, grid, seeds=range(problems), jobs=jobs, progress=progress)
    return table.drop(columns="starts")


def _toy_path(method: str, seed: int) -> list[dict[str, Any]]:
    search = orthogonal_search if method == "os" else gradient_descent
    return [
        {"iteration": i, "x": step.point[0], "y": step.point[1], "value": step.value}
        for i, step in enumerate(search(toy_objective(), start=(1, 2)))
    ]


def _random_problem(dimension: int, starts: int, seed: int) -> list[dict[str, Any]]:
    rng = np.random.default_rng([dimension, seed])
    A = rng.standard_normal((dimension, 2 * dimension))
    objective = Objective(1, 1, A @ A.T / (2 * dimension), *rng.standard_normal((3, dimension)))
    points = [np.zeros(dimension), *rng.standard_normal((starts - 1, dimension))]
    for method in "os", "gd":  # so that no run is timed while it compiles
        _toy_path(method, seed)
    next(orthogonal_search(toy_objective()))

    began = time.process_time()
    rows: list[dict[str, Any]] = [
        {"method": "os", "start": 0} | _finish(orthogonal_search(objective), began)
    ]
    for start, point in enumerate(points):
        began = time.process_time()
        steps = gradient_descent(objective, start=point)
        rows.append({"method": "gd", "start": start} | _finish(steps, began))
    return [row | {"excess": row["value"] - rows[0]["value"]} for row in rows]


def _finish(steps: Iterator[SearchStep], began: float) -> dict[str, Any]:
    values = [step.value for step in steps]
    seconds = time.process_time() - began
    return {"iterations": len(values) - 1, "seconds": seconds, "value": values[-1]}
