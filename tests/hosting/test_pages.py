"""What the command adds to Voila's pages: spare kernels, the token page, themes and keys."""

import time

import psutil
import pytest
from playwright.sync_api import expect

from tests.chromium import leave, offline_page
from tests.hosting.environments import compile_kernels
from tests.lab_page import PATIENCE, LabPage, visit
from tests.servers import AS_FOR_USERS, JUPYTER_URL, WORKBENCH, running, wait_for
from workbench._hosting.first_start import READY
from workbench.labs.catalogue import LESSONS

TOKEN = "for-the-class"
QUIETLY = ("--no-browser", "--port", "0")
LESSON = list(LESSONS)[2]


@pytest.fixture(scope="module")
def server():
    compile_kernels()
    with running([*WORKBENCH, *QUIETLY, "--token", TOKEN], env=AS_FOR_USERS) as server:
        yield server


def test_a_later_start_says_that_the_kernels_are_ready(server):
    assert READY in server.log.read_text()
    assert "Compiling" not in server.log.read_text()


def test_each_visitor_gets_a_spare_kernel_of_their_own_with_their_links_settings(server, browser):
    waiting = server.wait_for_spares()
    memory = waiting[0].memory_full_info()
    print(f"A spare kernel: USS {memory.uss // 10**6} MB, RSS {memory.rss // 10**6} MB")
    with offline_page(browser) as first, offline_page(browser) as second:
        labs = [
            visit(page, f"{server.url}&lab=online-ec&seed={seed}")
            for seed, page in enumerate([first, second], 7)
        ]
        assert set(waiting) <= set(server.kernels())
        seeds = [lab.page.locator("[data-key=seed] input").input_value() for lab in labs]
        assert seeds == ["7", "8"]
        untouched = labs[0].text("status")
        labs[1].step()
        assert labs[0].text("status") == untouched
    # It was the spares that served the two pages, for they end with them.
    assert not psutil.wait_procs(waiting, 60)[1]
    assert not set(server.wait_for_spares()) & set(waiting)
    assert "Traceback" not in server.log.read_text()


def test_a_lab_opens_though_the_spares_have_been_killed(server, page):
    for kernel in server.wait_for_spares():
        kernel.kill()
    lab = visit(page, f"{server.url}&lab=orthogonal-search")
    assert lab.step()


def test_a_spare_outlasts_the_idle_limit_and_then_serves_a_visitor(page):
    command = [*WORKBENCH, *QUIETLY, "--idle-minutes", "0.2", "--spare-kernels", "1"]
    with running(command) as server:
        [spare] = server.wait_for_spares(1)
        time.sleep(15)
        assert server.kernels() == [spare]
        visit(page, f"{server.url}?lab=orthogonal-search").step()
        assert spare in server.kernels()
        wait_for(lambda: spare not in server.kernels(), 90)


def test_the_token_page_names_the_workbench_and_logging_out_leads_back_to_it(server, page):
    page.goto(server.url.replace(f"token={TOKEN}", "lab=online-ec&seed=5"))
    expect(page.locator("h1")).to_have_text("OOM and LDS workbench")
    assert "Ask whoever shared the link" in page.inner_text("body")
    assert "jupyter" not in page.inner_text("body").lower()
    for token in "a guess", TOKEN:
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Open").click()
        expect(page.get_by_text("not the right one")).to_have_count(int(token != TOKEN))
    LabPage(page).settle()
    assert page.locator("[data-key=seed] input").input_value() == "5"
    leave(page)
    assert page.goto(f"{server.origin}/logout").status == 200
    page.get_by_role("link", name="Open the workbench").click()
    expect(page.get_by_label("Token")).to_be_visible()


@pytest.mark.parametrize(
    ("prefers", "query", "dark"),
    [("dark", "", True), ("dark", "&theme=light", False), ("light", "&theme=dark", True)],
)
def test_a_lesson_has_the_right_theme_and_hears_page_down(server, page, prefers, query, dark):
    page.emulate_media(color_scheme=prefers)
    lesson = LabPage(page, server.url.replace("app.ipynb", LESSON) + query)
    ink = page.locator("h1").first.evaluate("node => getComputedStyle(node).color")
    assert ("255, 255, 255" in ink) == dark
    onward = page.locator(".jp-MarkdownCell a[href*='.ipynb']").last.get_attribute("href")
    assert onward.partition("?")[2] == query.lstrip("&")
    page.keyboard.press("PageDown")
    page.wait_for_function("document.querySelector('h1').getBoundingClientRect().top < -300")
    expect(page.locator(".jp-RenderedPlotly .cartesianlayer").first).to_be_attached()
    page.wait_for_timeout(1500)  # plotly takes its snapshots after it has drawn.
    assert lesson.errors == []


