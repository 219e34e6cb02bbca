"""One run of the Process lab: a sample that is revealed symbol by symbol, and a learner of it."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workbench import oom
from workbench._common.background import Background
from workbench.labs.kit.blueprint import Content, Job, Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.markup import paragraph, script
from workbench.labs.process import readouts
from workbench.labs.process.building import Model, build
from workbench.labs.process.learning_curve import LENGTHS, CurvePoint, LearningCurve, divergences
from workbench.oom.symbols import encode_one
from workbench.plots import theme
from workbench.plots.panels import belief_panels as beliefs
from workbench.plots.panels.diagram import Diagram

LENGTH = 200_000
_TRAIL = 3


class ProcessRun(Run):
    """The open tab decides what a step is: one more symbol, or a longer sample for the learner."""

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        self._true, self._line = build(settings, inputs)
        self._oom = model = beliefs.as_oom(self._true)
        if isinstance(self._true, oom.OOM):
            self._data, self._hidden = model.sample(LENGTH + 1, seed=settings["seed"]), None
        else:
            drawn = self._true.sample(LENGTH + 1, seed=settings["seed"], states=True)
            self._data, self._hidden = drawn
        self._codes, self._states = encode_one(self._data, model.alphabet), model.states(self._data)
        self._entropy = model.entropy_rate()
        self._word = model.negative_word(longest=readouts.LONGEST_WORD)
        if self._word is not None:
            self.notices.append(
                f"This OOM is no process: {readouts.negative_word(model, self._word)}. The "
                "search finds no shorter such word. A negative prediction is sampled as 0."
            )
        self._diagram = Diagram(self._true)
        possible = beliefs.possible(model.operators, model.w0)
        self._cloud = beliefs.Cloud(self._states, self._codes, model.alphabet, possible, "possible")
        self._t = 1
        self._learner = LearningCurve(self._true, self._data, settings)
        self._points: list[CurvePoint] = []
        self._refusal = ""
        self._work = Background[CurvePoint]()
        self.unused = {"m" if settings["method"] == "markov" else "order"}

    @property
    def _learning(self) -> bool:
        return bool(self.settings["tab"] == "learn")

    @property
    def finished(self) -> bool:
        if self._learning:
            return self._latest() is None or len(self._points) == len(LENGTHS)
        return self._t == LENGTH

    @property
    def result(self) -> Model:
        return self._true

    @property
    def model(self) -> Model:
        return self._true

    def step(self) -> Job:
        return self.act("1")

    def act(self, action: str) -> Iterator[float | None]:
        """``action`` is a number of steps, or "back"."""
        if action == "back":
            self._back()
        elif not self._learning:
            self._t = min(self._t + int(action), LENGTH)
        elif self._latest():
            for length in LENGTHS[len(self._points) :][: int(action)]:
                point = yield from self._work.call(partial(self._learner.learn, length))
                self._points.append(point)
                self._t = max(self._t, length)

    def _back(self) -> None:
        if not self._learning:
            self._t = max(self._t - 1, 1)
        elif len(self._points) > 1:
            self._points.pop()
            self._work = Background[CurvePoint]()

    def play(self) -> Iterator[float | None]:
        """Slowly enough at first to follow each jump, and then ever faster."""
        while not self.finished:
            yield from self.act("1" if self._learning else str(1 + self._t // 16))
            yield 0.5 if self._learning else float(np.clip(2 / self._t, 0.05, 0.5))

    def _latest(self) -> CurvePoint | None:
        """The first point is quick, and is learned when it is first shown."""
        if not self._points and not self._refusal:
            try:
                self._points.append(self._learner.learn(LENGTHS[0]))
            except ValueError as error:
                self._refusal = f"The learner cannot start. {error}"
        return self._points[-1] if self._points else None

    def status(self) -> str:
        if not self._learning:
            return self._symbol_status()
        if (point := self._latest()) is None:
            return self._refusal
        excess = point.divergence
        cost = (
            f"it adds {readouts.rate(excess)} nats a symbol to"
            if np.isfinite(excess.value)
            else "it rules out something that can happen, so it is infinitely far from"
        )
        return (
            f"After {point.length:,} symbols, {cost} the entropy rate of "
            f"{readouts.rate(self._entropy)}."
        )

    def _symbol_status(self) -> str:
        t, code = self._t, self._codes[self._t - 1]
        chance = self._oom.operators[code].sum(axis=0) @ self._states[t - 1]
        symbol = theme.visible(self._data[t - 1])
        told = f"Symbol {t:,} is “{symbol}”, whose chance was {chance:.3f}."
        if not (move := self._move()):
            return f"{told} Its operator moves the state w."
        start, end = (theme.state_names(self._oom.m)[i] for i in move)
        went = f"stayed at {start}" if start == end else f"went from {start} to {end}"
        return f"{told} The hidden state {went}."

    def _move(self) -> list[int]:
        """The hidden states before and after the latest symbol. An OOM has none."""
        return [] if self._hidden is None else self._hidden[self._t - 1 : self._t + 1].tolist()

    def draw(self) -> Mapping[str, Content]:
        return self._learned() if self._learning else self._watched()

    def draw_all(self) -> Mapping[str, Content]:
        return self._watched() | self._learned()

    def _watched(self) -> dict[str, Content]:
        t, model = self._t, self._oom
        code, (before, after) = int(self._codes[t - 1]), self._states[t - 1 : t + 1]
        return {
            "diagram": self._diagram.figure(after, code, self._move()),
            "cloud": self._cloud.figure(t, _TRAIL),
            "update": readouts.tape(model.alphabet, self._codes[:t])
            + readouts.update(model, code, before, after),
            "facts": readouts.facts(model, after, self._entropy, self._word),
        }

    def _learned(self) -> dict[str, Content]:
        if (point := self._latest()) is None:
            return {"overlay": paragraph(self._refusal)}
        curve = self.settings["method"], LENGTHS, divergences(self._points), self._entropy.value
        return {
            "overlay": point.cloud.figure(strong=True),
            "divergence": beliefs.learning_curve(*curve),
            "operators": readouts.side_by_side(self._oom, point.aligned),
        }

    def captions(self) -> Mapping[str, Mapping[str, Any]]:
        if isinstance(self._true, oom.HMM):
            return {
                "diagram": {"hint": "Rings show what each state emits. The discs are the belief."}
            }
        if not isinstance(self._true, oom.OOM):
            return {}
        return {
            "diagram": {"hint": "The entries of each τ. Hollow arrows are negative."},
            "cloud": {
                "hint": "An OOM's state may have negative entries, and so lie outside the corners."
            },
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        t, names = self._t, [f"w{i}" for i in range(self._oom.m)]
        hidden = {} if self._hidden is None else {"hidden state after": self._hidden[1 : t + 1]}
        columns = {"t": np.arange(1, t + 1), "symbol": self._data[:t], **hidden}
        after = dict(zip(names, self._states[1 : t + 1].T, strict=True))
        tables = {"Symbols and beliefs": pd.DataFrame(columns | after)}
        if self._points:
            curve = pd.DataFrame(
                divergences(self._points), columns=["divergence", "standard error"]
            )
            curve.insert(0, "symbols read", LENGTHS[: len(curve)])
            tables["Learning curve"] = curve.assign(**{"entropy rate": self._entropy.value})
        return tables

    def code(self) -> str:
        operators = "source" if isinstance(self._true, oom.OOM) else "source.to_oom()"
        point = self._latest() if self._learning else None
        return script(
            "oom, plots",
            self._line,
            f"data = source.sample({LENGTH}, seed={self.settings['seed']})",
            f"beliefs = {operators}.states(data[:{self._t}])",
            "entropy_rate = source.entropy_rate()",
            "diagram = plots.diagram(source)",
            *(self._learner.code(point.length) if point else ()),
            "result = source",
        )
