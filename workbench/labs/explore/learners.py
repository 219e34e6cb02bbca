"""The table of what can be explored: each learner's settings, measures, cost and own lab."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workbench import experiments
from workbench.labs.kit.controls import Settings
from workbench.lds import fitting as lds_fitting
from workbench.lds.estep.methods import METHODS as E_STEPS
from workbench.oom import arguments as oom_arguments
from workbench.oom.methods import METHODS as OOM_METHODS
from workbench.oom.online import learner as online_ec
from workbench.plots.panels.map_panels import Measure


@dataclass(frozen=True)
class Explorable:
    """One row of the table.

    ``settings`` are the arguments of ``trial``, and the first two are the usual axes. ``seconds``
    and ``memory`` take a cell and the size of the alphabet or the number of channels. ``seconds``
    is only a rough shape: a run scales it by the times that it measures. ``opens`` turns a cell
    into settings of the lab whose key is ``lab``. ``with_gaps`` replaces fields for data with gaps.
    """

    label: str
    of_symbols: bool
    trial: Callable[..., dict[str, float]]
    settings: tuple[str, ...]
    measures: tuple[Measure, ...]
    source: str
    seconds: Callable[[Settings, int], float]
    memory: Callable[[Settings, int], int]
    lab: str
    lab_title: str
    opens: Callable[[Settings], dict[str, Any]]
    methods: tuple[str, ...] = ()
    with_gaps: dict[str, Any] | None = None


def _only(cell: Settings, *keys: str) -> dict[str, Any]:
    return {key: cell[key] for key in keys if key in cell}


def _oom_seconds(cell: Settings, size: int) -> float:
    m, length = cell["m"], cell["length"]
    if cell["method"] in ("hmm", "te-hmm", "refined"):
        return 0.02 + 8e-6 * length * (m + m * m / 10)
    words = min(size ** cell["d"], length)
    return 0.025 + 1e-6 * length * (1 + m * m / 100) + 1e-6 * words * m


def _em_seconds(cell: Settings, size: int) -> float:
    n, T = cell["n_x"] + size, cell["T"]
    by_method = {
        "em": 2e-7 * T * n * (1 + n / 10),
        "asos": 1e-8 * cell.get("k_lim", 0) * n * n + 5e-9 * T * n,
    }
    iteration = 5e-4 + 1e-7 * n**3 + by_method.get(cell["method"], 2e-8 * T * n)
    return 0.02 + 2e-7 * T * n + cell["iterations"] * iteration


def _online_lds_seconds(cell: Settings, size: int) -> float:
    """It takes an iteration of ASOS after each tenth of its memory, and at least every 40 rows."""
    n = cell["n_x"] + size
    iterations = cell["T"] * min(max(10 * (1 - cell["forgetting"]), 1 / 40), 1)
    return 1e-5 * cell["T"] + iterations * (1.5e-3 + 2e-7 * n**3 + 2e-8 * cell["k_lim"] * n * n)


_ONLY_ASOS = "It is measured only for ASOS, where its equations can be solved."
_LIKELIHOOD = Measure("likelihood", "Held-out log-likelihood a row")
_PACE = Measure("seconds", "Seconds an iteration", "low", log=True)

LEARNERS = {
    "oom": Explorable(
        label="Offline OOM methods",
        of_symbols=True,
        trial=experiments.oom_trial,
        settings=("m", "d", "length", "method"),
        measures=(
            Measure("accuracy", "Held-out accuracy"),
            Measure("kappa", "Condition κ₁", "low", log=True, absent="Only EC reports κ₁."),
            Measure("seconds", "Seconds to fit", "low", log=True),
        ),
        source="random",
        seconds=_oom_seconds,
        memory=lambda cell, size: oom_arguments.working_bytes(
            cell["length"], size, cell["m"], cell["d"], cell["method"]
        ),
        lab="sequences",
        lab_title="Sequences",
        opens=lambda cell: _only(cell, "m", "d", "length") | {"methods": cell["method"]},
        methods=tuple(name for name in OOM_METHODS if name != "auto"),
    ),
    "online-ec": Explorable(
        label="Online EC",
        of_symbols=True,
        trial=experiments.online_ec_trial,
        settings=("forgetting", "m", "d", "gamma", "length", "period"),
        measures=(
            Measure("accuracy", "Predictive accuracy"),
            Measure("recovery", "Symbols to recover", "low", absent="It ends before a switch."),
            Measure("cbc_runs", "Runs of CbC", "low"),
        ),
        source="switching",
        seconds=lambda cell, size: (
            cell["length"] * (5e-5 + 1e-9 * size ** cell["d"] * cell["m"] ** 2)
        ),
        memory=lambda cell, size: online_ec.working_bytes(size, cell["m"], cell["d"]),
        lab="online-ec",
        lab_title="Online EC",
        opens=lambda cell: _only(cell, "m", "d", "forgetting", "gamma"),
    ),
    "em": Explorable(
        label="EM, SS-EM and ASOS",
        of_symbols=False,
        trial=experiments.em_trial,
        settings=("n_x", "k_lim", "T", "radius", "method", "iterations"),
        measures=(
            _LIKELIHOOD,
            Measure("asos_error", "ASOS's error against EM", "low", log=True, absent=_ONLY_ASOS),
            _PACE,
            Measure("speedup", "ASOS's speed over SS-EM's", log=True, absent=_ONLY_ASOS),
        ),
        source="oscillators",
        seconds=_em_seconds,
        memory=lambda cell, size: (
            32 * cell["T"] * size
            + lds_fitting.working_bytes(cell["T"], size, cell["n_x"], cell.get("k_lim", "auto"))
        ),
        lab="em-race",
        lab_title="EM race",
        opens=lambda cell: _only(cell, "n_x", "k_lim", "T", "radius") | {"init": "subspace"},
        methods=tuple(reversed(E_STEPS)),
        with_gaps={
            "methods": ("em",),
            "settings": ("n_x", "T", "method", "iterations"),
            "measures": (_LIKELIHOOD, _PACE),
        },
    ),
    "online-lds": Explorable(
        label="Online LDS",
        of_symbols=False,
        trial=experiments.online_lds_trial,
        settings=("forgetting", "n_x", "k_lim", "T", "radius", "period"),
        measures=(
            Measure("loss", "Loss against the true filter, nats a row", "low"),
            Measure("likelihood", "Predictive log-likelihood a row"),
            Measure("seconds", "Seconds a row", "low", log=True),
        ),
        source="switching",
        seconds=_online_lds_seconds,
        memory=lambda cell, size: (
            64 * cell["T"] * size + 64 * cell["k_lim"] * (size + cell["n_x"]) ** 2
        ),
        lab="tracking",
        lab_title="Tracking",
        opens=lambda cell: (
            _only(cell, "n_x", "k_lim", "forgetting", "T", "radius") | {"model": "learned"}
        ),
    ),
}

METHODS = {name: row.label for name, row in (OOM_METHODS | E_STEPS).items() if name != "auto"}
