import itertools
import subprocess
import sys
import time

import pytest

from tests.labs.visitor import Visitor
from tests.servers import wait_for
from workbench._common.background import Background
from workbench._common.cancelling import checkpoint
from workbench._common.limits import UPLOAD_BYTES
from workbench.labs.kit import player as module
from workbench.labs.kit.blueprint import Blueprint, Run
from workbench.labs.kit.controls import Number
from workbench.labs.kit.inputs import Inputs, Receiver
from workbench.labs.kit.page import Page
from workbench.labs.kit.player import Player
from workbench.labs.kit.session import Session


def test_a_job_ends_by_itself_when_no_page_acknowledges_its_frames(monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0.2)
    frames = []
    player = Player(lambda: frames.append(player.busy), pytest.fail)
    player.submit(lambda: player.start(itertools.repeat(None)))
    wait_for(lambda: len(frames) == 3)
    assert frames == [True, True, False]


def test_a_frame_that_no_page_saw_does_not_keep_the_place_of_a_later_one(monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0.2)
    frames = []
    player = Player(lambda: frames.append(player.busy), pytest.fail)
    for count in 1, 2:
        player.submit(lambda: None)
        wait_for(lambda count=count: len(frames) == count)
    player.acknowledge(2)
    player.submit(lambda: player.start(itertools.repeat(None)))
    wait_for(lambda: len(frames) > 2 and not frames[-1])
    assert frames[2:] == [True, True, False]


def test_an_error_in_a_job_reaches_the_page_and_the_next_command_still_runs():
    def job():
        yield None
        raise ValueError("Lower m.")

    told = []
    player = Player(lambda: None, told.append)
    player.submit(lambda: player.start(job()))
    wait_for(lambda: told)
    player.submit(lambda: told.append("next"))
    wait_for(lambda: len(told) == 2)
    assert told == ["Lower m.", "next"] and not player.busy


def test_an_upload_is_refused_when_too_large_or_incomplete_and_the_next_one_works():
    receiver = Receiver()
    with pytest.raises(ValueError, match="limit for an upload is 64 MB"):
        receiver.add("big.csv", UPLOAD_BYTES + 1, 0, b"")
    with pytest.raises(ValueError, match="lost on the way"):
        receiver.add("torn.csv", 4, 2, b"cd")
    assert receiver.add("a.csv", 4, 0, b"ab") is None
    assert receiver.add("a.csv", 4, 2, b"cd").content == b"abcd"


def test_queued_jobs_all_run_to_their_ends_and_another_job_replaces_them():
    done, names = [], ["a", "play", "b", "c", "d"]

    def job(name):
        yield from (None, None)
        done.append(name)

    player = Player(lambda: None, pytest.fail)
    player.submit(lambda: [player.start(job(name), queued=name != "play") for name in names])
    wait_for(lambda: "d" in done)
    assert done == ["b", "c", "d"]


class Endless(Run):
    """Its step never ends by itself. With a ``size`` of 2, nor does its making."""

    began, ended = [], []

    def __init__(self, settings, inputs):
        super().__init__(settings, inputs)
        if settings["size"] == 2:
            self._spin()

    def _spin(self):
        self.began.append(self.settings["size"])
        try:
            while True:
                checkpoint()
                time.sleep(0.001)
        finally:
            self.ended.append(self.settings["size"])

    def step(self):
        return Background().call(self._spin)

    def status(self):
        return f"size {self.settings['size']}"

    def draw(self):
        return {}


def test_a_changed_setting_cancels_outdated_work_and_a_pause_or_a_refusal_does_not():
    size = Number("size", "Size", "", 1, "Data", low=1, high=9, step=1)
    blueprint = Blueprint("endless", "", "", "", (size,), (), (), Endless)
    visitor = Visitor(Page(Session(blueprint, {}, Inputs())).widget)
    visitor.post("step")
    wait_for(lambda: Endless.began == [1])
    visitor.send("pause")
    assert "Size" in visitor.set(size=10)["alert"]
    assert Endless.ended == []
    visitor.post("set", changes={"size": 2})
    wait_for(lambda: Endless.began == [1, 2] and Endless.ended == [1])
    frame = visitor.set(size=3)
    assert (frame["status"], frame["alert"], Endless.ended) == ("size 3", "", [1, 2])


def test_a_player_that_has_gone_idle_leaves_the_switch_interval_as_it_was():
    script = """
import sys, threading
from workbench.labs.kit.player import Player
seen = [sys.getswitchinterval()]
Player(lambda: None, print).submit(lambda: seen.append(sys.getswitchinterval()))
for thread in threading.enumerate()[1:]:
    thread.join()
assert seen[1] < seen[0] == sys.getswitchinterval()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
