"""Whole jobs in the Series lab, from upload to download."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import workbench
from tests.lab_page import LabPage
from tests.labs.test_series_lab import PLANT, SALES, SHOPS

pytestmark = pytest.mark.slow


def open_tab(lab, name):
    lab.page.get_by_role("tab", name=name).click()
    lab.settle()


def card(lab, key):
    return lab.page.locator(f'[data-panel="{key}"]')


def test_monthly_sales_keep_their_dates_and_name_and_their_model_is_used_again(
    page, voila, tmp_path
):
    SALES[["sales"]].to_csv(data := tmp_path / "shop.csv")
    lab = LabPage(page, f"{voila}app.ipynb?lab=series&T=300&n_x=2")
    lab.upload(data)
    open_tab(lab, "Forecast")
    lab.set("steps", 14)
    expect(card(lab, "data")).to_be_hidden()
    expect(card(lab, "future").locator(".xtick").last).to_contain_text("202")
    expect(card(lab, "future").locator(".wb-y-title")).to_have_text("sales")
    plot = card(lab, "future").locator(".js-plotly-plot")
    plot.evaluate("(p) => workbenchPlotly.Plotly.Fx.hover(p, [{curveNumber: 0, pointNumber: 2}])")
    expect(plot.locator(".hovertext")).to_contain_text(["2021-03-01sales: "])
    rows = pd.read_csv(lab.download("Forecast (.csv)", tmp_path))
    assert rows["date"].iloc[-1] == "2022-02-01"
    file = lab.download("Model (.npz)", tmp_path)
    ahead = workbench.load(file).forecast(SALES[["sales"]], 14).mean["sales"]
    assert rows["forecast"].iloc[-14:].tolist() == pytest.approx(ahead.tolist())
    listed, html = card(lab, "next").inner_text(), lab.download("Figures (.html)", tmp_path)

    lab = LabPage(page, f"{voila}app.ipynb?lab=series&T=300&steps=14")
    lab.upload(file)
    lab.upload(data)
    expect(card(lab, "future")).to_contain_text("Forecast of sales, by series.npz")
    assert card(lab, "next").inner_text() == listed
    expect(lab.button("Play")).to_be_disabled()
    lab.set("use", "start")
    assert "Iteration 1" in lab.step() and lab.errors == []

    page.goto(html.as_uri())
    expect(page.locator("#future .ytitle")).to_have_text("sales")
    expect(page.locator("#future .xtick").last).to_contain_text("202")


def test_marked_inputs_bring_a_simulation_and_a_step_response(page, voila, tmp_path):
    PLANT.assign(idle=1.0).to_csv(data := tmp_path / "tank.csv", index=False)
    lab = LabPage(page, f"{voila}app.ipynb?lab=series&T=300&n_x=1")
    lab.upload(data)
    page.locator("summary", has_text="Inputs").click()
    for name in "in", "out", "idle":
        page.locator('[data-key="inputs"]').get_by_label(name, exact=True).check()
        lab.settle()
    assert "column 'idle' is always 1" in lab.text("alert")
    for key in "columns", "inputs":
        page.locator(f'[data-key="{key}"]').get_by_label("idle").uncheck()
        lab.settle()
    open_tab(lab, "Inputs")
    expect(card(lab, "simulation")).to_contain_text("simulated (fit 9")
    expect(card(lab, "step").locator(".wb-legend")).to_have_text("inout")
    open_tab(lab, "Forecast")
    expect(card(lab, "future")).to_contain_text("holds the inputs at their last values")
    assert workbench.load(lab.download("Model (.npz)", tmp_path)).input_columns == ("in", "out")
    assert lab.text("alert") == "" and lab.errors == []


def test_each_shop_gets_a_model_a_test_and_its_name_in_the_download(page, voila, tmp_path):
    SHOPS.query("shop != 'kiosk'").to_csv(data := tmp_path / "shops.csv")
    lab = LabPage(page, f"{voila}app.ipynb?lab=series&source=own&group=shop&tab=forecast&n_x=2")
    lab.upload(data)
    lab.set("pooled", "each")
    expect(card(lab, "horizon")).to_contain_text("Press Play")
    lab.press("Play")
    lab.rest()
    expect(page.locator(".wb-notice")).to_have_count(0)
    page.locator('[data-key="part"] select').select_option(label="south")
    expect(card(lab, "future")).to_contain_text("Forecast of sales in south")
    expect(card(lab, "horizon").locator(".wb-legend")).to_contain_text("repeat the last")
    listed, december = (
        card(lab, "next").locator(".wb-scroll"),
        card(lab, "next").locator("tr").nth(12),
    )
    bottoms = [(box := each.bounding_box())["y"] + box["height"] for each in (listed, december)]
    assert bottoms[1] <= bottoms[0]
    future = pd.read_csv(lab.download("Forecast (.csv)", tmp_path)).query("part == 'future'")
    means = future.groupby("shop")["forecast"].mean()
    assert means["south"] < 100 < 900 < means["north"]
    assert lab.text("alert") == "" and lab.errors == []


def contrast_on_dark(locator, part):
    """WCAG's ratio between the fill or the stroke of a path and the dark page behind it."""
    colour, opacity, paper = locator.evaluate(
        """(path, part) => {
          const [own, trace, page] = [path, path.closest(".trace"), path.closest(".wb")].map(
            (each) => getComputedStyle(each));
          return [own[part], own[part + "Opacity"] * trace.opacity, page.backgroundColor];
        }""",
        part,
    )
    ink, paper = (np.array(each[4:-1].split(","), float) / 255 for each in (colour, paper))
    shades = np.array([paper + opacity * (ink - paper), paper])
    front, back = ((shades + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05
    return front / back


def test_the_band_and_a_pinned_curve_can_be_seen_in_the_dark(page, voila):
    lab = LabPage(page, f"{voila}app.ipynb?lab=series&T=300&n_x=2&tab=forecast&theme=dark")
    lab.press("Pin run")
    lab.set("n_x", 4)
    assert contrast_on_dark(card(lab, "future").locator(".js-fill").first, "fill") > 1.7
    assert contrast_on_dark(card(lab, "future").locator(".js-line").last, "stroke") > 4


def test_a_sheet_with_blank_cells_is_forecast_and_a_steady_slope_is_flat(page, voila, tmp_path):
    price = SALES["price"].drop(SALES.index[20:23])
    sales = (SALES["sales"] + 10 * np.arange(72) - 100 * SALES["price"])[:66]
    pd.DataFrame({"sales": sales, "price": price}, SALES.index).to_csv(data := tmp_path / "y.csv")
    query = "lab=series&source=own&inputs=price&structure=structural&tail=0&tab=forecast"
    lab = LabPage(page, f"{voila}app.ipynb?{query}")
    lab.upload(data)
    expect(page.locator(".wb-notice")).to_have_text(
        ["Gaps in the inputs are bridged by straight lines: “price” in 3 rows."]
    )
    expect(card(lab, "next").locator("td").first).to_have_text("2020-07-01")
    lab.press("Play")
    lab.rest()
    open_tab(lab, "Components")
    assert card(lab, "slope").locator(".js-line").evaluate("(line) => line.getBBox().height") < 1
    model = lab.download("Model (.npz)", tmp_path)

    lab = LabPage(page, f"{voila}app.ipynb?lab=series&T=300&n_x=2")
    lab.upload(model)
    expect(card(lab, "future").locator(".wb-legend")).to_contain_text("random sample")
