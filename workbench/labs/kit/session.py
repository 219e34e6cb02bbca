"""A lab's state: its settings, inputs, run and pin. It knows nothing of the page."""

import gc
from collections.abc import Mapping
from typing import Any

from workbench import data
from workbench.labs.kit.blueprint import Blueprint, Content, Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.pins import Pin


class Session:
    """When settings cannot work, the last run is kept but is no longer ``current``."""

    def __init__(self, blueprint: Blueprint, settings: Settings, inputs: Inputs) -> None:
        self.blueprint = blueprint
        self.settings: Settings = blueprint.defaults | blueprint.parse(settings)
        self.inputs = inputs
        self.last_run: Run | None = None
        self.current = False
        self.pin: Pin | None = None
        self.preset = ""

    @property
    def run(self) -> Run:
        if self.last_run is None or not self.current:
            self.restart()
        assert self.last_run is not None
        return self.last_run

    def restart(self) -> None:
        self.current = False
        self.inputs.options, self.inputs.preview = {}, ""
        replaces = self.last_run is not None
        self.last_run = self.blueprint.run(self.settings, self.inputs)
        self.current = True
        if replaces and self.blueprint.models:
            # The old run's arrays hang in reference cycles, which Python is in no hurry to free.
            gc.collect()

    def restarts(self, changes: Settings) -> bool:
        controls = self.blueprint.by_key
        return not self.current or any(not controls[key].view for key in changes)

    def change(self, changes: Settings) -> None:
        self.settings = {**self.settings, **changes}
        if self.restarts(changes):
            self.preset = ""
            self.restart()
        else:
            self.run.settings = self.settings

    def choose_preset(self, name: str) -> None:
        preset = {preset.name: preset for preset in self.blueprint.presets}[name]
        self.change(self.blueprint.defaults | self.blueprint.parse(preset.settings))
        self.preset = name

    def open(self, upload: Upload) -> None:
        """Take a file of data, or a saved model. A model that suits the data is used on them."""
        if not upload.name.lower().endswith(".npz"):
            self.inputs.data = upload
            self.change({"source": "own"})
            return
        model = data.load(upload.open())
        if not isinstance(model, self.blueprint.models):
            raise ValueError(
                f"{upload.name} holds a saved {type(model).__name__}, which this lab cannot use. "
                "Open an LDS in the Series lab, and a model of symbols in the Sequences lab."
            )
        self.inputs.model, self.inputs.model_file = model, upload.name
        suits = self.current and self.run.suits(model)
        self.change({"source": self.settings["source"] if suits else "model"})

    def forget_model(self) -> None:
        self.inputs.model, self.inputs.model_file = None, ""
        source = self.settings["source"]
        self.change({"source": self.blueprint.defaults["source"] if source == "model" else source})

    def pin_run(self) -> None:
        self.pin = Pin(self.settings, self.run.draw())

    def contents(self) -> Mapping[str, Content]:
        contents: Mapping[str, Any] = self.run.draw()
        if self.pin is None:
            return contents
        return self.pin.beneath(contents, self.pin.label(self.blueprint, self.settings))
