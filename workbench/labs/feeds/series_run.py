"""What the runs of the two series labs share: the data, and a saved model matched to them."""

from typing import Any

from workbench import lds
from workbench.data.tables.columns import listing
from workbench.labs.feeds.series_feed import open_feed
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
        self._options = {key: settings[key] for key in ("n_x", "init", "seed", *keys)}
        whole = open_feed(settings, inputs)
        self._names = whole.names
        self._outputs = [name for name in self._names if name in settings["columns"]]
        if settings["source"] not in ("own", "cycling") or not self._outputs:
            self._outputs = self._names
        self.notices += whole.notes
        self.unused |= whole.unused
        self._saved = (
            inputs.model if use_saved and self._file and self.suits(inputs.model) else None
        )
        if self._saved is not None:
            self._adopt(self._saved)
        self._feed = whole.narrowed(self._outputs)

    def _adopt(self, model: lds.LDS) -> None:
        self._options |= {"n_x": model.n_x, "init": model}
        self.unused |= {"n_x", "init"}
        if model.columns is not None:
            self._outputs = list(model.columns)
            self.unused.add("columns")
            if others := [name for name in self._names if name not in self._outputs]:
                self.notices.append(f"Left out, as {self._file} does not use: {listing(others)}.")
        elif self.settings["source"] != "model":
            self.notices.append(
                f"{self._file} has no column names, so it is matched to "
                f"{listing(self._outputs)} in that order."
            )

    def mismatch(self, model: Any) -> str:
        if not isinstance(model, lds.LDS):
            return "It is not a model of series."
        if model.columns is None:
            count = len(self._outputs)
            sizes = f"It has {model.n_y} channels without names, and the data have {count}."
            return "" if model.n_y == count else sizes
        if absent := [name for name in model.columns if name not in self._names]:
            return f"It needs {listing(absent)}, and the data have {listing(self._names)}."
        return ""

    def _true_label(self) -> str:
        """The name of the model that generated the data."""
        return self._file if self.settings["source"] == "model" and self._file else "true model"

    def _call(self, function: str, data: str, *arguments: str) -> str:
        """Source text that calls ``function`` with the options."""
        options = dict(self._options)
        if self._saved is not None:
            del options["init"]
            arguments += (f"init={self._load}",)
        return call(function, data, *arguments, **options)
