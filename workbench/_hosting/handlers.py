"""The pages that the app's server adds to Voila's."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from jupyter_server.auth.decorator import allow_unauthenticated
from jupyter_server.auth.login import LoginFormHandler
from jupyter_server.base.handlers import JupyterHandler
from tornado.web import authenticated

from workbench.labs.kit.assets import plotly_gzipped

_PAGES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)


class TokenPage(LoginFormHandler):
    def _render(self, message: Any = None) -> None:
        page = _PAGES.get_template("token.html.j2")
        self.write(page.render(asking=True, refused=bool(message), xsrf=self.xsrf_token.decode()))


class LogoutPage(JupyterHandler):
    @allow_unauthenticated
    def get(self) -> None:
        self.identity_provider.clear_login_cookie(self)
        page = _PAGES.get_template("token.html.j2")
        self.write(page.render(has_token=self.login_available, home=self.base_url))


class PlotlyHandler(JupyterHandler):
    """plotly.js, for the app's page. Its URL holds the version, so the browser may keep it."""

    @authenticated
    def get(self) -> None:
        self.set_header("Content-Encoding", "gzip")
        self.set_header("Cache-Control", "private, max-age=31536000")
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.finish(plotly_gzipped())
