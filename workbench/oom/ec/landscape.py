"""A survey of a two-dimensional objective: its minimum, heights, ridge and basins."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench._common.arrays import Floats
from workbench.oom.ec.search import Objective, final_values, orthogonal_search

Grid = tuple[Floats, Floats, Floats]


class Landscape:
    """The global minimum is the best end of orthogonal search from a grid of starts.

    The ``window``, [[left, right], [bottom, top]], holds it and the origin, within ``reach``.
    """

    def __init__(self, objective: Objective, reach: float) -> None:
        self.objective = objective
        starts = _grid(np.array([[-reach, reach]] * 2) / 3, 15)[2].reshape(-1, 2)
        best = starts[np.argmin(final_values(objective, starts, "os"))]
        *_, end = orthogonal_search(objective, start=best)
        self.minimum, self.lowest = end.point, end.value
        half = max(5.0, 0.8 * np.abs(end.point).max())
        centre = np.round(end.point / 2)
        self.window = np.clip(centre[:, None] + [-half, half], -reach, reach)
        self.window[np.ptp(self.window, axis=1) < 1] = -reach, reach

    def height(self, values: ArrayLike) -> Floats:
        """lg(J − J_min + 0.1), the scale of the report's Figure 2, cut off on the ridge."""
        return np.log10(np.clip(np.asarray(values) - self.lowest, 0, 300) + 0.1)

    def is_lowest(self, values: ArrayLike) -> NDArray[np.bool_]:
        return np.asarray(values) <= self.lowest + 1e-3 * max(1.0, abs(self.lowest))

    @cached_property
    def heights(self) -> Grid:
        x, y, points = _grid(self.window, 91)
        return x, y, self.height(self.objective(points))

    @cached_property
    def ridge(self) -> Floats:
        """Two distant points of the line 1 + rᵀd = 0, or none if r = 0."""
        r = self.objective.r
        if not r.any():
            return np.empty((0, 2))
        along = np.array([-r[1], r[0]]) / np.linalg.norm(r)
        return -r / (r @ r) + 2 * np.abs(self.window).max() * np.outer([-1, 1], along)

    @cached_property
    def basins(self) -> dict[str, Grid]:
        """For "os" and "gd", 1 at the starts that end in the global minimum and 0 elsewhere."""
        # Unequal shifts keep the starts off a ridge that runs through round numbers.
        x, y, points = _grid(self.window + np.array([[0.011], [0.017]]), 41)
        return {
            method: (
                x,
                y,
                self.is_lowest(final_values(self.objective, points, method)).astype(float),
            )
            for method in ("os", "gd")
        }


def _grid(window: Floats, size: int) -> Grid:
    x, y = (np.linspace(low, high, size) for low, high in window)
    return x, y, np.stack(np.meshgrid(x, y), axis=-1)
