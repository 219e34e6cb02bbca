"""A lab from Python: observers, refusals, results and help."""

import pickle
import sys
import threading

import pytest

from tests.labs.sessions import SMALL
from tests.labs.visitor import Visitor
from tests.servers import wait_for
from workbench import labs
from workbench.labs import catalogue

CLASSES = {key: name for key, (_, name) in catalogue.LABS.items()}


def test_an_observer_hears_each_change_and_step_until_it_is_removed():
    lab, heard = labs.OnlineECLab(), []

    def follow(lab):
        heard.append((lab.settings["d"], lab.result.seen))

    lab.observe(follow)
    lab.observe(follow)
    page = Visitor(lab.widget)
    lab.step(2)
    lab.change(d=3)
    page.send("step")
    page.send("drawer", name="code")
    page.set(d=2)
    page.set(m=12)
    page.set(m=3)
    lab.unobserve(follow)
    lab.step()
    assert heard == [(2, 6), (2, 7), (3, 7), (3, 8), (2, 5), (2, 5)]


def test_an_observer_follows_play_to_where_it_is_paused():
    lab, heard = labs.OnlineECLab(), []
    lab.observe(lambda lab: heard.append(lab.result.seen))
    page = Visitor(lab.widget)
    page.post("play")
    wait_for(lambda: len(heard) > 3)
    page.send("pause")
    assert heard == sorted(heard) and heard[0] < heard[-1] == lab.result.seen


def test_an_observer_that_raises_is_shown_and_stops_nothing(caplog):
    lab, heard = labs.OnlineECLab(), []
    lab.observe(lambda lab: 1 / 0)
    lab.observe(heard.append)
    lab.step(2)
    frame = Visitor(lab.widget).send("step")
    assert heard == [lab] * 3 and lab.result.seen == 8
    assert "ZeroDivisionError" in frame["notices"][0] and len(caplog.records) == 1


def test_what_an_observer_prints_shows_on_the_page_when_the_step_was_made_there(capsys):
    def report(lab):
        print(lab.result.seen)
        (cell := threading.Thread(target=print, args=["a cell's own output"])).start()
        cell.join()

    lab, stdout = labs.OnlineECLab(), sys.stdout
    lab.observe(report)
    page = Visitor(lab.widget)
    assert page.send("step")["notices"][0] == "Printed: 6"
    assert page.send("step")["notices"][0] == "Printed: 7"
    lab.step()
    assert "Printed" not in str(page.send("hello")["notices"])
    assert "8\n" in capsys.readouterr().out and sys.stdout is stdout


def test_an_observer_may_change_the_lab():
    lab = labs.OnlineECLab()
    lab.observe(lambda lab: lab.change(speed=lab.settings["speed"] + 1))
    lab.step()
    assert lab.settings["speed"] == 11


def test_a_refused_change_leaves_the_lab_as_it_was():
    lab = labs.OnlineECLab()
    page, before = Visitor(lab.widget), lab.settings
    lab.step(3)
    with pytest.raises(ValueError, match="m of at most 3"):
        lab.change(m=12, d=1)
    frame = page.send("step")
    assert lab.settings == before and lab.result.seen == 9 and not frame["alert"]


def test_a_valid_change_from_python_clears_the_pages_alert():
    lab = labs.OnlineECLab()
    page = Visitor(lab.widget)
    assert page.set(m=12)["alert"]
    lab.change(m=3)
    wait_for(lambda: page.frames[-1]["current"])
    assert page.frames[-1]["alert"] == ""


@pytest.mark.parametrize("key", [key for key in SMALL if key != "em-race"])
def test_later_steps_leave_a_result_as_it_was(key):
    lab = getattr(labs, CLASSES[key])(**SMALL[key])
    result = lab.result
    before = pickle.dumps(pickle.loads(pickle.dumps(result)))
    lab.step(3)
    assert pickle.dumps(pickle.loads(pickle.dumps(result))) == before


@pytest.mark.parametrize("key", SMALL)
def test_a_labs_help_lists_every_setting(key):
    lab = getattr(labs, CLASSES[key])
    assert lab.__doc__.count("\nParameters\n") == 1
    for control in lab._blueprint.controls:
        assert f"\n{control.key} : " in lab.__doc__ and control.hint in lab.__doc__


@pytest.mark.parametrize(
    ("name", "extra", "cause"),
    [
        ("OnlineECLab", {"mine": print}, "Only RaceLab and SequencesLab"),
        ("RaceLab", print, "maps names to functions"),
        ("SequencesLab", {"mine": 3}, "maps names to functions"),
    ],
)
def test_extra_methods_are_checked(name, extra, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(labs, name)(extra=extra)
