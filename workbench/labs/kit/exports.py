"""What a lab hands over: the plotted numbers, the figures as a page, and the model."""

import io
from collections.abc import Mapping
from html import escape, unescape
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench import data
from workbench.data.downloads import to_csv
from workbench.labs.kit.assets import plotly_js, static
from workbench.labs.kit.blueprint import Blueprint, Content
from workbench.labs.kit.frames import to_json
from workbench.labs.kit.markup import paragraph
from workbench.labs.kit.session import Session
from workbench.plots import theme

if TYPE_CHECKING:
    import plotly.graph_objects as go

# "Share chart…" would upload the user's data to plotly's cloud.
_PLOT_CONFIG = {"responsive": True, "displaylogo": False, "showSendToCloud": False}


def model_file(model: Any) -> bytes:
    if model is None:
        raise ValueError("There is no model to save yet. Press Step or Play first.")
    file = io.BytesIO()
    data.save(model, file)
    return file.getvalue()


def tidy(name: str, values: ArrayLike, **axes: Any) -> pd.DataFrame:
    """A row for each entry of ``values``, after a column for each of its ``axes``."""
    rows = pd.DataFrame(product(*axes.values()), columns=list(axes))
    return rows.assign(**{name: np.ravel(values)})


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


def _points(trace: theme.Trace) -> pd.DataFrame:
    axes = {
        axis: np.array([unescape(v) if isinstance(v, str) else v for v in trace[axis]], object)
        for axis in "xy"
    }
    if "z" in trace:
        if np.ndim(trace["z"]) == 2:
            axes["x"], axes["y"] = np.meshgrid(axes["x"], axes["y"])
        axes["z"] = np.asarray(trace["z"])
    return pd.DataFrame({axis: values.ravel() for axis, values in axes.items()})


def panel_figure(session: Session, name: str) -> "go.Figure":
    """The panel of this key or title, on whichever tab it is."""
    from workbench.plots._page import printed  # It loads graph_objects, which is slow.

    contents, known = session.contents(every_tab=True), []
    for panel in session.panels(every_tab=True):
        if isinstance(drawn := contents[panel.key], dict):
            if name in (panel.key, panel.title):
                return printed(drawn, panel.title, panel.caption, panel.height)
            known.append(f"{panel.key!r} ({panel.title})")
    raise ValueError(f"The lab shows no figure {name!r} now. Choose among {', '.join(known)}.")


def page_file(session: Session) -> bytes:
    """The page as one HTML file, with its settings and warnings. It needs no network or kernel."""
    blueprint, contents = session.blueprint, session.contents(every_tab=True)
    cards, figures = [], {}
    for panel in session.panels(every_tab=True):
        content = contents[panel.key]
        if isinstance(content, dict):
            figures[panel.key] = theme.apart(content, f"{panel.title}. {panel.hint}")
            content = f'<div id="{panel.key}" style="height:{panel.height + 80}px"></div>'
        if content:
            cards.append(
                f'<section class="wb-card" data-span="{panel.span}"><h3>{escape(panel.title)}</h3>'
                f"{paragraph(panel.hint, 'wb-hint')}{_hint(session.in_words([panel.key]))}{content}"
                "</section>"
            )
    places = {each.place for each in blueprint.controls} - contents.keys()
    notices = "".join(paragraph(warning, "wb-notice") for warning in session.warnings())
    data = to_json(figures).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{escape(blueprint.title)}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{static("base.css", "panels.css")}</style>
<body class="wb wb-report"><h1>{escape(blueprint.title)}</h1>{_hint(session.in_words(places))}
{paragraph(session.status())}{notices}<div class="wb-preview">{session.inputs.preview}</div>
<div class="wb-main"><div class="wb-grid">{"".join(cards)}</div></div>
<script>{plotly_js().decode()}</script>
<script>
{static("access.js", "plain.js")}
for (const [key, figure] of Object.entries({data})) {{
  figure.layout.font.color = getComputedStyle(document.body).color;
  Plotly.newPlot(key, figure.data, figure.layout, {to_json(_PLOT_CONFIG)}).then(tendFigure);
}}
</script></body></html>""".encode()


def _hint(text: str) -> str:
    return text and paragraph(text, "wb-hint")
