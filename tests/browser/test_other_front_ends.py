"""A lab on a page that is not ours: under plain Voila, in an editor, or in Jupyter Notebook."""

import json
import sys
from contextlib import closing

import nbformat
import pytest
from playwright.sync_api import expect

from tests.lab_page import visit
from tests.servers import free_port, running
from workbench.labs.kit.assets import static

LOCAL_APP = "http://127.0.0.1:8866/voila/render/app.ipynb?m=3"
HERE = "http://localhost/me/"


@pytest.mark.parametrize(
    ("path", "config", "link"),
    [
        ("editor/tree/view.html", None, LOCAL_APP),
        ("lab/tree/notebooks/1.ipynb", "/me/", f"{HERE}voila/render/notebooks/app.ipynb?m=3"),
        ("notebooks/week/1.ipynb", "/me/", f"{HERE}voila/render/week/app.ipynb?m=3"),
    ],
)
def test_a_link_uses_the_pages_server_only_if_that_is_jupyter(page, path, config, link):
    data = json.dumps({"baseUrl": config})
    html = f'<script id="jupyter-config-data" type="application/json">{data}</script>'
    page.route(
        "**", lambda route: route.fulfill(body=html * bool(config), content_type="text/html")
    )
    page.goto(HERE + path)
    page.add_script_tag(content=static("links.js"))
    assert page.evaluate("shareUrl({ besideApp: true }, 'm=3')") == link


@pytest.mark.parametrize(("own", "other"), [(8866, 8867), (8867, 8866)])
def test_under_plain_voila_links_and_their_advice_avoid_voilas_own_port(page, own, other):
    page.route(
        "**", lambda route: route.fulfill(body="<body data-voila>", content_type="text/html")
    )
    page.goto(f"http://localhost:{own}/")
    page.add_script_tag(content=static("dom.js", "links.js"))
    assert page.evaluate("shareUrl({}, 'm=3')") == LOCAL_APP.replace("8866", str(other))
    assert f"workbench --port {other}" in page.evaluate("adviceOnLinks({}).textContent")


@pytest.mark.slow
def test_under_plain_voila_a_lab_shows_prints_links_to_the_app_and_reloads(browser, tmp_path):
    code = """from workbench.labs import OnlineECLab
lab = OnlineECLab()
lab.observe(lambda lab: print(lab.result.seen))
lab"""
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), tmp_path / "mine.ipynb"
    )
    (tmp_path / "app.ipynb").touch()  # As in the lessons' folder.
    command = [sys.executable, "-m", "voila", "mine.ipynb", "--no-browser", f"--port={free_port()}"]
    # Plain Voila asks other machines for a font. This browser cannot reach them.
    with (
        running(command, r"http://localhost:\d+/", cwd=tmp_path) as server,
        closing(browser.new_context()) as context,
    ):
        lab = visit(page := context.new_page(), server.url)
        lab.step()
        expect(page.get_by_text("Printed: 6")).to_be_visible()
        assert lab.link().startswith(LOCAL_APP.partition("?")[0])
        expect(page.locator(".wb-drawer")).to_contain_text("workbench --port 8866")
        expect(page.locator(".wb-head").get_by_text("workbench --port 8866")).to_be_visible()
        expect(page.locator(".wb-lesson")).to_have_attribute("target", "_blank")
        assert page.locator(".wb-lesson").get_attribute("href").startswith("http://127.0.0.1:8866/")
        lab.set("m", 3)
        server.kernels()[0].kill()
        expect(page.locator(".wb-lost")).to_contain_text("kernel stopped")
        with page.expect_navigation():
            lab.button("Reload").click()
        lab.settle()
        assert lab.value("m") == "3"
