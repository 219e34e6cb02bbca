"""Every lab answers its buttons, under Voila and in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.lab_page import LabPage, in_jupyterlab
from workbench.labs import catalogue

# Each lab's class, the settings that keep it quick, and the panels that move while it runs.
LABS = {
    "process": ("ProcessLab", {}, "diagram cloud update facts"),
    "online-ec": ("OnlineECLab", {}, "tape counts operators prediction kappa accuracy update"),
    "orthogonal-search": ("SearchLab", {}, "map slice descent"),
    "em-race": ("RaceLab", {"T": 5000}, "time iteration pace poles"),
    "sequences": (
        "SequencesLab",
        {"source": "logistic", "length": 5000},
        "accuracy singular seconds prediction states kappa sample",
    ),
    "system": ("SystemLab", {}, "path states row"),
    "tracking": ("TrackingLab", {}, "plane along surprise gain update"),
    "series": (
        "SeriesLab",
        {"init": "random", "n_x": 6},
        "data convergence spectrum",
    ),
}


def work_the_player(lab, key):
    live, opening = LABS[key][2].split(), lab.figures()
    assert all(opening[panel] for panel in live)
    lab.press("Step")
    lab.rest()
    assert lab.figures() != opening
    lab.press("Play")
    frames = lab.frames()
    lab.page.wait_for_function(
        """(goal) => document.querySelector(".wb").dataset.frames >= goal
          || document.querySelector(".wb-primary").matches("[aria-disabled=true]")""",
        arg=frames + 6,
    )
    lab.page.evaluate("""() => {
      const button = document.querySelector(".wb-primary");
      if (button.textContent === "Pause") button.click();
    }""")
    lab.rest()
    played = lab.figures()
    assert [panel for panel in live if played[panel] == opening[panel]] == []
    lab.page.wait_for_timeout(300)
    assert lab.figures() == played
    lab.press("Reset")
    timed = ("time", "pace", "seconds")
    again = lab.figures()
    assert [panel for panel in live if again[panel] != opening[panel] and panel not in timed] == []
    assert lab.text("alert") == "" and lab.errors == []


@pytest.mark.parametrize("key", LABS)
def test_under_voila_every_live_figure_moves(page, voila, key):
    query = "".join(f"&{name}={value}" for name, value in LABS[key][1].items())
    work_the_player(LabPage(page, f"{voila}app.ipynb?lab={key}{query}"), key)


@pytest.mark.parametrize("key", LABS)
@pytest.mark.slow
def test_in_jupyterlab_every_live_figure_moves(page, jupyterlab, key):
    name, settings, _ = LABS[key]
    cell = f"from workbench.labs import {name}\n{name}(**{settings})"
    work_the_player(in_jupyterlab(page, jupyterlab, key, cell), key)


@pytest.mark.slow
def test_the_online_lab_steps_back_pins_and_survives_a_refusal(page, voila):
    lab = LabPage(page, f"{voila}app.ipynb?lab=online-ec")
    for name in "+100", "+10":
        lab.press(name)
        lab.rest()
    before = lab.figures()
    lab.button("Step").focus()
    page.keyboard.press("Enter")
    lab.settle()
    assert lab.text("status").startswith("Symbol 116")
    lab.press("Back")
    assert lab.figures() == before
    lab.press("Pin run")
    lab.set("m", 12)
    assert "Use an m of at most 9" in lab.text("alert")
    lab.set("m", 3)
    assert lab.text("alert") == ""
    expect(page.locator('[data-panel="accuracy"]')).to_contain_text("pinned: m = 4")


@pytest.mark.slow
def test_a_click_on_the_map_moves_the_start_and_the_basins_follow_the_objective(page, voila):
    lab = LabPage(page, f"{voila}app.ipynb?lab=orthogonal-search")
    before = lab.figures()
    area = page.locator('[data-panel="map"] .nsewdrag').bounding_box()
    page.mouse.click(area["x"] + area["width"] / 4, area["y"] + 0.8 * area["height"])
    lab.settle()
    start = [
        float(page.locator(f'[data-key="{key}"] .wb-number').input_value()) for key in ("d1", "d2")
    ]
    assert start == pytest.approx([-4.5, -3], abs=0.1)
    lab.set("r1", 0.5)
    assert all(lab.figures()[key] != before[key] for key in ("basins-os", "basins-gd"))


@pytest.mark.parametrize("source", ["cycling", "sea-temperature"])
@pytest.mark.slow
def test_the_race_runs_and_measures_on_a_bundled_series(page, voila, source):
    lab = LabPage(page, f"{voila}app.ipynb?lab=em-race&source={source}&k_lim=20,200")
    before = lab.figures()
    lab.press("Step")
    lab.rest()
    for panel in "error", "cost":
        page.locator(f'[data-panel="{panel}"]').get_by_role("button", name="Measure").click()
        lab.rest()
    assert all(drawn != before[panel] for panel, drawn in lab.figures().items())
    assert lab.text("alert") == ""


@pytest.mark.slow
def test_a_zoom_outlasts_a_step_but_not_new_settings(page, voila):
    query = "lab=em-race&T=5000&n_y=1&radius=0.995&k_lim=2&init=random&seed=1"
    lab = LabPage(page, f"{voila}app.ipynb?{query}")
    plot = page.locator('[data-panel="iteration"] .js-plotly-plot')

    def view():
        return plot.evaluate("(plot) => plot._fullLayout.yaxis.range")

    def shows_all():
        values = plot.evaluate("(plot) => plot._fullData.flatMap((trace) => [...trace.y])")
        return view()[0] < min(values) and max(values) < view()[1]

    # The short lag diverges, so the figure sets a range of its own.
    lab.press("Play")
    page.get_by_text("k_lim = 2 is too small").filter(visible=True).first.wait_for()
    lab.press("Pause")
    assert not plot.evaluate("(plot) => plot._fullLayout.yaxis.autorange")
    lab.set("k_lim", 200)
    lab.set("source", "cycling")
    assert shows_all()

    whole, area = view(), plot.locator(".nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 30, area["y"] + 30)
    page.mouse.down()
    page.mouse.move(area["x"] + 130, area["y"] + 90, steps=5)
    page.mouse.up()
    zoomed = view()
    lab.step()
    assert view() == zoomed != whole
    lab.set("source", "sea-temperature")
    assert shows_all()


@pytest.mark.slow
def test_pause_interrupts_a_long_em_iteration(page, voila):
    lab = LabPage(page, f"{voila}app.ipynb?lab=em-race&T=750000&n_y=1&n_x=40")
    lab.press("Step")
    expect(page.locator(".wb-status")).to_contain_text("% of the next", timeout=60_000)
    lab.press("Pause")
    assert "EM: 0 and" in lab.text("status")


@pytest.mark.slow
def test_the_first_page_leads_to_every_lab_and_lesson(page, voila):
    page.goto(f"{voila}app.ipynb?lab=nowhere")
    expect(page.locator(".wb-alert")).to_contain_text("no lab named “nowhere”", timeout=60_000)
    links = page.locator(".wb a").evaluate_all("(links) => links.map((link) => link.href)")
    pages = [f"app.ipynb?lab={key}" for key in catalogue.LABS], catalogue.LESSONS, catalogue.PAPERS
    assert sorted(links) == sorted(voila + name for names in pages for name in names)
    *rows, explore = (tile.bounding_box() for tile in page.locator(".wb-tile").all())
    assert [len({round(box[side]) for box in rows}) for side in "xy"] == [4, 2]
    assert explore["y"] == rows[0]["y"] and explore["height"] > 2 * rows[0]["height"]
    page.get_by_role("link", name="Online EC").click()
    LabPage(page).settle()
    expect(page.locator("a.wb-lesson")).to_have_attribute("href", f"{voila}4-learning-online.ipynb")
