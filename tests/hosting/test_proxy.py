"""The classroom behind nginx, with TLS and a path prefix, configured as the docs say."""

import io
import shlex
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.chromium import leave
from tests.hosting.environments import compile_kernels, documented, output
from tests.lab_page import LabPage, visit
from tests.servers import WORKBENCH, free_port, running, wait_for

TOKEN = "for-the-class"


@pytest.fixture(scope="module")
def classroom():
    compile_kernels()
    options = shlex.split(documented("sh", "--base-url").replace("SECRET", TOKEN))[1:]
    with running([*WORKBENCH, *options, "--port", "0"]) as server:
        yield server


@pytest.fixture(scope="module")
def front(classroom, tmp_path_factory):
    """The address that the class is given."""
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    output(
        "openssl", *certificate.split(), "-keyout=workbench.key", "-out=workbench.crt", cwd=folder
    )
    site = documented("nginx", "proxy_pass")
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl", str(folder))
    site = site.replace("http://127.0.0.1:8866", classroom.origin)
    scratch = [f"{kind}_temp_path {folder};" for kind in _TEMPORARY]
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr notice; events {{}}\n"
        f"http {{ access_log off; {' '.join(scratch)}\n{site}}}"
    )
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with running([nginx, "-e", "stderr", "-c", folder / "nginx.conf"], r"nginx/[\d.]+"):
        yield f"https://localhost:{port}/workbench/"


_TEMPORARY = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"


def test_a_whole_job_goes_through_the_proxy(classroom, front, page, tmp_path):
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket.url))
    page.goto(f"{front}?token={TOKEN}")
    page.locator("a[href$='lab=series']").click()
    lab = LabPage(page)
    lab.settle()
    file = io.BytesIO()
    np.savetxt(file, np.random.default_rng(0).normal(size=(50_000, 2)), delimiter=",")
    assert file.tell() > 2**21  # nginx refuses a request of over 1 MiB.
    (tmp_path / "mine.csv").write_bytes(file.getvalue())
    lab.upload(tmp_path / "mine.csv")
    lab.step()
    assert lab.link().startswith(f"{front}voila/render/app.ipynb?lab=series")
    assert TOKEN not in lab.link()
    assert sockets
    assert all(url.startswith(front.replace("https", "wss")) for url in sockets)
    [login] = [cookie for cookie in page.context.cookies() if cookie["name"].startswith("username")]
    assert (login["secure"], login["path"]) == (True, "/workbench/")
    leave(page)
    wait_for(lambda: not classroom.kernels())
    assert "Traceback" not in classroom.log.read_text()


def test_a_share_link_asks_for_the_token_and_then_opens_its_lab(front, page):
    page.goto(f"{front}voila/render/app.ipynb?lab=online-ec&seed=5")
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Open").click()
    LabPage(page).settle()
    expect(page.locator("[data-key=seed] input")).to_have_value("5")
    assert page.url.startswith(front)
    assert visit(page, page.url).step()
