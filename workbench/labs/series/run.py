"""One run of the Series lab: a fit, watched as it converges, or a saved model as it is."""

import time
from collections.abc import Mapping
from contextlib import closing
from typing import Any

import pandas as pd

from workbench import lds
from workbench._common.background import Background
from workbench.labs.feeds.series_feed import GENERATORS
from workbench.labs.feeds.series_run import FeedRun, naming_the_control
from workbench.labs.kit.blueprint import Content, Job
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import call, script
from workbench.labs.series.analysis import Analysis
from workbench.labs.series.refits import Refits
from workbench.labs.series.subject import Subject
from workbench.labs.series.views import WINDOW, View
from workbench.lds.fitting import working_bytes
from workbench.lds.inference.outliers import remark
from workbench.plots import dating, theme
from workbench.plots.panels import series_panels as plots

# Outliers can hide smaller ones, which show once they are gone.
_SEARCHES_FOR_OUTLIERS = 3
# The settings that only a free model has, with the values that leave the structure open.
_FREE_ONLY = {"n_x": "auto", "method": "auto", "init": "subspace"}


class SeriesRun(FeedRun):
    """The tail of the longest series is held out, and that series is the one shown."""

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs, settings["use"] != "afresh", "method", "max_iter")
        feed, self._offered = self._feed, inputs.options
        self._offered["channel"] = self._outputs
        self._longest = max(range(len(feed.frames)), key=lambda i: len(feed.frames[i]))
        rows = len(feed.frames[self._longest])
        self._known = rows - min(settings["tail"], rows // 5)
        if rows - self._known < settings["tail"]:
            self.notices.append(
                f"Held-out rows is {settings['tail']:,}, but at most a fifth of the {rows:,} rows "
                f"can be held out. So {rows - self._known:,} are."
            )
        needed = working_bytes(feed.rows, feed.n_y, self._options["n_x"], n_u=feed.n_u)
        needed += 24 * feed.rows * (feed.n_y + feed.n_u)
        check_memory(needed, "Tick fewer Columns, or lower States.")
        self._as_it_is = self._saved is not None and settings["use"] == "as-is"
        if self._saved is not None and not self._as_it_is:
            self.notices.append(f"The fit starts from {self._file}, which also fixes N_x.")
        self._refits: Refits | None = None
        self._choose_structure()
        with naming_the_control():
            self._begin()
        self._treat_outliers()
        if self._analysis.learned <= 2 * WINDOW:
            self.unused.add("window")

    def _choose_structure(self) -> None:
        """Hand `lds.fit` only the settings that the structure has a use for."""
        structure, period = self.settings["structure"], self.settings["period"]
        if self._saved is not None:
            self.unused.add("structure")
            return
        if structure == "structural":
            self.unused |= _FREE_ONLY.keys()
            self._options = {
                key: self._options[key] for key in self._options if key not in _FREE_ONLY
            }
        self._options["structure"] = structure
        is_set = any(self._options.get(key, usual) != usual for key, usual in _FREE_ONLY.items())
        if structure != "free" and not is_set:
            self._options["period"] = None if period == 1 else period

    def _begin(self) -> None:
        self._subject = Subject(self._feed, self._longest, self._known, self.settings["period"])
        self._scores: dict[int, float] = {}
        self._whole = self._training = self._feed.series()
        if self._as_it_is:
            self._show_saved()
            return
        frames = list(self._feed.frames)
        frames[self._longest] = frames[self._longest].iloc[: self._known]
        self._training = self._feed.series(frames)
        self._steps = lds.iterate(self._training, **self._options)
        self._batch, self._budget = 1, 0.0
        self._next = Background[tuple[Analysis, bool, float]]()
        self._take(*self._learn())

    def _treat_outliers(self) -> None:
        """Name them, also among the held-out rows; and if asked, begin again without them."""
        named = []
        for _ in range(_SEARCHES_FOR_OUTLIERS):
            found = self.model._outliers(self._whole)
            columns = list(self._whole.columns or ())
            cells = [(int(i), int(row), columns.index(key)) for i, row, _, key, _ in found.values]
            named += [self._describe(*cell) for cell in cells]
            if not cells or not self.settings["outliers"]:
                break
            self._feed = self._feed.without(cells)
            self._begin()
        listed = "; ".join(named[:5]) + f"; and {len(named) - 5:,} more" * (len(named) > 5)
        if self.settings["outliers"]:
            self.notices.append(f"Outliers treated as missing: {listed or 'none were found'}.")
        elif named:
            self.notices.append(
                f"Outliers distort the fit and widen its bands: {listed}. If they are errors, tick "
                "“Treat outliers as missing”."
            )
        else:
            self.unused.add("outliers")

    def _describe(self, number: int, row: int, j: int) -> str:
        frames = self._feed.unlogged or self._feed.frames
        frame, (when,) = frames[number], dating.texts(frames[number].index[[row]])
        which = f" of series {frame.attrs.get('group', number)}" * (len(frames) > 1)
        where = f"{dating.heading(frame.index)} {when}{which}"
        return f"{self._outputs[j]!r} is {frame.iat[row, j]:z,.7g} at {where}"

    def _show_saved(self) -> None:
        self.unused |= {"method", "max_iter"}
        model, self._done = self._options["init"], True
        score = model.log_likelihood(self._whole)
        history = {"iteration": [0], "seconds": 0.0, "estimate": score, "log_likelihood": score}
        settings = {"n_x": model.n_x, "method": "auto", "init": model, "max_iter": 0}
        message = f"This is {self._file} as it is, with no refit."
        table = pd.DataFrame(history)
        fit = lds.Fit(model, score, settings, "max_iter", message, table, method="auto")
        self._analysis = Analysis(fit, self._subject, self._file)
        self._offered["tab"] = self._view().tabs

    def mismatch(self, model: Any) -> str:
        if self.settings["source"] in GENERATORS and self.settings["use"] == "as-is":
            return "They are generated by another system."
        return super().mismatch(model)

    def _learn(self) -> tuple[Analysis, bool, float]:
        """Up to a batch of iterations; then the analysis, whether it is the last, and its cost."""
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
        self._ready(analysis := Analysis(fit, self._subject))
        return analysis, done, time.monotonic() - began

    def _ready(self, analysis: Analysis) -> None:
        """The analysis keeps what it computes here, where it cannot hold up Pause."""
        view = self._view(analysis)
        view.draw(view.tab)
        analysis.held_out_sentence()

    def _take(self, analysis: Analysis, done: bool, cost: float) -> None:
        self._analysis, self._done, self._budget = analysis, done, max(0.05, 2 * cost)
        checked = analysis.fit.history.dropna(subset="log_likelihood")
        scores = checked["log_likelihood"] / self._training.rows
        self._scores |= dict(zip(checked["iteration"], scores, strict=True))
        self._offered["tab"] = self._view().tabs

    def _view(self, analysis: Analysis | None = None) -> View:
        truth = self._feed.truth, self._true_label()
        return View(analysis or self._analysis, self.settings, truth)

    @property
    def _iteration(self) -> int:
        return len(self.result.history) - 1

    @property
    def finished(self) -> bool:
        return self._done

    @property
    def result(self) -> lds.Fit:
        return self._analysis.fit

    @property
    def model(self) -> lds.LDS:
        return self.result.model

    def step(self) -> Job:
        self._batch = 1
        if not self.finished:
            self._take(*(yield from self._next.call(self._learn)))

    def play(self) -> Job:
        while not self.finished:
            self._batch = 1 + self._iteration // 4
            self._take(*(yield from self._next.call(self._learn)))
            yield 0.0

    def act(self, action: str) -> Job:
        """Finish the fit, and then bootstrap it."""
        if self._as_it_is:
            raise ValueError(
                f"The bootstrap needs a fit, and {self._file} is used as it is. "
                "Set “Use the saved model” to “As the start of EM”."
            )
        yield from self.play()
        seed = self.settings["seed"]
        self._refits = self._refits or Refits(self._analysis, self._training, seed)
        with closing(self._refits.job(self._ready)) as job:
            for _ in job:
                self._analysis = self._refits.analysis
                yield None

    def status(self) -> str:
        fit = self.result
        if self.finished:
            # A notice names the outliers already.
            told = "" if fit.outliers is None else remark(fit.outliers, self._training)
            opening = fit.message.replace(told, "").strip()
        elif self._iteration:
            opening = f"Iteration {self._iteration:,} of {theme.name(fit.method)}."
        else:
            kind = "a structural" if self._analysis.is_structural else "a free"
            opening = f"This is the start of {kind} model: Play refines it."
        score = f"log-likelihood {fit.log_likelihood / self._training.rows:z.4f} a row"
        score += ", of the logarithms" * self._logged
        words = [f"{opening} N_x = {fit.model.n_x}, {score}.", self._analysis.held_out_sentence()]
        return " ".join(filter(None, [*words, self._refits.status() if self._refits else ""]))

    def _drawn(self, view: View, tab: str) -> dict[str, Content]:
        panels = view.draw(tab)
        if tab == "fit" and self._scores:
            panels["convergence"] = plots.convergence(self._scores, self.result.method)
        return panels

    def draw(self) -> Mapping[str, Content]:
        view = self._view()
        return self._drawn(view, view.tab)

    def draw_all(self) -> Mapping[str, Content]:
        view = self._view()
        return {key: panel for tab in view.tabs for key, panel in self._drawn(view, tab).items()}

    def captions(self, every_tab: bool = False) -> Mapping[str, Mapping[str, Any]]:
        frames = self._feed.frames
        group = frames[self._longest].attrs.get("group", self._longest)
        which = f" in series {group}, the longest of {len(frames):,}"
        return self._view().captions(which * (len(frames) > 1), every_tab)

    def captions_all(self) -> Mapping[str, Mapping[str, Any]]:
        return self.captions(every_tab=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = self._analysis.tables(self._view().channel, self.settings["steps"])
        if self._scores:
            columns = ["iteration", plots.PER_ROW]
            tables["Convergence"] = pd.DataFrame(sorted(self._scores.items()), columns=columns)
        return tables

    def code(self) -> str:
        shown, known = f"[{self._longest}]", self._subject.known
        if self._as_it_is:
            fitting = [f"model = {self._load}"]
        else:
            fitting = ["training = list(data)", f"training{shown} = data{shown}.iloc[:{known}]"]
            if self.finished:
                fitting.append(f"result = {self._call('lds.fit', 'training')}")
            else:
                fitting += [
                    f"steps = {self._call('lds.iterate', 'training')}",
                    f"result = [next(steps) for _ in range({self._iteration + 1})][-1].best()",
                ]
            fitting += ["print(result)", "model = result.model"]
        steps, driven, forecaster = self.settings["steps"], "", "model"
        if count := self._analysis.refits:
            given, seed = self._inputs_code("training"), self.settings["seed"]
            resampling = call("lds.bootstrap", "result", "training", *given, n=count, seed=seed)
            fitting += [
                f"resampled = {resampling}",
                f"print(resampled.modes(dt={self._subject.dt!r}))",
            ]
            forecaster = "resampled"
        if self._drivers:
            driven = f", inputs=inputs{shown}.iloc[rows].to_numpy()"
            fitting += [
                "# Past the last inputs that the data give, those are held.",
                f"rows = np.minimum(np.arange(len(data{shown}) + {steps}), len(inputs{shown}) - 1)",
            ]
        return script(
            "lds",
            *self._feed.code,
            *fitting,
            f"forecast = {forecaster}.forecast(data{shown}, {steps}{driven})",
            "print(np.exp(forecast.mean))" if self._logged else "print(forecast.mean)",
        )
