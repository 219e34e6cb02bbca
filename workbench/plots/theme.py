"""One look for every figure, and the pieces that figures are made of.

Figures are plain dicts in plotly's schema: a lab draws many a second, and ``graph_objects``
takes longer to check one than the browser takes to draw it.
"""

from collections.abc import Iterable
from html import escape
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.plots.shortening import shortened

Figure = dict[str, Any]
Trace = dict[str, Any]

# The ``meta`` of a trace that is kept on show when its run is pinned.
COMPARED = "compared"

# Okabe and Ito's colour-blind-safe palette, with a darker yellow and two more colours.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PINK, SKY, OLIVE, GREY = "#cc79a7", "#56b4e9", "#a39b1f", "#8a8f98"
VIOLET, BROWN = "#785ef0", "#9c6b4e"
PALETTE = (BLUE, ORANGE, GREEN, RED, PINK, SKY, VIOLET, OLIVE)
# Each is as far as it can be from those above and before it, under each kind of colour blindness.
_SPARE = ("#8800ff", "#88cc66", "#bb0011", "#aa1177", "#8899ff", "#ddaaaa")

DASHES = ("solid", "dash", "dot", "dashdot", "longdash")

_GRID, _AXIS = "rgba(138,143,152,0.18)", "rgba(138,143,152,0.6)"
# Values that differ by less than this share of their size differ only by rounding error.
ROUNDING = 1e-11


def spare_colour(index: int) -> str:
    """The colour of the user's own method number ``index``, which no built-in method has."""
    return _SPARE[index % len(_SPARE)]


def built_in() -> dict[str, tuple[str, str]]:
    """Each built-in method's label and colour. Those that share a colour never share a figure."""
    # Imported here, so that the theme loads without numba.
    from workbench.lds.estep import methods as e_steps
    from workbench.oom import methods as learners

    rows: dict[str, Any] = {**learners.METHODS, **e_steps.METHODS}
    searches = {"os": ("Orthogonal search", BLUE), "gd": ("Gradient descent", RED)}
    return {key: (row.label, row.colour) for key, row in rows.items()} | searches


def colour(method: str) -> str:
    return colours([method])[method]


def colours(methods: Iterable[str]) -> dict[str, str]:
    """Each method's colour. Those that are not built in take the spare colours, in order."""
    known, spare = built_in(), map(spare_colour, count())
    return {m: known[m][1] if m in known else next(spare) for m in dict.fromkeys(methods)}


def name(method: str) -> str:
    """A method's name in a figure."""
    return built_in().get(method, (literal(method),))[0]


