"""The built site, served under a path prefix. Build it first: ``python -m docs.site``."""

import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from docs.site.manual import ROOT

PREFIX = "/some/course/"


@pytest.fixture(scope="session")
def built():
    folder = ROOT / "build" / "site"
    assert (folder / "index.html").exists(), "Build the site first: python -m docs.site"
    return folder


@pytest.fixture(scope="session")
def site(built):
    """The URL of its first page's folder. Nothing is served outside that, or compressed."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            inside = path.removeprefix(PREFIX) if path.startswith(PREFIX) else "outside"
            return super().translate_path(inside)

        def log_message(self, *_): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), lambda *a: Handler(*a, directory=built)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{PREFIX}"
        server.shutdown()
