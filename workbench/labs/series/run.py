"""One run of the Series lab: a fit, watched as it converges."""

import time
from collections.abc import Mapping

from workbench import lds
from workbench.labs.feeds.series_feed import FeedRun
from workbench.labs.kit.background import Background
from workbench.labs.kit.blueprint import Content, Job
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import script
from workbench.labs.series.portrait import Portrait
from workbench.lds.fitting import working_bytes
from workbench.plots import theme
from workbench.plots.panels import series_panels as plots


class SeriesRun(FeedRun):
    """The tail of the longest series is held out, and that series is the one shown."""

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs, "method", "max_iter")
        feed = self._feed
        self._names = inputs.options["channel"] = [str(name) for name in feed.frames[0].columns]
        self._longest = max(range(len(feed.frames)), key=lambda i: len(feed.frames[i]))
        self._frame = feed.frames[self._longest]
        self._known = len(self._frame) - min(settings["tail"], len(self._frame) // 5)
        training = list(feed.frames)
        training[self._longest] = self._frame.iloc[: self._known]
        self._rows = sum(map(len, training))
        needed = (
            working_bytes(feed.rows, feed.n_y, self._options["n_x"]) + 24 * feed.rows * feed.n_y
        )
        check_memory(needed, "Choose fewer columns or a smaller N_x, or call lds.fit in Python.")
        self._steps = lds.iterate(training, **self._options)
        self._scores: dict[int, float] = {}
        self._batch, self._budget, self._done = 1, 0.0, False
        self._next = Background(self._learn)
        self._take(*self._learn())

    def _learn(self) -> tuple[Portrait, bool, float]:
        """Up to a batch of iterations; then the portrait, whether it is the last, and its cost."""
        deadline = time.monotonic() + self._budget
        try:
            for _ in range(self._batch):
                record = next(self._steps)
                if time.monotonic() > deadline:
                    break
            began, done = time.monotonic(), False
            fit = record.best()
        except StopIteration as end:
            began, done, fit = time.monotonic(), True, end.value
        return Portrait(fit, self._frame, self._known), done, time.monotonic() - began

    def _take(self, portrait: Portrait, done: bool, cost: float) -> None:
        self._portrait, self._done, self._budget = portrait, done, max(0.05, 2 * cost)
        checked = portrait.fit.history.dropna(subset="log_likelihood")
        self._scores |= dict(
            zip(checked["iteration"], checked["log_likelihood"] / self._rows, strict=True)
        )

    @property
    def _iteration(self) -> int:
        return len(self.result.history) - 1

    @property
    def finished(self) -> bool:
        return self._done

    @property
    def result(self) -> lds.Fit:
        return self._portrait.fit

    @property
    def model(self) -> lds.LDS:
        return self.result.model

    def step(self) -> Job:
        self._batch = 1
        if not self.finished:
            self._take(*(yield from self._next.call()))

    def play(self) -> Job:
        while not self.finished:
            self._batch = 1 + self._iteration // 4
            self._take(*(yield from self._next.call()))
            yield 0.0

    def status(self) -> str:
        fit, coverage = self.result, self._portrait.coverage
        if self.finished:
            opening = fit.message
        elif self._iteration:
            opening = f"Iteration {self._iteration:,} of {theme.name(fit.settings['method'])}."
        else:
            opening = "This is the start: Play refines it."
        score = (
            f"N_x = {fit.model.n_x}, log-likelihood {fit.log_likelihood / self._rows:.4f} a row."
        )
        held = "" if coverage is None else f" The band holds {coverage:.0%} of the held-out values."
        return f"{opening} {score}{held}"

    def draw(self) -> Mapping[str, Content]:
        channel = self.settings["channel"]
        j = self._names.index(channel) if channel in self._names else 0
        convergence = plots.convergence(self._scores, self.result.settings["method"])
        return {**self._portrait.draw(j, self._feed.truth), "convergence": convergence}

    def code(self) -> str:
        if self.finished:
            fitting = [f"result = {self._call('lds.fit', 'training')}"]
        else:
            fitting = [
                f"steps = {self._call('lds.iterate', 'training')}",
                f"result = [next(steps) for _ in range({self._iteration + 1})][-1].best()",
            ]
        shown = f"training[{self._longest}]"
        return script(
            "lds",
            *self._feed.code,
            "training = list(data)",
            f"{shown} = {shown}.iloc[:{self._known}]",
            *fitting,
            "print(result)",
            f"print(result.model.forecast({shown}, {len(self._frame) - self._known or 20}).mean)",
        )
