"""The online EC lab."""

from workbench import oom
from workbench.labs.feeds import reading, symbol_feed
from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Number, Toggle, seed
from workbench.labs.kit.interface import Lab
from workbench.labs.online_ec import saved
from workbench.labs.online_ec.run import OnlineECRun
from workbench.oom.core.process import Process
from workbench.plots.panels import surprise_panels

# Steps for a recording: a few, then up to symbol 1,000, then the aftermath.
_ACROSS_THE_CHANGE = 5, 990, 1_000

BLUEPRINT = Blueprint(
    key="online-ec",
    title="Online EC",
    sentence="Learn a model of a symbol stream, one symbol at a time, by counting and one small "
    "update.",
    lesson="4-learning-online.ipynb",
    run=OnlineECRun,
    models=(oom.OnlineEC, Process),
    adopt=saved.settings_of,
    folded=(reading.PLACE,),
    actions={"10": "+10", "100": "+100", "back": "Back"},
    controls=(
        *symbol_feed.controls("switching"),
        Toggle("new_data", "These data are new", "The saved learner then reads them all.", False,
               "Data", per_file=True, needs_model=True),
        Number("m", "Dimension", "The size of each operator. At most ℓᵈ.", 4, "Learner", "m", low=1,
               high=12),
        Number("d", "Word length", "Symbols in a past, and in a future.", 2, "Learner", "d", low=1,
               high=5),
        Number("forgetting", "Forgetting factor", "It recalls about 1/(1 − β) symbols.", 1.0,
               "Learner", "β", low=0.9, high=1, step=0.001),
        Number("gamma", "Threshold", "CbC runs when κ₁ passes κ = γ·m√m·ℓᵈ.", 12.0, "Learner", "γ",
               low=1, high=50, step=0.5),
        Toggle("refresh", "Refresh P and Q", "Our extension: now and then, choose them afresh.",
               False, "Learner"),
        seed("Run"),
        Number("speed", "Speed", "Symbols a frame, while playing.", 10, "Run", view=True, low=1,
               high=200, log=True),
    ),
    panels=(
        Panel("tape", "The tape", "V counts the past followed by the future. The future's first "
              "symbol, framed, names the operator that learns what came after it.", 12),
        Panel("counts", "Counts V", "The framed cell just grew.", 4, 150),
        Panel("operators", "Operators", "One matrix a symbol. Of five or more, the one just used.",
              5, 150),
        Panel("prediction", "Next symbol", "", 3, 135),
        Panel("kappa", "Condition κ₁",
              "How much a counting error is magnified. Past κ, CbC lowers it to κ′.", 4, 150),
        Panel("accuracy", "Predictive accuracy", "", 4, 150),
        Panel("surprise", surprise_panels.TITLE, surprise_panels.HINT, 4, 150),
        Panel("update", "This step's update (3.8)", "", 12),
    ),
    presets=(
        Preset(
            "Never forget",
            "The source changes at symbol 1,000 and accuracy collapses. Play to 2,000, pin the "
            "run, then try the next preset.",
            {"source": "switching"},
            _ACROSS_THE_CHANGE,
        ),
        Preset(
            "Forget and recover",
            "With β = 0.99 the old counts fade, and accuracy is back a few hundred symbols after "
            "the change, with a dip now and then.",
            {"source": "switching", "forgetting": 0.99},
            _ACROSS_THE_CHANGE,
        ),
        Preset(
            "Too short a memory",
            "With β = 0.9 it recalls about ten symbols: accuracy never settles, and after the "
            "change at symbol 1,000 CbC runs again and again.",
            {"source": "switching", "forgetting": 0.9},
            _ACROSS_THE_CHANGE,
        ),
        Preset(
            "The probability clock",
            "No HMM is this process, but three dimensions are enough. It is nearly random, so it "
            "takes thousands of symbols.",
            {"source": "clock", "m": 3, "d": 3, "speed": 100},
        ),
        Preset(
            "Refresh P and Q",
            "On English, accuracy is near 0.28 by symbol 3,000. Pin the run, turn “Refresh P and "
            "Q” off, and play again: from the same counts it stays well below.",
            {"source": "english", "m": 12, "refresh": True, "speed": 200},
            (3_000, "Pin run", {"refresh": False}, 3_000),
        ),
    ),
)  # fmt: skip


class OnlineECLab(Lab):
    """Online EC, symbol by symbol. ``result`` is a copy of the `oom.OnlineEC` as it stands.

    Examples
    --------
    >>> lab = OnlineECLab(data="abc" * 100, m=3, d=1)
    >>> lab.step(200)
    >>> lab.result.model.predict("ab")["c"] > 0.9
    True
    """

    _blueprint = BLUEPRINT
