"""The panel "What comes next?": the history that the user types, and the bars that answer it."""

from collections.abc import Hashable
from difflib import get_close_matches
from typing import Any

import numpy as np

from workbench.labs.feeds.symbol_feed import in_characters
from workbench.plots.panels.online_panels import next_symbol
from workbench.plots.shortening import shortened
from workbench.plots.theme import Figure, literal, visible

HISTORY_HINT = "Type a history in the box. Put spaces between long symbols."
_SEPARATORS = " ,"


def read_history(text: str, alphabet: tuple[Hashable, ...]) -> list[Hashable]:
    """The symbols in ``text``. A symbol is typed as it is, as the page shows it, or in quotes.

    Symbols of several characters have spaces or commas between them, and may hold spaces too.
    Where the text can be read in two ways, the longer symbol comes first.
    """
    joined = in_characters(alphabet)
    spellings = {} if joined else {f'"{symbol}"': symbol for symbol in alphabet}
    for spell in visible, str:
        spellings |= {spell(symbol): symbol for symbol in alphabet}
    lengths = sorted(set(map(len, spellings)) - {0}, reverse=True)

    def symbols_at(start: int) -> list[int]:
        """Where a symbol that starts here can end, the furthest first."""
        ends = (start + n for n in lengths if start + n <= len(text))
        whole = (end for end in ends if joined or text[end : end + 1] in _SEPARATORS)
        return [end for end in whole if text[start:end] in spellings]

    # From the right: the reading of each tail of the text that has one.
    readings: dict[int, list[Hashable]] = {len(text): []}
    for start in reversed(range(len(text))):
        if end := next((end for end in symbols_at(start) if end in readings), None):
            readings[start] = [spellings[text[start:end]], *readings[end]]
        elif text[start] in _SEPARATORS and start + 1 in readings:
            readings[start] = readings[start + 1]
    if 0 in readings:
        return readings[0]

    start = 0
    while (ends := symbols_at(start)) or text[start] in _SEPARATORS:
        start = ends[0] if ends else start + 1
    unknown = text[start] if joined else text[start:].split(" ")[0].rstrip(",")
    known = list(map(visible, alphabet))
    begun = [name for name in known if name.startswith(unknown)]
    offered = known if joined else begun or get_close_matches(unknown, known, 5) or known
    more = " …" * (len(offered) > (most := 60 if joined else 12))
    raise ValueError(
        f"“{visible(unknown)}” is not a symbol here. Use: {'  '.join(offered[:most])}{more}"
    )


def bars(
    predictions: dict[str, dict[Any, float]],
    alphabet: tuple[Hashable, ...],
    colour: str,
    named: bool,
) -> Figure:
    """The first model's distribution, beside a second's. Unless ``named``, it is "learned"."""
    (label, chances), *others = predictions.items()
    symbols, other = list(chances), None
    for name, theirs in others:
        other = literal(name), np.array([theirs.get(symbol, 0.0) for symbol in symbols])
    most = 30 if in_characters(alphabet) else 10
    figure = next_symbol(symbols, np.array([*chances.values()]), other, most=most)
    trace = figure["data"][0]
    trace["marker"]["color"], trace["showlegend"] = colour, True
    # Short labels must differ from those of the symbols that are not drawn, too.
    names = list(map(visible, symbols))
    short = dict(zip(map(literal, names), shortened(names), strict=True))
    figure["layout"]["xaxis"]["ticktext"] = [literal(short[a]) for a in trace["hovertext"]]
    trace["name"] = literal(label) if named else "learned"
    return figure