@pytest.mark.parametrize("shown", ["Running", "Executing"])
def test_a_lesson_that_is_left_while_it_loads_leaves_no_kernel(server, page, shown):
    spares = server.wait_for_spares()
    page.goto(server.url.replace("app.ipynb", "paper-asos.ipynb"), wait_until="commit")
    for leave_it in lambda: page.reload(wait_until="commit"), page.close:
        expect(page.locator("#loading_text")).to_contain_text(shown)
        leave_it()
    wait_for(lambda: set(server.kernels()) == set(spares), 20)
    assert "Traceback" not in server.log.read_text()


def test_reload_and_back_return_to_the_readers_place_and_a_link_to_the_top(server, page):
    def top():
        return page.locator(".jp-MarkdownCell h2").last.bounding_box()["y"]

    url = server.url.replace("app.ipynb", LESSON)
    lesson = LabPage(page, url)
    page.locator(".jp-MarkdownCell h2").last.evaluate("node => node.scrollIntoView()")
    page.wait_for_timeout(500)
    place = top()
    for come_back in page.reload, lambda: (page.goto(server.url), page.go_back()):
        come_back()
        lesson.settle()
        wait_for(lambda: abs(top() - place) < 5, 10)
    page.mouse.move(20, 400)
    page.mouse.wheel(0, -300)
    wait_for(lambda: abs(top() - place - 300) < 5, 10)
    LabPage(page, url)
    expect(page.locator("h1")).to_be_in_viewport()


@pytest.mark.parametrize(
    "path", ["lesson-3", "voila/render/3.ipynb", "voila/render/app", "voila/tree"]
)
def test_a_wrong_address_says_so_and_leads_to_the_workbench(server, page, path):
    assert page.goto(f"{server.origin}/{path}?token={TOKEN}").status == 404
    expect(page.get_by_role("alert")).to_have_text("There is no page at this address.")
    expect(page.get_by_role("link", name="Open the workbench")).to_have_attribute("href", "/")


@pytest.mark.parametrize(("prefers", "theme"), [("light", "dark"), ("dark", "light")])
@pytest.mark.parametrize("path", ["voila/render/app.ipynb", "login", "logout", "nowhere"])
def test_the_token_page_and_its_kind_take_the_links_theme(server, page, path, prefers, theme):
    page.emulate_media(color_scheme=prefers)
    for query, expected in ("", prefers), (f"?lab=series&theme={theme}", theme):
        page.goto(f"{server.origin}/{path}{query}")
        ink = page.locator("h1").evaluate("node => getComputedStyle(node).color")
        assert ("255, 255, 255" in ink) == (expected == "dark")


def test_a_theme_in_the_link_is_never_copied_into_the_page(server, page):
    assert "<b>" not in page.request.get(f'{server.url}&theme="><b>').text()


def test_the_lessons_jupyterlab_asks_no_news_and_its_voila_pages_work_offline(page, tmp_path):
    compile_kernels()
    # A redirected stream on Windows is cp1252, which cannot hold this folder's name.
    command = [*WORKBENCH, "lessons", tmp_path / "уроки", *QUIETLY]
    with running(command, JUPYTER_URL, env={"PYTHONIOENCODING": "cp1252"}) as server:
        page.goto(server.url)
        expect(page.locator(".jp-DirListing-itemText").first).to_be_visible(timeout=PATIENCE)
        page.wait_for_timeout(4000)
        expect(page.get_by_text("Jupyter news")).to_have_count(0)
        page.goto(f"{server.origin}/lab/tree/app.ipynb")
        expect(page.locator(".jp-RenderedMarkdown")).to_contain_text("run the cell below")
        page.on("dialog", lambda dialog: dialog.accept())
        LabPage(page, f"{server.origin}/voila/render/{LESSON}")
        expect(page.locator("mjx-container").first).to_be_visible()
        assert "$" not in page.locator(".jp-MarkdownCell").first.inner_text()
        assert READY in server.log.read_text()
        assert "DeprecationWarning" not in server.log.read_text()
