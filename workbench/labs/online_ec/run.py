"""One run of the online lab: a learner that reads a stream, and can go back."""

import time
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from workbench import oom
from workbench.labs.feeds import symbol_feed
from workbench.labs.kit.blueprint import Content, Job, Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import call, paragraph, script
from workbench.labs.online_ec import text_panels
from workbench.labs.online_ec.scores import Scores
from workbench.oom.online.learner import working_bytes
from workbench.oom.online.records import OnlineStep
from workbench.oom.online.state_checks import check_sizes
from workbench.plots.panels import online_panels as plots

LENGTH = 20_000
_SLICE = 0.04
_MARK_EVERY, _MARKS = 200, 3
_OPTIONS = ("m", "d", "forgetting", "gamma", "seed")


class OnlineECRun(Run):
    """Going back replays from a copy of the learner, so it gives the very same numbers."""

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        self._feed = feed = symbol_feed.open_feed(settings, inputs, LENGTH)
        self.notices += feed.notes
        self._stream = [symbol for each in feed.sequences for symbol in (*each, None)][:-1]
        self._learner = self._first_learner(inputs)
        self._marks = {0: deepcopy(self._learner)}
        self._scores = Scores(feed, self._stream, settings["seed"])
        self._t = 0
        # For each symbol read: κ₁, the threshold, and the κ₁ that set off CbC or else 0.
        self._history = np.zeros((len(self._stream), 3))
        self._first = min(2 * self._learner.d + 1, len(self._stream))
        while self._t < self._first:
            self._read_one()

    def _first_learner(self, inputs: Inputs) -> oom.OnlineEC:
        alphabet, saved = self._feed.alphabet, inputs.model
        if self.settings["source"] != "model" and self.suits(saved):
            self.notices.append(
                f"The learner in {inputs.model_file} goes on after {saved.seen:,} symbols, with "
                "its own m, d, β and γ. Remove it to use the controls."
            )
            self._making, sizes = inputs.model_code(), (len(saved.alphabet), saved.m, saved.d)
            check_memory(2 * working_bytes(*sizes), "Use it in Python.")
            return deepcopy(saved)
        options = {key: self.settings[key] for key in _OPTIONS}
        sizes = len(alphabet), options["m"], options["d"]
        check_sizes(*sizes)
        check_memory(2 * working_bytes(*sizes), "Lower d or m.")
        self._making = call("oom.OnlineEC", repr(list(alphabet)), **options)
        return oom.OnlineEC(alphabet, **options)

    def suits(self, model: Any) -> bool:
        return isinstance(model, oom.OnlineEC) and set(self._feed.alphabet) <= set(model.alphabet)

    @property
    def finished(self) -> bool:
        return self._t == len(self._stream)

    @property
    def result(self) -> oom.OnlineEC:
        return deepcopy(self._learner)

    @property
    def model(self) -> oom.OnlineEC:
        return self._learner

    def step(self) -> Job:
        return self._read(1)

    def play(self) -> Job:
        while not self.finished:
            yield from self._read(self.settings["speed"])
            yield 0.0

    def act(self, action: str) -> Job:
        return self._back() if action == "back" else self._read(int(action))

    def _read(self, count: int) -> Iterator[None]:
        goal, began = min(self._t + count, len(self._stream)), time.monotonic()
        while self._t < goal:
            if time.monotonic() - began > _SLICE:
                yield None
                began = time.monotonic()
            self._read_one()

    def _read_one(self) -> None:
        learner = self._learner
        self._before = learner.operators
        self._last: OnlineStep = learner.step(self._stream[self._t])
        peak = self._last.kappa_before if self._last.reconditioned else 0
        self._history[self._t] = learner.kappa, learner.threshold, peak
        self._t += 1
        self._scores.note(learner, self._t)
        if self._t % _MARK_EVERY == 0:
            self._marks[self._t] = deepcopy(learner)
            self._marks.pop(self._t - _MARKS * _MARK_EVERY or -1, None)

    def _back(self) -> Iterator[None]:
        goal = self._t - 2
        if goal + 1 < self._first:
            return
        t = max(mark for mark in self._marks if mark <= goal)
        learner = deepcopy(self._marks[t])
        for start in range(t, goal, _MARK_EVERY):
            if start > t:
                yield None
                if goal - start < _MARKS * _MARK_EVERY:
                    self._marks[start] = deepcopy(learner)
            learner.extend(self._stream[start : min(start + _MARK_EVERY, goal)])
        self._learner, self._t = learner, goal
        self._marks = {mark: kept for mark, kept in self._marks.items() if mark <= goal}
        self._scores.forget_after(goal)
        self._read_one()

    def status(self) -> str:
        last, limit = self._last, self._learner.threshold
        opening = f"Symbol {self._t:,}{', the last' * self.finished}"
        if last.event is None:
            return f"{opening}: the window is not yet full, so nothing is counted."
        past, future = self._word(last.event.past), self._word(last.event.future)
        counted = f"{opening}: counted “{past}” followed by “{future}”."
        if last.reconditioned:
            fall = f"from {last.kappa_before:,.0f} to {last.kappa:,.0f}"
            return f"{counted} κ₁ passed κ, so CbC took it {fall}."
        return f"{counted} κ₁ = {last.kappa:,.0f}, under κ = {limit:,.0f}."

    def warnings(self) -> list[str]:
        if self._learner.threshold <= self._learner._kappa_limit:
            return self.notices
        return [
            *self.notices,
            "CbC could not bring κ₁ down to κ′, so the threshold is raised for a while. The data "
            "may not fill m dimensions: lower m, raise γ, or forget less.",
        ]

    def _word(self, word: tuple[Any, ...]) -> str:
        return symbol_feed.spell(list(word), self._feed.alphabet, marked=True)

    def draw(self) -> Mapping[str, Content]:
        learner, last, t = self._learner, self._last, self._t
        model, event = learner.model, last.event
        futures, pasts, V = learner._count_view(16)
        grown = (futures.index(event.future), pasts.index(event.past)) if event else None
        a = learner.alphabet.index(event.symbol) if event else 0
        shown = range(len(learner.alphabet)) if len(learner.alphabet) <= 4 else [a]
        learned = np.array(list(model.predict(self._stream[max(t - 50, 0) : t]).values()))
        return {
            "tape": text_panels.tape(self._stream, t, learner.d),
            "counts": plots.counts(
                [*map(self._word, futures)], [*map(self._word, pasts)], V, grown
            ),
            "operators": plots.operators(
                learner.operators[shown], [learner.alphabet[i] for i in shown]
            ),
            "prediction": plots.next_symbol(
                learner.alphabet, learned, self._scores.truth(learner.alphabet, t)
            ),
            "kappa": plots.conditioning(*self._history[:t].T),
            "accuracy": plots.accuracy(*self._scores.curve(model, t)),
            "update": text_panels.update(event.symbol, self._before[a], last.error[a], last.gain)
            if event
            else paragraph("No update: the window holds fewer than 2d + 1 symbols."),
        }

    def code(self) -> str:
        several = len(self._feed.sequences) > 1
        joined = "[symbol for each in data for symbol in (*each, None)]" if several else "data[0]"
        return script(
            "oom",
            *self._feed.code,
            f"stream = {joined}",
            f"result = {self._making}",
            f"result.extend(stream[:{self._t}])",
            "print(result)",
        )
