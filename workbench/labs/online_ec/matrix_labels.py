"""Labels for the rows and columns of the count matrix."""

from collections.abc import Hashable, Sequence

from workbench.labs.feeds.symbol_feed import in_characters
from workbench.oom.online.records import Word
from workbench.plots.shortening import shortened
from workbench.plots.theme import visible

_ROOM = 44


def labels(
    futures: Sequence[Word], pasts: Sequence[Word], alphabet: tuple[Hashable, ...]
) -> tuple[list[str], list[str]]:
    """Words of long symbols are spelt once, in a numbered row. A column shows that number."""
    if in_characters(alphabet):
        rows, columns = (["".join(map(visible, w)) for w in words] for words in (futures, pasts))
        return rows, columns
    symbols = list(dict.fromkeys(symbol for word in futures for symbol in word))
    room = max(_ROOM // len(futures[0]), 8)
    short = dict(zip(symbols, shortened(map(visible, symbols), room), strict=True))
    numbers = {word: f"({i})" for i, word in enumerate(futures, 1)}
    rows = [" ".join([*(short[symbol] for symbol in word), numbers[word]]) for word in futures]
    return rows, [numbers.get(word, "new") for word in pasts]
