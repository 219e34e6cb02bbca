"""Labs and plain figures on a phone, by keyboard, and by ear."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from tests.chromium import offline_page
from tests.lab_page import PATIENCE, LabPage, visit
from workbench.cli import main
from workbench.labs.catalogue import LESSONS

pytestmark = pytest.mark.slow

UPRIGHT, SIDEWAYS = {"width": 390, "height": 700}, {"width": 700, "height": 390}
# Safari has these only since 17.4.
OLD_SAFARI = "delete Promise.withResolvers; delete AbortSignal.any; delete Object.groupBy;"
TABLE = """import pandas as pd
from IPython.display import HTML, display
from workbench import plots
columns = {f"rain <b> at station {i}": [1, 3, i] for i in range(5)}
plots.table(pd.DataFrame(columns), x_title="day", y_title="mm").show()
display(HTML("<p style='height: 200vh'><a href='#'>Next</a>"))"""


@pytest.fixture
def phone(browser):
    with offline_page(browser, viewport=UPRIGHT, has_touch=True, is_mobile=True) as tab:
        tab.add_init_script(OLD_SAFARI)
        yield tab


def swipe(page, target, across, down):
    target.evaluate("node => node.scrollIntoView({ block: 'center' })")
    box, touch = target.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for i, kind in enumerate(["touchStart", *["touchMove"] * 10, "touchEnd"]):
        points = [{"x": x + across * i / 10, "y": y + down * i / 10}] * (kind != "touchEnd")
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.wait_for_timeout(30)
    return target.bounding_box()["y"] - box["y"]


def check_swipe_and_rotation(page, plot):
    view = "({ _fullLayout: all }) => [all.xaxis.range, all.yaxis.range]"
    whole, height = plot.evaluate(view), plot.bounding_box()["height"]
    assert swipe(page, plot.locator(".nsewdrag").first, 20, -120) < -60
    assert plot.evaluate(view) == whole
    fits = """plot => Math.abs(plot._fullLayout.width - plot.offsetWidth) < 12
      && plot.getBoundingClientRect().right <= innerWidth"""
    widths = []
    for size in SIDEWAYS, UPRIGHT:
        page.set_viewport_size(size)
        page.wait_for_function(f"innerWidth === {size['width']}")
        page.wait_for_function(fits, arg=plot.element_handle())
        widths.append(plot.evaluate("plot => plot._fullLayout.width"))
        for box in plot, plot.locator(".main-svg").first:
            assert box.bounding_box()["height"] == pytest.approx(height, abs=2)
    assert widths[0] > widths[1]


def tab_stops(page, figure):
    """How many presses of Tab it takes to get through it."""
    figure.evaluate("""node => {
      const before = document.createElement("button");
      node.before(before);
      before.focus();
    }""")
    for stops in range(20):
        page.keyboard.press("Tab")
        if not figure.evaluate("node => node.contains(document.activeElement)"):
            return stops
    return None


def check_toolbar(page, plot):
    legend, tools = (plot.locator(part).bounding_box() for part in (".legend", ".modebar"))
    assert legend["x"] + legend["width"] <= tools["x"]
    assert tab_stops(page, plot) == 1
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowDown")
    expect(plot.get_by_role("button", name="Zoom out")).to_be_focused()


def test_on_a_phone_a_lab_scrolls_under_a_swipe_and_follows_a_rotation(phone, voila):
    lab = visit(phone, f"{voila}app.ipynb?lab=online-ec")
    card = phone.locator('[data-panel="accuracy"]')
    check_swipe_and_rotation(phone, card.locator(".js-plotly-plot"))
    phone.locator('[data-panel="counts"] .nsewdrag').tap(force=True)
    expect(phone.locator('[data-panel="counts"] .hovertext')).to_be_visible()
    assert tab_stops(phone, card) == 1
    expect(card.get_by_role("img").first).to_have_accessible_name(
        "Predictive accuracy. On unseen symbols: 1 is certainty, 0 is guessing. "
        "Horizontal axis: symbols read. Vertical axis: DA. Shown: the source's own, learned."
    )
    assert lab.errors == []


def test_a_swipe_across_turns_a_surface_and_one_upwards_scrolls(phone, voila):
    visit(phone, f"{voila}app.ipynb?lab=orthogonal-search&view=surface")
    plot = phone.locator('[data-panel="map"] .js-plotly-plot')
    eye = "plot => plot._fullLayout.scene._scene.getCamera().eye.x"
    before = plot.evaluate(eye)
    assert swipe(phone, plot, 0, -120) < -60 and plot.evaluate(eye) == pytest.approx(before)
    swipe(phone, plot, 100, 0)
    assert plot.evaluate(eye) != pytest.approx(before)


def test_on_a_phone_a_lesson_has_its_lab_and_figures_that_behave(phone, voila):
    phone.goto(voila + next(iter(LESSONS)), timeout=PATIENCE)
    LabPage(phone).settle()
    plots = phone.locator(".jp-RenderedPlotly")
    expect(plots.locator("[role=img][aria-label]")).to_have_count(3)
    plot = plots.filter(has=phone.locator(".legend")).first
    check_swipe_and_rotation(phone, plot)
    check_toolbar(phone, plot)


def test_an_exported_figure_behaves_as_well(phone, tmp_path):
    nbformat.write(new_notebook(cells=[new_code_cell(TABLE)]), path := tmp_path / "rain.ipynb")
    assert main(["export", str(path), "--no-code"]) == 0
    phone.goto(path.with_suffix(".html").as_uri())
    plot = phone.locator(".js-plotly-plot")
    stations = ", ".join(f"rain <b> at station {i}" for i in range(5))
    expect(plot.get_by_role("img", name="axis")).to_have_accessible_name(
        f"A chart of lines. Horizontal axis: day. Vertical axis: mm. Shown: {stations}."
    )
    check_swipe_and_rotation(phone, plot)
    check_toolbar(phone, plot)
