"""A page outlives its kernel, and then its server."""

from playwright.sync_api import expect

from tests.lab_page import LabPage
from tests.servers import WORKBENCH, free_port, running, wait_for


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
