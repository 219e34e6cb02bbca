"""One server with a token and many visitors, on the loopback address."""

import json
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from uuid import uuid4

import pytest
from playwright.sync_api import expect
from websocket import create_connection

from tests.chromium import leave, offline_page
from tests.hosting.environments import ROOT, compile_kernels
from tests.lab_page import PATIENCE, LabPage, visit
from tests.servers import WORKBENCH, running, wait_for
from workbench.labs.kit import player

TOKEN = "for-the-class"
COMMAND = [*WORKBENCH, "--no-browser", "--port", "0", "--token", TOKEN]
# Ten spinners, drawn without a graphics card, would take the whole machine.
NO_SPINNER = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("* { animation: none !important }");
    document.adoptedStyleSheets.push(sheet);
}"""


@pytest.fixture(scope="module")
def classroom():
    compile_kernels()
    with running(COMMAND) as server:
        yield server


def fetch(server, path, method="GET", token=TOKEN):
    """The status and the body, with the path sent as typed and no redirect followed."""
    with closing(HTTPConnection(server.origin.removeprefix("http://"), timeout=120)) as connection:
        connection.request(method, path, headers={"Authorization": f"token {token}"})
        response = connection.getresponse()
        return response.status, response.read()


def open_lab(server, page, query):
    """The process of the kernel behind the page."""
    before = set(server.kernels())
    visit(page, f"{server.url}&{query}")
    [kernel] = set(server.kernels()) - before
    return kernel


def busy_share(process, seconds=2):
    start = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return (sum(process.cpu_times()[:2]) - start) / seconds


@pytest.mark.parametrize("token", ["", "a-guess"])
def test_without_the_token_no_kernel_starts(classroom, token):
    assert fetch(classroom, "/voila/render/app.ipynb", token=token)[0] in (302, 403)
    assert not classroom.kernels()


def test_ten_visitors_at_once_each_have_their_own_run(classroom, browser):
    with ExitStack() as stack:
        pages = [stack.enter_context(offline_page(browser)) for _ in range(10)]
        for seed, page in enumerate(pages):
            page.add_init_script(NO_SPINNER)
            page.evaluate("url => { location = url }", f"{classroom.url}&lab=online-ec&seed={seed}")
        labs = [LabPage(page) for page in pages]
        for lab in labs:
            lab.settle()
        wait_for(lambda: len(classroom.kernels()) == 10)
        kernels = classroom.kernels()

        untouched = labs[0].text("status")
        for lab in labs[1:]:
            lab.press("+100")
        assert labs[0].text("status") == untouched
        labs[0].press("+100")
        said = [lab.step() for lab in labs]
        assert len(set(said)) > 1
        links = [lab.link() for lab in labs]
        assert all(f"seed={seed}" in link and TOKEN not in link for seed, link in enumerate(links))

        # The last visitor's run is the one that they would have had alone.
        labs[-1].press("Reset")
        labs[-1].press("+100")
        assert labs[-1].step() == said[-1]
        assert [lab.text("alert") for lab in labs] == [""] * 10
        sizes = [kernel.memory_full_info().uss // 10**6 for kernel in kernels]
        print(f"Memory of each visitor's kernel, in MB: {sizes}")
        for page in pages:
            leave(page)
        wait_for(lambda: not classroom.kernels())
    assert "Traceback" not in classroom.log.read_text()


def test_a_lab_opens_on_a_computer_that_stalls_while_it_starts(classroom, page):
    page.add_init_script("""{
        const original = URL.createObjectURL;
        URL.createObjectURL = (blob) => {
            if (blob.type === "text/javascript" && !sessionStorage.stalled) {
                sessionStorage.stalled = "once";
                for (const end = Date.now() + 3000; Date.now() < end; );
            }
            return original(blob);
        };
    }""")
    visit(page, f"{classroom.url}&lab=orthogonal-search").step()


def test_a_visitor_cannot_run_code(classroom, page, tmp_path):
    visit(page, f"{classroom.url}&lab=orthogonal-search")
    kernel = json.loads(page.locator("#jupyter-config-data").text_content())["kernelId"]
    url = f"{classroom.origin.replace('http', 'ws')}/api/kernels/{kernel}/channels?token={TOKEN}"
    trace = tmp_path / "ran"
    requests = {
        "execute_request": {"code": f"open({str(trace)!r}, 'w')", "silent": False},
        "complete_request": {"code": "open('", "cursor_pos": 6},
        "kernel_info_request": {},
    }
    with closing(create_connection(url, timeout=60)) as channel:
        for kind, content in requests.items():
            header = {"msg_id": uuid4().hex, "msg_type": kind, "session": "s", "version": "5.3"}
            message = {"header": header, "parent_header": {}, "metadata": {}, "content": content}
            channel.send(json.dumps(message | {"channel": "shell"}))
        # The kernel answers in order, and the last request is one that is let through.
        replies = []
        while "kernel_info_reply" not in replies:
            replies.append(json.loads(channel.recv())["msg_type"])
    assert not {"execute_reply", "complete_reply"} & set(replies)
    assert not trace.exists()


@pytest.mark.parametrize(
    "path",
    [
        *("/api/contents", "/voila/api/contents/", "/voila/tree", "/api/kernels", "/api/terminals"),
        *("/voila/files/app.ipynb", "/files/app.ipynb", "/voila/files/../pyproject.toml"),
        *("/voila/render/../pyproject.toml", "/voila/render/..%2Fpyproject.toml"),
        f"/voila/static/{'../' * 12}{ROOT}/pyproject.toml",
        f"/voila/templates/lab/static/{'../' * 12}{ROOT}/pyproject.toml",
        f"/voila/labextensions/{'../' * 12}{ROOT}/pyproject.toml",
        f"/voila/api/themes/{'../' * 12}{ROOT}/pyproject.toml",
    ],
    ids=lambda path: path.replace(str(ROOT), "").replace("../" * 12, ".."),
)
def test_a_visitor_cannot_list_or_read_files(classroom, path):
    code, body = fetch(classroom, path)
    assert code != 200
    assert b"[build-system]" not in body


def test_a_playing_lab_stops_when_its_tab_dies_without_a_word(classroom, browser):
    with closing(browser.new_context()) as context:
        page = context.new_page()
        page.route("**/voila/api/shutdown/*", lambda route: route.abort())
        page.add_init_script("navigator.sendBeacon = () => false")
        kernel = open_lab(classroom, page, "lab=online-ec&speed=200")
        LabPage(page).press("Play")
        expect(page.get_by_role("button", name="Pause")).to_be_visible(timeout=PATIENCE)
        playing = kernel.num_threads()
    wait_for(lambda: kernel.num_threads() < playing, 4 * player.PATIENCE)
    assert busy_share(kernel) < 0.02


def test_an_idle_kernel_is_culled_though_its_tab_is_open(page):
    with running([*COMMAND, "--idle-minutes", "0.25"]) as server:
        kernel = open_lab(server, page, "lab=orthogonal-search")
        wait_for(lambda: kernel not in server.kernels(), 90)
