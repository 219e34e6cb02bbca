"""The online lab's two panels of text: the tape, and the update with its numbers."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from workbench._common.arrays import Floats
from workbench.plots.theme import visible

_LARGEST = 4


def tape(stream: Sequence[Any], t: int, d: int) -> str:
    """The symbols up to ``t``, with the last 2d + 1 of them split up, and a few still to come."""
    start = max(t - 2 * d - 1, 0)
    stretches = [
        ("", "already read", start - 40, start),
        ("wb-past", "past", start, start + d),
        ("wb-symbol", "symbol", start + d, start + d + 1),
        ("wb-future", "future", start + d + 1, t),
    ]
    parts = [(style, name, stream[max(a, 0) : min(b, t)]) for style, name, a, b in stretches]
    parts.append(("wb-unread", "to come", stream[t : t + 4]))
    groups = (
        f'<div class="{style}"><div>{"".join(map(_cell, symbols))}</div>{name}</div>'
        for style, name, symbols in parts
        if symbols
    )
    return f'<div class="wb-tape">{"".join(groups)}</div>'


def _cell(symbol: Any) -> str:
    return f"<b>{escape('·' if symbol is None else visible(symbol))}</b>"


def update(symbol: Any, before: Floats, error: Floats, gain: Floats) -> str:
    """Equation (3.8) for the operator of the window's symbol."""
    a = f"<sub>{escape(visible(symbol))}</sub>"
    terms = (
        _matrix(before - np.outer(error, gain), f"new τ{a}"),
        "<span>=</span>",
        _matrix(before, f"old τ{a}"),
        "<span>−</span>",
        _matrix(error[:, None], f"error τ{a}p<sub>k</sub> − p<sub>i</sub>"),
        _matrix(gain[None], "gain sᵀ"),
    )
    return f'<div class="wb-formula">{"".join(terms)}</div>'


def _matrix(values: Floats, caption: str) -> str:
    """Past four rows or columns, the top left corner."""
    rows = [[f"{v:.4f}".replace("-", "−") for v in row[:_LARGEST]] for row in values[:_LARGEST]]
    if values.shape[1] > _LARGEST:
        rows = [[*row[:-1], "…"] for row in rows]
    if len(values) > _LARGEST:
        rows[-1] = ["⋮"] * len(rows[0])
    cells = "".join(f"<span>{cell}</span>" for row in rows for cell in row)
    grid = f'<div class="wb-matrix" style="grid-template-columns:repeat({len(rows[0])},auto)">'
    return f"<figure>{grid}{cells}</div><figcaption>{caption}</figcaption></figure>"
