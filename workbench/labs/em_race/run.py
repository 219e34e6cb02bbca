"""One run of the race lab."""

import time
from collections.abc import Mapping

from workbench import lds
from workbench.labs.feeds.series_feed import FeedRun
from workbench.labs.kit.background import Background
from workbench.labs.kit.blueprint import Content, Job
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import paragraph, script
from workbench.lds.estep.choice import bytes_per_lag
from workbench.lds.fitting import working_bytes
from workbench.lds.race import tradeoffs as diagnostics
from workbench.lds.race.lanes import Lane
from workbench.plots import theme
from workbench.plots.panels import race_panels as plots
from workbench.plots.panels.series_panels import eigenvalues

_SLICE = 0.03
# A step that ends within this is drawn once, whole.
_FIRST_SLICE = 0.15
# Up to this many rows times (N_x + N_y)², a race opens with its first step already taken.
_QUICK = 5_000_000


class RaceRun(FeedRun):
    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs, "accelerate")
        feed, n_x = self._feed, self._options["n_x"]
        self._options["k_lims"] = list(settings["k_lim"])
        fixed = [k_lim for k_lim in settings["k_lim"] if k_lim != "auto"]
        self._longest = max(fixed, default=50)
        lags = sum(fixed) * bytes_per_lag(feed.n_y, n_x)
        needed = working_bytes(feed.rows, feed.n_y, n_x) + lags + 16 * feed.rows * feed.n_y
        check_memory(needed, "Lower T, N_y, N_x or k_lim.")
        self._race = lds.Race(feed.frames, **self._options)
        self._truth = feed.truth.log_likelihood(feed.frames) / feed.rows if feed.truth else None
        self._played = 0.0
        self._measured: dict[str, Content] = {}
        self._measures = {"error": Background(self._error), "cost": Background(self._cost)}
        self._doing = ""
        if feed.rows * (n_x + feed.n_y) ** 2 <= _QUICK:
            list(self._race.step())

    @property
    def finished(self) -> bool:
        return all(lane.failure for lane in self._race.lanes)

    @property
    def result(self) -> lds.Race:
        return self._race

    @property
    def _leader(self) -> Lane:
        return max(self._race.lanes, key=lambda lane: (not lane.failure, lane.scores[-1][2]))

    @property
    def model(self) -> lds.LDS:
        return self._leader.model

    def step(self) -> Job:
        self._doing, due = "", time.monotonic() + _FIRST_SLICE
        for _ in self._race.step():
            if time.monotonic() > due:
                yield None
                due = time.monotonic() + _SLICE

    def play(self) -> Job:
        self._doing = ""
        while not self.finished:
            self._race.play(_SLICE)
            self._played += _SLICE
            yield None

    def act(self, action: str) -> Job:
        self._doing, self._subject = action, self.model
        try:
            self._measured[action] = yield from self._measures[action].call()
        finally:
            self._doing = ""

    def _error(self) -> Content:
        return plots.error(diagnostics.error_against_k_lim(self._feed.frames, self._subject))

    def _cost(self) -> Content:
        frames = self._feed.frames
        return plots.cost(diagnostics.cost_against_length(frames, self._subject, self._longest))

    def status(self) -> str:
        lanes = self._race.lanes
        if self._doing:
            return "Measuring, at the leader's present model. This takes a few seconds."
        if not any(lane.seconds for lane in lanes):
            return "All wait at one start. Step gives each an iteration; Play, equal time."
        counts = ", ".join(f"{plots.short(lane.label)}: {_count(lane)}" for lane in lanes)
        if len({lane.iteration for lane in lanes}) == 1 and not self._played:
            return f"Iterations done. {counts}. Play gives each the same time instead."
        seconds = plots.duration(max(lane.seconds for lane in lanes))
        return f"Iterations in up to {seconds} each. {counts}."

    def warnings(self) -> list[str]:
        told: dict[str, list[str]] = {}
        for lane in self._race.lanes:
            if sentence := (lane.failure and f"Stopped. {lane.failure}") or lane.warning:
                told.setdefault(sentence, []).append(plots.short(lane.label))
        return self.notices + [
            f"{', '.join(names)}: {sentence}" for sentence, names in told.items()
        ]

    def draw(self) -> Mapping[str, Content]:
        lanes, truth = self._race.lanes, self._feed.truth
        gap = self.settings["scale"] == "gap"
        history, looks = self._race.history, plots.looks([lane.method for lane in lanes])
        learned = [
            (theme.literal(plots.short(lane.label)), tone, lane.model.A)
            for lane, (tone, _) in zip(lanes, looks, strict=True)
        ]
        return {
            "time": plots.progress(history, "seconds", self._truth, gap),
            "iteration": plots.progress(history, "iteration", self._truth, gap),
            "pace": plots.pace(lanes),
            "poles": eigenvalues(learned, truth.A if truth else None),
            "error": paragraph("Press Measure.", "wb-hint"),
            "cost": paragraph("Press Measure.", "wb-hint"),
            **self._measured,
        }

    def code(self) -> str:
        steps = max(lane.iteration for lane in self._race.lanes)
        racing = [f"for _ in range({steps}):", "    list(result.step())"]
        if self._played:
            racing = [
                "# Each iteration's numbers repeat. How far a method gets depends on the machine.",
                f"result.play({self._played:.2f})",
            ]
        race = self._call("lds.Race", "data")
        return script("lds", *self._feed.code, f"result = {race}", *racing, "print(result.history)")


def _count(lane: Lane) -> str:
    """A lane's iterations, with the progress of one that is long."""
    slow = lane.progress and lane.seconds > 0.3 * (lane.iteration + lane.progress)
    return f"{lane.iteration:,}" + (f" and {int(100 * lane.progress)}% of the next" if slow else "")
