"""What the Sequences lab shows of one model, whoever has learned it."""

from functools import cached_property
from itertools import chain, islice
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd

from workbench import oom
from workbench.labs.feeds.symbol_feed import in_characters, spell
from workbench.labs.kit.blueprint import Content
from workbench.labs.kit.markup import paragraph
from workbench.plots.panels import sequence_panels as plots
from workbench.plots.panels import timeline_panels as timeline

_STATES = 300
_SAMPLE_TEXT = 400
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
        most = np.clip(_WORK // getattr(self.model, "m", 1) ** 2, *_STRETCH)
        return timeline.along(self.model, _head(self._sequences, int(most)))

    @cached_property
    def panels(self) -> dict[str, Content]:
        states: Content = paragraph("A Markov chain's state is just its last few symbols.")
        if self._states is not None:
            states = plots.states(self._states)
        drawn = timeline.figure_of(self.along, self._colour)
        return {"states": states, "sample": self._sample(), "timeline": drawn}

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {}
        if "state" in self.along:
            whole = timeline.along(self.model, self._sequences)
            tables["Segments"] = timeline.segments(whole if "state" in whole else self.along)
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
