"""One run of the Sequences lab: several methods search side by side."""

from collections.abc import Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from workbench import oom
from workbench.labs.feeds import symbol_feed
from workbench.labs.kit.blueprint import Content, Job, Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import paragraph, script
from workbench.labs.sequences.method_search import MethodSearch
from workbench.oom.core.process import Process
from workbench.oom.fitting import working_bytes
from workbench.oom.methods import METHODS
from workbench.plots import theme
from workbench.plots.panels import order_panels as order
from workbench.plots.panels import sequence_panels as plots
from workbench.plots.panels.online_panels import next_symbol

_STATES = 300
_OPENING_CANDIDATES = 3


class SequencesRun(Run):
    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        self._feed = feed = symbol_feed.open_feed(settings, inputs, settings["length"])
        self.notices += feed.notes
        own_ends = settings["source"] == "own" and settings["ends"]
        self._ends = own_ends or getattr(feed.generator, "ends", False)
        sizes = sum(map(len, feed.sequences)), len(feed.alphabet), settings["m"], settings["d"]
        # Searching long words of one length as well would take minutes, and too much memory.
        self._words = "any" if settings["d"] == "auto" else "fixed"
        methods = {name: inputs.extra.get(name) for name in settings["methods"]}
        self._colours = theme.colours([*inputs.extra, *methods])
        needs = (working_bytes(*sizes, own or name, self._words) for name, own in methods.items())
        *others, most = sorted(needs)
        remedy = "Choose fewer methods, a smaller m or d, or less data; or call oom.fit in Python."
        # One method works at a time. The others hold only their counts and their best model.
        check_memory(most + sum(others) // 8, remedy)
        self._searches = [
            MethodSearch(feed.sequences, name, own, self._options(name))
            for name, own in methods.items()
        ]
        self._reference = self._find_reference(inputs)
        self._portrayed: tuple[Any, dict[str, Content]] = (None, {})
        self._latest = self._searches[0]
        self._open()

    def _options(self, method: str) -> dict[str, Any]:
        options: dict[str, Any] = {"words": self._words} if method in METHODS else {}
        options |= {key: self.settings[key] for key in ("m", "d", "seed")}
        options |= {"minimizer": self.settings["minimizer"]} if method in ("auto", "ec") else {}
        options |= {"alphabet": self._feed.alphabet} if self._feed.generator else {}
        return options | ({"ends": True} if self._ends else {})

    def _find_reference(self, inputs: Inputs) -> tuple[str, Any, float] | None:
        """The generator, or a saved model of these symbols: its name, itself and its DA."""
        for name, model in ("true", self._feed.generator), ("saved", inputs.model):
            if self.suits(model):
                return name, model, model.description_accuracy(self._feed.sequences)
        return None

    def _open(self) -> None:
        """Try a few candidates of the first method that works, so that there is a model to show."""
        for search in self._searches:
            while not search.finished and len(search.rows) < _OPENING_CANDIDATES:
                list(search.advance())
            if search.rows:
                self._latest = search
                return
        raise ValueError(self._searches[0].failure)

    def suits(self, model: Any) -> bool:
        return (
            isinstance(model, Process)
            and model.ends == self._ends
            and set(self._feed.alphabet) <= set(model.alphabet)
        )

    @property
    def finished(self) -> bool:
        return all(search.finished for search in self._searches)

    @property
    def _shown(self) -> MethodSearch:
        started = [search for search in self._searches if search.rows]
        asked = [search for search in started if search.method == self.settings["show"]]
        return max(asked or started, key=lambda search: search.accuracy)

    @property
    def result(self) -> Any:
        return self._shown.result

    @property
    def model(self) -> Any:
        return self.result.model

    def step(self) -> Job:
        """One candidate. The methods take turns, in an order that does not depend on the clock."""
        turn = self._searches.index(self._latest) + (not self._latest.pending)
        if waiting := [
            it for it in self._searches[turn:] + self._searches[:turn] if not it.finished
        ]:
            self._latest = waiting[0]
            yield from self._latest.advance()

    def play(self) -> Job:
        while waiting := [search for search in self._searches if not search.finished]:
            self._latest = min(waiting, key=lambda search: (not search.pending, search.seconds))
            yield from self._latest.advance()
            yield None

    def status(self) -> str:
        search, shown = self._latest, self._shown
        sizes = _sizes(shown.result.settings)
        showing = f"Shown: {shown.label} with {sizes}, held-out DA {shown.accuracy:.4f}."
        if self.finished:
            tried = sum(len(each.rows) for each in self._searches)
            return f"Done, after {tried} candidates. {showing}"
        name = search.label
        if search.pending or search.finished:
            return f"{name} {'is at work' if search.pending else 'has finished'}. {showing}"
        return f"{name} tried {_sizes(search.rows[-1])}. {showing}"

    def warnings(self) -> list[str]:
        said = ((it.label, it.failure or (it.fit and it.fit.message)) for it in self._searches)
        return self.notices + [f"{label}: {message}" for label, message in said if message]

    def draw(self) -> Mapping[str, Content]:
        started = {search.method: search for search in self._searches if search.rows}
        tables = {method: pd.DataFrame(search.rows) for method, search in started.items()}
        reference = self._reference and (f"{self._reference[0]} model", self._reference[2])
        leaders = [
            (search, search.leader) for search in (self._shown, *started.values()) if search.leader
        ]
        spectra = (
            order.singular_values(
                leader.singular_values,
                search.result.settings["m"],
                "m",
                self._colours[search.method],
            )
            for search, leader in leaders
            if leader.singular_values.size
        )
        descents = (plots.descent(leader.kappas) for _, leader in leaders if leader.kappas.size)
        return {
            "accuracy": plots.accuracy(tables, reference, self._colours),
            "singular": next(spectra, paragraph("Only the OOM methods have these.")),
            "seconds": plots.seconds(
                [(it.label, it.seconds, self._colours[it.method]) for it in self._searches]
            ),
            "prediction": self._prediction(),
            "kappa": next(descents, paragraph("Only EC lowers κ₁. It shows once EC has a model.")),
            **self._portrait(),
        }

    def _prediction(self) -> Content:
        model, text = self.model, self.settings["history"]
        labels = {str(symbol): symbol for symbol in model.alphabet}
        typed = list(text) if symbol_feed.in_characters(model.alphabet) else text.split()
        if unknown := [label for label in typed if label not in labels]:
            known = " ".join(map(theme.visible, model.alphabet[:40]))
            return paragraph(f"“{theme.visible(unknown[0])}” is not a symbol here. Use: {known}")
        history = [labels[label] for label in typed]
        learned, other = model.predict(history), None
        if self._reference:
            chances = self._reference[1].predict(history)
            other = self._reference[0], np.array([chances[symbol] for symbol in learned])
        figure = next_symbol([*learned], np.array([*learned.values()]), other, most=30)
        figure["data"][0]["marker"]["color"] = self._colours[self._shown.method]
        return figure

    def _portrait(self) -> dict[str, Content]:
        """The panels that depend on the model alone."""
        model = self.model
        if self._portrayed[0] is not model:
            drawn = model.sample(12 if self._ends else 400, seed=self.settings["seed"])
            texts = [
                symbol_feed.spell(each, model.alphabet)
                for each in (drawn if self._ends else [drawn])
            ]
            states: Content = paragraph("A Markov chain's state is just its last few symbols.")
            if not isinstance(model, oom.MarkovChain):
                as_oom = model if isinstance(model, oom.OOM) else model.to_oom()
                parts = [each[:_STATES] for each in self._feed.sequences[:200] if each]
                paths = (as_oom.states(part)[1:] for part in parts)
                trajectory = np.array(list(islice(chain.from_iterable(paths), _STATES)))
                states = plots.states(trajectory, list(chain(*parts))[:_STATES])
            sample = paragraph(" | ".join(texts)[:400].replace("\n", "↵"), "wb-text")
            self._portrayed = model, {"states": states, "sample": sample}
        return self._portrayed[1]

    def code(self) -> str:
        return script("oom", *self._feed.code, *self._shown.code(), "print(result)")


def _sizes(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {settings[key]}" for key in "md" if settings[key] is not None)
