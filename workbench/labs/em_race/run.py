"""One run of the race lab."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import partial

import pandas as pd

from workbench import lds
from workbench._common.background import Background
from workbench.labs.feeds.series_run import FeedRun, naming_the_control
from workbench.labs.kit.blueprint import Content, Job
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import paragraph, script
from workbench.lds.estep.choice import bytes_per_lag
from workbench.lds.fitting import working_bytes
from workbench.lds.race import tradeoffs as diagnostics
from workbench.lds.race.lanes import Lane
from workbench.plots import dating, theme
from workbench.plots.panels import race_panels as plots
from workbench.plots.panels.series_panels import PER_ROW, eigenvalues, modes_table

HINTS = {
    "error": "Of one E-step, beside the slope of Martens's bound.",
    "cost": "Only ASOS's line should be flat.",
}

_SLICE = 0.02
# A step that ends within this is drawn once, whole.
_FIRST_SLICE = 0.15
# Up to this many rows times (N_x + N_y)², a race opens with its first step already taken.
_QUICK = 5_000_000
# Lanes within this many nats a row are level.
_LEVEL = 1e-4


class RaceRun(FeedRun):
    endless = True

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs, settings["source"] != "model", "accelerate")
        if self._saved is not None:
            self.notices.append(f"The race starts from {self._file}, which also fixes N_x.")
        feed, n_x = self._feed, self._options["n_x"]
        self._options["k_lims"] = list(settings["k_lim"])
        fixed = [k_lim for k_lim in settings["k_lim"] if k_lim != "auto"]
        self._longest = max(fixed, default=50)
        lags = sum(fixed) * bytes_per_lag(feed.n_y + 2 * feed.n_u, n_x)
        needed = working_bytes(feed.rows, feed.n_y, n_x, n_u=feed.n_u) + lags
        needed += 16 * feed.rows * (feed.n_y + feed.n_u)
        check_memory(needed, "Lower T, N_y, N_x or k_lim.")
        with naming_the_control():
            self._series = feed.series()
            self._race = lds.Race(self._series, **self._options, extra=inputs.extra)
        self._extra = inputs.extra
        self._truth = feed.truth.log_likelihood(self._series) / feed.rows if feed.truth else None
        self._played = self._racing = False
        self._forget_measures()
        if feed.rows * (n_x + feed.n_y + feed.n_u) ** 2 <= _QUICK:
            list(self._race.step())

    def _forget_measures(self) -> None:
        """They hold for one model, so they go when the race moves on."""
        self._measures: dict[str, Background[pd.DataFrame]] = {}
        self._measured: dict[str, pd.DataFrame] = {}
        self._measuring = False

    @contextmanager
    def _moving(self) -> Iterator[None]:
        """While the lanes move, their scores lag. Pause ends this, as it closes the job."""
        self._forget_measures()
        self._racing = True
        try:
            yield
        finally:
            self._racing = False

    def _lanes(self, settled: bool = False) -> list[Lane]:
        """At rest, or if they must be ``settled``, each lane's last score is its latest model's."""
        if settled or not self._racing:
            for lane in self._race.lanes:
                lane._score_latest()
        return self._race.lanes

    @property
    def finished(self) -> bool:
        return all(lane.failure for lane in self._race.lanes)

    @property
    def result(self) -> lds.Race:
        return copy(self._race)

    @property
    def model(self) -> lds.LDS:
        return _leader(self._lanes(settled=True)).model

    def step(self) -> Job:
        due = time.monotonic() + _FIRST_SLICE
        with self._moving():
            for _ in self._race.step():
                if time.monotonic() > due:
                    yield None
                    due = time.monotonic() + _SLICE

    def play(self) -> Job:
        self._played = True
        with self._moving():
            while not self.finished:
                self._race.play(_SLICE)
                yield None

    def act(self, action: str) -> Job:
        if action == "error":
            measure = partial(diagnostics.error_against_k_lim, self._series, self.model)
        else:
            measure = partial(
                diagnostics.cost_against_length, self._series, self.model, self._longest
            )
        work = self._measures.setdefault(action, Background())
        self._measuring = True
        try:
            self._measured[action] = yield from work.call(measure)
        finally:
            self._measuring = False

    def status(self) -> str:
        lanes = self._lanes()
        if self._measuring:
            return f"Measuring, at the model of {_name(_leader(lanes))}. This takes a few seconds."
        if not any(lane.seconds for lane in lanes):
            return "All wait at one start. Step gives each an iteration; Play, equal time."
        counts = ", ".join(f"{_name(lane)}: {_count(lane)}" for lane in lanes)
        if not self._played:
            return f"{self._standing()} Iterations: {counts}. Play gives each equal time instead."
        seconds = plots.duration(max(lane.seconds for lane in lanes))
        return f"{self._standing()} Iterations in up to {seconds} each: {counts}."

    def _standing(self) -> str:
        """Who leads, and whose model Download gives."""
        leader = _leader(lanes := self._lanes())
        running = [lane for lane in lanes if not lane.failure]
        unscored = self._racing and any(
            each.iteration and not each.scores[-1][0] for each in running
        )
        if unscored or (running and not any(lane.iteration for lane in running)):
            return "It is too early to say who leads."
        behind = {_name(lane): leader.scores[-1][2] - lane.scores[-1][2] for lane in running}
        *level, last = [name for name, gap in behind.items() if gap < _LEVEL] or [""]
        if not running:
            lead = "All have stopped"
        elif level:
            lead = f"{', '.join(level)} and {last} are level in the lead"
        elif len(running) == 1:
            lead = f"{last} leads, as the only one running"
        else:
            lead = f"{last} leads by {sorted(behind.values())[1]:.2g} nats a row"
        return f"{lead}." + f" Download gives the model of {_name(leader)}." * (not self._racing)

    def warnings(self) -> list[str]:
        told: dict[str, list[str]] = {}
        for lane in self._race.lanes:
            if sentence := (lane.failure and f"Stopped. {lane.failure}") or lane.warning:
                told.setdefault(sentence, []).append(_name(lane))
        return self.notices + [
            f"{', '.join(names)}: {sentence}" for sentence, names in told.items()
        ]

    def draw(self) -> Mapping[str, Content]:
        lanes, truth = self._lanes(), self._feed.truth
        gap = self.settings["scale"] == "gap"
        history, looks = self._race.history, plots.looks([lane.method for lane in lanes])
        learned = [
            (_name(lane), tone, lane.model.A) for lane, (tone, _) in zip(lanes, looks, strict=True)
        ]
        true = None if self._truth is None else (self._true_label(), self._truth)
        figures = {"error": plots.error, "cost": plots.cost}
        return {
            "time": plots.progress(history, "seconds", true, gap),
            "iteration": plots.progress(history, "iteration", true, gap),
            "pace": plots.pace(lanes),
            "poles": eigenvalues(learned, truth.A if truth else None, self._true_label()),
            **dict.fromkeys(figures, paragraph("Press Measure.", "wb-hint")),
            **{key: figures[key](table) for key, table in self._measured.items()},
        }

    def captions(self) -> Mapping[str, Mapping[str, str]]:
        leader = _leader(self._lanes())
        at = f"Measured at the model of {_name(leader)}, after iteration {leader.iteration:,}."
        return {key: {"hint": f"{HINTS[key]} {at}"} for key in self._measured}

    def tables(self) -> dict[str, pd.DataFrame]:
        lanes = self._lanes(settled=True)
        history = self._race.history.drop(columns=["method", "k_lim"])
        step = dating.step(self._feed.frames[0].index)
        modes = {_name(lane): modes_table(lane.model, *step) for lane in lanes}
        tables = {
            "Race": history.assign(label=history["label"].map(plots.short)).rename(
                columns={"label": "method", "log_likelihood": PER_ROW}
            ),
            "Modes": pd.concat(modes, names=["method"]).reset_index("method"),
        }
        if "error" in self._measured:
            tables["Error of ASOS"] = self._measured["error"]
        if (cost := self._measured.get("cost")) is not None:
            tables["Cost"] = cost.assign(method=cost["method"].map(theme.name))
        return tables

    def code(self) -> str:
        reached = {lane.label: lane.iteration for lane in self._race.lanes}
        racing = [f"for _ in range({max(reached.values())}):", "    list(result.step())"]
        if self._played or len({*reached.values()}) > 1:
            racing = [f"result.advance({reached!r})"]
        names = {name: getattr(f, "__name__", "") for name, f in self._extra.items()}
        own = ", ".join(
            f"{n!r}: {f if f.isidentifier() else f'extra[{n!r}]'}" for n, f in names.items()
        )
        race = self._call("lds.Race", "data", *[f"extra={{{own}}}"] * bool(own))
        note = ["# The functions in `extra` are those that you gave to the lab."] * bool(own)
        lines = *self._feed.code, *note, f"result = {race}", *racing
        return script("lds", *lines, "print(result.history)")


def _leader(lanes: list[Lane]) -> Lane:
    return max(lanes, key=lambda lane: (not lane.failure, lane.scores[-1][2]))


def _name(lane: Lane) -> str:
    return plots.short(lane.label)


def _count(lane: Lane) -> str:
    """A lane's iterations, with the progress of one that is long."""
    slow = lane.progress and lane.seconds > 0.3 * (lane.iteration + lane.progress)
    return f"{lane.iteration:,}" + (f" and {int(100 * lane.progress)}% of the next" if slow else "")
