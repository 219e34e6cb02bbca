"""A sketch puts ticks and points where plotly then draws them."""

import numpy as np
import pytest

from workbench.labs.kit.assets import plotly_js, static
from workbench.labs.kit.frames import to_json
from workbench.plots import theme

_COMPARE = """async ([before, after]) => {
  const read = (text) => {
    const { layout, data } = JSON.parse(text);
    return { layout: fitLayout(layout, 500, 240).fitted, data };
  };
  const [plot, canvas] = ["div", "canvas"].map((tag) => document.createElement(tag));
  document.body.replaceChildren(plot);
  await Plotly.react(plot, read(before));
  const pen = canvas.getContext("2d");
  const [texts, dots] = [[], []];
  Object.assign(pen, { fillText: (text) => texts.push(text), arc: (x, y) => dots.push(x, y) });
  if (!sketchFigure(canvas, plot, read(before), read(after), "black")) return null;
  await Plotly.react(plot, read(after));
  const corner = plot.getBoundingClientRect();
  const centres = [...plot.querySelectorAll(".scatterlayer .point")].flatMap((point) => {
    const { x, y, width, height } = point.getBoundingClientRect();
    return [x + width / 2 - corner.x, y + height / 2 - corner.y];
  });
  const ticks = [...plot.querySelectorAll(":is(.xtick, .ytick) text")].map((t) => t.textContent);
  return { texts, ticks, dots, centres };
}"""


def figure(n, scale, kind):
    x = np.arange(1, n + 1)
    y = scale * (2 + np.sin(x)) * (x if kind == "log" else np.cos(x) * n)
    y_axis = theme.log_axis("", y) if kind == "log" else theme.axis(**kind)
    traces = [theme.line(x, y, "a", theme.BLUE), theme.dots(x, y, "b", theme.RED)]
    return to_json(theme.figure(traces, theme.axis(), y_axis))


def test_a_sketch_has_plotlys_ticks_and_points_and_leaves_the_unknown_to_it(page):
    page.add_script_tag(content=plotly_js().decode())
    page.add_script_tag(content=static("access.js", "fitting.js", "scales.js", "sketch.js"))
    for scale, kind in (1, {}), (0.003, {}), (5000, {}), (1, "log"), (1, {"scaleanchor": "x"}):
        both = page.evaluate(_COMPARE, [figure(5, scale, kind), figure(23, scale, kind)])
        assert both["texts"] == both["ticks"] and len(both["dots"]) == 46
        assert both["dots"] == pytest.approx(both["centres"], abs=1.5)
    with_text = figure(23, 1, {}).replace('"markers"', '"markers+text"')
    assert page.evaluate(_COMPARE, [figure(5, 1, {}), with_text]) is None


def test_plotly_and_a_sketch_both_draw_rounding_error_flat(page):
    page.add_script_tag(content=plotly_js().decode())
    page.add_script_tag(content=static("access.js", "fitting.js", "scales.js", "sketch.js"))
    y = 0.114 - 1e-16 * np.arange(23)
    for kind, up in ({}, theme.axis()), ("log", theme.log_axis("", y)):
        flat = theme.figure([theme.dots(range(23), y, "slope", theme.BLUE)], theme.axis(), up)
        both = page.evaluate(_COMPARE, [figure(5, 1, kind), to_json(flat)])
        assert np.ptp(both["dots"][1::2]) < 0.1 and np.ptp(both["centres"][1::2]) < 0.1
        assert both["dots"] == pytest.approx(both["centres"], abs=1.5)
