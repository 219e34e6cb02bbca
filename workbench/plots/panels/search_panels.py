"""Figures of a search on a two-dimensional objective."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from workbench._common.arrays import Floats
from workbench.oom.ec.landscape import Landscape
from workbench.oom.ec.search import SearchStep, slice_along_r
from workbench.plots import theme
from workbench.plots.theme import COMPARED, Figure, Trace, axis, dots, figure, line

# The steps taken so far, under "os" and "gd".
Paths = Mapping[str, Sequence[SearchStep]]

_HEIGHT = "lg(J − J<sub>min</sub> + 0.1)"
_SCALE = [[0, "#fdf3c8"], [0.45, "#b9dccf"], [1, "#5f7d9c"]]


def contour_map(land: Landscape, paths: Paths) -> Figure:
    x, y, z = land.heights
    ground = theme.heatmap(x, y, z, _HEIGHT, _SCALE, type="contour", hoverinfo="skip")
    ground |= {"ncontours": 16, "line": {"color": "rgba(60,70,90,0.3)", "width": 0.5}}
    ridge = line(*_xy(land.ridge), "ridge", "#4a5261", "dash", 1.5, hoverinfo="skip")
    routes, heads = [], []
    for key, steps in reversed(list(paths.items())):
        routes.append(_route(key, steps) | {"meta": COMPARED})
        heads.append(
            dots(*_xy(steps[-1].point), "now", theme.colour(key), size=11, showlegend=False)
        )
    goal = dots(*_xy(land.minimum), "minimum", theme.ORANGE, "star", 14)
    return figure([ground, ridge, goal, *routes, *heads], *_plane(land, zooms=True))


def surface(land: Landscape, paths: Paths) -> Figure:
    x, y, z = (each[::2] for each in land.heights)
    ground = theme.heatmap(x, y, z[:, ::2], _HEIGHT, _SCALE, type="surface", hoverinfo="skip")
    routes = [
        _route(key, steps, width=5, type="scatter3d", marker={"size": 3})
        | {"z": land.height([step.value for step in steps]) + 0.05}
        for key, steps in paths.items()
    ]
    titles = {"xaxis": "d₁", "yaxis": "d₂", "zaxis": "height"}
    scene = {
        key: {"title": {"text": text}, "gridcolor": theme.GREY, "nticks": 5}
        for key, text in titles.items()
    }
    view = {"camera": {"eye": {"x": -1.2, "y": 0.75, "z": 0.95}, "center": {"z": -0.2}}}
    box = {"aspectratio": {"x": 1, "y": 1, "z": 0.5}}
    margin = {"l": 0, "r": 0, "t": 22, "b": 0}
    return figure([ground, *routes], {}, {}, scene=scene | view | box, margin=margin)


def slice_figure(land: Landscape, point: Floats) -> Figure | None:
    """J on the line along r through ``point``, if r is not zero."""
    objective = land.objective
    cut = slice_along_r(objective, point)
    if not objective.r.any():
        return None
    reach = 1.4 * np.abs([cut.y, *cut.roots, 2]).max()
    y = np.linspace(-reach, reach, 400)
    y[200] = 0
    J = objective(cut.point_at(y))
    at_roots = np.atleast_1d(objective(cut.point_at(cut.roots)))
    here = float(objective(point))
    low = min([here, *at_roots])
    top = max([here, *at_roots, low + 1])
    J = np.where(np.isfinite(J), np.minimum(J, top + 50 * (top - low)), np.nan)
    best = np.argsort(at_roots)[:1]
    return figure(
        [
            line(y, J, "J", theme.GREY, showlegend=False),
            dots(cut.roots, at_roots, "roots of the quartic", theme.GREEN, "diamond-open", 10),
            dots(cut.roots[best], at_roots[best], "lowest", theme.GREEN, "diamond", 10),
            dots([cut.y], [here], "now", theme.colour("os"), size=9),
        ],
        axis("y = 1 + rᵀd (the ridge is at 0)", zeroline=True, zerolinecolor=theme.GREY),
        axis("J", range=[low - 0.2 * (top - low), top + 1.5 * (top - low)]),
    )


def descent(land: Landscape, paths: Paths) -> Figure:
    traces = []
    for key, steps in paths.items():
        pace = 0.5 if key == "os" else 1
        values = [step.value for step in steps]
        trace = line(pace * np.arange(len(steps)), values, theme.name(key), theme.colour(key))
        traces.append(trace | {"mode": "lines+markers", "meta": COMPARED})
    end = max(3, *(trace["x"][-1] for trace in traces))
    floor = line([0, end], [land.lowest] * 2, "global minimum", theme.GREY, "dash", 1)
    return figure([floor, *traces], axis("iteration"), axis("J"))


def basins(land: Landscape, method: str, start: Floats) -> Figure:
    x, y, reached = land.basins[method]
    scale = [[0, theme.faded(theme.GREY, 0.15)], [1, theme.faded(theme.colour(method), 0.6)]]
    cells = theme.heatmap(x, y, reached, "reaches the minimum", scale, zmin=0, zmax=1)
    here = dots(*_xy(start), f"start; {reached.mean():.0%} succeed", theme.ORANGE, size=9)
    return figure([cells | {"hoverinfo": "skip"}, here], *_plane(land))


def _xy(points: Floats) -> tuple[Floats, Floats]:
    x, y = points.reshape(-1, 2).T
    return x, y


def _route(method: str, steps: Sequence[SearchStep], **look: Any) -> Trace:
    x, y = _xy(np.array([step.point for step in steps]))
    return line(x, y, theme.name(method), theme.colour(method), mode="lines+markers", **look)


def _plane(land: Landscape, zooms: bool = False) -> list[dict[str, object]]:
    return [
        axis(title, range=list(span), fixedrange=not zooms, showgrid=False)
        for title, span in zip(("d₁", "d₂"), land.window, strict=True)
    ]
