"""From a lab's compact figure to one that stands alone on a notebook's page."""

import textwrap
from collections.abc import Hashable, Sequence
from numbers import Integral

import plotly.graph_objects as go

from workbench.plots import theme

# A figure cannot know whether its page is light or dark. This grey can be read on both, and has the
# contrast that WCAG asks for on white. On our own dark pages, the labs' plain.css lightens it.
_INK = "#6a707a"


def standalone(drawn: theme.Figure, about: str, height: int = 340) -> go.Figure:
    """``about`` is a sentence on what the figure shows, for a screen reader."""
    drawn = theme.apart(drawn, about)
    figure = go.Figure(drawn["data"], drawn["layout"] | {"template": "none"})
    figure.update_layout(
        height=height,
        font={"size": 13, "color": _INK},
        margin={"l": 60, "t": 36 if drawn["layout"]["showlegend"] else 16, "b": 48},
        legend={"itemclick": "toggle", "itemdoubleclick": "toggleothers"},
        hoverlabel={"namelength": -1},
    )
    titles = {"title": {"font": {"size": 13}, "standoff": 8}}
    return figure.update_xaxes(titles).update_yaxes(titles)


def printed(drawn: theme.Figure, title: str, about: str, height: int) -> go.Figure:
    """A lab's panel in black on white, as the labs' ``print.js`` saves it."""
    drawn = drawn | {"layout": {k: v for k, v in drawn["layout"].items() if k in go.Layout()}}
    lines = [theme.literal(line) for line in textwrap.wrap(about, 90)]
    return standalone(drawn, about, max(height, 300) + 130).update_layout(
        title={
            "text": theme.literal(title),
            "font_size": min(16, 1200 / len(title)),
            "subtitle": {"text": "<br>".join(lines), "font_size": 11},
            **{"y": 1, "yanchor": "top", "pad_t": 14},
        },
        font={"family": "Helvetica, Arial, 'Liberation Sans', sans-serif", "color": "#000"},
        paper_bgcolor="#fff",
        margin_t=48 + 15 * len(lines),
        legend={"y": 0, "yref": "container", "maxheight": 0.7},
    )


def position(channel: Hashable, names: Sequence[Hashable], count: int) -> int:
    """The place of a channel that is given by its name, or else by its position."""
    if channel in names:
        return names.index(channel)
    if isinstance(channel, Integral) and 0 <= int(channel) < count:
        return int(channel)
    known = f"one of {list(names)}, or " if names else ""
    raise ValueError(f"channel must be {known}a position from 0 to {count - 1}, not {channel!r}.")


def wrong_kind(wanted: str, given: object) -> ValueError:
    kind = type(given)
    family = kind.__module__.removeprefix("workbench.").split(".")[0]
    name = f"{family}.{kind.__name__}" if family in ("oom", "lds") else kind.__name__
    return ValueError(f"This figure needs {wanted}, not this {name}.")
