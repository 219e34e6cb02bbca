"""One run of the Explore lab: a sweep, a cell at a time."""

import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from workbench._common.background import Background
from workbench._common.threads import one_blas_thread
from workbench.experiments.sweeps import Row, attempt, tabulate
from workbench.labs.explore.design import VARIED, Design
from workbench.labs.explore.source import FEED_CONTROLS, feed_name
from workbench.labs.kit.blueprint import Content, Job, Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import call, paragraph, script, table
from workbench.plots.panels import map_panels
from workbench.plots.panels.map_panels import Cells, Measure

LONG_SECONDS = 600
# The lab opens with as much of the coarse map as should take this long.
_OPENING_SECONDS = 0.25
_LISTED, _PACES = 8, 15


class ExploreRun(Run):
    """Each cell runs on a thread of its own, so Pause never waits for one."""

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        self._plan = plan = Design(settings, inputs)
        self.notices += plan.notes
        self._guesses = np.array([plan.seconds(number) for number in plan.order])
        self._paces: list[float] = []
        self._outcomes: dict[int, list[Row] | str] = {}
        self._work = Background[tuple[list[Row] | str, float]]()
        self._summed: tuple[Any, Cells] | None = None
        self._drawn: tuple[Cells, Mapping[str, Content]] | None = None
        feed = FEED_CONTROLS[plan.learner.of_symbols]
        shown = {"source": feed_name(plan.learner.of_symbols, plan.source_name)}
        self._feed = {
            key: control
            for key, control in feed.items()
            if key in settings and key not in VARIED and control.applies(shown)
        }
        self._carried = [inputs.draft.text] if inputs.draft else []
        used = {*self._feed, *plan.fixed, *(f"{key}_values" for key in plan.grid)}
        optional = {
            *VARIED,
            *(f"{key}_values" for key in VARIED),
            *FEED_CONTROLS[True],
            *FEED_CONTROLS[False],
        }
        self.unused = (optional - used) & settings.keys()
        for _ in range(sum(self._guesses[: plan.coarse].cumsum() < _OPENING_SECONDS)):
            self._keep(*self._run_next())

    @property
    def finished(self) -> bool:
        return len(self._outcomes) == len(self._plan.runs)

    @property
    def result(self) -> pd.DataFrame:
        runs = tabulate(self._plan.runs, self._outcomes)
        measures = [each.column for each in self._plan.learner.measures]
        return runs.reindex(columns=[*self._plan.grid, "seed", *measures, "error"])

    def step(self) -> Job:
        if not self.finished:
            self._keep(*(yield from self._work.call(self._run_next)))

    def play(self) -> Iterator[float | None]:
        while not self.finished:
            yield from self.step()
            yield None

    def _run_next(self) -> tuple[list[Row] | str, float]:
        began = time.perf_counter()
        with one_blas_thread:
            outcome = attempt(self._trial, self._plan.runs[self._plan.order[len(self._outcomes)]])
        return outcome, time.perf_counter() - began

    def _trial(self, **cell: Any) -> dict[str, float]:
        plan, cell = self._plan, self._plan.fixed | cell
        check_memory(plan.learner.memory(cell, plan.source.size), "Run it from Show code.")
        return plan.learner.trial(plan.source.value, **cell)

    def _keep(self, outcome: list[Row] | str, seconds: float) -> None:
        turn = len(self._outcomes)
        self._outcomes[self._plan.order[turn]] = outcome
        if not isinstance(outcome, str):
            self._paces.append(seconds / self._guesses[turn])

    def seconds_left(self) -> float:
        """The guesses for the runs to come, scaled by how the runs so far compared with theirs."""
        done = len(self._outcomes)
        # The ones keep a single slow run, which may have compiled code, from setting the pace.
        pace = np.median([1.0, 1.0, *self._paces[-_PACES:]])
        return float(pace * self._guesses[done:].sum())

    @property
    def _measure(self) -> Measure:
        measures = self._plan.measures
        return next((m for m in measures if m.column == self.settings["measure"]), measures[0])

    @property
    def _cells(self) -> Cells:
        key = len(self._outcomes), self._measure
        if self._summed is None or self._summed[0] != key:
            x, y = [*self._plan.axes, None][:2]
            assert x is not None
            self._summed = key, Cells(self.result, x, y, self._measure, self._plan.overlap)
        return self._summed[1]

    def status(self) -> str:
        plan, cells, done = self._plan, self._cells, len(self._outcomes)
        each = len(plan.runs) // len(plan.seeds)
        stage = (
            "the coarse map"
            if done < plan.coarse
            else f"seed {done // each + 1} of {len(plan.seeds)}"
        )
        wait = _duration(self.seconds_left())
        left = f"{done:,} of {len(plan.runs):,} runs, on {stage}; {wait} to go."
        progress = f"All {done:,} runs are done." if self.finished else left
        if cells.best is None:
            return f"{progress} {'No cell has a value.' if self.finished else 'Press Play.'}"
        best = f"Best{'' if self.finished else ' so far'}: {cells.name(*cells.best)}"
        if cells.count[cells.best] < 2:
            return f"{progress} {best}. One seed cannot tell it from the others."
        tied = int(cells.tied.sum())
        rivals = (
            f"{tied} other{'s' * (tied != 1)} cannot be told from it"
            if tied
            else "Every other is measurably worse"
        )
        return f"{progress} {best}. {rivals}."

    def warnings(self) -> list[str]:
        told, cells = list(self.notices), self._cells
        if (left := self.seconds_left()) > LONG_SECONDS:
            told.append(
                f"This grid will take {_duration(left)}. Use fewer values or seeds, or take the "
                "sweep from Show code and run it on several cores."
            )
        if cells.best is None and cells.tried.any():
            row, column = np.argwhere(cells.tried)[0]
            told.append(f"At {cells.name(row, column)}: {cells.verdict(row, column)}")
        return told

    def captions(self) -> Mapping[str, Mapping[str, Any]]:
        measure, plan = self._measure, self._plan
        click = f"Click to open a set-up in the {plan.learner.lab_title} lab."
        cell = plan.fixed | {key: values[0] for key, values in plan.grid.items()}
        if lost := plan.left_behind(cell):
            click += f" It cannot carry {' or '.join(f'“{name}”' for name in lost)}."
        band = "The band is one standard error over the seeds."
        alone = {"title": measure.name, "span": 12, "hint": f"{band} {click}"}
        return {
            "map": {
                "title": measure.name,
                "hint": f"Darker is better; × has no value, and says why on hover. {click}",
            },
            "curves": alone if len(plan.axes) == 1 else {"hint": band},
        }

    def draw(self) -> Mapping[str, Content]:
        if self._drawn is None or self._drawn[0] is not self._cells:
            self._drawn = self._cells, self._panels(self._cells)
        return self._drawn[1]

    def _panels(self, cells: Cells) -> Mapping[str, Content]:
        main = map_panels.heatmap(cells) if cells.y else map_panels.curves(cells)
        main["layout"]["links"] = self._links
        drawn = {"map": main, "curves": map_panels.curves(cells)} if cells.y else {"curves": main}
        leaders = self._ranking().dropna(subset="rank").head(_LISTED)
        rows = [(cells.name(*at), cells.verdict(*at), mark) for at, mark in leaders["mark"].items()]
        listed = table(["Set-up", f"{self._measure.name} (± one standard error)", ""], rows)
        return drawn | {"leaders": listed if rows else paragraph("No cell has a value yet.")}

    @cached_property
    def _links(self) -> list[list[str]]:
        """For each cell, the query that opens it in its own lab."""
        plan, (x, *rest) = self._plan, self._plan.axes
        shared: list[tuple[str, Any]] = [("lab", plan.learner.lab), ("seed", plan.seeds[0])]
        settings = {**self.settings, "source": plan.source_name}
        shared += [
            (key, text) for key, each in self._feed.items() for text in each.to_link(settings[key])
        ]
        shared += [("matrices", text) for text in self._carried]
        ups = [{y.column: value} for y in rest for value in y.values] or [{}]
        cells = [[{**plan.fixed, **up, x.column: value} for value in x.values] for up in ups]

        def query(cell: Row) -> str:
            lost = [("without", f"{name} = {v:,g}") for name, v in plan.left_behind(cell).items()]
            return urlencode([*shared, *plan.learner.opens(cell).items(), *lost])

        return [list(map(query, row)) for row in cells]

    def _ranking(self) -> pd.DataFrame:
        """A row for each cell, the best first, indexed by its place in the map."""
        cells = self._cells
        places = pd.MultiIndex.from_product(map(range, cells.mean.shape))
        marks = np.where(cells.tied, "cannot be told from the best", "").astype(object)
        if cells.best:
            marks[cells.best] = "best"
        settings = {
            axis.column: [axis.values[place[1 - i]] for place in places]
            for i, axis in enumerate(self._plan.axes)
        }
        numbers = {
            self._measure.column: cells.mean,
            "low": cells.low,
            "high": cells.high,
            "runs": cells.count,
            "mark": marks,
        }
        frame = pd.DataFrame(
            settings | {key: each.ravel() for key, each in numbers.items()}, places
        )
        frame["rank"] = pd.Series(-cells.merit.ravel(), places).rank(method="min")
        return frame.sort_values("rank", kind="stable")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Runs": self.result, "Cells": self._ranking().reset_index(drop=True)}

    def code(self) -> str:
        plan, measure = self._plan, self._measure
        trial = call(
            "partial", f"experiments.{plan.learner.trial.__name__}", "source", **plan.fixed
        )
        columns = [*map(repr, plan.grid), repr(measure.column)]
        if len(plan.axes) == 2:
            figure = call("plots.heatmap", "result", *columns, best=measure.best, log=measure.log)
        else:
            figure = call("plots.table", "result", *columns, log="y" * measure.log)
        return "from functools import partial\n" + script(
            f"experiments, {'oom' if plan.learner.of_symbols else 'lds'}, plots",
            *plan.source.code,
            f"trial = {trial}",
            f"grid = {plan.grid!r}",
            "# The whole grid. With jobs=-1 it uses every core.",
            f"result = experiments.sweep(trial, grid, seeds={plan.seeds!r})",
            f"figure = {figure}",
        )


def _duration(seconds: float) -> str:
    for unit, size in ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * size:
            return f"about {seconds / size:,.0f} {unit}"
    return f"about {max(seconds, 1):.0f} s"