def faded(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def greyed(hex_colour: str) -> str:
    """Halfway to `GREY`: muted, and as easy to see on a dark page as on a light one."""
    pairs = zip(bytes.fromhex(hex_colour[1:]), bytes.fromhex(GREY[1:]), strict=True)
    return "#" + bytes((a + b) // 2 for a, b in pairs).hex()


def literal(text: object) -> str:
    """``text`` as plotly must be given it to show it as it is, not as markup, maths or a field."""
    return escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def visible(symbol: object) -> str:
    """A symbol's label, with a sign in place of white space."""
    return str(symbol).replace(" ", "␣").replace("\n", "↵").replace("\t", "⇥")


def state_names(m: int) -> list[str]:
    """Those of a model of symbols. They count from 0, as ``decode`` does."""
    return [f"s{i}".translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")) for i in range(m)]


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    """``options`` are plotly's, and ``least``: the shortest span that is worth drawing."""
    return {
        "title": {"text": title, "standoff": 4, "font": {"size": 11}},
        "gridcolor": _GRID,
        "linecolor": _AXIS,
        "showline": True,
        "zeroline": False,
        "automargin": True,
        **options,
    }


def log_axis(title: str, *values: ArrayLike, **options: Any) -> dict[str, Any]:
    """A logarithmic axis for ``values``, with ticks that suit how many decades they span."""
    joined = np.concatenate([np.ravel(each) for each in values]).astype(float)
    decades = np.log10(joined[np.isfinite(joined) & (joined > 0)])
    span = np.ptp(decades) if decades.size else 0.0
    ticks = {"dtick": int(span // 6) + 1} if span > 2 else {"dtick": "D2" if span > 0.7 else None}
    extreme = np.abs(decades).max(initial=0) > 4
    labels = {"exponentformat": "power" if extreme else "none", "minorloglabels": "complete"}
    return axis(title, type="log", **labels, **ticks, **options)


def labelled_axis(
    labels: Iterable[object], title: str = "", most: int = 30, **options: Any
) -> dict[str, Any]:
    """An axis of 0, 1, 2, … that shows up to ``most`` of ``labels``, which may look alike."""
    texts = list(map(literal, shortened(labels)))
    every = -(-len(texts) // most)
    ticks = {"tickvals": list(range(0, len(texts), every)), "ticktext": texts[::every]}
    return axis(title, showgrid=False, fixedrange=True, **ticks, **options)


def widened(low: float, high: float, least: float = 0) -> tuple[float, float]:
    """The ends of a scale that spans at least ``least``, and on which rounding error looks flat."""
    size = max(abs(low), abs(high))
    if high - low <= ROUNDING * size:
        least = max(least, 0.1 * size)
    room = max(least - (high - low), 0) / 2
    return low - room, high + room


def _calmed(name: str, options: dict[str, Any], data: list[Trace]) -> dict[str, Any]:
    """The axis ``name``, such as "yaxis2", kept from zooming into differences that mean nothing.

    Both plotly and the labs' sketches make room for the values under ``include``.
    """
    options, letter, own = dict(options), name[0], name.replace("axis", "")
    least = options.pop("least", 0)
    shown = (t[letter] for t in data if letter in t and t.get(f"{letter}axis", letter) == own)
    values = np.concatenate([[], *(v for v in map(np.ravel, shown) if v.dtype.kind == "f")])
    values = values[np.isfinite(values)]
    # Around one single value, plotly leaves room by itself.
    if "range" in options or not values.size or (low := values.min()) == (high := values.max()):
        return options
    if (ends := widened(low, high, least)) == (low, high):
        return options
    if options.get("type") == "log":  # There plotly misreads ``include``.
        return options | {"range": np.log10(ends).tolist()} if ends[0] > 0 else options
    return {"autorangeoptions": {"include": list(ends)}} | options


def figure(data: list[Trace], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    """``layout`` may hold further axes, such as ``yaxis2``."""
    legend = layout.pop("showlegend", True)
    layout |= {"xaxis": x, "yaxis": y}
    for name in layout:
        if name[1:].startswith("axis"):
            layout[name] = _calmed(name, layout[name], data)
    return {
        "data": data,
        "layout": {
            "font": {"family": "system-ui, 'Liberation Sans', sans-serif", "size": 10.5},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "margin": {"l": 46, "r": 10, "t": 22 if legend else 8, "b": 34},
            "showlegend": legend,
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 1,
                "yanchor": "bottom",
                "itemclick": False,
                "itemdoubleclick": False,
            },
            **layout,
        },
    }


def apart(drawn: Figure, about: str) -> Figure:
    """For a page on which plotly shows its toolbar, which gets a margin to itself.

    ``about`` says what the figure shows, to those who cannot see it.
    """
    # The last would upload the user's data to plotly's cloud.
    unwanted = ["select2d", "lasso2d", "autoScale2d", "sendChartToCloud"]
    look = {"bgcolor": "rgba(0,0,0,0)", "color": GREY, "activecolor": SKY}
    layout = drawn["layout"] | {
        "meta": {"about": about},
        "modebar": {"orientation": "v", "remove": unwanted, **look},
        "margin": drawn["layout"]["margin"] | {"r": 36},
    }
    return drawn | {"layout": layout}


def line(
    x: ArrayLike,
    y: ArrayLike,
    label: str,
    tone: str,
    dash: str = "solid",
    width: float = 2,
    **options: Any,
) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": np.asarray(x, dtype=float),
        "y": np.asarray(y, dtype=float),
        "name": label,
        "line": {"color": tone, "dash": dash, "width": width},
        "marker": {"color": tone, "size": 5},
        **options,
    }


def shaded(x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str, tone: str) -> Trace:
    """The region between two curves."""
    outline = line([], np.append(low, np.flip(high)), label, tone, width=0, hoverinfo="skip")
    return outline | {
        "x": np.append(x, np.flip(x)),
        "fill": "toself",
        # A faint dark blue would be lost on a dark page.
        "fillcolor": faded(SKY if tone == BLUE else tone, 0.3),
    }


def dots(
    x: ArrayLike,
    y: ArrayLike,
    label: str,
    tone: str,
    symbol: str = "circle",
    size: float = 8,
    **options: Any,
) -> Trace:
    marker = {"color": tone, "symbol": symbol, "size": size}
    if symbol.endswith(("-open", "-thin")):
        marker["line"] = {"color": tone, "width": 1.6}
    return line(x, y, label, tone, mode="markers", marker=marker) | options


def bars(x: ArrayLike, y: ArrayLike, label: str, tone: Any, **options: Any) -> Trace:
    values = {"x": np.asarray(x, dtype=float), "y": np.asarray(y, dtype=float)}
    return {"type": "bar", **values, "name": label, "marker": {"color": tone}, **options}


def heatmap(
    x: ArrayLike, y: ArrayLike, z: ArrayLike, label: str, scale: list[Any], **options: Any
) -> Trace:
    values = {
        axis: np.asarray(each, dtype=float) for axis, each in zip("xyz", (x, y, z), strict=True)
    }
    look = {"colorscale": scale, "showscale": False}
    return {"type": "heatmap", **values, "name": label, **look, **options}
