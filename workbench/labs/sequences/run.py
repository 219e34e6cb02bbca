"""One run of the Sequences lab: several methods search side by side."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from workbench import oom
from workbench.labs.feeds import symbol_feed
from workbench.labs.kit.blueprint import Content, Job, Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.markup import call, paragraph, script
from workbench.labs.sequences.given_model import GivenModel
from workbench.labs.sequences.history import HISTORY_HINT, bars, read_history
from workbench.labs.sequences.method_search import MethodSearch, for_the_page
from workbench.labs.sequences.model_panels import ModelPanels
from workbench.labs.sequences.searches_in_turn import SearchesInTurn
from workbench.oom.core.process import Process
from workbench.oom.methods import METHODS
from workbench.plots import theme
from workbench.plots.panels import order_panels as order
from workbench.plots.panels import sequence_panels as plots

# A press of Step waits for this many of `Background`'s slices.
_SLICES_A_PRESS = 8


class SequencesRun(Run):
    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        self._inputs = inputs
        self._feed = feed = symbol_feed.open_feed(settings, inputs, settings["length"])
        self.notices += feed.notes
        own_ends = settings["source"] == "own" and settings["ends"]
        self._ends = own_ends or getattr(feed.generator, "ends", False)
        self._colours = theme.colours([*inputs.extra, "saved", *settings["methods"]])
        self._true = self._saved = None
        seed = settings["seed"]
        if inputs.model_file and self.suits(inputs.model):
            model = _as_model(inputs.model)
            self._saved = GivenModel("saved", inputs.model_file, model, feed.sequences, seed)
        alone = self._saved is not None and settings["source"] == "model"
        if isinstance(feed.generator, Process) and not alone:
            self._true = GivenModel("true", "true model", feed.generator, feed.sequences, seed)
        labels = {
            name: METHODS[name].label if name in METHODS else name for name in settings["methods"]
        }
        saved = {"saved": inputs.model_file} if self._saved else {}
        inputs.options["show"] = {"best": "The best so far", **labels, **saved}
        self.unused = set() if {"auto", "ec"} & labels.keys() else {"minimizer"}
        self._turns = SearchesInTurn(feed, settings, inputs.extra, self._ends)
        self._last_panels: ModelPanels | None = None
        if not alone:
            self._turns.begin()

    def mismatch(self, model: Any) -> str:
        model = _as_model(model)
        if not isinstance(model, Process):
            return "It is not a model of symbols."
        known = set(model.alphabet)
        if unknown := [f"“{theme.visible(a)}”" for a in self._feed.alphabet if a not in known]:
            others = f", and {len(unknown) - 3:,} more" * (len(unknown) > 3)
            return f"The data hold symbols that it does not know: {', '.join(unknown[:3])}{others}."
        if model.ends != self._ends:
            return (
                f"It was learned with “Finite strings” {'on' if model.ends else 'off'}, and needs "
                "the same here."
            )
        return ""

    @property
    def finished(self) -> bool:
        return self._turns.finished

    @property
    def _shown(self) -> MethodSearch | GivenModel:
        started, show = self._turns.started, self.settings["show"]
        if self._saved and (show == "saved" or not started):
            return self._saved
        asked = [search for search in started if search.method == show]
        return max(asked or started, key=lambda search: search.accuracy)

    @property
    def result(self) -> Any:
        return self._shown.result

    @property
    def model(self) -> Any:
        return self.result.model

    def step(self) -> Job:
        if self._turns.searches:
            return self._turns.step()
        self._turns.begin()
        return ()

    def press_step(self) -> Job:
        """A long candidate goes on behind the page, and a later press collects it."""
        return islice(self.step(), 1 if self._turns.pending else _SLICES_A_PRESS)

    def play(self) -> Job:
        if not self._turns.searches:
            self._turns.begin()
        return self._turns.play()

    def status(self) -> str:
        shown = self._shown
        if isinstance(shown, MethodSearch):
            sizes, plain = _sizes(shown.result.settings), self._turns.frequencies
            showing = (
                f"Shown: {shown.label} with {sizes}, held-out DA {shown.accuracy:z.4f}, training "
                f"{shown.chosen['train_accuracy']:z.4f}. Symbol frequencies alone give "
                f"{plain.held_out_accuracy:z.4f} and {plain.train_accuracy:z.4f}."
            )
        else:
            showing = f"Shown: {shown.label}, as it was saved ({_kind(shown.model)})."
            if self.settings["source"] != "model":
                showing += (
                    f" Its DA on these data is {shown.accuracy:z.4f}. Symbol frequencies alone "
                    f"give {shown.by_frequency:z.4f}."
                )
        if not self._turns.searches:
            return f"{showing} Type a history, or press Play to relearn it from its own sample."
        for search in self._turns.searches:
            if search.method == self.settings["show"] and not search.rows:
                showing = f"{search.label} has no model{' yet' * (not search.failure)}. {showing}"
        if self.finished:
            tried = sum(len(each.rows) for each in self._turns.searches)
            return f"Done, after {tried} candidates. {showing}"
        search = self._turns.latest
        name = "The baseline chain" if search in self._turns.baseline else search.label
        if search.pending:
            return f"{name} is {search.waited:.2f} s into its next candidate. {showing}"
        if search.finished:
            return f"{name} has finished. {showing}"
        return f"{name} tried {_sizes(search.rows[-1])}. {showing}"

    def warnings(self) -> list[str]:
        labels: dict[str, list[str]] = {}
        for search in self._turns.searches:
            if message := search.failure or (search.fit and search.fit.message):
                labels.setdefault(for_the_page(message), []).append(search.label)
        return self.notices + [f"{', '.join(who)}: {message}" for message, who in labels.items()]

    def draw(self) -> Mapping[str, Content]:
        panels = {"prediction": self._prediction(), **self._panels.panels}
        if not self._turns.searches:
            return panels
        tables = {search.method: pd.DataFrame(search.rows) for search in self._turns.started}
        totals = [
            (each.label, each.seconds, self._colours[each.method]) for each in self._turns.searches
        ]
        panels |= {
            "accuracy": plots.accuracy(tables, self._levels(), self._colours),
            "singular": paragraph("Only the OOM methods have these."),
            "seconds": plots.seconds(totals),
            "kappa": paragraph("Only EC lowers κ₁. It shows once EC has a model."),
        }
        if search := self._having("singular_values"):
            values, m = search.leader.singular_values, search.result.settings["m"]
            panels["singular"] = order.singular_values(values, m, "m", self._colours[search.method])
        if search := self._having("kappas"):
            panels["kappa"] = plots.descent(search.leader.kappas)
        return panels

    def captions(self) -> Mapping[str, Mapping[str, Any]]:
        name, along = self._shown.label, self._panels.along
        what = "its own sample" if self._shown.result.model is self._feed.generator else "the data"
        if len(along) < sum(map(len, self._feed.sequences)):
            what = f"the first {len(along):,} symbols of {what}"
        states = (
            ", and its likeliest hidden states." if "state" in along else f".{self._for_bands()}"
        )
        captions: dict[str, dict[str, Any]] = {
            "sample": {"title": f"Sampled from {name}"},
            "timeline": {"hint": f"For {what}: {name}'s surprise in nats{states}"},
            "prediction": {"hint": f"{HISTORY_HINT} {self._panels.negatives}"},
        }
        if search := self._having("singular_values"):
            captions["singular"] = {"hint": f"Of the counts, for {search.label}."}
        if not self._turns.searches:
            captions["prediction"] |= {"span": 8, "height": 240}
            captions |= {"states": {"span": 4, "height": 240}}
        return captions

    def _for_bands(self) -> str:
        """A sentence on how to see hidden states, if the model shown is no HMM."""
        if hasattr(self.model, "decode"):
            return ""
        ticked = {"hmm", "te-hmm"} & {*self.settings["methods"]}
        how = "choose one beside “What comes next?”" if ticked else "tick one under “Methods”"
        return f" Bands of hidden states need an HMM: {how}."

    def outline(self) -> object:
        numbers = (self._having(name) is None for name in ("singular_values", "kappas"))
        return type(self.model), "state" in self._panels.along, *numbers

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {}
        if self._turns.searches:
            tried = [each.table for each in self._turns.with_results]
            tables["Candidates"] = pd.concat(tried, ignore_index=True)
        if not isinstance(history := self._history(), str):
            rows = [
                (self.settings["history"], label, symbol, chance)
                for label, chances in self._predictions(history).items()
                for symbol, chance in chances.items()
            ]
            columns = ["history", "model", "next symbol", "probability"]
            tables["Next symbol"] = pd.DataFrame(rows, columns=columns)
        tables |= self._panels.tables
        for title, name, across, first, value in (
            ("Singular values", "singular_values", "rank", 1, "singular value"),
            ("κ₁'s descent", "kappas", "pass", 0, "κ₁"),
        ):
            if search := self._having(name):
                values = getattr(search.leader, name)
                numbers = {across: first + np.arange(len(values)), value: values}
                tables[title] = pd.DataFrame({"method": search.label, **numbers})
        return tables

    def code(self) -> str:
        lines = list(self._feed.code)
        if self._saved:
            online = ".model" * isinstance(self._inputs.model, oom.OnlineEC)
            lines.append(f"saved = {self._inputs.model_code()}{online}")
            lines.append("print(saved.description_accuracy(data))")
        if self._turns.searches:
            lines += ["", "results = {}"]
            for search in self._turns.with_results:
                lines += search.code(f"results[{search.method!r}]")
        if isinstance(shown := self._shown, MethodSearch):
            lines += ["", f"result = results[{shown.method!r}]", "print(result)"]
        lines.append("model = result.model" if isinstance(shown, MethodSearch) else "model = saved")
        if not isinstance(history := self._history(), str):
            lines.append(f"print(model.predict({history!r}))")
        sample = call("model.sample", str(self._panels.sample_size), seed=self.settings["seed"])
        return script("oom", *lines, f"sample = {sample}")

    @property
    def _panels(self) -> ModelPanels:
        if self._last_panels is None or self._last_panels.model is not self.model:
            colour, seed = self._colours[self._shown.method], self.settings["seed"]
            self._last_panels = ModelPanels(self.model, colour, self._feed.sequences, seed)
        return self._last_panels

    def _having(self, numbers: str) -> Any:
        """The shown method if its leader has these numbers, or else the first that has them."""
        searches = sorted(self._turns.started, key=lambda search: search is not self._shown)
        return next((each for each in searches if getattr(each.leader, numbers).size), None)

    def _levels(self) -> list[tuple[str, float, str]]:
        """The name, DA and colour of each model that is drawn as a level line."""
        tones = {"true": theme.GREY, "saved": self._colours["saved"]}
        given = (each for each in (self._true, self._saved) if each)
        return [(each.label, each.held_out_accuracy, tones[each.method]) for each in given] + [
            ("Markov baseline", each.accuracy, theme.colour("markov"))
            for each in self._turns.baseline
            if each.rows
        ]

    def _history(self) -> list[Any] | str:
        """The typed symbols, or a sentence on why they cannot be read."""
        try:
            return read_history(self.settings["history"], self.model.alphabet)
        except ValueError as error:
            return str(error)

    def _predictions(self, history: list[Any]) -> dict[str, dict[Any, float]]:
        """The shown model's distribution, and that of a given model to compare it with."""
        shown = self._shown
        others = (each for each in (self._saved, self._true) if each and each is not shown)
        found = {shown.label: shown.result.model.predict(history)}
        for other in others:
            if set(history) <= set(other.model.alphabet):
                return found | {other.label: other.model.predict(history)}
        return found

    def _prediction(self) -> Content:
        if isinstance(history := self._history(), str):
            return paragraph(history)
        colour, named = self._colours[self._shown.method], self._shown is self._saved
        return bars(self._predictions(history), self.model.alphabet, colour, named)


def _as_model(saved: Any) -> Any:
    return saved.model if isinstance(saved, oom.OnlineEC) else saved


def _kind(model: Any) -> str:
    if isinstance(model, oom.MarkovChain):
        return f"Markov chain of order {model.order}"
    return f"{'OOM' if isinstance(model, oom.OOM) else 'HMM'}, m = {model.m}"


def _sizes(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {settings[key]}" for key in "md" if settings[key] is not None)
