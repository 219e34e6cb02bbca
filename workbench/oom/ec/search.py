"""Orthogonal search, and the gradient descent that it is compared with (Zhao & Jaeger, §4)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, for_kernel, frozen
from workbench._common.checks import one_of, whole_number
from workbench.oom.ec import search_kernels as kernels
from workbench.oom.ec.objective import Objective, finite_numbers, toy_objective
from workbench.oom.ec.search_kernels import TOLERANCE, Problem

__all__ = ["Objective", "gradient_descent", "orthogonal_search", "toy_objective"]

MAX_ITERATIONS = 10_000


@dataclass(frozen=True, eq=False)
class SearchStep:
    """One point of a search.

    Attributes
    ----------
    point : (n,) array
    value : float
        J at the point.
    move : {"start", "x", "y", "gradient"}
        The move that led there. "x" is across r, and "y" is along it.
    """

    point: Floats
    value: float
    move: str


def orthogonal_search(
    objective: Objective,
    *,
    start: ArrayLike | None = None,
    rotated: bool = False,
    half_steps: bool = False,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITERATIONS,
) -> Iterator[SearchStep]:
    """Minimise J by turns across r and along r, each time globally (§4.1).

    Across r, J is quadratic (eq. 4.12). Along r, its stationary points are the roots of a quartic
    (eq. 4.14), so that move can cross the ridge. J never rises.

    Parameters
    ----------
    objective : Objective
    start : (n,) array_like, optional
        A point off the ridge. By default, the best point along r from the report's x⁽¹⁾ (eq. 4.15).
    rotated : bool
        Diagonalise G first. The points are the same; an iteration costs O(n²), not O(n³).
    half_steps : bool
        Yield after the move across r ("x") too, and not only after the move along it ("y").
    tol : float
        Stop once an iteration lowers J by less than this, both absolutely and relatively.
    max_iter : int

    Yields
    ------
    SearchStep
        ``point``, ``value`` and ``move``: first the start, then each iteration.

    Examples
    --------
    >>> *_, end = orthogonal_search(toy_objective(), start=[1, 2])
    >>> round(end.value, 4)
    -6.7636
    """
    problem = _problem(objective)
    tol, max_iter = _stopping_rule(tol, max_iter)
    d = np.zeros(len(objective.r)) if start is None else _start(problem, start)
    R = np.eye(len(d))
    if rotated:
        alpha, beta, G, r, u, v = problem
        D, R = np.linalg.eigh(G)
        problem, d = (alpha, beta, np.maximum(D, 0)[np.newaxis], r @ R, u @ R, v @ R), d @ R
    if start is None:
        kernels.move_to_start(problem, d, math.inf)

    def steps() -> Iterator[SearchStep]:
        J = kernels.value(problem, d)
        yield SearchStep(frozen(R @ d), J, "start")
        for _ in range(max_iter):
            before, J = J, kernels.move_x(problem, d, J)
            if half_steps:
                yield SearchStep(frozen(R @ d), J, "x")
            J = kernels.move_y(problem, d, J)
            yield SearchStep(frozen(R @ d), J, "y")
            if kernels.has_stopped(before, J, tol):
                return

    return steps()


def gradient_descent(
    objective: Objective,
    *,
    start: ArrayLike,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITERATIONS,
) -> Iterator[SearchStep]:
    """Minimise J by steepest descent, with the report's interpolated learning rate (eq. 4.16).

    Parameters
    ----------
    objective : Objective
    start : (n,) array_like
        A point off the ridge.
    tol, max_iter
        As for `orthogonal_search`.

    Yields
    ------
    SearchStep
        ``point``, ``value`` and ``move``: first the start, then each iteration.
    """
    problem = _problem(objective)
    tol, max_iter = _stopping_rule(tol, max_iter)
    d = _start(problem, start)

    def steps() -> Iterator[SearchStep]:
        J = kernels.value(problem, d)
        yield SearchStep(frozen(d), J, "start")
        for _ in range(max_iter):
            before, J = J, kernels.descend(problem, d, J, tol, 1)
            yield SearchStep(frozen(d), J, "gradient")
            if kernels.has_stopped(before, J, tol):
                return

    return steps()


@dataclass(frozen=True, eq=False)
class Slice:
    """The line along r through a point, with y = 1 + rᵀd as its coordinate.

    ``y`` is the point's own, and ``roots`` are the real roots of the quartic (4.14), in order.
    """

    y: float
    roots: Floats
    _x: Floats
    _per_y: Floats

    def point_at(self, y: ArrayLike) -> Floats:
        """The points of the line, of shape (..., n), for ``y`` of shape (...)."""
        return self._x + np.multiply.outer(np.asarray(y, dtype=np.float64) - 1, self._per_y)


def slice_along_r(objective: Objective, point: ArrayLike) -> Slice:
    """What the move along r sees from ``point``. With r = 0 the line shrinks to the point."""
    r = objective.r
    d = finite_numbers("point", point, r.shape)
    eta = float(np.linalg.norm(r))
    if eta < kernels.SHORTEST_R:
        return Slice(1.0, np.empty(0), d, np.zeros_like(d))
    r0 = r / eta
    x = d - (d @ r0) * r0
    roots = kernels.stationary_points(_problem(objective), x, r0, eta)
    return Slice(float(1 + r @ d), 1 + eta * roots[~np.isnan(roots)], x, r0 / eta)


def final_values(objective: Objective, starts: ArrayLike, method: str) -> Floats:
    """The J at which "os" or "gd" ends from each start (..., n); +∞ for a start on the ridge."""
    run = kernels.search if one_of("method", method, ("os", "gd")) == "os" else kernels.descend
    problem = _problem(objective)
    points = np.array(finite_numbers("starts", starts))
    values = np.array(objective(points))
    flat = values.reshape(-1)
    for i, d in enumerate(points.reshape(len(flat), len(objective.r))):
        if math.isfinite(flat[i]):
            flat[i] = run(problem, d, kernels.value(problem, d), TOLERANCE, MAX_ITERATIONS)
    return values


def _problem(objective: Objective) -> Problem:
    if not isinstance(objective, Objective):
        raise ValueError(f"Pass an Objective, such as toy_objective(), not {objective!r}.")
    G, r, u, v = map(for_kernel, (objective.G, objective.r, objective.u, objective.v))
    return objective.alpha, objective.beta, G, r, u, v


def _start(problem: Problem, start: ArrayLike) -> Floats:
    r = problem[3]
    d = np.array(finite_numbers("start", start, r.shape))
    if abs(1 + r @ d) <= 1e-14 * (np.abs(r) @ np.abs(d)) or math.isinf(kernels.value(problem, d)):
        raise ValueError(
            "The start lies on the ridge 1 + rᵀd = 0, where J is infinite. Move it to either side."
        )
    return d


def _stopping_rule(tol: float, max_iter: int) -> tuple[float, int]:
    tol = float(finite_numbers("tol", tol, ()))
    if tol < 0:
        raise ValueError(f"tol must be at least 0, not {tol!r}.")
    return tol, whole_number("max_iter", max_iter, 0)
