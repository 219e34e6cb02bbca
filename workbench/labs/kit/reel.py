"""The frames that are kept of a run. A long run is thinned as it goes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.labs.kit.frames import Drawn

MOST_STILLS = 400
# Every open lab keeps a reel, so this is what each visitor of a server may add to its memory.
_MOST_LETTERS = 16_000_000
# The first moves teach the most, so they are the last to go.
_OPENING = 10


@dataclass
class Still:
    """One frame, whole. ``state`` holds what surrounds the panels, each item as JSON."""

    panels: dict[str, Drawn]
    state: dict[str, str]
    # The least time for which Play shows it, in seconds.
    hold: float = field(default=0.0, compare=False)
    # Thinning takes the others first.
    marked: bool = field(default=False, compare=False)
    # Thinning spaces the others evenly by this. It grows as the root of the frames since the last
    # mark, because a learner changes most at first.
    progress: float = field(default=0.0, compare=False)

    def texts(self) -> Iterator[tuple[tuple[str, int], str]]:
        """Each piece of text, after its place in the frame."""
        for key, drawn in [*self.panels.items(), *self.state.items()]:
            for i, text in enumerate([drawn] if isinstance(drawn, str) else drawn or ()):
                yield (key, i), text


def thinned(stills: Sequence[Still], count: int) -> list[Still]:
    """``count`` of them, 2 or more: both ends, then the marked, then others."""
    if len(stills) <= count:
        return list(stills)

    def spread(places: list[int], wanted: int) -> list[int]:
        if not places or wanted >= len(places):
            return places
        progress = [stills[i].progress for i in places]
        targets = np.linspace(progress[0], progress[-1], wanted + 2)[1:-1]
        # Where stills are too sparse for their targets, the next ones stand in.
        order = np.arange(wanted)
        ahead = np.maximum.accumulate(np.searchsorted(progress, targets) - order)
        return [places[i] for i in order + np.clip(ahead, 0, len(places) - wanted)]

    inner = range(1, len(stills) - 1)
    marked = [i for i in inner if stills[i].marked]
    others = [i for i in inner if not stills[i].marked]
    # Half of the room is the others', or a short recording would be all opening.
    marked = spread(marked, max((count - 2) // 2, count - 2 - len(others)))
    chosen = [0, *marked, *spread(others, count - 2 - len(marked)), len(stills) - 1]
    return [stills[i] for i in sorted(chosen)]


class Reel:
    """When it is full it drops half of its stills, and from then on takes half as many."""

    def __init__(self) -> None:
        self.stills: list[Still] = []
        self._passed = 0
        self._stride = 1
        self._since_mark = 0
        self._progress = 0.0
        self._letters = 0

    def wants_next(self) -> bool:
        """Count a frame in the midst of a run, and say whether to add it."""
        self._passed += 1
        self._since_mark += 1
        return self._passed % self._stride == 0

    def add(self, still: Still) -> None:
        """A frame that shows nothing new is not kept twice."""
        if self.stills and still == (last := self.stills[-1]):
            last.marked, last.hold = last.marked or still.marked, max(last.hold, still.hold)
            return
        still.progress = self._progress + math.sqrt(self._since_mark)
        if still.marked:
            self._progress, self._since_mark = still.progress + 1, 0
        still.marked |= len(self.stills) < _OPENING and self._stride == 1
        self._share(still)
        self.stills.append(still)
        if len(self.stills) > MOST_STILLS or self._letters > _MOST_LETTERS:
            self.stills = thinned(self.stills, max(len(self.stills) // 2, 2))
            self._stride *= 2
            distinct = {id(text): text for each in self.stills for _, text in each.texts()}
            self._letters = sum(map(len, distinct.values()))

    def _share(self, still: Still) -> None:
        """Text that has not changed since the last still is held once."""
        known = {text: text for last in self.stills[-1:] for _, text in last.texts()}
        self._letters += sum(len(text) for _, text in still.texts() if text not in known)
        still.state = {key: known.get(text, text) for key, text in still.state.items()}
        for key, drawn in still.panels.items():
            if isinstance(drawn, list):
                still.panels[key] = [known.get(text, text) for text in drawn]
            elif drawn:
                still.panels[key] = known.get(drawn, drawn)
