import pandas as pd
import pytest
from playwright.sync_api import expect

import workbench
from tests.lab_page import PATIENCE, LabPage
from tests.labs.test_sequences import PAGES, click_log
from workbench import oom

pytestmark = pytest.mark.slow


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


def test_an_open_download_drawer_follows_the_leader_during_play(page, voila):
    lab = LabPage(page, f"{voila}app.ipynb?lab=sequences&source=english&methods=hmm&methods=markov")
    lab.press("Download")
    expect(lab.button("Segments (.csv)")).to_be_visible()
    lab.press("Play")
    expect(page.locator(".wb-status")).to_contain_text("Shown: Markov", timeout=PATIENCE)
    assert lab.button("Segments (.csv)").is_hidden() and lab.button("Pause").is_visible()
    expect(page.locator('[data-panel="timeline"]')).to_contain_text("Bands of hidden states need")
    lab.press("Pause")


def test_the_gc_rich_state_can_be_read_off_the_page(page, voila, tmp_path):
    emission = [[0.35, 0.15, 0.15, 0.35], [0.15, 0.35, 0.35, 0.15]]
    source = oom.HMM([[0.995, 0.005], [0.005, 0.995]], emission, [1, 0], alphabet="ACGT")
    (path := tmp_path / "genome.fa").write_text(">mine\n" + "".join(source.sample(5000)))
    lab = LabPage(page, f"{voila}app.ipynb?lab=sequences&methods=hmm&m=2")
    lab.upload(path)
    rows = [row.split() for row in page.locator('[data-panel="emissions"] tr').all_inner_texts()]
    assert rows[0][-4:] == list("ACGT")
    gc = sorted(float(row[-3][:-1]) + float(row[-2][:-1]) for row in rows[1:])
    assert gc == pytest.approx([30, 70], abs=4)
    assert "Symbol frequencies alone give" in lab.text("status")
    card, box = (
        page.locator(each).bounding_box()
        for each in ('[data-panel="prediction"]', '[data-key="history"] input')
    )
    assert box["width"] > 0.9 * card["width"]


def test_a_refusal_is_in_view_however_far_the_page_is_scrolled(page, voila):
    lab = LabPage(page, f"{voila}app.ipynb?lab=online-ec")
    page.set_viewport_size({"width": 1280, "height": 400})
    lab.set("m", 12)
    lab.set("seed", 1)
    assert page.locator(".wb-head").bounding_box()["y"] < -100
    expect(page.locator(".wb-alert")).to_be_in_viewport(ratio=1)
    expect(page.locator('[data-key="seed"]')).to_be_in_viewport()


_WATCH = """() => {
  const seen = (window.seen = { tops: new Set(), notices: new Set() });
  const root = document.querySelector(".wb");
  new MutationObserver(() => {
    if (root.querySelector(".wb-primary").textContent !== "Pause") return;
    seen.tops.add(root.querySelector(".wb-grid").offsetTop);
    seen.notices.add(root.querySelectorAll(".wb-notice:not(.wb-past-notice)").length);
  }).observe(root, { attributeFilter: ["data-frames"] });
}"""


def test_a_notice_that_comes_and_goes_does_not_move_the_figures(page, voila):
    lab = LabPage(page, f"{voila}app.ipynb?lab=online-ec&forgetting=0.9&speed=20")
    page.evaluate(_WATCH)
    lab.press("Play")
    page.wait_for_function("seen.notices.size > 1", timeout=PATIENCE)
    assert page.evaluate("seen.tops.size") == 1
    lab.press("Pause")


@pytest.mark.parametrize("width", [1280, 768])
def test_long_symbols_leave_the_update_inside_its_card(page, voila, tmp_path, width):
    pages = [f"/shop/{'department/' * 8}{k}" for k in range(3)]
    (path := tmp_path / "pages.txt").write_text(" ".join(oom.random_hmm(2, pages).sample(200)))
    page.set_viewport_size({"width": width, "height": 800})
    lab = LabPage(page, f"{voila}app.ipynb?lab=online-ec&source=own&unit=words")
    lab.upload(path)
    lab.step()
    formula = page.locator(".wb-formula").first
    assert formula.evaluate("node => node.scrollWidth <= node.clientWidth")
