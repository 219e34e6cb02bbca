"""What a lab hands over: the plotted numbers, the figures as a page, and the model."""

import io
from collections.abc import Mapping
from html import escape, unescape
from typing import Any

import numpy as np
import pandas as pd

from workbench import data
from workbench.data.downloads import to_csv
from workbench.labs.kit.assets import plotly_js, static
from workbench.labs.kit.blueprint import Blueprint, Content
from workbench.labs.kit.frames import to_json
from workbench.plots.theme import Trace


def model_file(model: Any) -> bytes:
    if model is None:
        raise ValueError("There is no model to save yet. Press Step or Play first.")
    file = io.BytesIO()
    data.save(model, file)
    return file.getvalue()


def table_file(table: pd.DataFrame) -> bytes:
    """A CSV file. Adding zero turns -0.0 into 0.0."""
    table = table.copy()
    for place in np.flatnonzero([dtype.kind == "f" for dtype in table.dtypes]):
        table.isetitem(place, table.iloc[:, place] + 0.0)
    return to_csv(table)


def numbers_file(blueprint: Blueprint, contents: Mapping[str, Content]) -> bytes:
    """One row for each plotted point: figure, series, x, y and, on a map, z."""
    tables = [
        _points(trace).assign(figure=panel.title, series=unescape(trace.get("name", "")))
        for panel in blueprint.panels
        if isinstance(figure := contents.get(panel.key), dict)
        for trace in figure["data"]
    ]
    return to_csv(pd.concat(tables).reindex(columns=["figure", "series", "x", "y", "z"]))


def _points(trace: Trace) -> pd.DataFrame:
    axes = {
        axis: np.array([unescape(v) if isinstance(v, str) else v for v in trace[axis]], object)
        for axis in "xy"
    }
    if "z" in trace:
        if np.ndim(trace["z"]) == 2:
            axes["x"], axes["y"] = np.meshgrid(axes["x"], axes["y"])
        axes["z"] = np.asarray(trace["z"])
    return pd.DataFrame({axis: values.ravel() for axis, values in axes.items()})


def page_file(blueprint: Blueprint, contents: Mapping[str, Content], status: str) -> bytes:
    """One HTML file that needs no network and no kernel."""
    cards, figures = [], {}
    for panel in blueprint.panels:
        content = contents.get(panel.key)
        if isinstance(content, dict):
            figures[panel.key] = content
            content = f'<div id="{panel.key}" style="height:{panel.height + 60}px"></div>'
        if content:
            cards.append(
                f'<section class="wb-card" data-span="{panel.span}"><h3>{escape(panel.title)}</h3>'
                f'<p class="wb-hint">{escape(panel.hint)}</p>{content}</section>'
            )
    data = to_json(figures).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{escape(blueprint.title)}</title>
<style>{static("base.css", "panels.css")}</style>
<body class="wb" style="margin:24px"><h1>{escape(blueprint.title)}</h1><p>{escape(status)}</p>
<div class="wb-main"><div class="wb-grid">{"".join(cards)}</div></div>
<script>{plotly_js().decode()}</script>
<script>
for (const [key, figure] of Object.entries({data}))
  Plotly.newPlot(key, figure.data, figure.layout, {{responsive: true, displaylogo: false}});
</script></body></html>""".encode()
