"""The orthogonal search lab."""

from functools import partial
from typing import Any

from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Choice, Number
from workbench.labs.kit.interface import Lab
from workbench.labs.orthogonal_search.run import PARAMETERS, REACH, SearchRun
from workbench.oom.ec.search import Objective

_start = partial(Number, place="Start", low=-REACH, high=REACH, step=0.1)
_weight = partial(Number, place="Weights", low=0.1, high=10, step=0.1)
_normal = partial(Number, place="Ridge direction r", low=-3, high=3, step=0.1)
_shape = partial(Number, place="Ridge shape G", low=0, high=10, step=0.1)
_tilt = partial(Number, place="Tilts u and v", low=-10, high=10, step=0.1)

BLUEPRINT = Blueprint(
    key="orthogonal-search",
    title="Orthogonal search",
    sentence="A ridge splits this landscape in two. One method slides downhill; the other can "
    "leap.",
    lesson="3-orthogonal-search.ipynb",
    run=SearchRun,
    controls=(
        _start("d1", "Start, across", "Or click any map.", 1.0, symbol="d_1"),
        _start("d2", "Start, up", "Anywhere off the ridge.", 2.0, symbol="d_2"),
        _weight("alpha", "Bowl", "Weight of ‖d‖²/2, which pulls to the origin.", 1.0, symbol="α"),
        _weight("beta", "Ridge", "Weight of dᵀGd/2y², which raises the ridge.", 1.0, symbol="β"),
        _normal("r1", "Normal, across", "The ridge is y = 1 + rᵀd = 0.", 1.0, symbol="r_1"),
        _normal("r2", "Normal, up", "A longer r brings the ridge nearer the origin.", 1.0,
                symbol="r_2"),
        _shape("g11", "Curvature, across", "Ridge height along d₁.", 4.0, symbol="G_11"),
        _shape("g12", "Coupling", "Keep G₁₂² below G₁₁G₂₂.", 2.0, symbol="G_12", low=-10),
        _shape("g22", "Curvature, up", "Ridge height along d₂.", 2.0, symbol="G_22"),
        _tilt("u1", "Tilt, across", "dᵀu tilts the whole landscape.", 3.5, symbol="u_1"),
        _tilt("u2", "Tilt, up", "The bowl's centre is at −u/α.", -2.0, symbol="u_2"),
        _tilt("v1", "Skew, across", "−dᵀv/y deepens one side of the ridge.", 3.0, symbol="v_1"),
        _tilt("v2", "Skew, up", "Its effect fades far from the ridge.", 2.0, symbol="v_2"),
        Choice("view", "View", "A map to click, or a surface to turn.", "map", "map", view=True,
               options={"map": "Contour map", "surface": "Surface"}),
    ),
    folded=("Ridge shape G", "Tilts u and v"),
    panels=(
        Panel("map", "The objective J (4.18)", "Paler is lower. Click to start. Drag to zoom.",
              7, 322, ("d1", "d2")),
        Panel("slice", "The slice along r", "What OS sees from where it stands.", 5, 322),
        Panel("descent", "J against iteration",
              "One OS iteration is two steps: across r, then along it.", 6, 172),
        Panel("basins-os", "Where OS succeeds", "Coloured starts reach the minimum.", 3, 172,
              ("d1", "d2")),
        Panel("basins-gd", "Where descent succeeds", "Coloured starts reach the minimum.", 3, 172,
              ("d1", "d2")),
    ),
    presets=(
        Preset(
            "The report's start",
            "OS leaps the ridge in its first iteration. Gradient descent settles for the nearer, "
            "higher minimum.",
            {},
        ),
        Preset(
            "Start on the good side",
            "Both reach the global minimum. Compare how many iterations each needs.",
            {"d1": -2, "d2": -3},
        ),
        Preset(
            "OS is trapped too",
            "Each move is the best on its own line, yet OS ends in the higher minimum: it is no "
            "global method.",
            {"v2": -3, "d1": -1.5, "d2": 1.2},
        ),
        Preset(
            "No ridge",
            "With r = 0, J is a quadratic bowl, and OS solves it in one move.",
            {"r1": 0, "r2": 0},
        ),
    ),
)  # fmt: skip


class SearchLab(Lab):
    """Orthogonal search beside gradient descent, on the toy objective.

    ``result`` holds the steps taken so far, under "os" and "gd".

    Parameters
    ----------
    source : oom.Objective, optional
        A two-dimensional objective. It sets the controls, so it must lie within their ranges.
    **settings
        Starting values of the controls, listed below.

    Examples
    --------
    >>> lab = SearchLab(d1=1, d2=2)
    >>> lab.step(40)
    >>> round(lab.result["os"][-1].value, 2)
    -6.76
    """

    _blueprint = BLUEPRINT

    def __init__(self, *, source: Objective | None = None, **settings: Any) -> None:
        planar = isinstance(source, Objective) and len(source.r) == 2
        if "data" in settings or not (source is None or planar):
            raise ValueError("This lab takes no data. source= must be a two-dimensional Objective.")
        if source is not None:
            weights = source.alpha, source.beta
            values = *weights, *source.G.flat[[0, 1, 3]], *source.r, *source.u, *source.v
            settings = dict(zip(PARAMETERS, values, strict=True)) | settings
        super().__init__(**settings)
