"""axe-core finds nothing against WCAG 2.1 AA, on any kind of page, light or dark."""

import pytest
from playwright.sync_api import expect

from tests.accessibility import violations
from tests.lab_page import PATIENCE, LabPage, visit
from tests.servers import WORKBENCH, running
from workbench.labs import OnlineECLab
from workbench.labs.catalogue import LABS, LESSONS

pytestmark = pytest.mark.slow


@pytest.fixture(params=["light", "dark"])
def page(page, request):
    page.emulate_media(color_scheme=request.param)
    return page


def unfold(page):
    page.locator("details").evaluate_all("all => all.forEach((each) => (each.open = true))")


@pytest.mark.parametrize("key", LABS)
def test_a_lab_passes_with_everything_unfolded_on_each_tab_and_on_a_phone(page, voila, key):
    lab = visit(page, f"{voila}app.ipynb?lab={key}")
    lab.press("Step")
    lab.rest()
    lab.press("Copy link")
    unfold(page)
    assert violations(page) == []
    lab.press("Download")
    page.set_viewport_size({"width": 320, "height": 700})
    for tab in page.get_by_role("tab").all()[::-1] or [None]:
        if tab:
            tab.click()
            lab.rest()
        assert violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_home_page_passes(page, voila):
    page.goto(f"{voila}app.ipynb")
    page.wait_for_selector(".wb-tile")
    assert violations(page) == []


def test_a_lesson_passes(page, voila):
    page.goto(voila + next(iter(LESSONS)), timeout=PATIENCE)
    LabPage(page).settle()
    expect(page.locator(".wb-figure")).to_have_count(3)
    # axe-core does not judge a figure's text. Both greys have a contrast of over 4.5 on their page.
    dark = page.evaluate("document.body.dataset.jpThemeLight") == "false"
    ink = "rgb(180, 185, 194)" if dark else "rgb(106, 112, 122)"
    expect(page.locator(".wb-figure .xtick text").first).to_have_css("fill", ink)
    unfold(page)
    assert violations(page) == []
    page.set_viewport_size({"width": 320, "height": 700})
    assert violations(page) == []


def test_the_token_page_passes(page):
    with running([*WORKBENCH, "--no-browser", "--port", "0", "--token", "right"]) as server:
        page.goto(server.url.partition("?")[0])
        page.get_by_label("Token").fill("wrong")
        page.get_by_role("button", name="Open").click()
        expect(page.get_by_role("alert")).to_be_visible()
        assert violations(page) == []


def test_a_recording_passes(page, tmp_path):
    OnlineECLab().record(steps=3).save(path := tmp_path / "demo.html")
    LabPage(page, path.as_uri()).button("Use in a slide").click()
    assert violations(page) == []


def test_the_downloaded_figures_pass(page, voila, tmp_path):
    lab = visit(page, f"{voila}app.ipynb?lab=online-ec")
    page.goto(lab.download("Figures (.html)", tmp_path).as_uri())
    expect(page.get_by_role("img", name="Predictive accuracy. On unseen")).to_be_visible()
    assert violations(page) == []
