"""The online lab's two panels of text: the tape, and the update with its numbers."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from workbench._common.arrays import Floats
from workbench.labs.kit.markup import matrix, paragraph
from workbench.oom.online.records import Event, OnlineStep
from workbench.plots.shortening import shortened
from workbench.plots.theme import visible

_SHORT = 5
_CBC = (
    "This update took κ₁ past κ, so CbC chose a new P and Q. Every operator was then solved "
    "afresh from the same counts (2.7). P sets the basis, so the entries can jump while the "
    "predictions change much less."
)
_REFRESH = (
    "A refresh was due, so P and Q were chosen afresh from the counts, as offline EC chooses them. "
    "Every operator was then solved again (2.7), in the basis that the new P sets."
)
_TOP_UP = (
    "The start counts, which keep V invertible, had almost faded. They were topped up, and every "
    "operator was solved afresh (2.7)."
)


def tape(stream: Sequence[Any], t: int, event: Event | None) -> str:
    """The symbols up to ``t``, ending in the counted window, and a few still to come."""
    start = max(t - 2 * len(event.past) - 1, 0) if event else t
    parts = [("", "already read", stream[max(start - 40, 0) : start])]
    if event:
        parts.append(("wb-past", "past", event.past))
        parts.append(("wb-future", "future", event.future))
        parts.append(("wb-newest", "newest", event.next_future[-1:]))
    # Long symbols to come would push the window off a narrow page.
    if all(len(str(symbol)) <= _SHORT for symbol in stream[start : t + 4] if symbol is not None):
        parts.append(("wb-unread", "to come", stream[t : t + 4]))
    symbols = list({symbol for *_, part in parts for symbol in part})
    whole = {symbol: "·" if symbol is None else visible(symbol) for symbol in symbols}
    cells = {
        symbol: f'<b title="{escape(whole[symbol])}">{escape(short)}</b>'
        for symbol, short in zip(symbols, shortened(whole.values(), 12), strict=True)
    }
    groups = (
        f'<div class="{style}"><div>{"".join(cells[each] for each in part)}</div>{name}</div>'
        for style, name, part in parts
        if part
    )
    return f'<div class="wb-tape">{"".join(groups)}</div>'


def update(step: OnlineStep, a: int, before: Floats, after: Floats) -> str:
    """Equation (3.8) for operator ``a``, and what then replaced its result, if anything."""
    assert step.event is not None
    whole = visible(step.event.symbol)
    tau = f'τ<sub title="{escape(whole)}">{escape(shortened([whole], 12)[0])}</sub>'
    updated = before - np.outer(step.error[a], step.gain)
    moved = not np.allclose(updated, after, rtol=0, atol=1e-6)
    replaced = step.reconditioned or step.refreshed or moved
    terms = (
        matrix(updated, f"{'updated' if replaced else 'new'} {tau}"),
        "<span>=</span>",
        matrix(before, f"old {tau}"),
        "<span>−</span>",
        matrix(step.error[a, :, None], f"error {tau}p<sub>k</sub> − p<sub>i</sub>"),
        matrix(step.gain[None], "gain sᵀ"),
    )
    formula = f'<div class="wb-formula">{"".join(terms)}</div>'
    if not replaced:
        return formula
    why = paragraph(_CBC if step.reconditioned else _REFRESH if step.refreshed else _TOP_UP)
    return f'{formula}<div class="wb-formula">{matrix(after, f"new {tau}")}{why}</div>'
