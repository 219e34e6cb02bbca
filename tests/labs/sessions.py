"""Labs without a page, on small data."""

import numpy as np

from workbench.labs import catalogue
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.session import Session

SMALL = {
    "process": {},
    "online-ec": {},
    "orthogonal-search": {},
    "em-race": {"T": 600, "k_lim": (20, 40)},
    "sequences": {"source": "random", "length": 2000, "methods": ("ec", "markov"), "d": 2},
    "system": {},
    "tracking": {"T": 400},
    "series": {"T": 600, "n_x": 4, "max_iter": 12},
}


def opened(key, file=None, **settings):
    """A running session. ``file`` is the name and the bytes of an upload."""
    session = Session(catalogue.blueprint(key), SMALL[key] | settings, Inputs())
    session.open(Upload(*file)) if file else session.restart()
    return session


def step(session, times=1):
    for _ in range(times):
        list(session.run.step())
    return session


def plotted(session, panel, name):
    """The x and y of a panel's trace."""
    (trace,) = [each for each in session.contents()[panel]["data"] if each["name"] == name]
    return np.asarray(trace["x"]), np.asarray(trace["y"])


def executed(script):
    names = {}
    exec(script, names)
    return names["result"]
