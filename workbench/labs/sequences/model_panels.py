"""What the Sequences lab shows of one model, whoever has learned it."""

from functools import cached_property
from itertools import chain, islice
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from workbench import oom
from workbench._common.arrays import Floats
from workbench.labs.feeds.symbol_feed import in_characters, spell
from workbench.labs.kit.blueprint import Content
from workbench.labs.kit.exports import tidy
from workbench.labs.kit.markup import paragraph, table
from workbench.plots.panels import sequence_panels as plots
from workbench.plots.panels import timeline_panels as timeline
from workbench.plots.shortening import shortened
from workbench.plots.theme import visible

_STATES = 300
_SAMPLE_TEXT = 400
_EMITTED = 8
"""Of a larger alphabet, only each state's likeliest symbols are shown."""
_WORK = 20_000_000
"""The timeline reads this many symbols × m² at most, so that Play stays smooth."""
_STRETCH = 2_000, 200_000


class ModelPanels:
    """The panels and tables that depend only on a model and the data. Each is made once."""

    def __init__(self, model: Any, colour: str, sequences: list[list[Any]], seed: int) -> None:
        self.model, self._colour, self._sequences, self._seed = model, colour, sequences, seed
        self.sample_size = 12 if model.ends else 400

    @cached_property
    def along(self) -> pd.DataFrame:
        """A row for each of the data's first symbols."""
        return timeline.along(self.model, self._stretch)

    @cached_property
    def negatives(self) -> str:
        """A sentence on how often an OOM predicts below 0, along the same symbols."""
        if not isinstance(self.model, oom.OOM):
            return "No prediction of this kind of model is negative."
        counts = self.model.remedies(self._stretch)
        return "Negative predictions at {negative:,} of the first {symbols:,} symbols.".format(
            **counts
        )

    @cached_property
    def _stretch(self) -> list[list[Any]]:
        most = np.clip(_WORK // getattr(self.model, "m", 1) ** 2, *_STRETCH)
        return _head(self._sequences, int(most))

    @cached_property
    def panels(self) -> dict[str, Content]:
        states: Content = paragraph("A Markov chain's state is just its last few symbols.")
        if self._states is not None:
            states = plots.states(self._states)
        drawn = timeline.figure_of(self.along, self._colour)
        panels = {"states": states, "sample": self._sample(), "timeline": drawn}
        return panels | ({"emissions": self._emitted()} if "state" in self.along else {})

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {}
        if "state" in self.along:
            whole = timeline.along(self.model, self._sequences)
            tables["Segments"] = timeline.segments(whole if "state" in whole else self.along)
            tables["Emissions"] = tidy(
                "probability", self._emissions, state=range(self.model.m), symbol=self._outcomes
            )
        tables["Along the sequence"] = self.along
        return tables | ({} if self._states is None else {"States": self._states})

    @cached_property
    def _states(self) -> pd.DataFrame | None:
        if isinstance(self.model, oom.MarkovChain):
            return None
        model = self.model if isinstance(self.model, oom.OOM) else self.model.to_oom()
        parts = _head(self._sequences, _STATES)
        trajectory = np.concatenate([model.states(part)[1:] for part in parts])
        return plots.projected(trajectory, list(chain(*parts)))

    @property
    def _outcomes(self) -> list[Any]:
        return [*self.model.alphabet, *[oom.END] * self.model.ends]

    @property
    def _emissions(self) -> Floats:
        """(m, ℓ): the chance that each state of an HMM, of either kind, emits each symbol."""
        return self.model.to_oom().operators.sum(axis=1).T

    def _emitted(self) -> str:
        """A row a state: its share of the likeliest path, and its symbols."""
        names, emissions = shortened(map(visible, self._outcomes)), self._emissions
        shares = np.bincount(self.along["state"], minlength=self.model.m) / len(self.along)
        if len(names) <= _EMITTED:
            header, cells = names, [[f"{p:.1%}" for p in row] for row in emissions]
        else:
            header = ["likeliest", *["then"] * (_EMITTED // 2)]
            cells = [
                [f"{names[a]} {row[a]:.1%}" for a in np.argsort(-row)[: len(header)]]
                for row in emissions
            ]
        rows = ([state, f"{shares[state]:.0%}", *row] for state, row in enumerate(cells))
        return table(["state", "share of the path", *header], rows)

    def _sample(self) -> str:
        model = self.model
        drawn, joined = (
            model.sample(self.sample_size, seed=self._seed),
            in_characters(model.alphabet),
        )
        strings = drawn if model.ends else [drawn]
        text = " | ".join(spell(each, model.alphabet, marked=not joined) for each in strings)
        if joined:
            return paragraph(text[:_SAMPLE_TEXT].replace("\n", "↵"), "wb-text")
        whole = shorten(text, _SAMPLE_TEXT, placeholder=" …", break_on_hyphens=False)
        return paragraph(whole, "wb-text")


def _head(sequences: list[list[Any]], symbols: int) -> list[list[Any]]:
    """The first so many symbols, in their sequences."""
    parts = []
    for sequence in sequences:
        parts.append(list(islice(sequence, symbols)))
        if not (symbols := symbols - len(parts[-1])):
            break
    return parts
