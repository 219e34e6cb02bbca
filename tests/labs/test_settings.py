"""Whatever the controls allow either runs, or gets a sentence with the remedy."""

import re

import numpy as np
import pytest

from tests.labs.sessions import SMALL, opened, step
from workbench import labs, lds, oom
from workbench.labs import catalogue
from workbench.labs.kit.controls import Choice, Choices, Number, Numbers, Toggle
from workbench.labs.kit.frames import Frames

# Sizes that only cost time are kept small here.
CAPS = {"T": 1500, "length": 1500, "n_x": 12, "n_y": 5, "m": 12}
PRESETS = [(key, preset) for key in SMALL for preset in catalogue.blueprint(key).presets]


def random_settings(blueprint, rng):
    settings = {}
    for control in blueprint.controls:
        if isinstance(control, Number) and rng.random() < 0.7:
            low, high = control.low, min(control.high, CAPS.get(control.key, np.inf))
            values = rng.choice([low, high, *rng.uniform(low, high, 3)], 2)
            values = (np.round(values / control.step) * control.step).clip(low, high).tolist()
            settings[control.key] = values if isinstance(control, Numbers) else values[0]
        elif isinstance(control, Choice) and control.options:
            options = [each for each in control.options if each not in ("own", "model")]
            chosen = rng.choice(options, 2).tolist()
            settings[control.key] = chosen if isinstance(control, Choices) else chosen[0]
        elif isinstance(control, Toggle):
            settings[control.key] = rng.random() < 0.5
    return settings


def assert_sound(session):
    contents = session.contents()
    assert contents.keys() == {panel.key for panel in session.blueprint.panels}
    Frames().changes(contents)
    texts = [each for key, each in contents.items() if isinstance(each, str) and key != "sample"]
    for text in session.run.status(), *session.run.warnings(), *texts:
        assert not re.search(r"\b(nan|inf)\b", text), text


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("key", SMALL)
@pytest.mark.slow
def test_random_settings_run_or_are_refused_with_a_remedy(key, seed):
    settings = random_settings(catalogue.blueprint(key), np.random.default_rng(seed))
    try:
        session = opened(key, **settings)
    except ValueError as refusal:
        assert type(refusal) is ValueError
        assert re.search(r"\. (Use|Make|Lower|Move|Choose|Give|Try) ", str(refusal)), refusal
        return
    assert_sound(session)
    assert_sound(step(session, 60 if key == "online-ec" else 2))


@pytest.mark.parametrize(("key", "preset"), PRESETS, ids=[each.name for _, each in PRESETS])
def test_every_preset_opens_with_something_drawn(key, preset):
    session = opened(key)
    session.choose_preset(preset.name)
    assert_sound(session)
    assert sum(isinstance(each, dict) for each in session.contents(every_tab=True).values()) >= 4


@pytest.mark.parametrize(
    ("key", "settings", "remedy"),
    [
        ("online-ec", {"source": "clock", "m": 5, "d": 2}, "m of at most 4"),
        ("online-ec", {"source": "english", "d": 5}, "smaller d"),
        ("online-ec", {"source": "english", "d": 4, "m": 12}, "500 MB. Lower d or m"),
        ("online-ec", {"source": "typed", "text": "aaa"}, "two different characters"),
        ("orthogonal-search", {"d1": -1, "d2": 0}, "Move it to either side"),
        ("orthogonal-search", {"g12": 9}, "Make its diagonal larger"),
        ("em-race", {"T": 750_000, "n_y": 20, "n_x": 40}, "500 MB. Lower T"),
        ("series", {"source": "own"}, "Choose the file"),
    ],
)
def test_settings_that_cannot_work_name_the_remedy(key, settings, remedy):
    with pytest.raises(ValueError, match=remedy):
        opened(key, **settings)


def test_a_lab_names_a_setting_that_it_does_not_have():
    with pytest.raises(ValueError, match=r"no setting 'beta'.*forgetting"):
        labs.OnlineECLab(beta=0.99)


def test_labs_take_the_users_data_and_hand_on_what_they_learned():
    lab = labs.OnlineECLab(data="abc" * 100, m=3, d=1)
    lab.step(297)
    assert lab.result.model.predict("ab")["c"] > 0.9
    lab = labs.SequencesLab(source=oom.probability_clock(), methods="spectral", m=3, d=3)
    assert lab.result.model.predict([2])[1] == pytest.approx(0.5477, abs=0.03)
    y = lds.oscillators(2, 1).sample(2000)
    assert labs.SeriesLab(data=y).result.model.n_x == 2
    race = labs.RaceLab(data=[y, y[:500]], n_x=2).result
    assert [lane.iteration for lane in race.lanes] == [1, 1, 1]
    lab = labs.SearchLab(source=oom.toy_objective())
    lab.step(40)
    assert lab.result["os"][-1].value == pytest.approx(-6.763616, abs=1e-4)
