"""The Series lab's bootstrap, a few refits at a time."""

import time
from collections.abc import Callable, Generator
from functools import partial

from workbench import lds
from workbench._common.background import Background
from workbench.labs.series.analysis import Analysis
from workbench.lds.observations import SeriesSet
from workbench.lds.resampling import Resampled, refits

# The numbers of refits after which the intervals are drawn. A 95% interval needs 39.
STAGES = 40, 100, 200
_BATCH_SECONDS = 0.1


class Refits:
    """``analysis`` has the intervals of the last stage."""

    def __init__(self, analysis: Analysis, training: SeriesSet, seed: int) -> None:
        self.analysis, self.running = analysis, False
        self._models: list[lds.LDS] = []
        self._draws = refits(analysis.fit, training, n=STAGES[-1], seed=seed)
        self._next = Background[Analysis]()

    def _batch(self, draw: Callable[[Analysis], object]) -> Analysis:
        deadline, old = time.monotonic() + _BATCH_SECONDS, self.analysis
        for model in self._draws:
            self._models.append(model)
            if len(self._models) in STAGES:
                resampled = Resampled(old.model, tuple(self._models))
                draw(new := Analysis(old.fit, old.subject, resampled=resampled))
                return new
            if time.monotonic() > deadline:
                return old
        raise ValueError("The bootstrap could not go on. Press Reset to start again.")

    def job(self, draw: Callable[[Analysis], object]) -> Generator[None, None, None]:
        """Go on from where the last job was paused. ``draw`` readies a stage in the background."""
        self.running = True
        try:
            while self.analysis.refits < STAGES[-1]:
                self.analysis = yield from self._next.call(partial(self._batch, draw))
                yield None
        finally:
            self.running = False

    def status(self) -> str:
        shown, done = self.analysis.refits, f"{len(self._models)} of {STAGES[-1]} refits"
        if shown == STAGES[-1]:
            return f"The bands and ranges come from {shown} bootstrap refits."
        if self.running:
            return f"Bootstrap: {done}."
        return f"The bootstrap is paused at {done}: press Bootstrap to go on."
