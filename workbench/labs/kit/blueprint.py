"""What a lab declares: its page, and a run under fixed settings."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from workbench.labs.kit.controls import Choice, Choices, Control, Settings
from workbench.labs.kit.grid import MATRICES
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.plots.theme import Figure

# A job works in slices, between which it can be paused. A slice yields None to go straight on,
# or a number of seconds: then its frame is shown, for at least that long, before the next.
Job = Iterable[float | None]

# A panel holds a figure, or HTML in which users' text is already escaped. None hides it.
Content = Figure | str | None

# A number of Steps; a button, a preset or a panel's key; or settings to change.
Move = int | str | Mapping[str, Any]

_INSTRUCTION = re.compile(r"(?:^|(?<=\. ))(?:Click|Drag|Type|Download|Bootstrap) ")


@dataclass(frozen=True)
class Panel:
    """A card, ``span`` twelfths wide. A click in it sets the two settings named in ``click``."""

    key: str
    title: str
    hint: str
    span: int = 6
    height: int = 200
    click: tuple[str, str] | None = None
    action: str = ""
    # A click opens the link at its place in ``layout.links``, which holds rows of queries.
    opens: bool = False

    @property
    def caption(self) -> str:
        """The hint without its instructions, which come last: for a picture or a recording."""
        return _INSTRUCTION.split(self.hint)[0].strip()


@dataclass(frozen=True)
class Preset:
    """``script`` is what its recording does, where a few Steps and Play would miss the point."""

    name: str
    watch: str
    settings: Settings
    script: tuple[Move, ...] = ()


class Run:
    """One run. Making it must be quick, and must leave something to draw."""

    # Whether Play goes on until it is paused.
    endless = False

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        self.settings = settings
        self.notices: list[str] = []
        # The keys of the controls that do nothing in this run. The page hides them.
        self.unused: set[str] = set()

    @property
    def finished(self) -> bool:
        return False

    @property
    def result(self) -> Any:
        """What the lab hands to the next cell."""
        raise NotImplementedError

    @property
    def model(self) -> Any:
        """What Download saves."""
        return None

    def step(self) -> Job:
        raise NotImplementedError

    def press_step(self) -> Job:
        """The page's Step, which may end before the step's work does. Python's waits for it."""
        return self.step()

    def play(self) -> Job:
        raise NotImplementedError

    def act(self, action: str) -> Job:
        """Answer one of the blueprint's ``actions``, or the button of the panel of that key."""
        raise NotImplementedError

    def mismatch(self, model: Any) -> str:
        """A sentence on why a saved model cannot be used on this run's data, or "" if it can."""
        return "It was made for other data."

    def suits(self, model: Any) -> bool:
        return model is not None and not self.mismatch(model)

    def status(self) -> str:
        raise NotImplementedError

    def warnings(self) -> list[str]:
        return self.notices

    def draw(self) -> Mapping[str, Content]:
        raise NotImplementedError

    def draw_all(self) -> Mapping[str, Content]:
        """Also the panels of the tabs that are not open: for the HTML file, and for a pin."""
        return self.draw()

    def captions(self) -> Mapping[str, Mapping[str, Any]]:
        """For any panel, a "title", "hint", "span" or "height" in place of the blueprint's."""
        return {}

    def captions_all(self) -> Mapping[str, Mapping[str, Any]]:
        """Those that go with `draw_all`."""
        return self.captions()

    def tables(self) -> Mapping[str, pd.DataFrame]:
        """What Download offers as CSV files: tidy tables by their titles, the main one first."""
        return {}

    def outline(self) -> object:
        """Something quick to compute that changes whenever a job changes the tables' titles."""
        return None

    def code(self) -> str:
        """A script on the public API that reaches this run's present state."""
        raise NotImplementedError


@dataclass(frozen=True)
class Blueprint:
    key: str
    title: str
    sentence: str
    lesson: str
    controls: tuple[Control, ...]
    panels: tuple[Panel, ...]
    presets: tuple[Preset, ...]
    run: Callable[[Settings, Inputs], Run]
    actions: Mapping[str, str] = field(default_factory=dict)
    folded: tuple[str, ...] = ()
    # The classes of saved model that the lab can open. Empty if it takes no files.
    models: tuple[type, ...] = ()
    # What a function in ``extra=`` takes and returns. Empty if the lab takes none.
    extra: str = ""
    # The settings that a saved model brings with it when it is uploaded.
    adopt: Callable[[Any], Settings] = lambda model: {}
    # Those that a file of data brings, given the present ones.
    suit: Callable[[Upload, Settings], Settings] = lambda upload, settings: {}
    # Those that put a handle at (x, y), given the settings before the move and the handle's place
    # in its figure's ``layout.handles``.
    drag: Callable[[Settings, int, float, float], Settings] = lambda settings, handle, x, y: {}
    # Whether a run has a model for Download to offer.
    has_model: bool = True

    def __post_init__(self) -> None:
        """A lab that opens a saved model also takes one from a link."""
        if self.models and MATRICES.key not in self.by_key:
            object.__setattr__(self, "controls", (*self.controls, MATRICES))

    def extended(self, extra: Any) -> "Blueprint":
        """This blueprint, with the user's own methods among the options of its controls."""
        if not self.extra:
            raise ValueError("Only RaceLab and SequencesLab take extra=.")
        if not isinstance(extra, Mapping) or not all(
            name and isinstance(name, str) and callable(each) for name, each in extra.items()
        ):
            raise ValueError(f"extra= maps names to functions, as in {{'mine': f}}. {self.extra}")
        controls = self.by_key
        for key, control in controls.items():
            if isinstance(control, Choice) and control.extras:
                for name in extra.keys() & control.options.keys():
                    raise ValueError(f"The name {name!r} in extra= is taken. Choose another.")
                ticked = isinstance(control, Choices)
                controls[key] = replace(
                    control,
                    options=control.options | {name: name for name in extra},
                    default=(*control.default, *extra) if ticked else control.default,
                )
        return replace(self, controls=tuple(controls.values()))

    @property
    def by_key(self) -> dict[str, Control]:
        return {control.key: control for control in self.controls}

    @property
    def makes_models(self) -> bool:
        """Such a lab has matrices by default. It takes no data, and any model as its matrices."""
        return bool(self.defaults.get("matrices"))

    @property
    def defaults(self) -> dict[str, Any]:
        return {control.key: control.default for control in self.controls}

    def parse(self, changes: Settings) -> dict[str, Any]:
        controls = self.by_key
        for key in changes.keys() - controls.keys():
            raise ValueError(f"This lab has no setting {key!r}. It has {', '.join(controls)}.")
        parsed = {key: controls[key].parse(value) for key, value in changes.items()}
        return {"source": "model"} | parsed if parsed.get("matrices") else parsed
