"""The state diagram of an HMM or an OOM. Its arrows are polygons, so each has its own width."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench import oom
from workbench._common.arrays import Floats
from workbench.plots import theme
from workbench.plots.panels import belief_panels as beliefs
from workbench.plots.theme import GREY, Figure, Trace

# Points of the plane are complex numbers here.
Path = NDArray[np.complex128]

MOST_STATES = 12
_LABELLED = 14
# About a letter's width and a line's height, where the states are 1 from the centre.
_LETTER, _LINE = 0.062, 0.125
_ALONG = np.linspace(0, 1, 48)
_CIRCLE = np.exp(2j * np.pi * _ALONG)


class _Arrow(NamedTuple):
    """``code`` is its symbol's, or −1 for a move that emits nothing."""

    code: int
    start: int
    end: int
    weight: float
    path: Path


class Diagram:
    """A model that emits from its states has grey arrows, and its emissions as rings."""

    def __init__(
        self, model: oom.OOM | oom.HMM | oom.TransitionHMM, names: Sequence[str] | None = None
    ) -> None:
        m = model.m
        self._names = list(names or theme.state_names(m))
        self._symbols = beliefs.symbol_names(model.alphabet) + ["end"] * model.ends
        self._centres = beliefs.corners(m) @ np.array([1, 1j])
        self._radius = min(0.22, 0.42 * np.sin(np.pi / max(m, 2)))
        self._emission = model.emission if isinstance(model, oom.HMM) else None
        if isinstance(model, oom.HMM):
            moves = {-1: model.transition}
        else:
            operators = beliefs.as_oom(model).operators
            moves = dict(enumerate(operators.transpose(0, 2, 1)))
        self._arrows: list[_Arrow] = []
        for i, j in product(range(m), repeat=2):
            codes = [code for code, T in moves.items() if abs(T[i, j]) > 1e-9]
            for k, code in enumerate(codes):
                path = self._path(i, j, k * min(1, 3 / len(codes)))
                self._arrows.append(_Arrow(code, i, j, float(moves[code][i, j]), path))
        rims = self._centres[:, None] + self._radius * _CIRCLE
        # Points of all that is drawn, which a label must keep clear of.
        self._inked = np.concatenate([*rims, *(each.path for each in self._arrows)])
        self._labels = self._lettering()

    def _path(self, i: int, j: int, lane: float) -> Path:
        """From rim to rim. Arrows between the same states run in lanes, side by side."""
        start, end = self._centres[[i, j]]
        if i == j:
            outward, size = start or 1j, self._radius * (0.72 + 0.36 * lane)
            centre = start + outward * (0.7 * self._radius + 0.62 * size)
            path = centre - outward * size / _CIRCLE
        else:
            left = 1j * (end - start) / abs(end - start)
            bow = (0.05 + 0.02 * lane) * abs(end - start) * 4 * _ALONG * (1 - _ALONG)
            path = start + (end - start) * _ALONG + left * (bow + self._radius * (0.1 + 0.2 * lane))
        return path[np.minimum(abs(path - start), abs(path - end)) > 1.12 * self._radius]

    def _lettering(self) -> Trace:
        """The weights of the heaviest arrows, beside the outermost lane of each pair of states."""
        sizes = sorted((round(abs(each.weight), 9) for each in self._arrows), reverse=True)
        least = sizes[_LABELLED] if len(sizes) > _LABELLED else 0
        places, shown = [], []
        for pair, outer in {each[1:3]: each.path for each in self._arrows}.items():
            own = [a for a in self._arrows if a[1:3] == pair and round(abs(a.weight), 9) > least]
            width = _LETTER * max((len(self._text(each)) for each in own), default=0)
            if own and (middle := self._claim(outer, width / 2, _LINE * len(own) / 2)) is not None:
                places += [middle + 1j * _LINE * ((len(own) - 1) / 2 - n) for n in range(len(own))]
                shown += own
        texts, tones = list(map(self._text, shown)), [beliefs.tone(each.code) for each in shown]
        return beliefs.labels(_xy(np.array(places)), texts, tones, "weights")

    def _claim(self, path: Path, across: float, up: float) -> complex | None:
        """The centre of a clear box beside ``path`` that reaches so far across and up, if any."""
        left = 1j * np.gradient(path)
        left /= abs(left)
        reach = across * abs(left.real) + up * abs(left.imag) + 0.05
        centres = np.concatenate([path + reach * left, path - reach * left])
        apart = centres[:, None] - self._inked
        clearance = np.maximum(abs(apart.real) - across, abs(apart.imag) - up).min(axis=1)
        # Among the clear places, one near the arrow's middle that does not widen the figure.
        remoteness = np.tile(abs(np.linspace(-1, 1, len(path))), 2)
        overhang = np.maximum(abs(centres.real) + across - 1.3, 0)
        merit = np.minimum(clearance, 0.04) - 0.02 * remoteness - 0.1 * overhang
        if not (clearance > 0).any():
            return None
        best = centres[np.argmax(np.where(clearance > 0, merit, -np.inf))]
        box = np.add.outer(np.linspace(-across, across, 9), 1j * np.linspace(-up, up, 5))
        self._inked = np.append(self._inked, best + box)
        return complex(best)

    def _text(self, arrow: _Arrow) -> str:
        weight = f"{arrow.weight:.3g}".replace("-", "−")
        return weight if arrow.code < 0 else f"{self._symbols[arrow.code]}: {weight}"

    def figure(
        self, belief: Floats | None = None, code: int | None = None, move: Sequence[int] = ()
    ) -> Figure:
        """The arrow of the symbol ``code`` along ``move`` is lit, or with no move all of its."""
        lit = [
            each
            for each in self._arrows
            if code is not None and each.code in (code, -1) and tuple(move) in ((), each[1:3])
        ]
        traces = self._arrow_traces(self._arrows, 0.5 if lit else 0.9)
        if lit and code is not None:
            glow = theme.faded(beliefs.tone(code), 0.2)
            paths = _joined([each.path for each in lit])
            traces.append(beliefs.curve(paths, "move", glow, width=13 if move else 0))
            traces += self._arrow_traces([each._replace(code=code) for each in lit], 1)
        traces += self._node_traces(belief)
        for trace in traces:
            trace |= {"hoverinfo": "skip", "showlegend": False}
            trace["line"]["simplify"] = False
        for a, name in enumerate(self._symbols[:8]):
            traces.append(theme.line([np.nan], [np.nan], f"emits {name}", beliefs.tone(a), width=3))
        return beliefs.drawing([*traces, self._labels, self._tips()], _xy(self._inked), 0.05)

    def _arrow_traces(self, arrows: list[_Arrow], opacity: float) -> list[Trace]:
        """A trace for each symbol and sign. A negative arrow is hollow."""
        traces = []
        for code, negative in sorted({(each.code, each.weight < 0) for each in arrows}):
            own = [a for a in arrows if (a.code, a.weight < 0) == (code, negative)]
            shapes = [_outline(a.path, self._radius, a.weight) for a in own]
            colour = theme.faded(beliefs.tone(code), opacity)
            traces.append(_filled(shapes, "arrows", "rgba(0,0,0,0)" if negative else colour))
            traces[-1]["line"] |= {"color": colour, "width": 1.2 * negative}
        return traces

    def _node_traces(self, belief: Floats | None) -> list[Trace]:
        circle = _CIRCLE * self._radius
        rims = _filled([c + circle for c in self._centres], "states", theme.faded(GREY, 0.08))
        traces = [rims | {"line": {"color": GREY, "width": 1.5}}]
        if belief is not None:
            shares = np.sqrt(belief.clip(0, 1))
            discs = [c + circle * share for c, share in zip(self._centres, shares, strict=True)]
            traces.append(_filled(discs, "belief", theme.faded(theme.VIOLET, 0.24)))
        if self._emission is not None:
            edges = np.pad(self._emission.cumsum(axis=1), [(0, 0), (1, 0)])
            for a, name in enumerate(self._symbols):
                turns = edges[:, [a]] + self._emission[:, [a]] * _ALONG
                arcs = 1j * self._radius * np.exp(-2j * np.pi * turns)
                ring = self._centres[:, None] + np.hstack([1.04 * arcs, 0.78 * arcs[:, ::-1]])
                traces.append(_filled(list(ring), name, beliefs.tone(a)))
        tones = [theme.VIOLET] * len(self._names)
        return [*traces, beliefs.labels(_xy(self._centres), self._names, tones, "names")]

    def _tips(self) -> Trace:
        """Unseen points that give every weight under the pointer."""
        places = [each.path[len(each.path) // 2] for each in self._arrows]
        texts = [
            f"{self._names[a.start]} → {self._names[a.end]}, {self._text(a)}" for a in self._arrows
        ]
        if self._emission is not None:
            places += list(self._centres)
            texts += [
                "<br>".join(map("{}: {:.3g}".format, self._symbols, p)) for p in self._emission
            ]
        tips = beliefs.spots(_xy(np.array(places)), "weights", GREY, opacity=0, showlegend=False)
        return tips | {"hovertext": texts, "hovertemplate": "%{hovertext}<extra></extra>"}


def _outline(path: Path, radius: float, weight: float) -> Path:
    """An arrow along ``path``, whose width grows as the root of its weight."""
    half = radius * (0.014 + 0.085 * np.sqrt(min(abs(weight), 1.5)))
    head = 0.2 * radius + 2.6 * half
    shaft = path[: max(np.flatnonzero(abs(path - path[-1]) > head).max(initial=0) + 1, 2)]
    left = 1j * np.gradient(shaft)
    left /= abs(left)
    tip = shaft[-1] + head * (path[-1] - shaft[-1]) / abs(path[-1] - shaft[-1])
    barbs = shaft[-1] + left[-1] * (0.07 * radius + 1.9 * half) * np.array([1, -1])
    sides = shaft + half * left, (shaft - half * left)[::-1]
    return np.concatenate([sides[0], [barbs[0], tip, barbs[1]], sides[1], sides[0][:1]])


def _xy(points: Path) -> Floats:
    return np.column_stack([points.real, points.imag])


def _joined(paths: list[Path]) -> Floats:
    """With a gap after each."""
    return _xy(np.concatenate([np.append(path, complex(np.nan, np.nan)) for path in paths]))


def _filled(shapes: list[Path], name: str, colour: str) -> Trace:
    return beliefs.curve(_joined(shapes), name, colour, width=0, fill="toself", fillcolor=colour)
