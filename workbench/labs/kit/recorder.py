"""Makes a recording of a session: of what its page shows, or of a script that it is put through."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

from workbench._common import background
from workbench._common.checks import whole_number
from workbench.labs.kit import frames
from workbench.labs.kit.blueprint import Blueprint, Job, Move
from workbench.labs.kit.controls import Choices, Tabs
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.recording import DATA_BYTES, Recording, assemble
from workbench.labs.kit.reel import Reel, Still
from workbench.labs.kit.session import Session

_ENDLESS_SECONDS = 6.0
# Work that sets no pace of its own gets a frame this often.
_FRAME_SECONDS = 0.05
# How long Play rests on the end of a move, and on each of a few Steps.
_REST_SECONDS = 1.0
_FEW_STEPS = 12


def record(
    session: Session,
    script: Sequence[Move] | None = None,
    *,
    panels: Sequence[str] | None = None,
    seconds: float | None = None,
    limit: int = DATA_BYTES,
) -> Recording:
    """Put ``session`` through ``script``, or else Play. It moves on as it would on a page."""
    if seconds is not None and not (isinstance(seconds, Real) and seconds > 0):
        raise ValueError(f"seconds must be a positive number, not {seconds!r}.")
    recorder = Recorder(session, panels)
    token = background.outdated.set(over := threading.Event())
    try:
        for _ in recorder.perform(["Play"] if script is None else script, seconds):
            pass
        return recorder.recording(limit)
    finally:
        over.set()  # Ends the work that a pause has left in the background.
        background.outdated.reset(token)


def record_preset(blueprint: Blueprint, name: str, limit: int = DATA_BYTES) -> Recording:
    """Follow the preset's script, or else step it a few times and play it."""
    session = Session(blueprint, {}, Inputs())
    session.choose_preset(name)
    (script,) = (preset.script for preset in blueprint.presets if preset.name == name)
    # A Step of the race is an iteration of EM, which can take long.
    usual: list[Move] = ["Play"] if session.run.endless else [5, "Play"]
    return record(session, script or usual, limit=limit)


