"""Run every numerical kernel once, so that numba compiles and caches it."""

import numpy as np

from workbench import lds, oom
from workbench.labs import catalogue
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.session import Session

_SMALL: dict[str, Settings] = {
    "em-race": {"T": 500},
    "series": {"T": 500},
    "sequences": {"source": "logistic", "length": 500},
}


def warm_up_lab(key: str) -> None:
    """Compile or load what this lab needs to open and to take a step."""
    session = Session(catalogue.blueprint(key), _SMALL.get(key, {}), Inputs())
    list(session.run.step())
    session.contents()


def warm_up() -> None:
    """Every lab, and then what no lab's first step reaches."""
    for key in catalogue.LABS:
        warm_up_lab(key)
    symbols = oom.probability_clock().sample(500)
    for method in "es", "robust", "refined", "hmm", "te-hmm", "markov":
        oom.fit(symbols, method=method, m=2, d=2, progress=False).model.sample(1)
    oom.random_hmm(2, 2).decode([0, 1])
    oom.fit(symbols, method="ec", m=3, d=2, minimizer="cbc", progress=False)
    gappy = lds.oscillators(2, 2).sample(100)
    gappy[5, 0] = np.nan
    lds.fit(gappy, n_x=2, max_iter=2, progress=False).model.fitted(gappy)
    lds.OnlineLDS(2, n_x=2).extend(gappy)
