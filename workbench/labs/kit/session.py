"""A lab's state: its settings, inputs, run and pin. It knows nothing of the page."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from workbench import data
from workbench._common.cancelling import checkpoint
from workbench.labs.kit.blueprint import Blueprint, Content, Panel, Run
from workbench.labs.kit.controls import Settings, Tabs
from workbench.labs.kit.drafts import Draft
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.pins import Pin
from workbench.labs.kit.wording import for_page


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
        self.on_restart: Callable[[], None] = lambda: None
        self._tentative = False

    def afresh(self) -> "Session":
        """Another session, at the start of a run with the same settings, inputs and pin."""
        other = Session(self.blueprint, {}, replace(self.inputs))
        other.settings, other.preset, other.pin = self.settings, self.preset, self.pin
        return other

    @property
    def run(self) -> Run:
        if self.last_run is None or not self.current:
            self.restart()
        assert self.last_run is not None
        return self.last_run

    def restart(self) -> None:
        self.current = False
        if not self._tentative:
            self.on_restart()  # First, so that the old run's work takes no time from the new one.
        checkpoint()
        self.inputs.options, self.inputs.preview = {}, ""
        text = self.settings.get("matrices") if self.settings.get("source") == "model" else ""
        self.inputs.draft = Draft.parse(text) if text else None
        self.last_run = self.blueprint.run(self.settings, self.inputs)
        self.current = True
        if self._tentative:
            self.on_restart()

    def change(self, changes: Settings) -> None:
        """Keep the settings even if they are refused: on a page, the next change may mend them."""
        self.settings = {**self.settings, **changes}
        if changes.get("matrices"):  # A lab holds one model of the user's: the latest.
            self.inputs.model, self.inputs.model_file = None, ""
        if self.current and all(self.blueprint.by_key[key].view for key in changes):
            self.run.settings = self.settings
        else:
            self.preset = ""
            self.restart()

    def change_or_keep(self, changes: Settings) -> None:
        """Like `change`, but a refusal leaves everything as it was."""
        before, inputs = (self.settings, self.preset, self.current), dict(vars(self.inputs))
        self._tentative = True
        try:
            self.change(changes)
        except BaseException:
            self.settings, self.preset, self.current = before
            vars(self.inputs).update(inputs)
            raise
        finally:
            self._tentative = False

    def choose_preset(self, name: str) -> None:
        preset = {preset.name: preset for preset in self.blueprint.presets}[name]
        self.change(self.blueprint.defaults | self.blueprint.parse(preset.settings))
        self.preset = name

    def open(self, upload: Upload) -> None:
        """Take a file of data, or a saved model.

        A model becomes the source, unless it suits the open data or those are the user's own.
        """
        if not upload.name.lower().endswith(".npz"):
            if self.blueprint.makes_models:
                raise ValueError(
                    "This lab opens only a saved model, which is an .npz file. Give data to the "
                    "Sequences lab or the Series lab."
                )
            fresh = self._without_file_choices()
            # A link that awaits its file has made its choices for it.
            if self.settings["source"] != "own" or self.inputs.data is not None:
                fresh |= self.blueprint.suit(upload, self.settings)
            self.inputs.data = upload
            self.change(fresh | {"source": "own"})
            return
        model = data.load(upload.open())
        if not isinstance(model, self.blueprint.models):
            raise ValueError(
                f"{upload.name} holds a saved {type(model).__name__}, which this lab cannot use. "
                "Open an LDS in the Series lab, an OnlineLDS in the Tracking lab, and a model of "
                "symbols in the Sequences lab."
            )
        if self.blueprint.makes_models:
            self.change(self.blueprint.parse({"matrices": model}))
            return
        self.inputs.model, self.inputs.model_file = model, upload.name
        source = self.settings["source"]
        own = source == "own" and self.inputs.data is not None
        stays = own or (self.current and self.run.suits(model))
        self.change(
            {"source": source if stays else "model", "matrices": "", **self.blueprint.adopt(model)}
        )

    def _without_file_choices(self) -> dict[str, Any]:
        """Defaults for what was chosen for earlier data. A link's choices await the first file."""
        source, had_file = self.settings["source"], self.inputs.data is not None
        return {
            control.key: control.default
            for control in self.blueprint.controls
            if (control.per_file or "own" in control.sources)
            and (had_file or (source != "own" and source in control.sources))
        }

    def forget_model(self) -> None:
        self.inputs.model, self.inputs.model_file = None, ""
        source = self.settings["source"]
        self.change({"source": self.blueprint.defaults["source"] if source == "model" else source})

    def pin_run(self) -> None:
        self.pin = Pin(self.settings, self.run.draw_all())

    def worded(self, message: str) -> str:
        """``message`` in the names of this lab's controls."""
        files = self.inputs.data_file, self.inputs.model_file
        return for_page(message, self.blueprint.by_key, files)

    def warnings(self) -> list[str]:
        """The run's warnings, after one for a saved model that cannot be used on its data."""
        run, model, file = self.run, self.inputs.model, self.inputs.model_file
        told = run.warnings()
        if file and self.settings["source"] != "model" and not run.suits(model):
            remedy = "To see the model by itself, set source='model'."
            told = [f"{file} is not used on these data. {run.mismatch(model)} {remedy}", *told]
        return list(map(self.worded, told))

    def status(self) -> str:
        return self.worded(self.run.status())

    def in_words(self, places: Collection[str] | None = None) -> str:
        """What the controls show, as one line: all of them, or those in these places."""
        inputs, shown = self.inputs, []
        for control in self.blueprint.controls:
            value, offered = self.settings[control.key], inputs.options.get(control.key)
            if offered and control.view and value not in offered:
                value = next(iter(offered))
            label = offered.get(value) if isinstance(offered, dict) else None
            idle = control.key in self.run.unused or (control.needs_model and not inputs.model_file)
            idle |= isinstance(control, Tabs)
            idle |= "own" in control.sources and value == control.default
            in_use = (places is None or control.place in places) and control.applies(self.settings)
            if in_use and not idle and (label := label or control.label(value)):
                shown.append(f"{control.name}: {label}")
        return " · ".join(shown)

    def panels(self, every_tab: bool = False) -> list[Panel]:
        """The blueprint's panels, with this run's own captions."""
        captions = self.run.captions_all() if every_tab else self.run.captions()
        return [replace(panel, **captions.get(panel.key, {})) for panel in self.blueprint.panels]

    def contents(self, every_tab: bool = False) -> Mapping[str, Content]:
        drawn = self.run.draw_all() if every_tab else self.run.draw()
        contents = {panel.key: drawn.get(panel.key) for panel in self.blueprint.panels}
        if self.pin is None:
            return contents
        return self.pin.beneath(contents, self.pin.label(self.blueprint, self.settings))
