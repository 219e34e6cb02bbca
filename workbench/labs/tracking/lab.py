"""The Tracking lab."""

from typing import Any

from workbench import lds
from workbench.labs.feeds import series_feed
from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Choice, Column, Number, Toggle, seed
from workbench.labs.kit.interface import Lab
from workbench.labs.tracking import sources
from workbench.labs.tracking.run import MODELS, TrackingRun
from workbench.plots.panels import surprise_panels

_LEARNING = {"model": "learned", "speed": 10}

BLUEPRINT = Blueprint(
    key="tracking",
    title="Tracking",
    sentence="Step a Kalman filter through a series, one row at a time, with a known model or one "
    "that is learned on the way.",
    lesson="5-the-kalman-smoother.ipynb",
    run=TrackingRun,
    models=(lds.LDS, lds.OnlineLDS),
    adopt=lambda model: {"model": "own", "trust": 1.0},
    folded=series_feed.FOLDED,
    actions={"10": "+10", "100": "+100", "end": "End", "back": "Back"},
    controls=(
        *sources.controls(),
        Choice("model", "Model", "What the filter takes the source to be.", "true", "Filter",
               options=MODELS),
        Number("trust", "Assumed noise", "As a multiple of the model's own.",
               1.0, "Filter", "×", low=0.05, high=20, step=0.05, log=True),
        Number("n_x", "States", "The learned model's dimension.", 4, "Filter", "N_x", low=1,
               high=20),
        Number("k_lim", "Longest lag", "Lagged covariances are kept up to this.", 50, "Filter",
               "k_lim", low=2, high=400, log=True),
        Number("forgetting", "Forgetting factor", "It recalls about 1/(1 − β) rows.", 0.998,
               "Filter", "β", low=0.9, high=1, step=0.001),
        Toggle("smoother", "Show the smoother", "It also uses the rows that came later.", False,
               "Filter", view=True),
        Column("channel", "Channel", "The channel that the figures show.", "", "along", view=True),
        Column("other", "Second channel", "The plane's vertical axis.", "", "plane", view=True),
        seed("Run"),
        Number("speed", "Speed", "Rows a frame, while playing.", 1, "Run", view=True, low=1,
               high=100, log=True),
    ),
    panels=(
        Panel("plane", "Predict, observe, update",
              "The estimate lies between prediction and observation. Ellipses hold 95%.", 6, 215),
        Panel("along", "The last rows", "The band is where each row was expected.", 6, 215),
        Panel("lags", "Lagged covariances", "What it learns from, faded by β^(k/2).", 4, 150),
        Panel("poles", "Poles", "A's eigenvalues, and their trail.", 3, 150),
        Panel("surprise", surprise_panels.TITLE, surprise_panels.HINT, 5, 130),
        Panel("gain", "The gain K", "How far an error in this channel moves each state. It does "
              "not depend on the values seen, and it settles: SS-EM rests on that.", 4, 130),
        Panel("alarms", "Alarms", "Click one to go to its row.", 3),
        Panel("update", "This row's update", "", 12),
    ),
    presets=(
        Preset(
            "The gain settles",
            "Press Step. At first the filter knows little, and jumps toward each observation. "
            "By row ten, the ellipses and the gain have stopped changing.",
            {"source": "target"},
            (12, 50),
        ),
        Preset(
            "Lose sight of the target",
            "From row 23 to 30 nothing is observed. The filter coasts, its ellipse grows, and the "
            "next observation counts for more. The smoother then mends the gap.",
            {"source": "target", "dropouts": True, "smoother": True},
            (18, 12, 40),
        ),
        Preset(
            "Distrust the sensor",
            "The filter takes the sensor for ten times noisier than it is. Its gain is small, so "
            "its path is smooth but late at each turn. Then try 0.1, which chases the noise.",
            {"source": "target", "trust": 10},
            (60, {"trust": 0.1}, 60),
        ),
        Preset(
            "Learn the model",
            "Press Play. The lagged covariances take shape, and the learned poles move from a "
            "random start into the true rings.",
            {"source": "oscillators", **_LEARNING, "speed": 3},
        ),
        Preset(
            "Never forget",
            "The system changes after row 1,500. With β = 1 the old rhythms stay in the "
            "covariances, and the surprise stays high. Play, pin the run, and try the next preset.",
            {"source": "switching", "forgetting": 1.0, **_LEARNING},
            (1_500, "Play"),
        ),
        Preset(
            "Forget and recover",
            "With β = 0.99 the alarm goes off at the change, the poles cross to the new ones, and "
            "the surprise comes back down.",
            {"source": "switching", "forgetting": 0.99, **_LEARNING},
            (1_500, "Play"),
        ),
        Preset(
            "Find a ride's odd moments",
            "No true model is known for this bicycle ride. The learner follows it, and marks "
            "where it stops being predictable.",
            {"source": "cycling", "forgetting": 0.995, **_LEARNING},
        ),
    ),
)  # fmt: skip


class TrackingLab(Lab):
    """The Kalman filter, row by row.

    ``result`` is a copy of the tracker as it stands, or of the `lds.OnlineLDS` if one is learning.

    Parameters
    ----------
    source : str or LDS, optional
        One of the lab's own sources by name, or your model to draw rows from.
    data : optional
        Your data, in any form that `lds.fit` takes.
    **settings
        Starting values of the controls, listed below. A link uses the same names. ``model`` may
        also be your own `lds.LDS` or `lds.OnlineLDS`, to filter with.

    Examples
    --------
    >>> lab = TrackingLab(source="target")
    >>> lab.step(4)
    >>> lab.result.seen
    7
    """

    _blueprint = BLUEPRINT

    def __init__(self, *, source: Any = None, data: Any = None, **settings: Any) -> None:
        own = settings.pop("model") if isinstance(settings.get("model"), BLUEPRINT.models) else None
        if own is not None and not isinstance(source, str | None):
            raise ValueError("Give one model: source= to draw rows from it, or model= to filter.")
        super().__init__(source=source, data=data, **settings)
        if own is not None:
            self._session.inputs.model = own
            self.change(model="own")
