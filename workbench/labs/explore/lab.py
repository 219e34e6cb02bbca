"""The Explore lab."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench import lds, oom
from workbench.labs.explore.design import VARIED, title
from workbench.labs.explore.learners import LEARNERS, METHODS
from workbench.labs.explore.run import ExploreRun
from workbench.labs.explore.source import FEED_CONTROLS, holds_symbols, offered
from workbench.labs.feeds import reading
from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Choice, Choices, Control, Number, Numbers, Settings, seed
from workbench.labs.kit.inputs import Upload
from workbench.labs.kit.interface import Lab
from workbench.oom.core.process import Process

# Each number that can be varied: its hint, its value when fixed, its values when varied, and its
# range, which is that of the lab that a click opens.
_NUMBERS: dict[str, tuple[str, Any, tuple[Any, ...], dict[str, Any]]] = {
    "m": ("The size of each operator.", 4, (1, 2, 3, 4, 5, 6, 8),
          {"low": 1, "high": 100, "log": True}),
    "d": ("Symbols in a past, and in a future.", 2, (1, 2, 3, 4, 5), {"low": 1, "high": 8}),
    "length": ("The length of the training data.", 5_000, (300, 1_000, 3_000, 10_000, 30_000),
               {"low": 100, "high": 200_000, "log": True}),
    "forgetting": ("It recalls about 1/(1 − β) steps.", 0.995, (0.9, 0.97, 0.99, 0.997, 0.999, 1.0),
                   {"low": 0.9, "high": 1, "step": 0.001}),
    "gamma": ("CbC runs when κ₁ passes γ·m√m·ℓᵈ.", 12.0, (1.0, 3.0, 6.0, 12.0, 25.0, 50.0),
              {"low": 1, "high": 50, "step": 0.5}),
    "period": ("How long each regime lasts.", 1_000, (100, 250, 500, 1_000, 2_500),
               {"low": 50, "high": 100_000, "log": True}),
    "n_x": ("The dimension of the learned model.", 4, (1, 2, 3, 4, 6, 8, 12),
            {"low": 1, "high": 40}),
    "k_lim": ("ASOS's reach.", 30, (2, 5, 10, 20, 50, 100), {"low": 1, "high": 2_000, "log": True}),
    "T": ("The length of the training data.", 5_000, (300, 1_000, 3_000, 10_000, 30_000),
          {"low": 100, "high": 750_000, "log": True}),
    "radius": ("The spectral radius of the source's A.", 0.95, (0.5, 0.8, 0.9, 0.97, 0.99),
               {"low": 0.1, "high": 0.999, "step": 0.001}),
    "iterations": ("Of EM, from a subspace start.", 20, (1, 3, 10, 30, 100),
                   {"low": 1, "high": 1_000, "log": True}),
}  # fmt: skip
_MAP, _FIXED = "What to vary", "Held fixed"
_OF_BOTH = {"random": "Random HMM or system", "switching": "A source that switches"}


def _source_controls() -> Iterator[Control]:
    """Those of the other labs, for the sources that this one offers."""
    sources = offered(True) | offered(False) | _OF_BOTH
    yield Choice("source", "Source", "What it learns from.", "random", "Learner and data",
                 options=sources)  # fmt: skip
    for key, control in (FEED_CONTROLS[False] | FEED_CONTROLS[True]).items():
        if key not in ("source", "text", "inputs", "n_u", *VARIED):
            shown = {*control.sources, *getattr(FEED_CONTROLS[False].get(key), "sources", ())}
            place = "Generator" if "random" in shown else control.place
            place = "Learner and data" if place == "Data" else place
            # A source that gives way to the learner's own must still show the latter's controls.
            # No source gives way to a table, whose settings go back to their defaults with it.
            tables = tuple(sorted(shown)) if shown <= {"own", "cycling"} else ()
            yield replace(control, place=place, sources=tables)


def _varied_controls() -> Iterator[Control]:
    axes = {key: title(key) for key in VARIED}
    yield Choice("x", "Across", "The first setting.", "m", _MAP, options=axes)
    yield Choice("y", "Up", "A second setting makes it a map.", "d", _MAP,
                 options=axes | {"none": "Nothing"})  # fmt: skip
    for key, (_, _, values, limits) in _NUMBERS.items():
        symbol, name = VARIED[key]
        yield Numbers(f"{key}_values", f"{name}: values", "Up to twelve, with commas between.",
                      values, _MAP, symbol, most=12, **limits)  # fmt: skip
    usual = ("ec", "spectral", "es", "robust", "em", "steady-state", "asos")
    yield Choices("method_values", "Methods", "Those to compare.", usual, _MAP, options=METHODS)
    yield Number("seeds", "Seeds", "Runs of each cell, on other samples.", 5, _MAP, low=1, high=50)
    yield Choice("method", "Method", "How it learns.", "ec", _FIXED, options=METHODS)
    for key, (hint, value, _, limits) in _NUMBERS.items():
        yield Number(key, VARIED[key][1], hint, value, _FIXED, VARIED[key][0], **limits)


def _for_model(model: Any) -> dict[str, str]:
    """A saved model becomes the source, for a learner of its own family."""
    return {"learner": "em" if isinstance(model, lds.LDS) else "oom", "source": "model"}


def _for_file(upload: Upload, settings: Settings) -> dict[str, str]:
    """A learner of the family that the file is for, if the present one plainly is not."""
    of_symbols = holds_symbols(upload)
    if of_symbols in (None, LEARNERS[settings["learner"]].of_symbols):
        return {}
    return {"learner": "oom" if of_symbols else "em"}


_MEASURES = {str(m.column): m.name for each in LEARNERS.values() for m in each.measures}

BLUEPRINT = Blueprint(
    key="explore",
    title="Explore",
    sentence="Vary one or two of a learner's settings, and watch a map of the results fill in.",
    lesson="2-the-learning-equation.ipynb",
    run=ExploreRun,
    models=(oom.OnlineEC, Process, lds.LDS),
    adopt=_for_model,
    suit=_for_file,
    has_model=False,
    controls=(
        Choice("learner", "Learner", "Whose settings to explore.", "oom", "Learner and data",
               options={key: each.label for key, each in LEARNERS.items()}),
        *_source_controls(),
        Choice("measure", "Measure", "What the figures show. All are kept.", "accuracy", _MAP,
               view=True, options=_MEASURES),
        *_varied_controls(),
        seed(_FIXED),
    ),
    folded=("Generator", reading.PLACE),
    panels=(
        Panel("map", "The map", "", 7, 290, opens=True),
        Panel("curves", "The same, as curves", "", 5, 270, opens=True),
        Panel("leaders", "The best set-ups", "Cells are compared seed by seed, at 5% in all.",
              12),
    ),
    presets=(
        Preset(
            "How large must d be for this m?",
            "With two symbols there are only 2ᵈ words, so m cannot pass 2ᵈ. The clock needs m = 3, "
            "and so d = 2; a longer word adds little, but makes too large an m harmless.",
            {"source": "clock", "length": 20_000, "m_values": (1, 2, 3, 4, 6)},
        ),
        Preset(
            "Which β suits which rate of change?",
            "Read each row by itself. The more often the source switches, the shorter the memory "
            "that does best. But at 100 symbols no β keeps up, and remembering all is no worse.",
            {"learner": "online-ec", "source": "switching", "x": "forgetting", "y": "period"},
        ),
        Preset(
            "How large must k_lim be as the system slows?",
            "ASOS's error falls as the lag grows, and it falls later when ρ is near 1.",
            {"learner": "em", "source": "oscillators", "x": "k_lim", "y": "radius",
             "measure": "asos_error", "iterations": 3},
        ),
        Preset(
            "From what T does ASOS pay?",
            "Above 1, ASOS is faster than SS-EM. On a few hundred rows its lead is small. The "
            "lead then grows with T, since the cost of ASOS hardly does.",
            {"learner": "em", "source": "oscillators", "x": "T", "y": "k_lim", "measure": "speedup",
             "T_values": (300, 1_000, 3_000, 10_000, 30_000, 100_000),
             "k_lim_values": (10, 30, 100)},
        ),
        Preset(
            "Where does N_x overfit?",
            "The source has four states. With only 200 rows, held-out likelihood peaks there, and "
            "falls as more states fit the noise.",
            {"learner": "em", "source": "oscillators", "x": "n_x", "y": "none", "T": 200,
             "method": "steady-state", "measure": "likelihood", "iterations": 50, "seeds": 10},
        ),
        Preset(
            "How much should an online LDS forget?",
            "The system changes after 1,500 rows. With β = 1 the learner mixes the two systems, "
            "and with a short memory its model is noisy. The least loss lies between.",
            {"learner": "online-lds", "source": "switching", "x": "forgetting", "y": "none",
             "measure": "loss", "states": 4, "T": 3_000, "period": 1_500,
             "forgetting_values": (0.95, 0.97, 0.98, 0.99, 0.995, 0.998, 1.0)},
        ),
    ),
)  # fmt: skip


class ExploreLab(Lab):
    """A measure over one or two settings of a learner, as a map that fills in.

    ``result`` is a DataFrame with a row for each run so far, as `experiments.sweep` gives it.
    `plots.heatmap` draws it. Given an LDS, or ``data`` of floats, the learner starts as "em".

    Examples
    --------
    >>> lab = ExploreLab(data="abc" * 200, m_values=[1, 3], y="none", d=1, seeds=1)
    >>> lab.step(2)
    >>> int(lab.result.set_index("m")["accuracy"].idxmax())
    3
    """

    _blueprint = BLUEPRINT

    def __init__(self, *, source: Any = None, data: Any = None, **settings: Any) -> None:
        first = data[0] if isinstance(data, list) and data else data
        is_numbers = isinstance(first, pd.DataFrame) or np.asarray(first).dtype.kind == "f"
        is_series = isinstance(source, str) and source in offered(False).keys() - offered(True)
        if is_numbers or is_series or isinstance(source, lds.LDS):
            settings.setdefault("learner", "em")
        super().__init__(source=source, data=data, **settings)
