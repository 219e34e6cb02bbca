"""How Voila renders a page, whether it runs alone or inside a Jupyter server, as on Binder."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from tornado.websocket import WebSocketClosedError
from traitlets.config import Config
from voila.handler import VoilaHandler

from workbench._hosting.spares import SpareKernels

# The second folder has what a lesson's figures share with those of the labs.
_TEMPLATES = [str(Path(__file__).parents[1] / f) for f in ("_hosting/templates", "labs/kit/static")]


class _PromptConnection(ZMQChannelsWebsocketConnection):
    """Sends a kernel's messages at once. By default TCP holds a small one back for up to 40 ms."""

    def connect(self) -> Any:
        self.websocket_handler.set_nodelay(True)
        return super().connect()

    def write_message(self, *message: Any, **options: Any) -> None:
        """A tab may close while its kernel still sends. That is no error to log."""
        with suppress(WebSocketClosedError):
            sent = self.websocket_handler.write_message(*message, **options)
            sent.add_done_callback(lambda done: done.cancelled() or done.exception())


def page_config() -> Config:
    """Pages that need no network, serve no files, and end their kernel when the tab closes."""
    config = Config()
    for server in config.Voila, config.ServerApp:
        server.kernel_websocket_connection_class = _PromptConnection
    config.VoilaExporter.template_file = "offline.html.j2"
    config.VoilaConfiguration.allow_template_override = "NO"
    # The page itself reads theme=. Voila would copy it into the HTML unescaped.
    config.VoilaConfiguration.allow_theme_override = "NO"
    config.VoilaConfiguration.file_allowlist = []
    config.VoilaConfiguration.prelaunch_hook = _prepare
    config.VoilaConfiguration.page_config_hook = _adjust
    # A class that arrives together starts its kernels together.
    config.VoilaExecutor.startup_timeout = 300
    return config


def extension_config() -> Config:
    """The same pages from a Jupyter server. The first visit to the app starts a spare kernel."""
    config = page_config()
    config.ServerApp.kernel_manager_class = SpareKernels
    config.SpareKernels.spares = int(os.environ.get("WORKBENCH_SPARE_KERNELS", 1))
    return config


def _adjust(page: dict[str, Any], settings: dict[str, Any], **_: Any) -> dict[str, Any]:
    # As an extension, Voila would fetch MathJax from a CDN, though it has one of its own.
    page = page | {"fullMathjaxUrl": None, "mathjaxConfig": None}
    # By this the labs know that they are a page of their own, and not a cell in JupyterLab.
    page["frontend"] = "voila"
    page["plotly"] = settings.get("plotly")
    return page


def _prepare(request: VoilaHandler, **_: Any) -> None:
    # Voila has no setting for a template that lies outside Jupyter's data folders.
    request.template_paths += [each for each in _TEMPLATES if each not in request.template_paths]
    # A closing tab asks for its kernel to be shut down, and is refused without this cookie.
    request.xsrf_token  # noqa: B018 - reading it sets the cookie
