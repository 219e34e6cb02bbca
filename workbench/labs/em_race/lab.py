"""The EM race lab."""

from workbench import lds
from workbench.labs.em_race.run import HINTS, RaceRun
from workbench.labs.feeds import series_feed
from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Choice, Number, Numbers, Toggle, seed
from workbench.labs.kit.interface import Lab

BLUEPRINT = Blueprint(
    key="em-race",
    title="EM race",
    sentence="Three ways to do the same EM step. Two read all the data every time; ASOS reads "
    "them once.",
    lesson="6-em-and-asos.ipynb",
    run=RaceRun,
    models=(lds.LDS,),
    extra="Each is an E-step: f(model, y) returns `lds.Statistics`.",
    controls=(
        *series_feed.controls("oscillators", 5_000),
        Number("n_x", "States", "The dimension of the learned model.", 6, "Learners", "N_x", low=1,
               high=40),
        Numbers("k_lim", "Longest lag", "ASOS's reach. Up to four: 5, 20, auto.", (50,),
                "Learners", "k_lim", low=1, high=2_000, most=4, auto=True),
        series_feed.start_control("random", "Learners"),
        Toggle(
            "accelerate", "Accelerate", "Safeguarded SQUAREM, for every method.", False, "Learners"
        ),
        seed("Learners"),
        Choice("scale", "Vertical axis", "The gap shows small differences near the top.", "value",
               "time", view=True, options={"value": "Value", "gap": "Gap to the best"}),
    ),
    folded=series_feed.FOLDED,
    panels=(
        Panel("time", "Log-likelihood against time",
              "Exact, and scored off the clock. Further left is faster.", 6, 220),
        Panel("iteration", "Log-likelihood against iteration",
              "Where ASOS's approximation is good, the curves coincide.", 6, 220),
        Panel("pace", "Time per iteration",
              "The number after ASOS is its longest lag. Its one pass over the data is included.",
              7, 170),
        Panel("poles", "A's eigenvalues", "Where the methods agree, their dots coincide.", 5, 155),
        Panel("error", "ASOS's error against its longest lag", HINTS["error"], 6, 190,
              action="Measure"),
        Panel("cost", "Cost of an iteration against T", HINTS["cost"], 6, 190, action="Measure"),
    ),
    presets=(
        Preset(
            "A long series",
            "At the length of the slides' sound, ASOS does thousands of iterations in the time "
            "that EM needs for one.",
            {"T": 750_000, "n_y": 1, "states": 10, "n_x": 20, "k_lim": 100},
        ),
        Preset(
            "Too short a lag",
            "The modes ring for hundreds of rows. The short lags drift from EM's path or break "
            "down; the long one follows it.",
            {"T": 5_000, "n_y": 1, "radius": 0.995, "k_lim": (2, 10, 200)},
        ),
        Preset(
            "A short series",
            "With 300 rows there is little to save, so ASOS is about as fast as SS-EM. A curve "
            "that passes the true model's line is fitting the noise.",
            {"T": 300},
        ),
        Preset(
            "A driven system",
            "Inputs change nothing in the race: ASOS still reads the data once, and follows EM's "
            "path at a fraction of its cost.",
            {"source": "driven", "states": 4, "n_x": 4, "k_lim": "auto", "init": "subspace"},
        ),
        Preset(
            "A real ride, well started",
            "Subspace identification starts far above random parameters, and acceleration speeds "
            "up the rest. Pin it, and compare a random start.",
            {"source": "cycling", "n_x": 8, "k_lim": 200, "init": "subspace", "accelerate": True},
        ),
    ),
)  # fmt: skip


class RaceLab(Lab):
    """EM, SS-EM and ASOS from one start. ``result`` is the `lds.Race`."""

    _blueprint = BLUEPRINT
