"""The limit on kernels: where it comes from, and what visitors meet on each side of it."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import pytest
from playwright.sync_api import expect

from tests.chromium import leave, offline_page
from tests.lab_page import LabPage, visit
from tests.servers import JUPYTER_URL, WORKBENCH, running, wait_for
from workbench._hosting.capacity import kernels_that_fit, memory_limit
from workbench._hosting.visits import HOLD_SECONDS
from workbench.cli import main

GB = 10**9
QUIETLY = ("--no-browser", "--port", "0")
LESSON = "3-orthogonal-search.ipynb"


def answer(url, data=None):
    try:
        with urlopen(Request(url, data), timeout=120) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


@pytest.mark.parametrize(
    ("memory", "files", "kernels"),
    [(8 * GB, 10240, 20), (8 * GB - 1, 10240, 19), (GB // 10, 10240, 1), (8 * GB, 256, 9)],
)
def test_the_default_limit_fits_the_memory_and_the_open_files(memory, files, kernels):
    assert kernels_that_fit(memory, files) == kernels


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        (None, {}, None),
        ("0::/", {"memory.max": "max"}, None),
        ("0::/", {"memory.max": "1000"}, 1000),
        ("0::/a/b", {"a/memory.max": "1000", "a/b/memory.max": "max", "c/memory.max": "5"}, 1000),
        ("4:memory:/docker/abc\n1:cpu:/", {"memory/memory.limit_in_bytes": "2000"}, 2000),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, None),
    ],
)
def test_a_containers_memory_counts_if_it_is_less_than_the_machines(tmp_path, groups, files, limit):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory_limit(tmp_path) == (limit or psutil.virtual_memory().total)


def test_a_limit_of_nothing_is_refused_from_the_flag_and_from_the_variable(monkeypatch, capsys):
    monkeypatch.setenv("WORKBENCH_MAX_KERNELS", "0")
    for arguments in [], ["--max-kernels", "0"]:
        with pytest.raises(SystemExit):
            main(arguments)
        assert "1 or more" in capsys.readouterr().err


def test_the_server_raises_a_macs_limit_on_open_files_and_says_how_many_tabs_fit():
    mac = "import resource as r; r.setrlimit(r.RLIMIT_NOFILE, (256, 2000))"
    code = f"{mac}; from workbench.cli import main; main({QUIETLY})"
    with running([sys.executable, "-c", code]) as server:
        assert psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_NOFILE) == (2000, 2000)
        assert f"{kernels_that_fit(memory_limit(), 2000)} at most" in server.log.read_text()


def test_a_full_server_lets_its_visitors_move_on_and_makes_a_newcomer_wait(browser):
    command = [*WORKBENCH, *QUIETLY, "--max-kernels", "2", "--spare-kernels", "3"]
    with (
        running(command) as server,
        offline_page(browser) as first,
        offline_page(browser) as second,
        offline_page(browser) as third,
    ):
        server.wait_for_spares(2)
        app, lesson = f"{server.url}?lab=orthogonal-search", server.url.replace("app.ipynb", LESSON)
        lab, reader = visit(first, app), visit(second, lesson)
        assert len(server.kernels()) == 2
        assert [answer(url)[0] for url in (app, lesson)] == [503, 503]
        third.goto(app)
        expect(third.get_by_role("alert")).to_contain_text("The server is full")

        for page in lab, reader:
            page.page.reload()
            assert answer(app)[0] == 503
            assert page.step()
        expect(third.get_by_role("alert")).to_contain_text("The server is full")

        leave(second)
        assert LabPage(third).step()
        assert len(server.kernels()) == 2
        assert "Traceback" not in server.log.read_text()


def test_a_tab_that_reloads_keeps_its_place_from_another_tab_of_its_browser(page):
    with running([*WORKBENCH, *QUIETLY, "--max-kernels", "1", "--token", "abc"]) as server:
        app = f"{server.origin}/voila/render/app.ipynb?lab=orthogonal-search"
        lab = visit(page, f"{app}&token=abc")
        page.reload()
        wait_for(lambda: not server.kernels() or page.locator(".wb").count())
        assert page.request.get(app).status == 503
        assert lab.step()
        assert "tab=" not in page.url


def test_the_limit_holds_for_a_rush_on_pages_and_for_jupyterlabs_own_kernels(tmp_path):
    command = [*WORKBENCH, "lessons", tmp_path, *QUIETLY, "--max-kernels", "2"]
    with running(command, JUPYTER_URL) as server, ThreadPoolExecutor(5) as pool:
        token = "?" + server.url.partition("?")[2]
        assert answer(f"{server.origin}/api/kernels{token}", b"{}")[0] == 201
        with urlopen(f"{server.origin}/voila/render/paper-asos.ipynb{token}") as left:
            next(line for line in left if b"voila_process(1," in line)
        wait_for(lambda: len(server.kernels()) == 1)
        time.sleep(HOLD_SECONDS + 1)
        rush = pool.map(answer, [f"{server.origin}/voila/render/app.ipynb{token}"] * 5)
        assert sorted(status for status, _ in rush) == [200, 503, 503, 503, 503]
        session = json.dumps({"path": LESSON, "type": "notebook"}).encode()
        for route, data in ("kernels", b"{}"), ("sessions", session):
            assert "The server is full" in answer(f"{server.origin}/api/{route}{token}", data)[1]
        assert len(server.kernels()) == 2
        assert "DeadKernelError" not in server.log.read_text()
        assert "without encryption" not in server.log.read_text()
