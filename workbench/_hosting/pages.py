"""How Voila renders a page, whether it runs alone or inside a Jupyter server, as on Binder."""

import os
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from traitlets.config import Config
from voila.handler import VoilaHandler

from workbench._hosting.channels import TabConnection
from workbench._hosting.kernels import TRANSPORT_ENCRYPTION
from workbench._hosting.visits import Visit, VisitorKernels, before_cell, current_visit

# The second folder has what a lesson's figures share with those of the labs.
_TEMPLATES = [str(Path(__file__).parents[1] / f) for f in ("_hosting/templates", "labs/kit/static")]


def page_config() -> Config:
    """Pages that need no network, serve no files, and end their kernel when the tab closes."""
    config = Config()
    for server in config.Voila, config.ServerApp:
        server.kernel_websocket_connection_class = TabConnection
    config.MappingKernelManager.transport_encryption = TRANSPORT_ENCRYPTION
    config.VoilaExporter.template_file = "offline.html.j2"
    config.VoilaConfiguration.allow_template_override = "NO"
    # The page itself reads theme=. Voila would copy it into the HTML unescaped.
    config.VoilaConfiguration.allow_theme_override = "NO"
    config.VoilaConfiguration.file_allowlist = []
    config.VoilaConfiguration.prelaunch_hook = _prepare
    config.VoilaConfiguration.page_config_hook = _adjust
    # A class that arrives together starts its kernels together.
    config.VoilaExecutor.startup_timeout = 300
    config.VoilaExecutor.on_cell_start = before_cell
    # Voila's own advice names flags that whoever reads the page cannot give.
    config.VoilaExecutor.cell_error_instruction = "To see why, run this notebook in JupyterLab."
    return config


def extension_config() -> Config:
    """The same pages from a Jupyter server. The first visit to the app starts a spare kernel."""
    config = page_config()
    config.ServerApp.kernel_manager_class = VisitorKernels
    config.SpareKernels.spares = int(os.environ.get("WORKBENCH_SPARE_KERNELS", 1))
    if limit := os.environ.get("WORKBENCH_MAX_KERNELS"):
        config.SpareKernels.limit = int(limit)
    return config


def _adjust(page: dict[str, Any], settings: dict[str, Any], **_: Any) -> dict[str, Any]:
    # As an extension, Voila would fetch MathJax from a CDN, though it has one of its own.
    page = page | {"fullMathjaxUrl": None, "mathjaxConfig": None}
    page["plotly"] = settings.get("plotly")
    return page


def _prepare(request: VoilaHandler, notebook: NotebookNode, **_: Any) -> None:
    current_visit.set(Visit(request, notebook))
    # Voila has no setting for a template that lies outside Jupyter's data folders.
    request.template_paths += [each for each in _TEMPLATES if each not in request.template_paths]
    # A closing tab asks for its kernel to be shut down, and is refused without this cookie.
    request.xsrf_token  # noqa: B018 - reading it sets the cookie
