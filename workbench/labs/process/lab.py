"""The Process lab."""

from dataclasses import replace

from workbench import oom
from workbench.labs.feeds.processes import LABELS
from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Choice, Number, Tabs, seed
from workbench.labs.kit.drafts import MOST
from workbench.labs.kit.grid import MATRICES
from workbench.labs.kit.interface import Lab
from workbench.labs.process.run import LENGTH, ProcessRun
from workbench.oom.methods import METHODS

_PROCESS, _LEARNER = "The process", "The learner"
_SOURCES = LABELS | {"random": "Random HMM", "model": "Your matrices"}
_METHODS = {key: METHODS[key].description for key in ("spectral", "ec", "te-hmm", "hmm", "markov")}
_WEATHER = oom.HMM(
    [[0.8, 0.15, 0.05], [0.2, 0.6, 0.2], [0.1, 0.3, 0.6]],
    [[0.9, 0.1], [0.6, 0.4], [0.1, 0.9]],
    [1, 0, 0],
    alphabet=["dry", "wet"],
)

BLUEPRINT = Blueprint(
    key="process",
    title="Process",
    sentence="Build a process, and watch an observer's belief move as it emits symbols. Then "
    "learn it.",
    lesson="1-from-hmms-to-ooms.ipynb",
    run=ProcessRun,
    models=(oom.OOM, oom.HMM, oom.TransitionHMM),
    actions={"back": "Back", str(LENGTH): "End"},
    controls=(
        Choice("source", "Start from", "Or open Matrices, and type in your own.", "mess3", _PROCESS,
               options=_SOURCES),
        replace(MATRICES, default=MATRICES.parse(_WEATHER)),
        Number("p", "Leaving", "The chance of leaving the first state.", 0.5, _PROCESS, "p",
               ("golden-mean", "even"), low=0.01, high=0.99, step=0.01),
        Number("x", "Switching", "The chance of moving to each other state.", 0.05, _PROCESS,
               "x", ("mess3",), low=0.005, high=0.5, step=0.005),
        Number("alpha", "Fidelity", "How often a state emits its own symbol.", 0.85, _PROCESS,
               "α", ("mess3",), low=0, high=1, step=0.01),
        Number("angle", "Angle", "Each 1 turns the state by so many radians.", 1.0, _PROCESS, "θ",
               ("clock",), low=0, high=3.14, step=0.01),
        Number("states", "Hidden states", "A new seed gives new matrices.", 3, _PROCESS,
               sources=("random",), low=1, high=MOST),
        Number("symbols", "Alphabet size", "How many symbols it can emit.", 3, _PROCESS, "ℓ",
               ("random",), low=2, high=MOST),
        seed(_PROCESS),
        Choice("method", "Method", "It sees only the symbols. Open “Learn it”.", "spectral",
               _LEARNER, options=_METHODS),
        Number("m", "Dimension", "Auto gives it as many as the process has.", "auto", _LEARNER, "m",
               low=1, high=MOST, auto=True),
        Number("order", "Order", "How many symbols the chain remembers.", 2, _LEARNER, low=1,
               high=3),
        Tabs("tab", "Figures", "The process, or a learner of it.", "watch", "diagram",
             options={"watch": "Watch it", "learn": "Learn it"}),
    ),
    panels=(
        Panel("diagram", "The state diagram", "The last move is lit. The discs are the belief.", 5,
              345),
        Panel("cloud", "The cloud of beliefs", "A belief lies nearer a corner the likelier that "
              "state is.", 7, 345),
        Panel("update", "The belief's update", "", 8),
        Panel("facts", "The process", "", 4),
        Panel("overlay", "Learned states over the true ones", "Along new symbols, after the best "
              "linear map from the one to the other.", 7, 300),
        Panel("divergence", "Divergence from the truth", "The surprise that the learner adds to "
              "the entropy rate.", 5, 300),
        Panel("operators", "The operators, in the true basis", "", 12),
    ),
    presets=(
        Preset(
            "Mess3's fractal",
            "Press Play. Each symbol maps the whole triangle into a part of itself, so the cloud "
            "is made of three bent copies of the cloud.",
            {},
        ),
        Preset(
            "A finer fractal",
            "The states switch more and tell less, so each symbol shrinks the cloud until its "
            "copies no longer overlap.",
            {"x": 0.15, "alpha": 0.6},
        ),
        Preset(
            "The clock's ellipse",
            "Each 1 moves the state round an ellipse, and a 2 resets it. An HMM's beliefs could "
            "never leave the triangle.",
            {"source": "clock"},
        ),
        Preset(
            "A clock that is no process",
            "Every sum is still 1, yet a word has a negative probability. Lower the angle until "
            "no such word is left.",
            {"source": "clock", "angle": 2},
            ("End", {"angle": 1.5}, "End", {"angle": 1.2}, "End", {"angle": 1}, "End"),
        ),
        Preset(
            "RRXOR: finding the beat",
            "Press Step. The observer cannot tell where a triple begins, until the symbols rule "
            "out the other two places. Then it visits only the corners.",
            {"source": "rrxor"},
            (12, "Play"),
        ),
        Preset(
            "From the board",
            "Three kinds of weather, of which you see only dry or wet. Open Matrices, and change "
            "a number.",
            {"source": "model"},
        ),
        Preset(
            "Learning the fractal",
            "Press Play. The learner is never told of hidden states, yet its own states settle on "
            "the true beliefs.",
            {"tab": "learn"},
        ),
        Preset(
            "No Markov chain is Even",
            "Press Play: the divergence stalls, at any order. Pin the run and choose Spectral, "
            "which needs only two dimensions.",
            {"tab": "learn", "source": "even", "method": "markov", "order": 3},
            ("Play", "Pin run", {"method": "spectral"}, "Play"),
        ),
    ),
)  # fmt: skip


class ProcessLab(Lab):
    """Build a process, watch its beliefs, and learn it. ``result`` is the process's model.

    Parameters
    ----------
    source : str, OOM, HMM or TransitionHMM, optional
        A process by name, or a model of your own, whose matrices the lab then shows.
    data, extra : None
        Not for this lab.
    **settings
        Starting values of the controls, listed below. A link uses the same names.

    Examples
    --------
    >>> ProcessLab(source="clock", angle=2).result.negative_word()
    [1, 1, 2]
    """

    _blueprint = BLUEPRINT
