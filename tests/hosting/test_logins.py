"""A browser's cookie, across logouts, restarts, and changes of token or base URL."""

import stat

import pytest
from playwright.sync_api import expect

from tests.chromium import offline_page
from tests.lab_page import visit
from tests.servers import WORKBENCH, free_port, running, wait_for
from workbench._hosting.logins import cookie_secret

LAB = "lab=orthogonal-search"


def test_the_secret_needs_both_the_token_and_a_private_key(tmp_path, monkeypatch):
    def secret(folder, token):
        monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / folder))
        return cookie_secret(token)

    assert secret("here", "a") == secret("here", "a")
    assert len({secret("here", "a"), secret("here", "b"), secret("elsewhere", "a")}) == 3
    [key] = (tmp_path / "here").iterdir()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    key.write_bytes(b"")
    secret("here", "a")
    assert len(key.read_bytes()) == 32
    unwritable = f"here/{key.name}/below"
    assert secret(unwritable, "a") != secret(unwritable, "a")


@pytest.fixture
def serve(tmp_path):
    command = [*WORKBENCH, "--no-browser", "--port", str(free_port()), "--token"]
    return lambda *more: running([*command, *more], env={"JUPYTER_RUNTIME_DIR": str(tmp_path)})


def test_a_login_outlasts_a_restart_and_a_new_base_url_but_not_a_new_token(serve, page):
    def is_let_in(server):
        login = server.url.partition("voila/")[0] + "login"
        return page.request.get(login, max_redirects=0).status == 302

    with serve("old") as server:
        assert not is_let_in(server)
        page.goto(f"{server.origin}/login?token=old")
        expect(page.locator(".wb-front")).to_be_visible()
        old = page.context.cookies()
    for more in (), ("--base-url", "/class/"):
        with serve("old", *more) as server:
            assert is_let_in(server)
    with serve("new", "--base-url", "/class/") as server:
        assert not is_let_in(server)
        page.context.add_cookies(old)
        assert visit(page, f"{server.url}&{LAB}").step()


def test_logging_out_ends_that_browsers_tabs_and_no_others(serve, browser, page):
    with serve("secret") as server, offline_page(browser) as neighbour:
        other = visit(neighbour, f"{server.url}&{LAB}")
        kept = server.kernels()
        lab = visit(page, server.url.replace("app.ipynb", "3-orthogonal-search.ipynb"))
        assert "secret" not in page.url
        cookies = page.context.cookies()
        page.request.get(f"{server.origin}/logout")
        wait_for(lambda: server.kernels() == kept)
        expect(page.locator(".wb-lost")).to_contain_text("you logged out")
        page.context.add_cookies(cookies)
        lab.button("Reload").click()
        expect(page.get_by_label("Token")).to_be_visible()
        assert other.step()
        assert not server.log.read_text().partition("Ctrl-C stops it.")[2].strip()
