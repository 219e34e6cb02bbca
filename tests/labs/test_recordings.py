import base64
import json
import re

import numpy as np
import pandas as pd
import pytest

from tests.labs.recordings import contents, statuses, stills
from tests.labs.sessions import SMALL, opened, plotted, step
from tests.labs.visitor import Visitor
from workbench.labs import OnlineECLab, RaceLab, SearchLab, SeriesLab, catalogue
from workbench.labs.kit.blueprint import Panel
from workbench.labs.kit.recorder import record, record_preset
from workbench.labs.kit.reel import MOST_STILLS, Reel, Still, thinned


def download(page):
    page.send("download", what="recording")
    return page.files.popitem()[1].decode()


def test_each_frame_is_what_the_lab_shows_after_that_many_steps():
    frames = stills(OnlineECLab().record(steps=30).html())
    session = opened("online-ec")
    for frame in frames:
        (trace,) = [each for each in frame["panels"]["kappa"][1:] if each["name"] == "κ₁"]
        drawn = np.frombuffer(base64.b64decode(trace["y"]["bdata"]))
        assert frame["status"] == session.status()
        np.testing.assert_array_equal(drawn, plotted(session, "kappa", "κ₁")[1])
        step(session)
    assert len(frames) == 31


@pytest.mark.parametrize("key", SMALL)
def test_every_lab_can_be_recorded(key):
    assert len(set(statuses(record(opened(key), [3]).html()))) > 1


def test_recording_starts_from_the_start_and_leaves_the_lab_as_it_was():
    lab = OnlineECLab()
    first = lab.record(steps=2).html()
    lab.step(10)
    seen, settings = lab.result.seen, lab.settings
    assert lab.record(steps=2).html() == first
    lab.record(script=[{"m": 2}, "Pin run", 3])
    assert (lab.result.seen, lab.settings, lab._session.pin) == (seen, settings, None)


def test_play_runs_to_the_end_and_an_endless_race_to_its_time():
    session = opened("orthogonal-search")
    list(session.run.play())
    assert statuses(SearchLab().record().html())[-1] == session.status()
    assert RaceLab(T=600).record(seconds=0.2).frames > 1


def test_a_script_pins_changes_settings_and_chooses_presets():
    preset = catalogue.blueprint("online-ec").presets[0].name
    script = ["+10", "Pin run", {"forgetting": 0.99}, "Step", preset]
    frames = stills(OnlineECLab().record(script=script).html())
    did = ["", "+10", "Pin run", "Forgetting factor: 0.99", "Step", preset]
    assert [each["did"] for each in frames] == did
    assert [each["settings"]["forgetting"] for each in frames[2:4]] == [1, 0.99]
    assert "pinned: β = 1" in json.dumps(frames[4]["panels"], ensure_ascii=False)
    assert frames[-1]["preset"] == preset


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": -1}, "steps"),
        ({"steps": 2.5}, "steps"),
        ({"steps": 1, "script": [1]}, "either steps= or script="),
        ({"script": "Play"}, "must be a list"),
        ({"script": [10**9, "Fly"]}, "cannot hold 'Fly'.*'Pin run'"),
        ({"script": [{"k": 1}]}, "no setting 'k'"),
        ({"panels": ["kapa"]}, "'kappa'"),
        ({"panels": []}, "Choose among"),
        ({"seconds": 0}, "positive"),
    ],
)
def test_bad_options_are_refused_before_anything_is_played(options, message):
    with pytest.raises(ValueError, match=message):
        OnlineECLab().record(**options)


def test_saving_under_a_name_that_is_no_page_replaces_nothing(tmp_path):
    (path := tmp_path / "data.csv").write_text("1,2")
    with pytest.raises(ValueError, match=r"\.html"):
        SearchLab().record(steps=1).save(path)
    assert path.read_text() == "1,2"


@pytest.mark.parametrize("count", [MOST_STILLS, MOST_STILLS + 1, 20 * MOST_STILLS])
def test_a_reel_keeps_a_short_run_whole_and_leaves_no_long_gap_in_a_long_one(count):
    reel = Reel()
    for i in range(count):
        if reel.wants_next() or i == count - 1:
            reel.add(Still({"a": str(i)}, {}))
    kept = [int(still.panels["a"]) for still in reel.stills]
    assert kept[:10] == list(range(10)) and kept[-1] == count - 1
    assert len(kept) == count if count <= MOST_STILLS else 200 <= len(kept) <= MOST_STILLS
    assert np.diff(kept).max() <= 4 * count / len(kept)


