"""The Series lab."""

from workbench import lds
from workbench.labs.feeds import series_feed
from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Choice, Column, Number, seed
from workbench.labs.kit.interface import Lab
from workbench.labs.series.run import SeriesRun

_METHODS = {"auto": "Automatic", "asos": "ASOS", "steady-state": "SS-EM", "em": "EM"}

BLUEPRINT = Blueprint(
    key="series",
    title="Series",
    sentence="Fit a linear dynamical system to sensor, motion or sound data; then forecast, and "
    "check the fit.",
    lesson="7-your-own-data.ipynb",
    run=SeriesRun,
    models=(lds.LDS,),
    controls=(
        *series_feed.controls("oscillators", 5_000),
        Number("n_x", "States", "Auto chooses by BIC.", "auto", "Model", "N_x", low=1, high=40,
               auto=True),
        Number("tail", "Held-out rows", "Forecast, not fitted. At most a fifth.", 150, "Model",
               low=1, high=2_000, log=True),
        Choice("method", "Method", "Automatic takes ASOS where it can serve.", "auto", "Learning",
               options=_METHODS),
        series_feed.start_control("subspace", "Learning"),
        Number("max_iter", "Most iterations", "It stops earlier if it converges.", 500, "Learning",
               low=1, high=5_000, log=True),
        seed("Learning"),
        Column(
            "channel", "Channel shown", "The channel that the figures show.", "", "data", view=True
        ),
    ),
    folded=("Generator",),
    panels=(
        Panel("data", "The data and the smoothed fit",
              "Thinned for drawing, with its peaks kept. Drag to zoom.", 6, 150),
        Panel("forecast", "Forecast over the held-out tail",
              "The model saw nothing past the band's start.", 6, 150),
        Panel("singular", "Singular values", "A drop suggests the number of states.", 4, 150),
        Panel(
            "convergence", "Convergence", "The exact log-likelihood, where it was checked.", 4, 150
        ),
        Panel("spectrum", "Spectrum", "The peaks should agree.", 4, 150),
        Panel("residuals", "Residual check", "A good fit leaves only noise.", 4, 150),
        Panel("poles", "A's eigenvalues", "Near the circle, a mode lasts.", 4, 150),
        Panel("modes", "Modes", "The rhythms found, the most lasting first.", 4),
    ),
    presets=(
        Preset(
            "Three oscillators",
            "Six singular values stand out, the spectrum has three peaks, and the errors stay "
            "inside the noise band.",
            {"source": "oscillators"},
        ),
        Preset(
            "Too few states",
            "Two states hold one rhythm only. The spectrum misses peaks, and the errors are far "
            "from white.",
            {"source": "oscillators", "n_x": 2},
        ),
        Preset(
            "A random start",
            "The same data, without subspace identification: see how many iterations it takes to "
            "find the peaks.",
            {"source": "oscillators", "n_x": 6, "init": "random"},
        ),
        Preset(
            "The sea's daily rhythm",
            "Readings are half-hourly, so look among the modes for a period of roughly a day, 48 "
            "rows.",
            {"source": "sea-temperature", "n_x": 12},
        ),
    ),
)  # fmt: skip


class SeriesLab(Lab):
    """An LDS fitted to a series. ``result`` is the `lds.Fit` so far."""

    _blueprint = BLUEPRINT
