"""The pages that the app's server adds to Voila's."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from jinja2 import Environment, FileSystemLoader
from jupyter_server.auth.decorator import allow_unauthenticated
from jupyter_server.auth.login import LoginFormHandler
from jupyter_server.base.handlers import JupyterHandler
from tornado.web import HTTPError, authenticated
from voila.tornado.handler import TornadoVoilaHandler

from workbench._hosting.channels import TabConnection
from workbench.labs.kit.assets import plotly_gzipped

_PAGES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)


def message_page(handler: JupyterHandler, kind: str, **values: Any) -> str:
    """A page that needs no kernel. On the way to the token page, theme= moves into next=."""
    asked = re.search(r"\btheme=[^&]*?(dark|light)", unquote(handler.request.query).lower())
    page = _PAGES.get_template("message.html.j2")
    return page.render(kind=kind, theme=asked and asked[1], home=handler.base_url, **values)


class TokenPage(LoginFormHandler):
    def _render(self, message: Any = None) -> None:
        xsrf = self.xsrf_token.decode()
        self.write(message_page(self, "token", refused=bool(message), xsrf=xsrf))


class LogoutPage(JupyterHandler):
    @allow_unauthenticated
    async def get(self) -> None:
        if self.login_available and self.current_user:
            visitor = self.current_user.username
            self.settings["identity_provider"].logged_out.add(visitor)
            self.identity_provider.clear_login_cookie(self)
            TabConnection.close_those_of(visitor)
            await self.settings["kernel_manager"].end_kernels_of(visitor)
        self.write(message_page(self, "logout", has_token=self.login_available))


class _SaysWhatIsMissing(JupyterHandler):
    def write_error(self, status_code: int, **details: Any) -> None:
        if status_code == 404:
            self.finish(message_page(self, "missing"))
        else:
            super().write_error(status_code, **details)


class NotebookPage(_SaysWhatIsMissing, TornadoVoilaHandler):
    """A notebook, as Voila renders it."""


class MissingPage(_SaysWhatIsMissing):
    async def prepare(self) -> None:  # type: ignore[override]
        raise HTTPError(404)


class PlotlyHandler(JupyterHandler):
    """plotly.js, for the app's page. Its URL holds the version, so the browser may keep it."""

    @authenticated
    def get(self) -> None:
        self.set_header("Content-Encoding", "gzip")
        self.set_header("Cache-Control", "private, max-age=31536000")
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.finish(plotly_gzipped())
