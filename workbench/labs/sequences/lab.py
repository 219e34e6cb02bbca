"""The Sequences lab."""

from typing import Any

from workbench import oom
from workbench.labs.feeds import reading, symbol_feed
from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Choice, Choices, Number, Text, Toggle, seed
from workbench.labs.kit.interface import Lab
from workbench.labs.sequences.history import HISTORY_HINT
from workbench.labs.sequences.run import SequencesRun
from workbench.oom.core.process import Process
from workbench.oom.learners.own import EXPECTED
from workbench.oom.methods import METHODS

# The lab itself picks the best of the ticked methods.
_METHODS = {name: method.description for name, method in METHODS.items() if name != "best"}
_MINIMIZERS = {"direct": "Direct", "cbc": "CbC with OS", "pseudo-inverse": "Pseudo-inverse (4.17)"}

BLUEPRINT = Blueprint(
    key="sequences",
    title="Sequences",
    sentence="Fit text, DNA or event logs with several methods, and see which predicts unseen "
    "symbols best.",
    lesson="2-the-learning-equation.ipynb",
    run=SequencesRun,
    models=(oom.OnlineEC, Process),
    extra=EXPECTED,
    adopt=lambda model: {"show": "saved"},
    controls=(
        *symbol_feed.controls("clock"),
        Toggle("ends", "Finite strings", "Also learn where each sequence ends.", False, "Data",
               sources=("own",)),
        Number("length", "Length", "Symbols to generate.", 20_000, "Data",
               sources=(*symbol_feed.GENERATED, "typed"), low=100, high=200_000, log=True),
        Choices("methods", "Methods", "HMMs and the chain are baselines; the rest give an OOM.",
                ("ec", "spectral", "hmm"), "Learners", options=_METHODS, extras=True),
        Number("m", "Dimension", "Or an HMM's number of states.", "auto", "Learners", "m", low=1,
               high=100, log=True, auto=True),
        Number("d", "Word length", "Or a Markov chain's order.", "auto", "Learners", "d", low=1,
               high=8, auto=True),
        Choice("minimizer", "EC's minimiser", "How EC lowers κ₁.", "direct", "More",
               options=_MINIMIZERS),
        seed("More"),
        Choice("show", "Model shown", "Whose model the lower panels show.", "best", "prediction",
               view=True, options={"best": "The best so far", **_METHODS, "saved": "Saved"},
               extras=True),
        Text("history", "History", "Type symbols; put spaces between long ones.", "", "prediction",
             view=True, longest=2000, per_file=True),
    ),
    folded=("More", reading.PLACE),
    panels=(
        Panel("accuracy", "Accuracy against size",
              "Solid: test (held-out) symbols. Dashed: training. 0 is guessing.", 6, 210),
        Panel("singular", "Singular values", "Of the counts V.", 3, 210),
        Panel("seconds", "Fit times", "All candidates so far.", 3, 210),
        Panel("prediction", "What comes next?", HISTORY_HINT, 6, 170),
        Panel("states", "The states", "Coloured by the last symbol.", 3, 170),
        Panel("kappa", "κ₁'s descent", "For EC's best candidate.", 3, 170),
        Panel("sample", "Sampled from the model", "", 12),
        Panel("timeline", "Along the sequence", "Where the data surprise the model.", 12, 170),
        Panel("emissions", "What each hidden state emits", "The states are those of the bands "
              "above.", 12),
    ),
    presets=(
        Preset(
            "English",
            "As m grows the sample turns into words. Type “the presi” in the box. This text "
            "repeats itself so much that a long Markov chain wins.",
            {"source": "english", "methods": ("spectral", "hmm", "markov")},
        ),
        Preset(
            "No HMM is the clock",
            "Three singular values stand out, and at m = 3 the OOM is close to the true model. "
            "The HMM needs more states and more time.",
            {"source": "clock", "methods": ("ec", "hmm"), "d": 4, "length": 50_000},
        ),
        Preset(
            "Too little data",
            "With 500 symbols a small model is best. Past it, test accuracy falls, and the "
            "dashed training curve lies above it: the model has learned noise.",
            {"source": "random", "length": 500, "symbols": 6, "methods": ("ec", "te-hmm"), "d": 2},
        ),
        Preset(
            "Chaos in ten symbols",
            "A deterministic map, seen coarsely. Accuracy levels off near 0.7, at about m = 15.",
            {"source": "logistic", "methods": ("ec", "spectral", "robust"), "d": 4},
        ),
    ),
)  # fmt: skip


class SequencesLab(Lab):
    """Several learners on the same symbols. It is shown when it is the last line of a cell.

    ``result`` is the shown method's `oom.Fit`, or its best `oom.Candidate` while it still searches.
    Both have ``model`` and ``settings``. So has the result while an uploaded model is shown.

    Examples
    --------
    >>> import numpy as np
    >>> def svd(counts, m):
    ...     return np.linalg.svd(counts.V)[0][:, :m].T, None
    >>> lab = SequencesLab(source="clock", methods="ec", d=3, extra={"mine": svd})
    >>> lab.settings["methods"]
    ('ec', 'mine')
    """

    _blueprint = BLUEPRINT

    def __init__(
        self, *, source: Any = None, data: Any = None, extra: Any = None, **settings: Any
    ) -> None:
        if isinstance(extra, dict) and (methods := settings.get("methods")) is not None:
            settings["methods"] = [*([methods] if isinstance(methods, str) else methods), *extra]
        super().__init__(source=source, data=data, extra=extra, **settings)
