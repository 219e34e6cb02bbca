"""Beliefs as points in a polygon with a corner for each state, and a learner's way to the truth."""

import colorsys
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench import oom
from workbench._common.arrays import Floats, Ints
from workbench.oom.core.alignment import regression
from workbench.oom.symbols import encode_one
from workbench.plots import theme
from workbench.plots.shortening import shortened
from workbench.plots.theme import COMPARED, GREY, Figure, Trace, dots, figure, line

# The first is a blue that thin arrows keep on a dark page too.
_TONES: tuple[str, ...] = ("#1f8ad0", theme.ORANGE, theme.PINK, theme.GREEN)
_TONES += (theme.RED, theme.SKY, theme.VIOLET, theme.OLIVE)
# Of the points in one square of this side, about a pixel, only the first is drawn.
_PIXEL = 0.004
# The corners are 1 from the centre. An OOM's states are shown up to this far.
_FARTHEST = 5
# In radians of the colour circle.
_TINGE = 0.6
_MOST_POSSIBLE, _LONGEST_WORD = 3_500, 720


def tone(code: int) -> str:
    """A symbol's colour."""
    return _TONES[code] if 0 <= code < len(_TONES) else GREY


def symbol_names(alphabet: Sequence[Hashable]) -> list[str]:
    return list(map(theme.literal, shortened(map(theme.visible, alphabet))))


def as_oom(model: oom.OOM | oom.HMM | oom.TransitionHMM | oom.MarkovChain) -> oom.OOM:
    return model if isinstance(model, oom.OOM) else model.to_oom()


def corners(m: int) -> Floats:
    """(m, 2): where each state is certain. A belief w lies at ``w @ corners(m)``."""
    angles = np.pi * (1 if m == 2 else 0.5) - 2 * np.pi * np.arange(m) / m
    return np.column_stack([np.cos(angles), np.sin(angles)]) * (m > 1)


def curve(points: Floats, name: str, colour: str, **look: Any) -> Trace:
    """`theme.line` through (n, 2) ``points``."""
    return line(points[:, 0], points[:, 1], name, colour, **look)


def spots(points: Floats, name: str, colour: str, **look: Any) -> Trace:
    """`theme.dots` at (n, 2) ``points``."""
    return dots(points[:, 0], points[:, 1], name, colour, **look)


def labels(places: Floats, texts: Sequence[str], tones: Sequence[str], name: str) -> Trace:
    look = {"text": list(texts), "textfont": {"color": list(tones)}, "hoverinfo": "skip"}
    return curve(places, name, GREY, mode="text", showlegend=False, **look)


def drawing(traces: list[Trace], shown: Floats, room: float, **layout: object) -> Figure:
    """A figure with equal scales and no axes, with ``room`` around the points ``shown``."""
    x, y = np.column_stack([shown.min(axis=0) - room, shown.max(axis=0) + room]).tolist()
    drawn = figure(
        traces,
        {"visible": False, "range": x},
        {"visible": False, "range": y, "scaleanchor": "x"},
        margin={"l": 4, "r": 4, "t": 22, "b": 2},
        **layout,
    )
    drawn["layout"]["font"]["size"] = 12
    return drawn


def possible(operators: Floats, w0: Floats) -> Floats:
    """The states that the shortest words lead to, each once."""
    found = newest = w0[None]
    for _ in range(_LONGEST_WORD):
        images = (newest @ operators.transpose(0, 2, 1)).reshape(-1, len(w0))
        chances = images.sum(axis=1, keepdims=True)
        images = (images / np.maximum(chances, 1e-9))[chances[:, 0] > 1e-9]
        firsts = _firsts(np.vstack([found, images]), 1e-5)
        newest = images[firsts[firsts >= len(found)] - len(found)]
        if not 0 < len(newest) <= _MOST_POSSIBLE - len(found):
            break
        found = np.vstack([found, newest])
    return found


def _firsts(points: Floats, side: float = _PIXEL) -> Ints:
    """The places of the points that are the first in their square of this ``side``."""
    pixels, weights = np.round(points / side), np.exp(np.arange(points.shape[1]))
    return np.flatnonzero(~pd.Index(np.einsum("ti,i->t", pixels, weights)).duplicated())


