"""One run of the Series lab: fits, watched as they converge, or a saved model as it is."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from workbench import lds
from workbench._common.background import Background
from workbench._common.calendar import unevenness
from workbench.data.tables.columns import listing
from workbench.labs.feeds.series_feed import GENERATORS
from workbench.labs.feeds.series_run import FeedRun, naming_the_control
from workbench.labs.kit.blueprint import Content, Job
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import call, script
from workbench.labs.series.analysis import Analysis
from workbench.labs.series.learning import FEWEST_TESTED, ORIGINS, Learning, Stage
from workbench.labs.series.refits import Refits
from workbench.labs.series.sheets import Downloads, Sheet
from workbench.labs.series.subject import Subject
from workbench.labs.series.views import WINDOW, View
from workbench.lds.fitting import working_bytes
from workbench.lds.inference.outliers import remark
from workbench.lds.local_clock import completed
from workbench.lds.resampling import Resampled
from workbench.plots import theme

# The settings that only a free model has, with the values that leave the structure open.
_FREE_ONLY = {"n_x": "auto", "method": "auto", "init": "subspace"}
# The tables of every row hold every channel if that makes no more rows than this.
_ROWS_SAVED = 1_000_000
_UNLIKE = 4


class _Turn(NamedTuple):
    """What a turn of background work gives: a model's next stage, and that ready to be shown."""

    key: int
    stage: Stage | str
    analysis: Analysis | None = None
    drawing_seconds: float = 0


def _differ_in_size(frames: list[pd.DataFrame]) -> bool:
    """Whether, in the typical column, one series' usual change is several times another's."""
    changes = pd.DataFrame([frame.diff().abs().mean() for frame in frames])
    return bool((changes.max() / changes[changes > 0].min()).median() > _UNLIKE)


