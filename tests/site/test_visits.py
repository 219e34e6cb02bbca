"""The built site in Chromium, under a path prefix, with no other host in reach."""

import re
from contextlib import contextmanager
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from tests.accessibility import violations
from tests.chromium import launched, offline_page
from workbench.labs import catalogue

PHONE = {"width": 375, "height": 667}
ONE_OF_EACH = [
    "index.html",
    "labs/online-ec.html",
    "notebooks/3-orthogonal-search.html",
    "docs/api-series.html",
    "reference/workbench.lds.html",
    "search.html?q=kalman",
]


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


@contextmanager
def visit(chromium, url, size=None, **options):
    """A script's error or a missing file fails the test."""
    with offline_page(chromium, **options) as page:
        faults = []
        page.on("pageerror", faults.append)
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        if size:
            page.set_viewport_size(size)
        page.goto(url)
        yield page
        assert not faults


def show_all(page):
    for embed in page.locator(".wb-embed").all():
        embed.scroll_into_view_if_needed()
        expect(embed.locator(".main-svg:visible").first).to_be_visible()


def loaded(page):
    entries = "['navigation', 'resource'].flatMap((kind) => performance.getEntriesByType(kind))"
    return dict(page.evaluate(f"{entries}.map((each) => [each.name, each.transferSize])"))


def test_the_first_screen_has_a_lab_that_plays(chromium, site):
    with visit(chromium, site) as page:
        expect(page.get_by_role("button", name="Pause")).to_be_visible()
        expect(page.locator(".wb-count")).not_to_have_text(re.compile("^[12] of"))
        expect(page.locator(".site-hero")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("key", catalogue.LABS)
def test_a_labs_page_loads_at_most_3_mb_and_one_recording(chromium, site, built, key):
    with visit(chromium, f"{site}labs/{key}.html") as page:
        show_all(page)
        sizes = loaded(page)
        (recording,) = [name for name in sizes if "/recordings/" in name]
        files = page.locator(".site-presets a").evaluate_all("all => all.map(a => a.dataset.src)")
    # A link can ask for any preset first.
    largest = max((built / "labs" / file).stat().st_size for file in files)
    assert 1_000_000 < sum(sizes.values()) - sizes[recording] + largest <= 3_000_000


def test_choosing_a_preset_changes_the_recording_and_the_live_link(chromium, site):
    with visit(chromium, f"{site}labs/online-ec.html") as page:
        show_all(page)
        page.get_by_role("link", name="Too short a memory").click()
        expect(page.locator(".wb-main > .wb-watch")).to_contain_text("about ten symbols")
        assert "&forgetting=0.9&" in unquote(page.locator(".site-way").get_attribute("href"))
        page.get_by_role("button", name="Step", exact=True).click()
        expect(page.locator(".wb-count")).to_have_text(re.compile("^2 of"))
        page.reload()
        expect(page.locator(".site-presets [aria-current]")).to_have_text("Too short a memory")


def test_a_links_settings_choose_a_preset_or_else_go_to_the_live_lab(chromium, site):
    with visit(chromium, f"{site}labs/online-ec.html?lab=online-ec&forgetting=0.9") as page:
        expect(page.locator(".site-presets [aria-current]")).to_have_text("Too short a memory")
        expect(page.locator(".site-unrecorded")).to_be_hidden()
        page.goto(f"{site}labs/online-ec.html?lab=online-ec&m=7")
        expect(page.locator(".site-unrecorded")).to_be_visible()
        live = unquote(page.locator(".site-way").get_attribute("href"))
        assert live.endswith("app.ipynb?lab=online-ec&m=7")


@pytest.mark.parametrize("name", catalogue.LESSONS | catalogue.PAPERS)
def test_a_notebook_draws_its_formulas_and_figures_on_a_phone(chromium, site, name):
    with visit(chromium, f"{site}notebooks/{name.replace('.ipynb', '.html')}", PHONE) as page:
        expect(page.locator(".math:not(:has(mjx-container))")).to_have_count(0)
        expect(page.locator("mjx-merror, mjx-mtext[style*='red']")).to_have_count(0)
        show_all(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_search_finds_lessons_and_functions(chromium, site):
    with visit(chromium, f"{site}docs/labs.html") as page:
        assert not [name for name in loaded(page) if re.search("recordings|mathjax", name)]
        for words, found in ("Kalman smoother", "5-the-kalman"), ("bootstrap", "lds.bootstrap"):
            page.get_by_role("textbox", name="Search").fill(words)
            page.keyboard.press("Enter")
            expect(page.locator(f"#search-results a[href*='{found}']").first).to_be_visible()


def test_a_recording_follows_the_themes_switch(chromium, site):
    with visit(chromium, f"{site}labs/system.html") as page:
        expect(page.locator(".wb")).to_have_css("background-color", "rgb(255, 255, 255)")
        page.locator(".theme-toggle:visible").click()
        expect(page.locator(".wb")).to_have_css("color-scheme", "dark")
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        expect(page.locator(".wb")).to_have_css("background-color", paper)


@pytest.mark.parametrize(("scheme", "size"), [("light", None), ("dark", PHONE)])
@pytest.mark.parametrize("path", ONE_OF_EACH)
def test_a_page_fits_its_window_and_meets_wcag(chromium, site, path, scheme, size):
    with visit(chromium, site + path, size, color_scheme=scheme, reduced_motion="reduce") as page:
        show_all(page)
        page.wait_for_load_state("networkidle")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not (found := violations(page)), "\n".join(found[:10])
