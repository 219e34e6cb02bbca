"""The widget that shows a session, and the messages that pass between the two."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any
from uuid import uuid4

import anywidget
import traitlets

from workbench._common.limits import UPLOAD_BYTES
from workbench.labs.kit import exports, frames, links
from workbench.labs.kit.assets import LAB_SCRIPTS, LAB_STYLES, plotly_gzipped, static
from workbench.labs.kit.blueprint import Job
from workbench.labs.kit.inputs import Receiver
from workbench.labs.kit.observers import Observers
from workbench.labs.kit.player import Player
from workbench.labs.kit.recorder import Recorder
from workbench.labs.kit.session import Session

# A page that is loaded again makes its labs in the same order, so this tells them apart.
_places = count()
# Download plays a run that has not moved, for this long at most.
_RECORDING_SECONDS = 20


class LabWidget(anywidget.AnyWidget):
    session: Session
    _esm = static(*LAB_SCRIPTS)
    _css = static(*LAB_STYLES)
    blueprint = traitlets.Dict().tag(sync=True)


class Page:
    """Every message from the browser becomes a command for the player, and ends in a frame."""

    def __init__(self, session: Session, link: links.Link | None = None) -> None:
        self._session = session
        self._hidden = link.hidden if link else ()
        self._notices = list(map(session.worded, link.notices)) if link else []
        self._alert = ""
        self._frames = frames.Frames()
        self._receiver = Receiver()
        self._handled: dict[str, int] = {}
        self._drawers: dict[str, str] = {}
        self._asked = False
        self._outline: object = None
        self._titles: list[str] = []
        self._following = False
        self._before_drag = session.settings
        self.observers = Observers()
        self.player = Player(self._draw, self._report, self._say_compiling)
        self._recorder = Recorder(session)
        session.on_restart = self._restarted
        blueprint = session.blueprint
        model_id = uuid4().hex
        self.widget = LabWidget(
            model_id=model_id,
            blueprint={
                **frames.describe(blueprint),
                "id": model_id,
                "place": next(_places),
                "lesson": blueprint.lesson,
                "actions": list(blueprint.actions.items()),
                "hidden": self._hidden,
                "uploadLimit": UPLOAD_BYTES if blueprint.models else 0,
                "hasModel": blueprint.has_model and bool(blueprint.models),
                "app": link is not None,
                **links.whereabouts(),
            },
        )
        self.widget.session = session
        self.widget.on_msg(self._receive)
        if not session.current:
            self.player.submit_restart(session.restart)  # While the browser loads its scripts.

    def changed(self) -> None:
        """Show a change that was made from Python."""
        self._alert, self._notices = "", []
        self.observers.notify()
        self.player.submit(lambda: None)

    def _restarted(self) -> None:
        self.player.cancel()
        self._recorder = Recorder(self._session)

    def _receive(self, _: object, message: dict[str, Any], buffers: Sequence[bytes]) -> None:
        if message["type"] == "taken":
            self.player.acknowledge(message["number"])
        elif message["type"] == "plotly":
            self.widget.send({"type": "plotly"}, [plotly_gzipped()])
        else:
            if self.player.compiler.compiling:  # It may have begun before the page was there.
                self._say_compiling(True)
            submit = self.player.submit_restart if self._restarts(message) else self.player.submit
            submit(partial(self._handle, message, buffers))

    def _restarts(self, message: dict[str, Any]) -> bool:
        """Whether a message is sure to replace the run."""
        if message["type"] != "set":
            return message["type"] in ("preset", "reset", "forget")
        blueprint = self._session.blueprint
        try:
            return not all(
                blueprint.by_key[key].view for key in blueprint.parse(message["changes"])
            )
        except ValueError:
            return False

    def _handle(self, message: dict[str, Any], buffers: Sequence[bytes]) -> None:
        session, player = self._session, self.player
        self._handled[message["view"]] = message["number"]
        match message:
            case {"type": "hello"}:
                self._frames = frames.Frames()
                if not session.current:
                    session.restart()
                return
            case {"type": "drawer", "name": name}:
                self._drawers[message["view"]], self._asked = name, True
                return
            case {"type": "download", "what": what}:
                self._alert = ""
                if what == "recording":
                    self._record(message["view"])
                else:
                    self._download(what, message.get("table", ""), message["view"])
                return
            case {"type": "chunk", "name": name, "size": size, "offset": offset}:
                upload = self._receiver.add(
                    name, size, offset, b"".join(buffers), message["pasted"]
                )
                if upload is None:
                    return
                session.open(upload)
            case {"type": "set", "changes": changes}:
                session.change(session.blueprint.parse(changes))
            case {"type": "drag", "handle": handle, "x": x, "y": y}:
                if message["first"]:
                    self._before_drag = session.settings
                changes = session.blueprint.drag(self._before_drag, handle, x, y)
                session.change(session.blueprint.parse(changes))
            case {"type": "preset", "name": name}:
                session.choose_preset(name)
            case {"type": "reset"}:
                session.restart()
            case {"type": "step"}:
                player.start(session.run.press_step(), queued=True)
            case {"type": "play"}:
                player.start(session.run.play())
            case {"type": "act", "action": action}:
                player.start(session.run.act(action), queued=action in session.blueprint.actions)
            case {"type": "pause"}:
                player.stop()
            case {"type": "pin"}:
                session.pin_run()
            case {"type": "unpin"}:
                session.pin = None
            case {"type": "forget"}:
                session.forget_model()
        if session.current:
            self._alert, self._notices = "", []
            self._following = True
            if not player.busy:
                self._tell()

    def _tell(self) -> None:
        """Notify the observers. While a job runs they are notified again with every frame."""
        self._following = self.player.busy
        self.observers.notify_from_page()

    def _download(self, what: str, table: str, view: str) -> None:
        session = self._session
        blueprint = session.blueprint
        name = "-".join([blueprint.key, *re.findall(r"\w+", table.lower())])
        if what == "npz":
            content = exports.model_file(session.run.model)
        elif table:
            if (found := session.run.tables().get(table)) is None:
                self._report(f"The run has moved on, and no longer has the table “{table}”.")
                return
            content = exports.table_file(found)
        elif what == "csv":
            content = exports.numbers_file(blueprint, session.contents())
        else:
            content = exports.page_file(session)
        self._send_file(f"{name}.{what}", content, view)

    def _record(self, view: str) -> None:
        """Send the run as the page has shown it. One that has not moved is played out of sight."""

        def send(recorder: Recorder) -> None:
            name = f"{self._session.blueprint.key}-recording.html"
            self._send_file(name, recorder.recording().html().encode(), view)

        def play() -> Job:
            recorder = Recorder(self._session.afresh())
            self._notices = [news := "Playing this run for its recording. Pause cancels that."]
            try:
                yield from recorder.perform(["Play"], _RECORDING_SECONDS)
                send(recorder)
            finally:
                self._notices = [each for each in self._notices if each != news]

        self._recorder.keep()
        if self._recorder.has_moved or self.player.busy:
            send(self._recorder)
        else:
            self.player.start(play())

    def _send_file(self, name: str, content: bytes, view: str) -> None:
        self.widget.send({"type": "file", "name": name, "view": view}, [content])

    def _table_titles(self) -> list[str]:
        """Tables can be long, so while a job runs they are made only if their titles may change."""
        run = self._session.run
        outline = run.outline()
        if self._asked or not self.player.busy or outline != self._outline:
            self._outline, self._titles = outline, list(run.tables())
        return self._titles

    def _report(self, sentence: str) -> None:
        self._alert = self._session.worded(sentence)
        self.widget.send({"type": "alert", "alert": self._alert})

    def _say_compiling(self, now: bool) -> None:
        self.widget.send({"type": "compiling", "now": now})

    def _draw(self) -> None:
        if not self._handled:  # No browser is looking.
            return
        if self._following:
            self._tell()
        session, inputs = self._session, self._session.inputs
        frame = {
            "type": "frame",
            "number": self.player.frame_number,
            "handled": self._handled,
            "leftOut": links.left_out(session.settings, inputs),
            "preview": inputs.preview,
            "pinned": session.pin is not None,
            "busy": self.player.busy,
            "current": session.current,
            "finished": False,
            "status": "Nothing can run until the message below is settled.",
            "notices": self._notices,
            "panels": {},
            "captions": {},
            "unused": [],
        }
        try:
            if session.current:
                run = session.run
                frame["panels"] = self._frames.changes(session.contents())
                frame |= (shown := frames.run_shown(session)) | {
                    "finished": run.finished,
                    "notices": self._notices + self.observers.notices + shown["notices"],
                }
                self._recorder.follow(self._frames.sent, shown, self.player.busy)
                if "code" in self._drawers.values():
                    frame["code"] = run.code()
                if "files" in self._drawers.values():
                    frame["tables"] = self._table_titles()
                self._asked = False
        finally:
            self.widget.send(frame | frames.settings_shown(session) | {"alert": self._alert})
