import itertools

import pytest

from tests.servers import wait_for
from workbench._common.limits import UPLOAD_BYTES
from workbench.labs.kit import player as module
from workbench.labs.kit.inputs import Receiver
from workbench.labs.kit.player import Player


def test_a_job_ends_by_itself_when_no_page_acknowledges_its_frames(monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0.2)
    frames = []
    player = Player(lambda: frames.append(player.busy), pytest.fail)
    player.submit(lambda: player.start(itertools.repeat(None)))
    wait_for(lambda: len(frames) == 2)
    assert frames == [True, False]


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
