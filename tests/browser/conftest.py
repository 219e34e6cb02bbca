"""A real browser, a real app and a real JupyterLab, all on the loopback address."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.servers import JUPYTER_URL, WORKBENCH, free_port, running


@dataclass(frozen=True)
class JupyterLab:
    """Open a notebook in ``folder`` at ``f"{url}lab/tree/{name}?token={token}"``."""

    url: str
    token: str
    folder: Path


@pytest.fixture(scope="session")
def voila():
    """The URL to which ``app.ipynb``, or a lesson's name, is added."""
    with running([*WORKBENCH, "--no-browser", "--port", "0"]) as server:
        yield server.url.removesuffix("app.ipynb")


@pytest.fixture(scope="session")
def jupyterlab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jupyterlab")
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "-y"),
        *("--ip=127.0.0.1", f"--port={free_port()}", "--expose-app-in-browser"),
        "--ServerApp.kernel_spec_manager_class=workbench._hosting.kernels.ThisPython",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with running(command, JUPYTER_URL, cwd=folder) as server:
        yield JupyterLab(f"{server.origin}/", server.url.partition("token=")[2], folder)
