"""Short labels that can still be told apart."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile


def shortened(labels: Iterable[object], longest: int = 18) -> list[str]:
    """Each label in about ``longest`` characters. Labels that differ stay different.

    A long label loses its middle. If it then looks like another, it keeps the stretch where
    the two differ instead. If that fails too, it stays whole.

    >>> shortened(["/products/shoes/1", "/products/shoes/2", "/cart"], 12)
    ['/pro…shoes/1', '/pro…shoes/2', '/cart']
    """
    texts = list(map(str, labels))
    head = longest // 3
    short = {
        text: text if len(text) <= longest else f"{text[:head]}…{text[head + 1 - longest :]}"
        for text in texts
    }
    alike: dict[str, list[str]] = {}
    for text, cut in short.items():
        alike.setdefault(cut, []).append(text)
    for group in alike.values():
        if len(group) > 1:
            shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*group, strict=False))
            start = max(len(list(shared)) - head, 0)
            stop = start + longest - 2
            for text in group:
                short[text] = "…" * (start > 0) + text[start:stop] + "…" * (stop < len(text))
    uses = Counter(short.values())
    return [short[text] if uses[short[text]] == 1 else text for text in texts]