class Recorder:
    """Keeps a reel of the run, and a shorter one for each tab that the run did not open."""

    def __init__(self, session: Session, panels: Sequence[str] | None = None) -> None:
        self._session = session
        self._chosen = None if panels is None else _panel_keys(session.blueprint, panels)
        tabs = [each for each in session.blueprint.controls if isinstance(each, Tabs)]
        self._tabs = tabs[0] if tabs else None
        self._reel = Reel()
        self._asides: list[Reel] = []
        self._opened: set[str] = set()
        self._did = ""
        self._seconds: float | None = None

    @property
    def has_moved(self) -> bool:
        """Whether the run has gone on. A change of view leaves the status line as it was."""
        return len({still.state["status"] for still in self._reel.stills}) > 1

    def follow(self, panels: Mapping[str, frames.Drawn], shown: dict[str, Any], busy: bool) -> None:
        """Take a frame that a page has drawn."""
        if not busy or self._reel.wants_next():
            still = self._still(panels, shown)
            self._reel.add(still if busy else replace(still, hold=_REST_SECONDS / 2, marked=True))

    def keep(self, hold: float = 0.0, marked: bool = True) -> None:
        """Draw the session as it is now, on a tab that has a chosen panel if any does."""
        if not self._shows_chosen():
            for tab in [*self._offered_tabs(), self._tab()]:
                self._open(tab)
                if self._shows_chosen():
                    break
        panels = frames.as_text(self._session.contents())
        still = self._still(panels, frames.run_shown(self._session))
        self._reel.add(replace(still, hold=hold, marked=marked))

    def perform(self, script: Sequence[Move], seconds: float | None) -> Iterator[None]:
        """A job that makes these moves. All are checked before the first is made."""
        if isinstance(script, str) or not isinstance(script, Sequence):
            raise ValueError(f"script must be a list, such as [5, 'Play'], not {script!r}.")
        self._seconds = seconds
        moves = [self._read(move) for move in script]
        self.keep(_REST_SECONDS / 2)
        for did, move in moves:
            self._did = did if len(moves) > 1 else ""
            yield from self._follow_job(move() or ())
            self.keep(_REST_SECONDS)
        self._did = ""
        for _ in self._other_tabs():
            self.keep()
            if "Play" in script:
                yield from self._follow_job(self._play())
                self.keep()

    def recording(self, limit: int = DATA_BYTES) -> Recording:
        asides, opened = list(self._asides), set(self._opened)
        for _ in self._other_tabs():
            self.keep()
        takes = [reel.stills for reel in (self._reel, *self._asides)]
        self._asides, self._opened = asides, opened  # A page's run goes on, and may be asked again.
        return assemble(self._session.blueprint, takes, self._chosen, limit)

    def _still(self, panels: Mapping[str, frames.Drawn], shown: dict[str, Any]) -> Still:
        """It holds nothing of the user's but what is on show: no preview, and no closed list."""
        session = self._session
        state = shown | frames.settings_shown(session)
        state["options"] = {
            key: self._on_show(key, offered) for key, offered in state["options"].items()
        }
        state |= {"tab": self._tab(), "did": self._did, "inWords": session.in_words()}
        self._opened.add(state["tab"])
        kept = {key: panels[key] for key in self._chosen or panels}
        return Still(kept, {name: frames.to_json(value) for name, value in state.items()})

    def _on_show(self, key: str, offered: list[tuple[str, str]]) -> Sequence[tuple[object, str]]:
        control, value = self._session.blueprint.by_key.get(key), self._session.settings.get(key)
        if isinstance(control, Tabs | Choices) or len(offered) < 2:
            return offered
        chosen = value if isinstance(value, tuple) else (str(value),)
        # The blank keeps the list one of several choices, which is what the page shows.
        return [*([each for each in offered if each[0] in chosen] or offered[:1]), (None, "")]

    def _read(self, move: Move) -> tuple[str, Callable[[], Job | None]]:
        """A move in the page's words, and the function that makes it."""
        session, blueprint = self._session, self._session.blueprint
        if isinstance(move, Mapping):
            changes = blueprint.parse(move)
            controls = [(blueprint.by_key[key], value) for key, value in changes.items()]
            words = ", ".join(f"{each.name}: {each.label(value)}" for each, value in controls)
            return words, partial(session.change, changes)
        if isinstance(move, Integral):
            return "Step", partial(self._steps, whole_number("A number of steps", move, 0))
        named: dict[str, tuple[str, Callable[[], Job | None]]] = {
            "Step": ("Step", partial(self._steps, 1)),
            "Play": ("Play", self._play),
            "Reset": ("Reset", session.restart),
            "Pin run": ("Pin run", session.pin_run),
        }
        for action, label in blueprint.actions.items():
            named[label] = label, partial(self._act, action)
        for panel in blueprint.panels:
            if panel.action:
                named[panel.key] = panel.action, partial(self._act, panel.key)
        for preset in blueprint.presets:
            named[preset.name] = preset.name, partial(session.choose_preset, preset.name)
        if not isinstance(move, str) or move not in named:
            raise ValueError(
                f"A script cannot hold {move!r}. It takes a number of steps, a dict of settings, "
                f"or one of {', '.join(map(repr, named))}."
            )
        return named[move]

    def _steps(self, count: int) -> Job:
        for _ in range(count):
            if self._session.run.finished:
                return
            for _ in self._session.run.step():
                pass
            yield _REST_SECONDS if count <= _FEW_STEPS else 0.0

    def _act(self, action: str) -> None:
        for _ in self._session.run.act(action):
            pass

    def _play(self) -> Job:
        run = self._session.run
        end = time.monotonic() + (self._seconds or math.inf)
        if run.endless and self._seconds is None:
            end = time.monotonic() + _ENDLESS_SECONDS
        for hold in run.play():
            yield hold
            if time.monotonic() > end:
                return

    def _follow_job(self, job: Job) -> Iterator[None]:
        due = time.monotonic() + _FRAME_SECONDS
        for hold in job:
            if hold is not None or time.monotonic() > due:
                if hold == _REST_SECONDS or self._reel.wants_next():
                    self.keep(hold or 0.0, marked=hold == _REST_SECONDS)
                due = time.monotonic() + _FRAME_SECONDS
            yield None

    def _offered_tabs(self) -> list[str]:
        if self._tabs is None:
            return [""]
        return list(self._session.inputs.options.get(self._tabs.key, self._tabs.options))

    def _tab(self) -> str:
        """The open tab. As on the page, one that is not on offer shows as the first."""
        offered = self._offered_tabs()
        asked = self._tabs and self._session.settings[self._tabs.key]
        return asked if asked in offered else offered[0]

    def _open(self, tab: str) -> None:
        if self._tabs:
            self._session.change({self._tabs.key: tab})

    def _shows_chosen(self) -> bool:
        if not (self._chosen and self._tabs):
            return True
        return any(map(self._session.contents().get, self._chosen))

    def _other_tabs(self) -> Iterator[None]:
        """Open each tab that has no frame yet, with a reel of its own, and then go back."""
        if self._tabs is None:
            return
        main, back = self._reel, self._session.settings[self._tabs.key]
        try:
            for tab in self._offered_tabs():
                if tab in self._opened:
                    continue
                self._open(tab)
                if self._shows_chosen():
                    self._reel = Reel()
                    self._asides.append(self._reel)
                    yield None
        finally:
            self._reel = main
            self._open(back)


def _panel_keys(blueprint: Blueprint, names: Sequence[str]) -> list[str]:
    keys = {name: each.key for each in blueprint.panels for name in (each.title, each.key)}
    asked = [names] if isinstance(names, str) else list(names)
    if not asked or any(name not in keys for name in asked):
        known = ", ".join(f"{each.key!r} ({each.title})" for each in blueprint.panels)
        raise ValueError(f"panels cannot be {names!r}. Choose among {known}.")
    return list(dict.fromkeys(keys[name] for name in asked))
