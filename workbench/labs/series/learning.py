"""One model on its way through the Series lab: chosen, fitted, and then tested."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from workbench import lds
from workbench.labs.feeds.series_feed import SeriesFeed
from workbench.lds.backtesting import by_origin

ORIGINS = 5
# A shorter series has no rows to spare for a test.
FEWEST_TESTED = 10
# Outliers can hide smaller ones, which show once they are gone.
_SEARCHES_FOR_OUTLIERS = 3


@dataclass(frozen=True)
class Stage:
    """How far a `Learning` has come.

    ``scores`` are the log-likelihoods a row, by iteration. ``test`` is the table of the last whole
    `lds.backtest`, of ``horizon`` steps, or why it failed. ``origins`` are those of one under way.
    """

    learning: "Learning"
    fit: lds.Fit
    done: bool
    scores: Mapping[int, float] = field(default_factory=dict)
    horizon: int = 0
    test: pd.DataFrame | str = ""
    origins: tuple[pd.DataFrame, ...] = ()

    @property
    def iteration(self) -> int:
        return len(self.fit.history) - 1


class Learning:
    """A fit to all rows of ``feed``. With a ``file``, it is the saved model ``init``, as it is."""

    def __init__(self, feed: SeriesFeed, options: Mapping[str, Any], file: str = "") -> None:
        self.feed, self.series, self._options, self._file = feed, feed.series(), options, file
        self.outliers: list[str] = []
        self._testing: tuple[int, Iterator[pd.DataFrame]] | None = None

    def begin(self, without_outliers: bool) -> Stage:
        """The start. It names the outliers, and if asked, begins again without them."""
        stage = self._start()
        for _ in range(_SEARCHES_FOR_OUTLIERS):
            found = stage.fit.model._outliers(self.series, left=True)
            columns = list(self.series.columns or ())
            cells = [(int(i), int(row), columns.index(key)) for i, row, _, key, _ in found.values]
            self.outliers += [self._describe(*cell) for cell in cells]
            if not cells or not without_outliers:
                break
            self.feed = self.feed.without(cells)
            self.series = self.feed.series()
            stage = self._start()
        return stage

    def _describe(self, number: int, row: int, j: int) -> str:
        frame = (self.feed.unlogged or self.feed.frames)[number]
        value, where = frame.iat[row, j], self.feed.where(number, row)
        return f"{str(frame.columns[j])!r} is {value:z,.7g} at {where}"

    def _start(self) -> Stage:
        if not self._file:
            self._steps = lds.iterate(self.series, **self._options)
            return self.iterated(None)
        model = self._options["init"]
        score = model.log_likelihood(self.series)
        history = {"iteration": [0], "seconds": 0.0, "estimate": score, "log_likelihood": score}
        settings = {"n_x": model.n_x, "method": "auto", "init": model, "max_iter": 0}
        message = f"This is {self._file} as it is, with no refit."
        table = pd.DataFrame(history)
        fit = lds.Fit(model, score, settings, "max_iter", message, table, method="auto")
        return Stage(self, fit, True)

    def iterated(self, stage: Stage | None, batch: int = 1, seconds: float = 0) -> Stage:
        """After up to ``batch`` more iterations, or as many as it takes to pass ``seconds``."""
        deadline = time.monotonic() + seconds
        try:
            for _ in range(batch):
                record = next(self._steps)
                if time.monotonic() > deadline:
                    break
            fit, done = record.best(), False
        except StopIteration as end:
            fit, done = end.value, True
        checked = fit.history.dropna(subset="log_likelihood")
        scores = zip(
            checked["iteration"], checked["log_likelihood"] / self.series.rows, strict=True
        )
        return Stage(self, fit, done, {**(stage.scores if stage else {}), **dict(scores)})

    def tested(self, stage: Stage, horizon: int) -> Stage:
        """After one more origin of the test. Each refits the chosen model to the rows before it."""
        try:
            if self._testing is None or self._testing[0] != horizon:
                how = {"model": stage.fit.model} if self._file else stage.fit.settings
                self._testing = horizon, by_origin(self.series, horizon, origins=ORIGINS, **how)
                stage = replace(stage, origins=())
            origins = (*stage.origins, next(self._testing[1]))
            if len(origins) < ORIGINS:
                return replace(stage, origins=origins)
            test: pd.DataFrame | str = pd.concat(origins, ignore_index=True)
        except ValueError as error:
            test = f"The test cannot learn from the earlier rows. {str(error).split('. ')[0]}."
        self._testing = None
        return replace(stage, horizon=horizon, test=test, origins=())
