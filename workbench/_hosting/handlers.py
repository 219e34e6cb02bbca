"""The pages that the app's server adds to Voila's."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from jupyter_server.auth.decorator import allow_unauthenticated
from jupyter_server.auth.login import LoginFormHandler
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from tornado.web import authenticated

from workbench._hosting.first_start import Compilation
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


class CompilingHandler(APIHandler):
    """Tells a page how far the first start has come, and puts the page's lab first."""

    def initialize(self, compilation: Compilation) -> None:
        self._compilation = compilation

    @authenticated
    def get(self) -> None:
        if re.fullmatch(r"[a-z-]{1,40}", lab := self.get_argument("lab", "")):
            self._compilation.ask_for(lab)
        self.finish(self._compilation.progress())


class PlotlyHandler(JupyterHandler):
    """plotly.js, for the app's page. Its URL holds the version, so the browser may keep it."""

    @authenticated
    def get(self) -> None:
        self.set_header("Content-Encoding", "gzip")
        self.set_header("Cache-Control", "private, max-age=31536000")
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.finish(plotly_gzipped())