class Cloud:
    """The (n + 1, m) ``states`` around n symbols, which have the places ``codes`` in ``alphabet``.

    A point has the colour of the last symbol, tinged with that of the one before. ``beneath``
    holds other states, which are drawn in grey under the name ``known_as``, and set the view.
    """

    def __init__(
        self,
        states: Floats,
        codes: Ints,
        alphabet: Sequence[Hashable],
        beneath: Floats,
        known_as: str,
    ) -> None:
        self._corners = corners(states.shape[1])
        self._points, self._codes = states @ self._corners, codes
        self._names, self._known_as = symbol_names(alphabet), known_as
        self._new = _firsts(self._points[1:])
        under = beneath @ self._corners
        under = under[np.linalg.norm(under, axis=1) < _FARTHEST]
        self._under = under[_firsts(under)]

    def figure(self, read: int | None = None, trail: int = 0, strong: bool = False) -> Figure:
        """The states after the first ``read`` symbols, and the last ``trail`` jumps among them.

        If ``strong``, the grey states are large enough to show around the others.
        """
        m, read = len(self._corners), read or len(self._codes)
        beside = self._corners * 1.1 if m > 2 else self._corners + np.array([0, 0.12])
        outline = self._corners[[*range(m), 0]]
        size = _size(len(self._under)) * 1.3 + 1.5 if strong else _size(len(self._under)) * 0.75
        traces = [
            curve(outline, "distributions", theme.faded(GREY, 0.55), width=1, showlegend=False)
            | {"fill": "toself", "fillcolor": theme.faded(GREY, 0.06), "hoverinfo": "skip"},
            spots(self._under, self._known_as, theme.faded(GREY, 0.32), size=size),
            *self._coloured(self._new[self._new < read]),
            labels(beside, theme.state_names(m), [GREY] * m, "corners"),
        ]
        if trail:
            path, last = self._points[max(read - trail, 0) : read + 1], self._codes[read - 1]
            marks = (
                curve(path, "jumps", theme.faded(GREY, 0.8), width=1),
                spots(path[-1:], "halo", theme.faded(tone(last), 0.25), size=26),
                spots(path[-1:], "now", tone(last), size=11),
            )
            traces += [each | {"showlegend": False} for each in marks]
        shown = np.vstack([beside, self._corners, self._under])
        return drawing(traces, shown, 0.08, meta=f"{m} states", hovermode=False)

    def _coloured(self, times: Ints) -> list[Trace]:
        last, size = self._codes[times], _size(len(times) + len(self._under) // 8)
        # Tinges show a fractal's parts. Among many symbols or few points they only confuse.
        is_tinged = len(self._names) <= 4 and len(self._new) > 100
        before = self._codes[np.maximum(times - 1, 0)] if is_tinged else last
        pairs = {(a, a) for a in range(min(len(self._names), len(_TONES)))}
        traces = []
        for a, b in sorted(pairs | set(zip(last.tolist(), before.tolist(), strict=True))):
            points = self._points[1 + times[(last == a) & (before == b)]]
            name = f"after {self._names[a] if a >= 0 else 'a gap'}"
            look = {"size": size, "showlegend": a == b and tone(a) != GREY, "meta": COMPARED}
            traces.append(spots(points, name, _tinged(tone(a), tone(b)), **look))
        return traces


def overlay(learned: oom.OOM, true: oom.OOM, symbols: list[Any]) -> Cloud:
    """The learned states along ``symbols``, mapped linearly onto the true ones beneath them."""
    own, theirs = learned.states(symbols), true.states(symbols)
    mapped, codes = own @ regression(own, theirs).T, encode_one(symbols, true.alphabet)
    return Cloud(mapped, codes, true.alphabet, theirs, "true")


def _size(points: int) -> float:
    """The fewer the points, the larger each."""
    return float(np.clip(30 / max(points, 1) ** (1 / 3), 1.7, 10))


def _tinged(main: str, other: str) -> str:
    """``main``, as bright, with its hue turned toward ``other``'s. A plain mix would be grey."""
    (luma, *own), (_, *theirs) = (
        colorsys.rgb_to_yiq(*(part / 255 for part in bytes.fromhex(each[1:])))
        for each in (main, other)
    )
    turn = np.clip(np.angle(complex(*theirs) / complex(*own)), -_TINGE, _TINGE)
    chroma = complex(*own) * np.exp(1j * turn)
    parts = colorsys.yiq_to_rgb(luma, chroma.real, chroma.imag)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def learning_curve(
    method: str, lengths: Sequence[int], divergences: Floats, entropy_rate: float
) -> Figure:
    """``divergences`` has a value and its standard error for each of the first ``lengths``."""
    values, errors = divergences.T
    shown = np.isfinite(values) & (values > 0)
    x, values, errors = np.array(lengths[: len(values)])[shown], values[shown], errors[shown]
    colour, ends = theme.colour(method), [lengths[0], lengths[-1]]
    low = np.maximum(values - 2 * errors, values / 10)
    traces = [
        theme.shaded(x, low, values + 2 * errors, "± 2 standard errors", colour)
        | {"showlegend": False},
        line(x, values, theme.name(method), colour, mode="lines+markers", meta=COMPARED),
        line(ends, [entropy_rate or np.nan] * 2, "entropy rate", GREY, "dash", 1.5),
    ]
    return figure(
        traces,
        theme.log_axis("symbols read", ends),
        theme.log_axis("nats a symbol", values, [entropy_rate]),
    )
