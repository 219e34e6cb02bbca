"""Files in and out, and links, under Voila."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import workbench
from tests.lab_page import LabPage
from workbench._common.limits import UPLOAD_BYTES

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title='run'>"


def fitted_to(lab, path, folder):
    lab.upload(path)
    lab.press("Play")
    lab.rest()
    assert lab.text("alert") == ""
    return workbench.load(lab.download("Model (.npz)", folder))


@pytest.mark.parametrize(("name", "n_y"), [("evaporator.dat", 6), ("noisex_m109.wav", 1)])
def test_an_uploaded_series_is_fitted_and_its_model_loads(
    page, voila, outside_data, tmp_path, name, n_y
):
    lab = LabPage(page, f"{voila}app.ipynb?lab=series&n_x=6&max_iter=8")
    model = fitted_to(lab, outside_data / name, tmp_path)
    y = workbench.read_series(outside_data / name).iloc[:50_000]
    white_noise = -0.5 * np.log(2 * np.pi * np.e * y.var()).sum()
    assert model.n_y == n_y and model.log_likelihood(y) / len(y) > white_noise + 0.3


@pytest.mark.parametrize(("name", "least"), [("alice29.txt", 0.25), ("lambda_virus.fa", 0.01)])
def test_uploaded_symbols_are_fitted_and_their_model_loads(
    page, voila, outside_data, tmp_path, name, least
):
    lab = LabPage(page, f"{voila}app.ipynb?lab=sequences&methods=ec&methods=spectral&m=8&d=2")
    model = fitted_to(lab, outside_data / name, tmp_path)
    assert model.description_accuracy(workbench.read_symbols(outside_data / name)) > least


def test_an_oversized_upload_is_refused_and_the_next_keeps_its_names_as_text(page, voila, tmp_path):
    lab = LabPage(page, f"{voila}app.ipynb?lab=series&n_x=2")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(UPLOAD_BYTES + 1_000_000)
    lab.upload(tmp_path / "huge.csv")
    assert "limit for an upload is 64 MB" in lab.text("alert")

    names = [MARKUP, "$x$", "=1+1"]
    path = tmp_path / f"{MARKUP}.csv"
    pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=names).to_csv(
        path, index=False
    )
    lab.upload(path)
    assert lab.text("alert") == "" and all(name in lab.text("preview") for name in names)
    page.get_by_role("checkbox", name="$x$").uncheck()
    lab.settle()
    assert workbench.load(lab.download("Model (.npz)", tmp_path)).columns == (MARKUP, "=1+1")
    lab.press("Show code")
    assert repr(MARKUP) in lab.text("code")
    assert page.locator(".wb img").count() == 0 and page.title() != "run"

    page.goto(lab.link())
    lab.settle()
    assert "Choose the file" in lab.text("alert")


def test_pasted_symbols_are_plotted_literally_here_and_in_the_exported_page(page, voila, tmp_path):
    words = ["<b>x</b>", "$x$", "=1+1"]
    lab = LabPage(page, f"{voila}app.ipynb?lab=sequences&source=own&unit=words&methods=spectral")
    lab.button("Paste…").click()
    page.get_by_label("Pasted data").fill(" ".join(np.random.default_rng(0).choice(words, 600)))
    lab.button("Use this text").click()
    ticks = page.locator('[data-panel="prediction"] .xtick')
    expect(ticks).to_have_text(sorted(words), timeout=60_000)
    table = pd.read_csv(lab.download("Next symbol (.csv)", tmp_path))
    assert sorted(table["next symbol"]) == ["$x$", "'=1+1", "<b>x</b>"]
    page.goto(lab.download("Figures (.html)", tmp_path).as_uri())
    expect(page.locator("#prediction .xtick")).to_have_text(sorted(words), timeout=60_000)


def test_a_link_repeats_the_run_hides_controls_and_carries_no_token(page, voila):
    lab = LabPage(page, f"{voila}app.ipynb?lab=online-ec&token=secret&gamma=-1")
    assert "The default is used" in lab.text("notices")
    lab.set("source", "clock")
    lab.set("seed", 41)
    lab.press("+10")
    lab.rest()
    numbers = lab.figures()
    lab.link()
    page.get_by_text("Hide controls").click()
    page.get_by_role("checkbox", name="Dimension").check()
    link = page.locator("input.wb-link").input_value()
    assert "secret" not in link and "token" not in link

    lab = LabPage(page, link)
    lab.press("+10")
    lab.rest()
    assert lab.figures() == numbers
    expect(page.locator('[data-key="m"]')).to_be_hidden()
    expect(page.locator('[data-key="d"]')).to_be_visible()
