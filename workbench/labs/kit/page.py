"""The widget that shows a session, and the messages that pass between the two."""

import gzip
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import anywidget
import traitlets

from workbench._common.limits import UPLOAD_BYTES
from workbench.labs.kit import exports, links
from workbench.labs.kit.assets import plotly_js, static
from workbench.labs.kit.frames import Frames
from workbench.labs.kit.inputs import Receiver, Upload
from workbench.labs.kit.player import Player
from workbench.labs.kit.session import Session


class _Widget(anywidget.AnyWidget):
    _esm = static(
        "dom.js",
        "links.js",
        "controls.js",
        "files.js",
        "fitting.js",
        "legend.js",
        "plot.js",
        "share.js",
        "lab.js",
    )
    _css = static("base.css", "lab.css", "panels.css")
    blueprint = traitlets.Dict().tag(sync=True)


class Page:
    """Every message from the browser becomes a command for the player, and ends in a frame."""

    def __init__(self, session: Session, link: links.Link | None = None) -> None:
        self._session = session
        self._hidden = link.hidden if link else ()
        self._notices = link.notices if link else []
        self._alert = ""
        self._frames = Frames()
        self._receiver = Receiver()
        self._handled: dict[str, int] = {}
        self.player = Player(self._draw, self._report)
        blueprint = session.blueprint
        self.widget = _Widget(
            blueprint={
                "title": blueprint.title,
                "sentence": blueprint.sentence,
                "lesson": blueprint.lesson,
                "controls": [control.describe() for control in blueprint.controls],
                "panels": [asdict(panel) for panel in blueprint.panels],
                "presets": {preset.name: preset.watch for preset in blueprint.presets},
                "actions": list(blueprint.actions.items()),
                "folded": blueprint.folded,
                "hidden": self._hidden,
                "uploadLimit": UPLOAD_BYTES if blueprint.models else 0,
                "app": link is not None,
                **links.whereabouts(),
            }
        )
        self.widget.on_msg(self._receive)
        if not session.current:
            self.player.submit(session.restart)  # While the browser loads its scripts.

    def refresh(self) -> None:
        """Show a change that was made from Python."""
        self.player.submit(lambda: None)

    def _receive(self, _: object, message: dict[str, Any], buffers: Sequence[bytes]) -> None:
        if message["type"] == "taken":
            self.player.acknowledge()
        elif message["type"] == "plotly":
            self.widget.send({"type": "plotly"}, [gzip.compress(plotly_js(), compresslevel=4)])
        else:
            self.player.submit(partial(self._handle, message, buffers))

    def _handle(self, message: dict[str, Any], buffers: Sequence[bytes]) -> None:
        session, player = self._session, self.player
        self._handled[message["view"]] = message["number"]
        if message["type"] != "hello" and session.current:
            self._alert, self._notices = "", []
        match message:
            case {"type": "hello"}:
                self._frames = Frames()
                if not session.current:
                    session.restart()
            case {"type": "set", "changes": changes}:
                parsed = session.blueprint.parse(changes)
                if session.restarts(parsed):
                    self._interrupt()
                session.change(parsed)
            case {"type": "preset", "name": name}:
                self._interrupt()
                session.choose_preset(name)
            case {"type": "reset"}:
                self._interrupt()
                session.restart()
            case {"type": "step"}:
                player.start(session.run.step())
            case {"type": "play"}:
                player.start(session.run.play())
            case {"type": "act", "action": action}:
                player.start(session.run.act(action))
            case {"type": "pause"}:
                player.stop()
            case {"type": "pin"}:
                session.pin_run()
            case {"type": "unpin"}:
                session.pin = None
            case {"type": "chunk", "name": name, "size": size, "offset": offset}:
                self._open(self._receiver.add(name, size, offset, b"".join(buffers)))
            case {"type": "forget"}:
                self._interrupt()
                session.forget_model()
            case {"type": "code"}:
                self.widget.send({"type": "code", "code": session.run.code()})
            case {"type": "download", "what": what}:
                self._download(what)

    def _interrupt(self) -> None:
        self.player.stop()
        self._alert = ""

    def _open(self, upload: Upload | None) -> None:
        if upload is not None:
            self._interrupt()
            self._session.open(upload)

    def _download(self, what: str) -> None:
        session = self._session
        blueprint = session.blueprint
        if what == "npz":
            content = exports.model_file(session.run.model)
        elif what == "csv":
            content = exports.numbers_file(blueprint, session.contents())
        else:
            content = exports.page_file(blueprint, session.contents(), session.run.status())
        self.widget.send({"type": "file", "name": f"{blueprint.key}.{what}"}, [content])

    def _report(self, sentence: str) -> None:
        self._alert = sentence
        self.widget.send({"type": "alert", "alert": sentence})

    def _draw(self) -> None:
        if not self._handled:  # No browser is looking.
            return
        session, inputs = self._session, self._session.inputs
        frame = {
            "type": "frame",
            "handled": self._handled,
            "settings": session.settings,
            "query": links.to_query(session.blueprint, session.settings),
            "preset": session.preset,
            "options": inputs.options,
            "preview": inputs.preview,
            "file": inputs.data.name if isinstance(inputs.data, Upload) else "",
            "modelFile": inputs.model_file,
            "pinned": session.pin is not None,
            "busy": self.player.busy,
            "current": session.current,
            "finished": False,
            "status": "Nothing can run until the message below is settled.",
            "notices": self._notices,
            "panels": {},
        }
        try:
            if session.current:
                run = session.run
                frame |= {
                    "panels": self._frames.changes(session.contents()),
                    "finished": run.finished,
                    "status": run.status(),
                    "notices": self._notices + run.warnings(),
                }
        finally:
            self.widget.send(frame | {"alert": self._alert})
