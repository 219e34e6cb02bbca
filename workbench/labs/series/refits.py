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
    """``resampled`` holds the refits of the last stage."""

    def __init__(self, fit: lds.Fit, series: SeriesSet, seed: int) -> None:
        self.resampled: Resampled | None = None
        self._model, self._running = fit.model, False
        self._models: list[lds.LDS] = []
        self._draws = refits(fit, series, n=STAGES[-1], seed=seed)
        self._next = Background[Analysis | None]()

    @property
    def _shown(self) -> int:
        return len(self.resampled.models) if self.resampled else 0

    def _batch(self, prepared: Callable[[Resampled], Analysis]) -> Analysis | None:
        deadline = time.monotonic() + _BATCH_SECONDS
        for model in self._draws:
            self._models.append(model)
            if len(self._models) in STAGES:
                return prepared(Resampled(self._model, tuple(self._models)))
            if time.monotonic() > deadline:
                return None
        raise ValueError("The bootstrap could not go on. Press Reset to start again.")

    def job(
        self, prepared: Callable[[Resampled], Analysis]
    ) -> Generator[Analysis | None, None, None]:
        """Go on from where the last job was paused. It yields each stage, ready to be shown."""
        self._running = True
        try:
            while self._shown < STAGES[-1]:
                if analysis := (yield from self._next.call(partial(self._batch, prepared))):
                    self.resampled = analysis.resampled
                yield analysis
        finally:
            self._running = False

    def status(self) -> str:
        shown, done = self._shown, f"{len(self._models)} of {STAGES[-1]} refits"
        if shown == STAGES[-1]:
            return f"The bands and ranges come from {shown} bootstrap refits."
        if self._running:
            return f"Bootstrap: {done}."
        return f"The bootstrap is paused at {done}: press Bootstrap to go on."
