import pandas as pd
import pytest
from playwright.sync_api import expect

import workbench
from tests.lab_page import LabPage
from tests.labs.test_sequences import PAGES, click_log


def test_a_click_log_goes_from_upload_to_download_and_its_model_into_a_new_tab(
    page, voila, tmp_path
):
    name, content = click_log()
    (tmp_path / name).write_bytes(content)
    query = "lab=sequences&methods=ec&methods=hmm&m=3&d=1"
    lab = LabPage(page, f"{voila}app.ipynb?{query}&source=own&column=page&group=visitor")
    lab.upload(tmp_path / name)
    lab.press("Play")
    lab.rest()
    shown = page.locator('[data-key="show"] option')
    expect(shown).to_have_text(["The best so far", "EC", "HMM"])
    lab.set("show", "hmm")
    lab.set("history", "/checkout add to cart")
    ticks = page.locator('[data-panel="prediction"] .xtick').all_text_contents()
    assert len(set(ticks)) == len(PAGES)
    expect(page.locator('[data-panel="timeline"] .hm')).to_have_count(1)
    assert pd.read_csv(lab.download("Segments (.csv)", tmp_path))["length"].sum() == 1000
    lab.button("Download").click()
    saved = lab.download("Model (.npz)", tmp_path).rename(tmp_path / "shop.npz")

    lab = LabPage(page, f"{voila}app.ipynb?{query}")
    lab.upload(saved)
    lab.set("history", "add to cart")
    assert "Shown: shop.npz, as it was saved (HMM, m = 3)" in lab.text("status")
    expect(page.locator('[data-panel="prediction"]')).to_contain_text("shop.npz")
    expect(page.locator('[data-panel="accuracy"]')).to_be_hidden()
    table = pd.read_csv(lab.download("Next symbol (.csv)", tmp_path), index_col="next symbol")
    expected = workbench.load(saved).predict(["add to cart"])
    assert table["probability"].to_dict() == pytest.approx(expected)
    assert lab.text("alert") == "" and not lab.errors
