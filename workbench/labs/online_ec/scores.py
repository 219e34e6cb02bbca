"""What the online lab measures its learner against."""

from collections.abc import Hashable

import numpy as np

from workbench import oom
from workbench._common.alarms import remembered
from workbench._common.arrays import Floats
from workbench.labs.feeds.symbol_feed import SymbolFeed
from workbench.oom.core.process import Process, accuracy
from workbench.oom.scoring.tracking import predictive_accuracy, source_accuracy
from workbench.oom.sources import SwitchingHMM

_WARM_UP = 20
_LATEST = 300


class Scores:
    """Predictive DA: on fresh samples of a generator, or else from the latest ``surprises``.

    The run fills those in as it reads. Each was scored before its symbol was learned from.
    ``baseline`` holds those that a saved learner brings with it.
    """

    def __init__(self, feed: SymbolFeed, baseline: Floats, surprises: Floats, seed: int) -> None:
        source = feed.generator if len(feed.sequences) == 1 else None
        self._source, self._baseline, self._surprises = source, baseline, surprises
        self._points: dict[int, tuple[float, float]] = {}
        self._truth = source.predictions(feed.sequences[0]) if isinstance(source, Process) else None
        self._ceiling = None
        self.hint = f"On the last {_LATEST} symbols, each before it was learned. 0 is guessing."
        if source is None:
            return
        self.hint = "On unseen symbols: 1 is certainty, 0 is guessing."
        # A stationary source is always tested at one time, which keeps the curve smooth.
        changing = isinstance(source, SwitchingHMM)
        count, self._horizon = (40, 20) if changing else (20, 200)
        self._times = (0, source.switch + 100) if changing else (_WARM_UP, _WARM_UP)
        length = self._times[1] + self._horizon
        self._tests = [list(source.sample(length, seed=seed + 1 + i)) for i in range(count)]
        self._ceiling = source_accuracy(source, self._tests, self._horizon)

    def note(self, learner: oom.OnlineEC, t: int) -> None:
        """Score at fixed times, ever sparser, so the curve is the same however it is played."""
        spacing = 5 if t <= 100 else 20 << (t // 2000).bit_length()
        if t % spacing == 0:
            self._points[t] = self._score(learner.model, t)

    def forget_after(self, t: int) -> None:
        self._points = {when: point for when, point in self._points.items() if when <= t}

    def curve(self, model: oom.OOM, t: int) -> tuple[Floats, Floats, Floats | None]:
        """The times, the learner's DA, and the source's own if it is known."""
        points = self._points | {t: self._points.get(t) or self._score(model, t)}
        learned, ceiling = np.array(list(points.values())).T
        return np.array(list(points), float), learned, None if self._ceiling is None else ceiling

    def truth(self, alphabet: tuple[Hashable, ...], t: int) -> tuple[str, Floats] | None:
        """The true distribution of the next symbol, if it is known."""
        if self._truth is None or self._source is None:
            return None
        known = dict(zip(self._source.alphabet, self._truth[t], strict=True))
        return "true", np.array([known.get(symbol, 0.0) for symbol in alphabet])

    def _score(self, model: oom.OOM, t: int) -> tuple[float, float]:
        if self._source is None:
            latest = remembered(self._baseline, self._surprises[max(t - _LATEST, 0) : t])[-_LATEST:]
            size = len(model.alphabet)
            return accuracy(-latest.sum(), len(latest), size) if len(latest) else np.nan, np.nan
        when = int(np.clip(t, *self._times))
        learned = predictive_accuracy(model, self._tests, when, self._horizon, _WARM_UP)
        return learned, np.nan if self._ceiling is None else self._ceiling[when]