def test_a_reel_of_large_frames_stays_small_in_memory():
    reel = Reel()
    for i in range(300):
        reel.add(Still({"a": f"{i:<1000000}"}, {}))
    assert 8 <= len(reel.stills) <= 16


def test_thinning_keeps_more_of_the_start_of_each_move():
    reel = Reel()
    for i in range(400):
        reel.wants_next()
        reel.add(Still({"a": str(i)}, {}, marked=i == 200))
    kept = [int(still.panels["a"]) for still in thinned(reel.stills, 70)]
    early, late = np.histogram(kept, [200, 250, 350, 400])[0][::2]
    assert len(set(kept)) == 70 and early > 2 * late > 0


def test_thinning_spares_the_marked_frames():
    all_of_them = [Still({"a": str(i)}, {}, marked=i in (37, 38)) for i in range(100)]
    kept = [int(still.panels["a"]) for still in thinned(all_of_them, 8)]
    assert len(kept) == 8 and {0, 37, 38, 99} <= set(kept)


def test_a_run_is_thinned_only_when_it_would_pass_its_limit():
    whole = record(opened("online-ec"), [60])
    size = len(whole._packed)
    assert record(opened("online-ec"), [60], limit=size).frames == 61
    thin = record(opened("online-ec"), [60], limit=size - 1)
    assert 50 < thin.frames < 61 and len(thin._packed) < size
    assert statuses(thin.html())[-1] == statuses(whole.html())[-1]


@pytest.mark.slow
def test_the_longest_runs_make_files_under_5_megabytes():
    tracked = record_preset(catalogue.blueprint("tracking"), "Forget and recover")
    for recording in tracked, OnlineECLab().record():
        assert len(recording.html().encode()) < 5_000_000 and recording.frames >= 60


@pytest.mark.slow
def test_a_presets_recording_dwells_on_what_it_teaches():
    recording = record_preset(catalogue.blueprint("online-ec"), "Forget and recover", 700_000)
    read = [int(re.sub(r"\D", "", each.split(":")[0])) for each in statuses(recording.html())]
    assert sum(1000 <= symbol <= 1300 for symbol in read) >= 8 and read[-1] == 2000


def test_chosen_panels_are_all_that_the_file_holds_and_their_tab_is_opened():
    html = SeriesLab(T=300, n_x=2, max_iter=3).record(panels="forecast").html()
    assert all(list(each["panels"]) == ["forecast"] for each in stills(html))
    assert stills(html)[-1]["panels"]["forecast"] is not None


def test_a_chosen_panel_that_the_run_never_shows_is_named():
    with pytest.raises(ValueError, match="never shows the panel 'gain'"):
        SeriesLab(T=300, n_x=2).record(steps=0, panels=["data", "gain"])


def test_a_caption_is_the_hint_without_its_instructions():
    assert Panel("", "", "Paler is lower. Click to start. It leaps.").caption == "Paler is lower."
    assert Panel("", "", "Solid: the Type A. Dashed: B.").caption == "Solid: the Type A. Dashed: B."


def test_download_gives_the_run_as_it_was_shown_since_its_last_restart():
    page = Visitor(OnlineECLab().widget)
    page.send("step")
    shown = [page.set(m=3)["status"], page.send("step")["status"]]
    shown += [page.send("act", action="100")["status"]]
    assert statuses(download(page)) == shown
    assert page.send("step")["status"] == statuses(download(page))[-1]


def test_download_plays_a_run_that_has_not_moved_and_leaves_the_page_at_its_start():
    page = Visitor(SearchLab().widget)
    before = page.rest()["status"]
    assert statuses(download(page)) == statuses(SearchLab().record().html())
    assert (page.rest()["status"], page.rest()["notices"]) == (before, [])


def test_a_recording_has_the_other_tabs_and_nothing_of_the_file_that_is_not_on_show():
    rng = np.random.default_rng(0)
    shops = np.repeat(["North", "Secret shop"], 60)
    table = pd.DataFrame({"shop": shops, "clerk": "Hidden name", "sales": rng.normal(size=120)})
    page = Visitor(SeriesLab(T=200, n_x=1, max_iter=3).widget)
    page.upload("sales.csv", table.to_csv(index=False).encode())
    assert "It starts" in page.set(group="shop")["preview"]
    frame = page.send("play")
    assert "Secret shop" in json.dumps(frame["options"])
    (data,) = contents(html := download(page))
    assert [each for each in ("It starts", "Hidden name", "Secret") if each in str(data)] == []
    assert [stills(html, take)[-1]["tab"] for take in range(3)] == ["fit", "forecast", "checks"]
    assert page.rest()["settings"] == frame["settings"]
