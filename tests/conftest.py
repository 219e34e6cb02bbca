import os
import signal
from pathlib import Path

import pytest

from tests.chromium import launched, offline_page
from workbench._hosting.first_start import compile_all
from workbench.exercises.exercise import EXERCISES


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile once, before the workers start. Otherwise each would compile for itself."""
    if session.config.pluginmanager.has_plugin("dsession"):
        compile_all()


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A run that was started as a shell's background job would ignore it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def defined_exercises_end_with_their_test():
    yield
    for name in [name for name, exercise in EXERCISES.items() if exercise.own]:
        del EXERCISES[name]


@pytest.fixture(scope="session")
def browser():
    with launched() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    with offline_page(browser) as tab:
        yield tab


@pytest.fixture(scope="session")
def outside_data():
    """The folder of data sets whose terms keep them out of the project."""
    if "WORKBENCH_DATA" not in os.environ:
        pytest.skip("WORKBENCH_DATA does not name the folder of outside data sets")
    return Path(os.environ["WORKBENCH_DATA"])


def pytest_make_parametrize_id(val, argname):
    """Packed files hold the time, and the workers must give a test the same name."""
    return argname if isinstance(val, bytes) else None
