"""A replaced run is freed at once. In a reference cycle, it would wait for the collector."""

import gc
import time
import weakref

import pytest

from tests.labs.sessions import SMALL, step
from workbench.labs import catalogue
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.page import Page
from workbench.labs.kit.session import Session


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


def eventually(holds):
    deadline = time.monotonic() + 120
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.01)
    return holds()


def jobs(key):
    """Play, and the button of each panel that has one."""
    return "", *(panel.key for panel in catalogue.blueprint(key).panels if panel.action)


@pytest.mark.parametrize(("key", "action"), [(k, job) for k in catalogue.LABS for job in jobs(k)])
def test_a_run_that_is_replaced_in_mid_play_is_freed_at_once(key, action, no_collector):
    session = Session(catalogue.blueprint(key), SMALL.get(key, {}), Inputs())
    step(session).contents(every_tab=True)
    player, run = Page(session).player, weakref.ref(session.run)
    player.submit(lambda: player.start(run().act(action) if action else run().play()))
    assert eventually(lambda: player.frame_number)
    player.submit_restart(session.restart)
    assert eventually(lambda: run() is None)
