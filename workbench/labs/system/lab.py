"""The System lab."""

from dataclasses import replace

from workbench import lds
from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Choice, Column, Number, Tabs, Toggle, seed
from workbench.labs.kit.drafts import MOST
from workbench.labs.kit.grid import MATRICES
from workbench.labs.kit.interface import Lab
from workbench.labs.system import building
from workbench.labs.system.poles import PoleList
from workbench.labs.system.run import SystemRun
from workbench.labs.system.walk import LENGTHS

_PLANES = {str(i): f"States {i} and {i + 1}" for i in range(1, MOST)} | {"time": "Over time"}
# x_{t+1} = 1.6 x_t − 0.8 x_{t−1} + noise, with the older value as the second state.
_AUTOREGRESSION = lds.LDS(A=[[1.6, -0.8], [1.0, 0.0]], C=[[1, 0]], Q=[[1, 0], [0, 0]], R=4)

BLUEPRINT = Blueprint(
    key="system",
    title="System",
    sentence="Drag the poles of a linear dynamical system and see what it does. Then follow ASOS "
    "through it, one lag at a time.",
    lesson="6-em-and-asos.ipynb",
    run=SystemRun,
    models=(lds.LDS,),
    drag=building.drag,
    actions={"back": "Back", "end": "End"},
    controls=(
        Choice("source", "Build from", "An edit under Matrices also switches it.", "poles",
               "The system", options={"poles": "Poles and noises", "model": "Your matrices"}),
        replace(MATRICES, default=MATRICES.parse(_AUTOREGRESSION)),
        PoleList("poles", "Poles", "A's eigenvalues. Drag them, or type them.", "0.88±0.35i",
                 "The system", sources=("poles",), longest=300),
        Number("q", "State noise", "The variance that stirs each state.", 0.1, "The system", "Q",
               ("poles",), low=0.001, high=100, step=0.001, log=True, live=True),
        Number("r", "Sensor noise", "The variance of a measurement's error.", 0.5, "The system",
               "R", ("poles",), low=0.001, high=100, step=0.001, log=True, live=True),
        Number("T", "Length", "Rows in the sample.", 500, "The sample", "T", low=LENGTHS[0],
               high=LENGTHS[-1], log=True, live=True),
        seed("The sample"),
        Number("k_lim", "Longest lag", "Where ASOS makes its guess.", 8, "Inside ASOS", "k_lim",
               low=1, high=200, log=True, live=True),
        Toggle("wrong", "Wrong model", "ASOS gets a sample of another system, with −A for A.",
               False, "Inside ASOS"),
        Tabs("tab", "Figures", "The system, or ASOS at work on it.", "system", "poles",
             options={"system": "The system", "asos": "Inside ASOS"}),
        Column("channel", "Channel", "The one that the figures show.", "", "path", view=True),
        Choice("plane", "States", "Which states to show.", "1", "states", view=True,
               options=_PLANES),
    ),
    panels=(
        Panel("poles", "Poles", "The eigenvalues of A. Drag a blue one.", 4, 216),
        Panel("path", "A sample", "A pole's angle sets the rhythm, and its distance from the "
              "centre how long the rhythm lasts.", 8, 216),
        Panel("states", "The states' path", "Each row, A turns and shrinks the state.", 4, 160),
        Panel("spectrum", "Spectrum", "A pole near the circle makes a peak at its angle.", 4, 143),
        Panel("covariances", "Lagged covariances", "ASOS works from these, not from the rows.", 4,
              143),
        Panel("modes", "Modes", "A pair oscillates, and takes two states.", 5),
        Panel("row", "This row", "The state moves by A, and is measured by C.", 7),
        Panel("walk", "The guess's error, lag by lag", "It starts at the right, and is multiplied "
              "by H at each lag, down to 0 and back.", 8, 216),
        Panel("formula", "This step", "y is the data, f the filter's mean and s the smoother's. "
              "(a, b)ₖ sums the products of b with a, k rows later.", 12),
        Panel("sums", "The sum", "", 6, 126),
        Panel("consistency", "The guess's error against T", "If the model is right, it shrinks "
              "like 1/√T, whatever the longest lag.", 6, 126),
    ),
    presets=(
        Preset(
            "A bell",
            "A pair near the circle rings for long. Drag it inward, and the peak in the spectrum "
            "melts.",
            {"poles": "0.86±0.48i", "q": 0.03, "r": 0.1, "T": 3_000},
            tuple({"poles": each} for each in ("0.79±0.44i", "0.65±0.36i", "0.44±0.24i")),
        ),
        Preset(
            "Two rhythms and a drift",
            "Each pair makes a peak, and the real pole a slow drift. Drag one pair next to the "
            "other, and the sample beats.",
            {"poles": "0.88±0.42i, 0.1±0.96i, 0.95", "T": 3_000, "r": 0.1},
            tuple({"poles": f"0.88±0.42i, {z}, 0.95"} for z in ("0.55±0.8i", "0.82±0.54i")),
        ),
        Preset(
            "A long memory",
            "Under heavy noise the filter must average many rows, so its poles (orange) lie near "
            "the system's. Lower the sensor's noise, and see the k_lim that ASOS needs fall.",
            {"poles": "0.995", "q": 0.01, "r": 10, "T": 3_000},
            ({"r": 1}, {"r": 0.1}, {"r": 0.01}),
        ),
        Preset(
            "From the board",
            "An autoregression, seen through noise. Open Matrices to type in your own. Drag a "
            "pole, and A follows.",
            {"source": "model"},
        ),
        Preset(
            "ASOS by hand",
            "One state, as in the lesson. Press Step: each lag multiplies the error by H = 0.4, "
            "and the sixth step closes the loop.",
            {"tab": "asos", "poles": "0.8", "q": 0.68, "r": 1, "k_lim": 1, "T": 1_000},
        ),
        Preset(
            "The error dies",
            "Press Play. The model is wrong for these data, so the guess is poor. Twenty lags "
            "later, next to nothing is left of its error.",
            {"tab": "asos", "poles": "0.97", "q": 0.2, "r": 1, "k_lim": 20, "wrong": True},
        ),
        Preset(
            "More data, a better guess",
            "Two lags are too few for this filter. Pin the run and raise T to 10,000: the error "
            "shrinks all the same. Then tick Wrong model, and try again.",
            {"tab": "asos", "k_lim": 2, "T": 100},
            ("End", "Pin run", {"T": 10_000}, "End", {"wrong": True}, "End"),
        ),
    ),
)  # fmt: skip


class SystemLab(Lab):
    """Build a system, see it, and look inside ASOS. ``result`` is the `lds.LDS`.

    ``poles`` may also be a list of numbers, in which a complex one stands for its pair.

    Examples
    --------
    >>> SystemLab(poles=[0.8 + 0.4j, -0.5]).result.A.tolist()
    [[0.8, -0.4, 0.0], [0.4, 0.8, 0.0], [0.0, 0.0, -0.5]]
    """

    _blueprint = BLUEPRINT
