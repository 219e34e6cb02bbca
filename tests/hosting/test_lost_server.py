"""A page outlives its kernel, and then its server."""

import socket
import time
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.lab_page import LabPage
from tests.servers import WORKBENCH, free_port, running, wait_for

_UPGRADE = (
    "GET /api/kernels/{}/channels?session_id=tab HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    "Connection: Upgrade\r\nUpgrade: websocket\r\n"
    "Sec-WebSocket-Key: dGFi\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def reload(lab):
    with lab.page.expect_navigation():
        lab.button("Reload").click()
    lab.settle()


def test_an_idle_lab_is_culled_says_so_unasked_and_comes_back(page):
    with running([*WORKBENCH, "--no-browser", "--port", "0", "--idle-minutes", "0.3"]) as server:
        lab = LabPage(page, f"{server.url}?lab=online-ec")
        lab.set("m", 3)
        wait_for(lambda: not server.kernels())
        expect(page.locator(".wb-lost")).to_contain_text("The connection has ended")
        reload(lab)
        assert lab.value("m") == "3" and lab.step()


def test_a_lesson_whose_kernel_dies_says_so_whether_it_was_loading_or_open(page):
    with running([*WORKBENCH, "--no-browser", "--port", "0"]) as server:
        page.goto(server.url.replace("app.ipynb", "3-orthogonal-search.ipynb"), wait_until="commit")
        for moment in "starting", "executing":
            if moment == "executing":
                expect(page.locator("#loading_text")).to_contain_text("Executing")
            wait_for(server.kernels)[0].kill()
            expect(page.locator(".not-opened")).to_contain_text("its kernel stopped")
            assert "exception occurred" not in page.content()
            assert not server.kernels()
            with page.expect_navigation(wait_until="commit"):
                page.get_by_role("button", name="Reload").click()
        lab = LabPage(page)
        lab.set("d1", -2)
        server.kernels()[0].kill()
        expect(page.locator(".wb-lost")).to_contain_text("kernel stopped")
        reload(lab)
        assert lab.value("d1") == "-2" and len(server.kernels()) == 1
        assert "DeadKernelError" not in server.log.read_text()


def test_a_tab_that_leaves_as_it_connects_and_ctrl_c_in_a_cell_print_nothing(page):
    with running([*WORKBENCH, "--no-browser", "--port", "0", "--spare-kernels", "1"]) as server:
        log = server.log.open()
        page.goto(server.url.replace("app.ipynb", "paper-asos.ipynb"), wait_until="commit")
        expect(page.locator("#loading_text")).to_contain_text("Executing")
        [kernel] = [each for each in server.kernels() if "SCRIPT_NAME" in each.environ()]
        kernel_id = page.evaluate(
            "JSON.parse(document.getElementById('jupyter-config-data').textContent).kernelId"
        )
        kernel.suspend()  # The server waits for its answer before it opens a websocket.
        with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as tab:
            tab.sendall(_UPGRADE.format(kernel_id).encode())
            time.sleep(0.5)
        time.sleep(0.5)
        kernel.resume()
    with log:
        assert not log.read().partition("Ctrl-C stops it.")[2].strip()


def test_a_lesson_waits_for_its_stopped_server_and_keeps_its_labs_settings(page):
    command = [*WORKBENCH, "--no-browser", "--port", str(free_port())]
    with running(command) as server:
        lab = LabPage(page, server.url.replace("app.ipynb", "3-orthogonal-search.ipynb"))
        lab.set("d1", -2)
        lab.press("Play")
        page.locator("h1").scroll_into_view_if_needed()
        expect(page.locator(".wb")).not_to_be_in_viewport()
    expect(page.locator(".wb-lost")).to_contain_text("The connection has ended")
    expect(page.locator(".wb-lost")).to_be_in_viewport(ratio=1)
    expect(page.locator(".wb-primary")).to_have_text("Play")
    lab.button("Reload").click()
    expect(page.locator(".wb-lost")).to_contain_text("the server does not answer")
    with running(command):
        reload(lab)
        assert lab.value("d1") == "-2" and lab.step()


def test_pages_that_were_loading_when_the_server_stopped_say_so_and_reload(page):
    command = [*WORKBENCH, "--no-browser", "--port", str(free_port())]
    scripts, app = page.context.new_page(), page.context.new_page()
    with running(command) as server:
        lesson = server.url.replace("app.ipynb", "3-orthogonal-search.ipynb")
        # One has all its HTML, but not yet its scripts. The others are cut off halfway.
        scripts.route("**/voila.js", lambda route: route.abort())
        scripts.goto(lesson)
        page.goto(server.url.replace("app.ipynb", "paper-asos.ipynb"), wait_until="commit")
        expect(page.locator("#loading_text")).to_contain_text("Executing")
        app.goto(f"{server.url}?lab=orthogonal-search", wait_until="commit")
    for tab in page, scripts, app:
        expect(tab.get_by_role("alert")).to_contain_text("did not finish loading")
    expect(page.locator("#loading_text")).to_be_hidden()
    app.get_by_role("button", name="Reload").click()
    expect(app.get_by_role("alert")).to_contain_text("The server does not answer")
    with running(command):
        app.get_by_role("button", name="Reload").click()
        assert LabPage(app).step()
