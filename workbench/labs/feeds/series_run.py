"""What the runs of the two series labs share: the columns' roles, and a saved model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from workbench import lds
from workbench.data.tables.columns import counted, listing
from workbench.labs.feeds.series_feed import SeriesFeed, open_feed
from workbench.labs.kit.blueprint import Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.markup import call


class FeedRun(Run):
    """A run on series.

    ``_options`` are the learner's arguments: the settings named in ``keys``. With ``use_saved``,
    an uploaded model that suits the data is their ``init``, and it chooses the columns.
    """

    def __init__(self, settings: Settings, inputs: Inputs, use_saved: bool, *keys: str) -> None:
        super().__init__(settings, inputs)
        self._file, self._load = inputs.model_file, inputs.model_code()
        self._options = {
            key: settings[key] for key in ("n_x", "init", "seed", *keys) if key in settings
        }
        whole = self._open(settings, inputs)
        self._names = whole.names
        self._outputs, self._drivers = whole.roles(settings)
        self._logged = bool(settings.get("log")) and whole.truth is None
        self.unused |= whole.unused
        self._saved: lds.LDS | None = None
        if use_saved and self._file and self.suits(inputs.model):
            self._adopt(inputs.model)
        if not self._outputs:
            raise ValueError("Every column is an input. Untick the one to model, under Inputs.")
        self._feed = whole.split(self._outputs, self._drivers)
        self.notices[:0] = self._feed.notes
        if self._logged:
            self._feed = self._feed.logged()

    def _open(self, settings: Settings, inputs: Inputs) -> SeriesFeed:
        return open_feed(settings, inputs)

    def _adopt(self, model: lds.LDS) -> None:
        self._saved = model
        self._options |= {"n_x": model.n_x, "init": model}
        self.unused |= {"n_x", "init"}
        if model.columns is not None:
            self._outputs = self._unlogged(model.columns)
            self._logged = self._outputs != list(model.columns)
            self.unused |= {"columns", "log"}
        if model.input_columns is not None or (model.columns and not model.n_u):
            self._drivers = list(model.input_columns or ())
            self.unused.add("inputs")
        if self.settings["source"] == "model":
            return
        if unnamed := self._outputs * (not model.columns) + self._drivers * (
            not model.input_columns
        ):
            self.notices.append(
                f"{self._file} lacks column names, so it takes {listing(unnamed)} in that order."
            )
        elif others := [name for name in self._names if name not in self._outputs + self._drivers]:
            self.notices.append(f"Left out, as {self._file} does not use: {listing(others)}.")

    def _unlogged(self, columns: Sequence[str]) -> list[str]:
        """The data's columns for a model's. One that was fitted on a log scale has "log(name)"."""
        inner = [found[1] for name in columns if (found := re.fullmatch(r"(?s)log\((.*)\)", name))]
        is_logged = len(inner) == len(columns) and not {*columns} <= {*self._names}
        return inner if is_logged else list(columns)

    def mismatch(self, model: Any) -> str:
        if not isinstance(model, lds.LDS):
            return "It is not a model of series."
        needed = [*self._unlogged(model.columns or ()), *(model.input_columns or ())]
        if absent := [name for name in needed if name not in self._names]:
            return f"It needs {listing(absent)}, and the data have {listing(self._names)}."
        for names, count, ticked, control in (
            (model.columns, model.n_y, self._outputs, "Columns"),
            (
                model.input_columns or (model.columns and not model.n_u),
                model.n_u,
                self._drivers,
                "Inputs",
            ),
        ):
            if not names and count != len(ticked):
                return (
                    f"It has no names to match by, and needs {counted(count, 'column')} under "
                    f"{control}, not {len(ticked)}."
                )
        return ""

    def _true_label(self) -> str:
        """The name of the model that generated the data."""
        return self._file if self.settings["source"] == "model" and self._file else "true model"

    def _inputs_code(self, data: str) -> tuple[str, ...]:
        """The argument that gives the inputs of the list named ``data``, if there are any."""
        return (f"inputs=[u.iloc[: len(y)] for u, y in zip(inputs, {data})]",) * bool(self._drivers)

    def _call(self, function: str, data: str, *arguments: str) -> str:
        """Source text that calls ``function`` with the options, on the list named ``data``."""
        options = dict(self._options)
        arguments += self._inputs_code(data)
        if self._saved is not None:
            del options["init"]
            arguments += (f"init={self._load}",)
        return call(function, data, *arguments, **options)


@contextmanager
def naming_the_control() -> Iterator[None]:
    """Add, to what `lds` says of a bad input column, where on the page to mend it."""
    try:
        yield
    except ValueError as error:
        if not str(error).startswith("The input "):
            raise
        raise ValueError(f"{error} To drop an input, untick it under Inputs and Columns.") from None