class SeriesRun(FeedRun):
    """It has one model for all series, under the key 0, or one for each, under its number.

    A model is begun when it is first needed. In place of one that fails, it keeps the reason.
    """

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs, settings["use"] != "afresh", "method", "max_iter")
        feed, self._offered = self._feed, inputs.options
        self._offered["channel"] = self._outputs
        needed = working_bytes(feed.rows, feed.n_y, self._options["n_x"], n_u=feed.n_u)
        needed += 24 * feed.rows * (feed.n_y + feed.n_u)
        check_memory(needed, "Tick fewer Columns, or lower States.")
        self._as_it_is = self._file * (self._saved is not None and settings["use"] == "as-is")
        self._groups, self._lengths = feed.groups, list(map(len, feed.frames))
        several = len(self._groups) > 1
        self._is_shared = settings["pooled"] == "all" or not several or bool(self._as_it_is)
        self.unused |= set() if several else {"part", "pooled"}
        # A model here takes absent dates as gaps.
        mended = {unevenness(f.index) for f in feed.frames if completed(f.index, feed.n_y)}
        self.notices = [notice for notice in self.notices if notice not in mended]
        if several and self._is_shared and not self._as_it_is and _differ_in_size(feed.frames):
            self.notices.append(
                "These series move on very different scales, so one model's bands will suit few "
                "of them. Set “Models” to “One for each series”."
            )
        self._choose_structure()
        self._stages: dict[int, Stage | str] = {}
        self._refits: dict[int, Refits] = {}
        self._kept: Analysis | None = None
        self._next, self._budget = Background[_Turn](), 0.0
        self._open_on_a_model()

    def _choose_structure(self) -> None:
        """Hand `lds.fit` only the settings that the structure has a use for."""
        structure, periods = self.settings["structure"], self.settings["period"]
        if self._saved is not None:
            self.unused |= {"structure", "period"}
            if self._as_it_is:
                self.unused |= {"method", "max_iter", "pooled"}
            else:
                self.notices.append(f"The fit starts from {self._file}, and keeps its structure.")
            return
        if structure == "structural":
            self.unused |= _FREE_ONLY.keys()
            self._options = {k: v for k, v in self._options.items() if k not in _FREE_ONLY}
        self._options["structure"] = structure
        is_set = any(self._options.get(key, usual) != usual for key, usual in _FREE_ONLY.items())
        if structure == "free" or is_set:
            self.unused.add("period")
        elif periods != ("auto",):
            self._options["period"] = tuple(p for p in periods if p not in (1, "auto")) or None

    def _open_on_a_model(self) -> None:
        if self._as_it_is:  # Its test needs no fit.
            while not self.finished:
                self._take(self._work(self._key, 1))
        self._offer(self._view())
        if self._as_it_is and self.settings["source"] == "model":
            self.notices.append(
                f"No data are open, so the figures show a random sample drawn from {self._file}. "
                "Upload your data to forecast them."
            )
        tail = self.settings["tail"]
        if tail != "auto" and (horizon := self._horizon(self._key)) < tail:
            self.notices.append(
                f"Held-out rows is {tail:,}, but at most a fifth of the rows can be held out. "
                f"So {horizon:,} are."
            )

    def mismatch(self, model: Any) -> str:
        if self.settings["source"] in GENERATORS and self.settings["use"] == "as-is":
            return "They are generated by another system."
        return super().mismatch(model)

    # The models, and which is shown.

    def _key_of(self, number: int) -> int:
        return 0 if self._is_shared else number

    def _begun(self, key: int) -> Stage | str:
        feed = self._feed if self._is_shared else self._feed.only(key)
        try:
            with naming_the_control():
                return Learning(feed, self._options, self._as_it_is).begin(
                    self.settings["outliers"]
                )
        except ValueError as error:
            return str(error)

    def _stage_of(self, number: int) -> Stage | str:
        if (key := self._key_of(number)) not in self._stages:
            self._stages[key] = self._begun(key)
        return self._stages[key]

    @property
    def _shown(self) -> int:
        """The series that was chosen, or else the longest that has a model."""
        chosen = self._feed.place(self.settings["part"])
        if chosen is not None and isinstance(self._stage_of(chosen), Stage):
            return chosen
        by_length = sorted(range(len(self._lengths)), key=lambda i: -self._lengths[i])
        for number in by_length:
            if isinstance(self._stage_of(number), Stage):
                return number
        raise ValueError(self._stage_of(by_length[0]))

    @property
    def _key(self) -> int:
        return self._key_of(self._shown)

    @property
    def _stage(self) -> Stage:
        stage = self._stages[self._key]
        assert isinstance(stage, Stage)
        return stage

    def _analysed(self, stage: Stage, number: int, resampled: Resampled | None = None) -> Analysis:
        """The one that is kept, if it is still the right one."""
        refits, kept = self._refits.get(self._key_of(number)), self._kept
        resampled = resampled or (refits.resampled if refits else None)
        place = number if self._is_shared else 0
        if kept and (kept.fit, kept.subject.number, kept.resampled) == (
            stage.fit,
            place,
            resampled,
        ):
            return kept
        return Analysis(stage.fit, Subject(stage.learning.feed, place), self._as_it_is, resampled)

    @property
    def _analysis(self) -> Analysis:
        self._kept = self._analysed(self._stage, self._shown)
        return self._kept

    def _view(self, stage: Stage | None = None, analysis: Analysis | None = None) -> View:
        truth = self._feed.truth, self._true_label()
        stage, analysis = stage or self._stage, analysis or self._analysis
        group = stage.learning.feed.groups[analysis.subject.number] * (len(self._groups) > 1)
        return View(stage, analysis, self.settings, truth, group)

    # The work: each model's fit, and then its test.

    def _horizon(self, key: int) -> int:
        """The steps that a model's test must cover."""
        rows = max(self._lengths) if self._is_shared else self._lengths[key]
        tail = self.settings["tail"]
        most = rows // 5 if rows >= FEWEST_TESTED else 0
        return min(self.settings["steps"] if tail == "auto" else tail, most)

    def _unfinished(self) -> list[int]:
        """The keys with work left: the one shown, then those to be fitted, then to be tested."""
        unfitted, untested, shown = [], [], self._key
        for key in range(1 if self._is_shared else len(self._groups)):
            if isinstance(stage := self._stages.get(key), str):
                continue
            if stage is None or not stage.done:
                unfitted.append(key)
            elif stage.horizon != self._horizon(key):
                untested.append(key)
        return sorted(unfitted + untested, key=lambda key: key != shown)

    def _work(self, key: int, batch: int, shown: int | None = None) -> _Turn:
        if not isinstance(stage := self._stages.get(key), Stage):
            return _Turn(key, self._begun(key))
        if stage.done:
            return _Turn(key, stage.learning.tested(stage, self._horizon(key)))
        stage = stage.learning.iterated(stage, batch, self._budget)
        if shown is None or key != self._key_of(shown):
            return _Turn(key, stage)
        began = time.monotonic()
        analysis = self._ready(self._analysed(stage, shown), stage)
        return _Turn(key, stage, analysis, time.monotonic() - began)

    def _ready(self, analysis: Analysis, stage: Stage) -> Analysis:
        """The analysis keeps what it computes here, where it cannot hold up Pause."""
        view = self._view(stage, analysis)
        view.draw(view.tab)
        analysis.simulation_sentence()
        return analysis

    def _take(self, turn: _Turn) -> None:
        self._stages[turn.key], self._kept = turn.stage, turn.analysis or self._kept
        self._budget = max(0.05, 2 * turn.drawing_seconds)

    def _advance(self, batch: int) -> Iterator[None]:
        work = partial(self._work, self._unfinished()[0], batch, self._shown)
        self._take((yield from self._next.call(work)))

    @property
    def finished(self) -> bool:
        return not self._unfinished()

    def step(self) -> Job:
        if not self.finished:
            yield from self._advance(1)

    def play(self, only_the_fit: bool = False) -> Job:
        while not (self._stage.done if only_the_fit else self.finished):
            yield from self._advance(1 + self._stage.iteration // 4 + 50 * self._stage.done)
            yield 0.0

    def act(self, action: str) -> Job:
        """Finish the fit that is shown, and then bootstrap it."""
        if self._as_it_is:
            raise ValueError(
                f"The bootstrap needs a fit, and {self._file} is used as it is. "
                "Set “Use the saved model” to “As the start of EM”."
            )
        yield from self.play(only_the_fit=True)
        stage, shown, key = self._stage, self._shown, self._key
        if key not in self._refits:
            self._refits[key] = Refits(stage.fit, stage.learning.series, self.settings["seed"])

        def prepared(resampled: Resampled) -> Analysis:
            return self._ready(self._analysed(stage, shown, resampled), stage)

        with closing(self._refits[key].job(prepared)) as job:
            for analysis in job:
                self._kept = analysis or self._kept
                yield None

    # What the page shows.

    @property
    def result(self) -> lds.Fit:
        return self._stage.fit

    @property
    def model(self) -> lds.LDS:
        return self.result.model

    def status(self) -> str:
        stage, fit, series = self._stage, self.result, self._stage.learning.series
        if stage.done:
            # A notice names the outliers already.
            told = "" if fit.outliers is None else remark(fit.outliers, series)
            opening = fit.message.replace(told, "").strip()
        elif stage.iteration:
            opening = f"Iteration {stage.iteration:,} of {theme.name(fit.method)}."
        else:
            kind = "a structural" if fit.settings["structure"] == "structural" else "a free"
            opening = f"This is the start of {kind} model: Play refines it, and tests it."
        score = f"log-likelihood {fit.log_likelihood / series.rows:z.4f} a row"
        score += ", of the logarithms" * self._logged
        test, refits = self._view().test, self._refits.get(self._key)
        chosen = self._feed.place(self.settings["part"])
        if chosen not in (None, self._shown):
            asked, shown = self._groups[chosen], self._groups[self._shown]
            opening = f"“{asked}” has no model, so “{shown}” is shown. {opening}"
        words = [
            f"{opening} N_x = {fit.model.n_x}, {score}.",
            test.sentence() if test else "",
            self._analysis.simulation_sentence(),
            self._progress() if stage.done else "",
            refits.status() if refits else "",
        ]
        return " ".join(filter(None, words))

    def _progress(self) -> str:
        """What is left once the fit that is shown has ended."""
        left = self._unfinished()
        if self._key in left:
            return f"Play tests its forecasts: {len(self._stage.origins)} of {ORIGINS} refits."
        return f"Play fits and tests the other series: {len(left):,} to go." * bool(left)

    def warnings(self) -> list[str]:
        told, stages = list(self.notices), sorted(self._stages.items())
        if named := [n for _, s in stages if isinstance(s, Stage) for n in s.learning.outliers]:
            listed = "; ".join(named[:5]) + f"; and {len(named) - 5:,} more" * (len(named) > 5)
            told.append(
                f"Outliers treated as missing: {listed}."
                if self.settings["outliers"]
                else f"Outliers distort the fit and widen its bands: {listed}. If they are errors, "
                "tick “Treat outliers as missing”."
            )
        if failed := {self._groups[key]: why for key, why in stages if isinstance(why, str)}:
            (first, why), *others = failed.items()
            told.append(
                f"“{first}” has no model, and is left out. {why}"
                + f" So are {listing([name for name, _ in others])}." * bool(others)
            )
        return told

    def _offer(self, view: View) -> None:
        """Bring the controls up to date with the series and the model that are shown."""
        self._offered["tab"] = view.tabs
        self._offered["part"] = self._feed.parts(self.settings["part"], self._shown)
        stages = (stage for stage in self._stages.values() if isinstance(stage, Stage))
        has_outliers = self.settings["outliers"] or any(s.learning.outliers for s in stages)
        needed = {"outliers": has_outliers, "window": self._analysis.subject.rows > 2 * WINDOW}
        self.unused = self.unused - needed.keys() | {key for key in needed if not needed[key]}

    def draw(self) -> Mapping[str, Content]:
        self._offer(view := self._view())
        return view.draw(view.tab)

    def draw_all(self) -> Mapping[str, Content]:
        view = self._view()
        return {key: panel for tab in view.tabs for key, panel in view.draw(tab).items()}

    def captions(self) -> Mapping[str, Mapping[str, Any]]:
        return self._view().captions()

    def tables(self) -> Mapping[str, pd.DataFrame]:
        j, n_y = self._view().channel, self._feed.n_y
        channels = range(j, j + 1) if self._feed.rows * n_y > _ROWS_SAVED else range(n_y)

        def sheets(numbers: range) -> Iterator[Sheet]:
            for i in numbers:
                if isinstance(stage := self._stage_of(i), Stage):
                    analysis = self._analysed(stage, i)
                    yield Sheet(self._groups[i], stage, analysis, channels, self.settings["steps"])

        count, shown = len(self._groups), next(sheets(range(self._shown, self._shown + 1)))
        heading = (self.settings["group"] or "series") * (count > 1)
        return Downloads(shown, partial(sheets, range(count)), heading, self._is_shared)

    def code(self) -> str:
        stage, subject = self._stage, self._analysis.subject
        shown, steps, seed = f"[{subject.number}]", self.settings["steps"], self.settings["seed"]
        given = self._inputs_code("data")
        if self._as_it_is:
            lines = [f"model = {self._load}"]
        elif stage.done:
            lines = [f"result = {self._call('lds.fit', 'data')}"]
        else:
            lines = [
                f"steps = {self._call('lds.iterate', 'data')}",
                f"result = [next(steps) for _ in range({stage.iteration + 1})][-1].best()",
            ]
        if not self._as_it_is:
            lines += ["print(result)", "model = result.model"]
            if not isinstance(stage.test, str):
                arguments = "data", str(stage.horizon), *given, "**result.settings"
                lines.append(f"test = {call('lds.backtest', *arguments)}")
        driven, forecaster = "", "model"
        if count := self._analysis.refits:
            resampling = call("lds.bootstrap", "result", "data", *given, n=count, seed=seed)
            lines += [f"resampled = {resampling}", f"print(resampled.modes(dt={subject.dt!r}))"]
            forecaster = "resampled"
        if self._drivers:
            driven = f", inputs=inputs{shown}.iloc[rows].to_numpy()"
            lines += [
                "# Past the last inputs that the data give, those are held.",
                f"rows = np.minimum(np.arange(len(data{shown}) + {steps}), len(inputs{shown}) - 1)",
            ]
        return script(
            "lds",
            *stage.learning.feed.code,
            *lines,
            f"forecast = {forecaster}.forecast(data{shown}, {steps}{driven})",
            "print(np.exp(forecast.mean))" if self._logged else "print(forecast.mean)",
        )
