import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import workbench
from tests.lab_page import LabPage
from workbench import lds

pytestmark = pytest.mark.slow


def test_a_sensor_log_goes_from_upload_to_its_alarms_and_a_saved_learner(page, voila, tmp_path):
    y = lds.oscillators(2, 2).sample(600) * [0.01, 50] + [20, 1e5]
    y[450, 1] += 2000
    y[100:105, 0] = np.nan
    times = pd.date_range("2025-03-01", periods=600, freq="min", name="time")
    pd.DataFrame(y, times, ["°C", "<b>Pa</b>"]).to_csv(file := tmp_path / "boiler.csv")
    lab = LabPage(page, f"{voila}app.ipynb?lab=tracking&n_x=2")
    expect(page.locator('[data-panel="poles"]')).to_be_hidden()
    lab.upload(file)
    expect(page.locator('[data-panel="poles"]')).to_be_visible()
    lab.set("channel", "<b>Pa</b>")
    before = lab.figures()
    assert "“<b>Pa</b>” was predicted" in lab.step()
    lab.press("Back")
    lab.rest()
    assert lab.figures() == before
    lab.press("End")
    lab.rest()
    assert pd.read_csv(lab.download("Alarms (.csv)", tmp_path))["time"].tolist() == [
        str(times[450])
    ]
    lab.button("Download").click()
    learner = workbench.load(lab.download("Model (.npz)", tmp_path))
    assert (learner.seen, learner.columns) == (600, ("°C", "<b>Pa</b>"))
    period = lds.oscillators(2, 2).modes().period[0]
    assert learner.model.modes().period[0] == pytest.approx(period, rel=0.05)

    surprise = page.locator('[data-panel="surprise"]')
    expect(surprise.locator(".xtick").first).to_contain_text("2025")
    surprise.locator(".trace").last.locator(".point").hover(force=True)
    expect(surprise.locator(".hovertext")).to_have_text(f"stands out from {times[450]}")
    lab.set("channel", "°C")
    lab.press(str(times[450]))
    lab.rest()
    assert lab.text("status").startswith(f"Row 451 ({times[450]}): “<b>Pa</b>”")
    along = page.locator('[data-panel="along"]')
    along.locator(".point").nth(-2).hover(force=True)
    expect(along.locator(".hovertext").first).to_contain_text(str(times[449]))
    assert lab.text("alert") == "" and not lab.errors


def test_a_group_is_followed_by_its_name(page, voila, tmp_path):
    shops = pd.DataFrame({"shop": np.repeat(["north", "south"], 30), "y": np.arange(60) ** 0.5})
    shops.to_csv(file := tmp_path / "shops.csv", index=False)
    lab = LabPage(page, f"{voila}app.ipynb?lab=tracking&source=own&group=shop&part=2")
    lab.upload(file)
    chosen = page.locator('[data-key="part"] option:checked')
    expect(chosen).to_have_text("south")
    page.locator('[data-key="part"] select').select_option(label="north")
    expect(page.locator(".wb")).to_contain_text("This is “north”")
    expect(chosen).to_have_text("north")
