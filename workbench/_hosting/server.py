"""Voila, narrowed to the packaged notebooks."""

import logging
import signal
import socket
import threading
import webbrowser
from importlib.metadata import version
from typing import Any

from jinja2 import DictLoader, Environment
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop, PeriodicCallback
from tornado.web import RedirectHandler
from traitlets.config import Config
from voila.app import Voila
from voila.static_file_handler import AllowListFileHandler
from voila.tornado.contentshandler import VoilaContentsHandler
from voila.tornado.handler import TornadoVoilaHandler
from voila.tornado.treehandler import TornadoVoilaTreeHandler

from workbench._hosting import APP, NOTEBOOKS
from workbench._hosting.access import Access, bind
from workbench._hosting.first_start import compiling_in_background
from workbench._hosting.handlers import (
    LogoutPage,
    MissingPage,
    NotebookPage,
    PlotlyHandler,
    TokenPage,
)
from workbench._hosting.kernels import ThisPython, set_kernel_environment
from workbench._hosting.logins import Logins, cookie_secret
from workbench._hosting.pages import page_config
from workbench._hosting.visits import VisitorKernels

_DISCONNECTED_SECONDS = 300
_PLOTLY = f"voila/plotly-{version('plotly')}.js"


def serve(
    access: Access,
    port: int | None,
    open_browser: bool,
    base_url: str,
    spares: int,
    limit: int | None,
) -> None:
    """Serve the app until Ctrl-C, then shut down every kernel."""
    sockets = bind(access.host, port)
    set_kernel_environment()
    # These warn of Jupyter's own ping settings at every connection, and of each request from a
    # tab that has outlasted its login or its kernel.
    for name in "tornado.general", "tornado.application":
        logging.getLogger(name).setLevel(logging.ERROR)
    config = server_config(access)
    config.Voila.base_url = base_url
    config.SpareKernels.spares = spares
    if limit is not None:
        config.SpareKernels.limit = limit
    with compiling_in_background():
        server = _Server(access, sockets, config=config, open_browser=open_browser)
        server.initialize([])
        server.start()


def server_config(access: Access) -> Config:
    config = page_config()
    config.Voila.root_dir = str(NOTEBOOKS)
    config.Voila.token = access.token
    config.Voila.identity_provider_class = Logins
    if access.token:
        config.Voila.cookie_secret = cookie_secret(access.token)
    config.Voila.log_level = logging.ERROR
    # A voila.py that happens to lie in the current folder must not reconfigure the server.
    config.Voila.config_file_paths = []
    config.Voila.tornado_settings = {
        # Without a token, only local host names are answered, so no web page can pose as one.
        "allow_remote_access": bool(access.token),
        "plotly": _PLOTLY,
        "default_handler_class": MissingPage,
        # Jupyter's own error page needs files that Voila does not serve, and fails.
        "jinja2_env": Environment(loader=DictLoader({"error.html": "Error {{ status_code }}"})),
        # Tornado would log each try of a page that waits for room, with any token in its address.
        "log_function": lambda _: None,
    }
    config.VoilaConfiguration.kernel_spec_manager_class = ThisPython
    config.VoilaConfiguration.multi_kernel_manager_class = VisitorKernels
    config.SpareKernels.keep_spares = True
    config.NotebookNotary.db_file = ":memory:"

    idle = _DISCONNECTED_SECONDS if access.idle_minutes is None else 60 * access.idle_minutes
    config.MappingKernelManager.cull_idle_timeout = max(1, round(idle))
    config.MappingKernelManager.cull_interval = max(1, round(idle / 10))
    config.MappingKernelManager.cull_connected = access.idle_minutes is not None
    # Nobody is left to read what a closed tab's kernel sends.
    config.MappingKernelManager.buffer_offline_messages = False
    return config


class _Server(Voila):
    def __init__(self, access: Access, sockets: list[socket.socket], **traits: Any) -> None:
        super().__init__(**traits)
        self._access = access
        self._sockets = sockets
        self._app_path = f"{self.base_url}voila/render/{APP}"

    def init_handlers(self) -> list[Any]:
        """Voila's routes, without its file browser and Jupyter's login. The root is the app."""
        unwanted = [TornadoVoilaTreeHandler, VoilaContentsHandler, AllowListFileHandler]
        unwanted += [route[1] for route in self.identity_provider.get_handlers()]
        base = self.base_url
        return [
            (f"{base}?", RedirectHandler, {"url": self._app_path, "permanent": False}),
            (f"{base}login", TokenPage),
            (f"{base}logout", LogoutPage),
            (f"{base}{_PLOTLY}", PlotlyHandler),
            *(
                (path, NotebookPage if handler is TornadoVoilaHandler else handler, *options)
                for path, handler, *options in super().init_handlers()
                if handler not in unwanted
            ),
        ]

    def listen(self) -> None:
        self.ioloop = IOLoop.current()
        # With xheaders, a proxy can say that the visitor's connection is encrypted.
        HTTPServer(self.app, xheaders=True).add_sockets(self._sockets)
        self.ioloop.add_callback(self.kernel_manager.refill)
        # On Windows, Ctrl-C does not wake a loop that has nothing to do.
        PeriodicCallback(lambda: None, 250).start()
        # A second Ctrl-C must not cut short the shutting down of kernels.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, self._handle_signal_stop)
        url = self._access.url(self._sockets[0].getsockname()[1], self._app_path)
        room = f"Tabs open at once: {self.kernel_manager.limit} at most (--max-kernels)."
        print(
            f"The workbench is at {url}\n{self._access.notice()}\n{room} Ctrl-C stops it.",
            flush=True,
        )
        if self.open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        try:
            self.ioloop.start()
        finally:
            self.stop()

    def _handle_signal_stop(self, sig: int, frame: object) -> None:
        self.ioloop.asyncio_loop.call_soon_threadsafe(self._stop_once)  # type: ignore[attr-defined]

    def _stop_once(self) -> None:
        if self._sockets:
            self._sockets = []
            self.ioloop.stop()
