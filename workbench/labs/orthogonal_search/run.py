"""One run of the search lab: two methods from one start, revealed step by step."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from workbench.labs.kit.blueprint import Content, Job, Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.exports import tidy
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.markup import call, paragraph, script
from workbench.oom.ec.landscape import Landscape
from workbench.oom.ec.search import Objective, SearchStep, gradient_descent, orthogonal_search
from workbench.plots import theme
from workbench.plots.panels import search_panels as plots

# How far from the origin a start may lie.
REACH = 50
# The settings that define the objective.
PARAMETERS = ("alpha", "beta", "g11", "g12", "g22", "r1", "r2", "u1", "u2", "v1", "v2")


def _arguments(values: tuple[float, ...]) -> dict[str, Any]:
    alpha, beta, g11, g12, g22, r1, r2, u1, u2, v1, v2 = values
    G = [[g11, g12], [g12, g22]]
    return {"alpha": alpha, "beta": beta, "G": G, "r": [r1, r2], "u": [u1, u2], "v": [v1, v2]}


@lru_cache(maxsize=4)
def _survey(values: tuple[float, ...], *points: tuple[float, ...]) -> Landscape:
    """The landscape, in a window that is widened to hold ``points``."""
    land = Landscape(Objective(**_arguments(values)), REACH)
    corners = np.vstack([land.window.T, *points])
    land.window = np.column_stack([corners.min(axis=0), corners.max(axis=0)])
    return land


def _around(values: tuple[float, ...], start: list[float]) -> Landscape:
    """A start off the map widens it, in steps of five so that nearby starts share a survey."""
    land = _survey(values)
    low, high = land.window.T
    if (low <= start).all() and (start <= high).all():
        return land
    below, above = 5 * np.floor(np.subtract(start, 1) / 5), 5 * np.ceil(np.add(start, 1) / 5)
    corner = np.select([start < low, start > high], [below, above], low)
    return _survey(values, tuple(corner.clip(-REACH, REACH)))


class SearchRun(Run):
    """Gradient descent takes one step for each whole iteration of orthogonal search."""

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        self._values = tuple(settings[key] for key in PARAMETERS)
        self._start = [settings["d1"], settings["d2"]]
        self._land = _around(self._values, self._start)
        self._os = list(orthogonal_search(self._land.objective, start=self._start, half_steps=True))
        self._gd = list(gradient_descent(self._land.objective, start=self._start))
        self._halves = 0
        self._last = max(len(self._os) - 1, 2 * len(self._gd) - 2)

    @property
    def finished(self) -> bool:
        return self._halves >= self._last

    @property
    def result(self) -> dict[str, list[SearchStep]]:
        return {"os": self._os[: self._halves + 1], "gd": self._gd[: self._halves // 2 + 1]}

    def step(self) -> Job:
        self._halves = min(self._halves + 1, self._last)
        return ()

    def play(self) -> Job:
        while not self.finished:
            # Slowly at first, where the moves are large; then ever faster.
            self._halves = min(self._halves + 1 + self._halves // 20, self._last)
            yield 0.5 if self._halves < 7 else 0.0

    def status(self) -> str:
        os, gd = (steps[-1] for steps in self.result.values())
        if not self._halves:
            return f"Both start at J = {os.value:z.4f}. Press Step, or click the map."
        if len(self._os) - 1 <= self._halves:
            first = f"OS {self._ending(os, (len(self._os) - 1) // 2)}"
        elif os.move == "x":
            first = f"OS moved across r, where J is quadratic, to J = {os.value:z.4f}."
        else:
            r, before = self._land.objective.r, self._os[self._halves - 1]
            leapt = (1 + r @ os.point) * (1 + r @ before.point) < 0
            how = "leapt the ridge" if leapt else "moved along r"
            first = f"OS {how} to the quartic's lowest root, J = {os.value:z.4f}."
        if len(self._gd) - 1 <= self._halves // 2:
            return f"{first} Gradient descent {self._ending(gd, len(self._gd) - 1)}"
        return f"{first} Gradient descent is at J = {gd.value:z.4f}."

    def _ending(self, step: SearchStep, iterations: int) -> str:
        where = "in" if self._land.is_lowest(step.value) else "short of"
        after = f"after {iterations:,} iteration{'s' * (iterations != 1)}"
        return f"stopped {where} the global minimum {after}, J = {step.value:z.4f}."

    def draw(self) -> Mapping[str, Content]:
        land, paths = self._land, self.result
        view = plots.contour_map if self.settings["view"] == "map" else plots.surface
        start = paths["os"][0].point
        return {
            "map": view(land, paths),
            "slice": plots.slice_figure(land, paths["os"][-1].point)
            or paragraph("With r = 0 there is no ridge and no slice: J is a plain quadratic."),
            "descent": plots.descent(land, paths),
            "basins-os": plots.basins(land, "os", start),
            "basins-gd": plots.basins(land, "gd", start),
        }

    def captions(self) -> Mapping[str, Mapping[str, Any]]:
        turned = {"map": {"hint": "Paler is lower. Drag to turn it."}}
        return turned if self.settings["view"] == "surface" else {}

    def tables(self) -> dict[str, pd.DataFrame]:
        land = self._land
        steps = [
            (theme.name(method), i / 2 if method == "os" else i, *step.point, step.value)
            for method, path in self.result.items()
            for i, step in enumerate(path)
        ]
        x, y, _ = land.basins["os"]
        reached = np.array([grid[2] for grid in land.basins.values()], bool)
        methods = list(map(theme.name, land.basins))
        values = land.objective(np.stack(np.meshgrid(x, y), axis=-1))
        return {
            "Steps": pd.DataFrame(steps, columns=["method", "iteration", "d1", "d2", "J"]),
            "Map": tidy("J", np.transpose(values), d1=x, d2=y),
            "Starts": tidy(
                "reaches the minimum", reached.swapaxes(1, 2), method=methods, d1=x, d2=y
            ),
        }

    def code(self) -> str:
        os = call("oom.orthogonal_search", "objective", start=self._start, half_steps=True)
        gd = call("oom.gradient_descent", "objective", start=self._start)
        return script(
            "oom",
            f"objective = {call('oom.Objective', **_arguments(self._values))}",
            "result = {",
            f'    "os": list({os})[:{self._halves + 1}],',
            f'    "gd": list({gd})[:{self._halves // 2 + 1}],',
            "}",
            "print({method: steps[-1].value for method, steps in result.items()})",
        )
