"""One run of the online lab: a learner that reads a stream, and can go back."""

import time
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from workbench import oom
from workbench._common.alarms import Alarms, alarms
from workbench._common.arrays import Floats
from workbench.labs.feeds import symbol_feed
from workbench.labs.kit.blueprint import Content, Job, Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.exports import tidy
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import call, paragraph, script
from workbench.labs.online_ec import matrix_labels, saved, text_panels
from workbench.labs.online_ec.scores import Scores
from workbench.oom.online.learner import working_bytes
from workbench.oom.online.records import OnlineStep, Word
from workbench.oom.online.state_checks import check_sizes
from workbench.oom.sources import SwitchingHMM
from workbench.plots import theme
from workbench.plots.panels import online_panels as plots
from workbench.plots.panels.surprise_panels import running_surprise

LENGTH = 20_000
_SLICE = 0.04
_MARK_EVERY, _MARKS = 200, 3
_WORDS_SAVED = 100
_LATEST = 1000


class OnlineECRun(Run):
    """Going back replays from a copy of the learner, so it gives the very same numbers.

    The stream has None between its sequences, and for a missing symbol. Those are not symbols:
    ``_t`` counts the others, and ``_places[t]`` is the place in the stream after t of them. The
    run begins at ``_start``: 0, unless a saved learner has read a part of this stream.
    """

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        self._feed = feed = symbol_feed.open_feed(settings, inputs, LENGTH)
        self.notices += feed.notes
        self._stream = [symbol for each in feed.sequences for symbol in (*each, None)][:-1]
        self._places = np.flatnonzero([True, *(symbol is not None for symbol in self._stream)])
        self._start, self._length = 0, len(self._places) - 1
        self._learner = learner = self._saved_learner(inputs) or self._new_learner()
        self._t, self._baseline = self._start, learner._baseline
        # How many symbols a saved learner has read from other data.
        self._elsewhere = 0 if self._start else learner.seen - learner._missing
        self._marks = {self._t: deepcopy(learner)}
        # For each symbol read: κ₁, the threshold, and the κ₁ that set off CbC or else 0.
        self._history = np.zeros((self._length, 3))
        self._surprises = np.full(self._length, np.nan)
        self._scores = Scores(feed, self._baseline, self._surprises, settings["seed"])
        self._judged: Alarms | None = None
        self._last: OnlineStep | None = None
        self._first = self._t if learner.seen else min(2 * learner.d + 1, self._length)
        while self._t < self._first:
            self._read_one()

    def _new_learner(self) -> oom.OnlineEC:
        alphabet = self._feed.alphabet
        options = {key: self.settings[key] for key in (*saved.OPTIONS, "seed")}
        sizes = len(alphabet), options["m"], options["d"]
        check_sizes(*sizes)
        check_memory(2 * working_bytes(*sizes), "Lower d or m.")
        self._making = call("oom.OnlineEC", repr(list(alphabet)), **options)
        self.unused = {"new_data"}
        return oom.OnlineEC(alphabet, **options)

    def _saved_learner(self, inputs: Inputs) -> oom.OnlineEC | None:
        learner, file, settings = inputs.model, inputs.model_file, self.settings
        if not file or not self.suits(learner):
            return None
        for key, value in saved.settings_of(learner).items():
            if settings[key] != value:
                self.notices.append(
                    f"A new learner starts, because the one in {file} has other settings. "
                    f"To go on with that one, set {key}={value}."
                )
                return None
        sizes = len(learner.alphabet), learner.m, learner.d
        check_memory(2 * working_bytes(*sizes), "Use it in Python.")
        if settings["source"] == "model":
            how = "on a sample of its own model. To give it data, choose them with source=."
        elif not settings["new_data"] and saved.stopped_in(learner, self._stream):
            how = "from where it stopped in these data."
            self._start = int(np.searchsorted(self._places, learner.seen, "right")) - 1
            self._places[self._start] = learner.seen
        else:
            how = "with these data as new ones, from their first symbol."
        read = self._start or learner.seen - learner._missing
        self.notices.append(f"The learner in {file} goes on after {read:,} symbols, {how}")
        self._making = inputs.model_code()
        return deepcopy(learner)

    def mismatch(self, model: Any) -> str:
        if not isinstance(model, oom.OnlineEC):
            return "It holds a finished model, not an online learner that could go on."
        known, here = set(model.alphabet), self._feed.alphabet
        if unknown := [symbol for symbol in here if symbol not in known]:
            return f"It does not know the symbol {unknown[0]!r}."
        # A short file of the user's may well lack some symbols. A whole source does not.
        if len(known) > len(here) and self.settings["source"] not in ("own", "typed"):
            return f"It has {len(known):,} symbols, and this source has {len(here):,}."
        return ""

    @property
    def finished(self) -> bool:
        return self._t == self._length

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
        goal, began = min(self._t + count, self._length), time.monotonic()
        while self._t < goal:
            if time.monotonic() - began > _SLICE:
                yield None
                began = time.monotonic()
            self._read_one()

    def _read_one(self) -> None:
        learner = self._learner
        *gap, symbol = self._between(self._t, self._t + 1)
        if gap:
            learner.extend(gap)
        self._before = learner.operators
        self._last = learner.step(symbol)
        peak = self._last.kappa_before if self._last.reconditioned else 0
        self._history[self._t] = learner.kappa, learner.threshold, peak
        self._surprises[self._t] = self._last.surprise
        self._t += 1
        self._scores.note(learner, self._t)
        if self._t % _MARK_EVERY == 0:
            self._marks[self._t] = deepcopy(learner)
            if (old := self._t - _MARKS * _MARK_EVERY) > self._start:
                self._marks.pop(old, None)

    def _between(self, first: int, last: int) -> list[Any]:
        """The stream from after its ``first`` symbol to its ``last``, with its gaps."""
        return self._stream[self._places[first] : self._places[last]]

    def _back(self) -> Iterator[None]:
        """Replay up to two symbols ago, then read one, so that there is a step to show."""
        if self._t == self._first:
            return
        shown, goal = self._t - 1, max(self._t - 2, self._start)
        t = max(mark for mark in self._marks if mark <= goal)
        learner = deepcopy(self._marks[t])
        while t < goal:
            stop = min((t // _MARK_EVERY + 1) * _MARK_EVERY, goal)
            learner.extend(self._between(t, stop))
            if (t := stop) < goal:
                yield None
                if goal - t < _MARKS * _MARK_EVERY:
                    self._marks[t] = deepcopy(learner)
        self._learner, self._t, self._last = learner, goal, None
        self._marks = {mark: kept for mark, kept in self._marks.items() if mark <= goal}
        self._scores.forget_after(goal)
        if goal < shown:
            self._read_one()

    def status(self) -> str:
        last, learner, read = self._last, self._learner, self._elsewhere + self._t
        if last is None:
            ahead = "These data hold no more." if self.finished else "Step reads the next."
            return f"The saved learner has read {read:,} symbols. {ahead}"
        opening = f"Symbol {read:,}{', the last' * self.finished}"
        if last.event is None:
            return f"{opening}: the window is not yet full, so nothing is counted."
        past, future = self._word(last.event.past), self._word(last.event.future)
        counted = f"{opening}: counted “{past}” followed by “{future}”."
        if last.reconditioned:
            fall = f"from {last.kappa_before:,.0f} to {last.kappa:,.0f}"
            return f"{counted} κ₁ passed κ, so CbC took it {fall} and replaced every operator."
        if last.refreshed:
            return f"{counted} A refresh chose P and Q afresh, and now κ₁ = {last.kappa:,.0f}."
        return f"{counted} κ₁ = {last.kappa:,.0f}, under κ = {learner.threshold:,.0f}."

    def warnings(self) -> list[str]:
        if self._learner.threshold <= self._learner._kappa_limit:
            return self.notices
        return [
            *self.notices,
            "CbC could not bring κ₁ down to κ′, so the threshold is raised for a while. The data "
            "may not fill m dimensions: lower m, raise γ, or forget less.",
        ]

    def _word(self, word: Word) -> str:
        return symbol_feed.spell(list(word), self._learner.alphabet, marked=True)

    @property
    def _words_shown(self) -> int:
        """As many as can each have a label. Words of long symbols get a larger card."""
        return 10 if symbol_feed.in_characters(self._learner.alphabet) else 14

    def captions(self) -> Mapping[str, Mapping[str, Any]]:
        size, shown = len(self._learner.alphabet) ** self._learner.d, self._words_shown
        some = f"The {shown} commonest of {size:,} words. " * (size > shown)
        hint = f"{some}The framed cell just grew."
        captions: dict[str, dict[str, Any]] = {
            "counts": {"hint": hint},
            "prediction": {"hint": self._negatives()},
            "accuracy": {"hint": self._scores.hint},
        }
        if not symbol_feed.in_characters(self._learner.alphabet):
            hint += " A past has the number of the row with the same word."
            captions["counts"] = {"hint": hint, "span": 12, "height": 60 + 13 * min(size, shown)}
            captions["operators"] = {"span": 6}
            captions["prediction"]["span"] = 6
        return captions

    def _next_symbol(self, model: oom.OOM) -> tuple[Floats, tuple[str, Floats] | None]:
        learned = model.predict(self._between(max(self._t - 50, 0), self._t))
        return np.array(list(learned.values())), self._scores.truth(model.alphabet, self._t)

    def _negatives(self) -> str:
        """A sentence on how often the present model predicts below 0, along the latest symbols."""
        latest = self._between(max(self._t - _LATEST, 0), self._t)
        counts = self._learner.model.remedies(latest)
        return "Negative predictions at {negative:,} of the last {symbols:,} symbols.".format(
            **counts
        )

    def _alarms(self) -> Alarms:
        surprises = self._surprises[self._start : self._t]
        self._judged = alarms(surprises, self._judged, baseline=self._baseline)
        return self._judged

    def _switches(self) -> list[int]:
        """The learner's count of symbols where the source is known to change."""
        source = self._feed.generator
        known = isinstance(source, SwitchingHMM) and source.switch > self._start
        return [self._elsewhere + source.switch] if known else []

    def draw(self) -> Mapping[str, Content]:
        learner, last, t = self._learner, self._last, self._t
        model, event, alphabet = learner.model, learner._event(), learner.alphabet
        futures, pasts, V = learner._count_view(self._words_shown)
        grown = (futures.index(event.future), pasts.index(event.past)) if event else None
        spelt = [*map(self._word, futures)], [*map(self._word, pasts)]
        a = alphabet.index(event.symbol) if event else 0
        shown = range(len(alphabet)) if len(alphabet) <= 4 else [a]
        earlier = self._elsewhere + self._start
        times, learned, of_source = self._scores.curve(model, t)
        if last is None:
            update = paragraph("Press Step to see an update.")
        elif event is None:
            update = paragraph("No update: the window holds fewer than 2d + 1 symbols.")
        else:
            update = text_panels.update(last, a, self._before[a], learner.operators[a])
        return {
            "tape": text_panels.tape(self._stream, int(self._places[t]), event),
            "counts": plots.counts(V, spelt, matrix_labels.labels(futures, pasts, alphabet), grown),
            "operators": plots.operators(learner.operators[shown], [alphabet[i] for i in shown]),
            "prediction": plots.next_symbol(alphabet, *self._next_symbol(model)),
            "kappa": plots.conditioning(earlier, *self._history[self._start : t].T),
            "accuracy": plots.accuracy(earlier, self._elsewhere + times, learned, of_source),
            "surprise": running_surprise(
                self._alarms(), "symbols", theme.colour("ec"), earlier, self._switches()
            ),
            "update": update,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        learner, start, t = self._learner, self._start, self._t
        model, alphabet, places = learner.model, learner.alphabet, np.arange(start, t) + 1
        kappa, threshold, peak = self._history[start:t].T
        times, learned, ceiling = self._scores.curve(model, t)
        judged = self._alarms()
        progress = {
            "symbols read": self._elsewhere + places,
            "symbol": pd.Series(
                [a for a in self._between(start, t) if a is not None], dtype=object
            ),
            "surprise": self._surprises[start:t],
            "running surprise": judged.running,
            "limit": judged.limit,
            "stands out": judged.marked,
            "kappa": kappa,
            "threshold": threshold,
            "kappa before CbC": np.where(peak > 0, peak, np.nan),
        }
        for name, values in ("accuracy", learned), ("accuracy of the source", ceiling):
            if values is not None:
                progress[name] = pd.Series(values, times).reindex(places).to_numpy()
        chances, truth = self._next_symbol(model)
        futures, pasts, V = learner._count_view(_WORDS_SAVED)
        spelt = [[symbol_feed.spell(list(w), alphabet) for w in each] for each in (pasts, futures)]
        numbers = range(1, learner.m + 1)
        cells = {"symbol": alphabet, "row": numbers, "column": numbers}
        return {
            "Progress": pd.DataFrame(progress),
            "Next symbol": pd.DataFrame(
                {"symbol": alphabet, "learned": chances} | dict([truth] if truth else [])
            ),
            "Counts": tidy("count", V.T, past=spelt[0], future=spelt[1]),
            "Operators": tidy("value", learner.operators, **cells),
        }

    def code(self) -> str:
        several = len(self._feed.sequences) > 1
        joined = "[symbol for each in data for symbol in (*each, None)]" if several else "data[0]"
        return script(
            "oom",
            *self._feed.code,
            f"stream = {joined}",
            f"result = {self._making}",
            f"result.extend(stream[{self._places[self._start] or ''}:{self._places[self._t]}])",
            "print(result)",
        )
