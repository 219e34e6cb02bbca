"""The Series lab."""

from workbench import lds
from workbench.labs.feeds import series_feed
from workbench.labs.kit.blueprint import Blueprint, Panel, Preset
from workbench.labs.kit.controls import Choice, Column, Number, Numbers, Part, Tabs, Toggle, seed
from workbench.labs.kit.interface import Lab
from workbench.labs.series.run import SeriesRun
from workbench.labs.series.views import TABS, WINDOW
from workbench.lds.estep.methods import METHODS

_METHODS = {"auto": "Automatic"} | {name: row.label for name, row in reversed(METHODS.items())}
_STRUCTURES = {
    "auto": "Automatic",
    "free": "Free: learn every matrix",
    "structural": "Level, slope and season",
}
_USES = {"as-is": "As it is", "start": "As the start of EM", "afresh": "Not at all: learn afresh"}
_POOLING = {"all": "One for all series", "each": "One for each series"}
_WINDOWS = {
    "last": f"Last {WINDOW} rows",
    "first": f"First {WINDOW} rows",
    "all": "All rows",
}

BLUEPRINT = Blueprint(
    key="series",
    title="Series",
    sentence="Fit a linear dynamical system to sales, sensor, motion or sound data; then forecast, "
    "and check the fit.",
    lesson="7-your-own-data.ipynb",
    run=SeriesRun,
    models=(lds.LDS,),
    adopt=lambda model: {"use": "as-is", "tab": "forecast"},
    controls=(
        *series_feed.controls("oscillators", 5_000),
        Part("part", "Series shown", "The downloads hold them all.", "", "Data", sources=("own",),
             view=True),
        Choice("pooled", "Models", "One for all suits takes of one process. Different shops need "
               "one each.", "all", "Data", sources=("own",), options=_POOLING),
        Column(
            "channel", "Channel shown", "The channel that the figures show.", "", "Data", view=True
        ),
        Choice("use", "Use the saved model", "EM from it fits it to these data.", "as-is", "Model",
               options=_USES, needs_model=True),
        Choice("structure", "Structure", "Automatic tests both, unless you set States, Method or "
               "Start.", "auto", "Model", options=_STRUCTURES),
        Number("n_x", "States", "Auto chooses by BIC.", "auto", "Model", "N_x", low=1, high=40,
               auto=True),
        Numbers("period", "Season lengths", "In rows: 12 for months, or 7, 365.25 for days. 1 is "
                "no season.", ("auto",), "Model", low=1, high=20_000, step=0.01, auto=True, most=5),
        Toggle("log", "Log scale", "For swings that grow with the level.", False, "Model",
               sources=series_feed.REAL),
        Toggle("outliers", "Treat outliers as missing", "Those that the notice names.", False,
               "Model", per_file=True),
        Number("steps", "Steps ahead", "Rows to forecast past the end of the data.", 24, "Forecast",
               view=True, low=1, high=5_000, log=True),
        Number("tail", "Held-out rows", "How far ahead the test forecasts: at most a fifth of the "
               "rows. Auto takes Steps ahead.", "auto", "Forecast", low=0, high=2_000, auto=True),
        Choice("method", "Method", "Automatic takes ASOS where it can serve.", "auto", "Learning",
               options=_METHODS),
        series_feed.start_control("subspace", "Learning"),
        Number("max_iter", "Most iterations", "It stops earlier if it converges.", 500, "Learning",
               low=1, high=5_000, log=True),
        seed("Learning"),
        Choice("window", "Rows shown", "A long series is too dense to read.", "last", "data",
               view=True, options=_WINDOWS),
        Tabs("tab", "Figures", "The group of figures on show.", "fit", "", options=TABS),
    ),
    folded=series_feed.FOLDED,
    panels=(
        Panel("data", "The data and the smoothed fit",
              "A long stretch is thinned for drawing, with its peaks kept. Drag to zoom.", 12, 210),
        Panel("spectrum", "Spectrum", "The peaks should agree.", 4, 200),
        Panel("singular", "Singular values", "A drop suggests the number of states.", 4, 200),
        Panel(
            "convergence", "Convergence", "The exact log-likelihood, where it was checked.", 4, 200
        ),
        Panel("future", "Forecast",
              "The band takes the model as correct. Bootstrap adds its parameters' error.", 8, 250,
              action="Bootstrap"),
        Panel("next", "The next values", "Up to 400. Download has them all.", 4),
        Panel("forecast", "A test on the last rows", "", 6, 190),
        Panel("horizon", "Error against the horizon", "Beside that of the plainest forecast.", 6,
              190),
        Panel("level", "Level", "The series without its season and its noise.", 6, 190),
        Panel("slope", "Slope", "The level's expected rise to the next row.", 6, 190),
        Panel("season", "Season", "The pattern that repeats.", 6, 190),
        Panel("inputs", "The inputs' effect", "What the inputs add.", 6, 190),
        Panel("remainder", "Remainder", "What is left. It should look like noise.", 6, 190),
        Panel("residuals", "Residual check", "A good fit leaves only noise.", 12, 200),
        Panel("poles", "A's eigenvalues", "Near the circle, a mode lasts.", 6, 210),
        Panel("modes", "Modes", "The rhythms, most lasting first. Bootstrap adds intervals.",
              6, action="Bootstrap"),
        Panel("candidates", "The models that were tried", "The error of forecasts is a multiple of "
              "the best baseline's. The score is the log-likelihood less BIC's penalty.", 12),
        Panel("simulation", "Simulation from the inputs alone", "The model keeps its state, trend "
              "and season from the earlier rows, and sees no output in these.", 8, 210),
        Panel("percent", "Fit of the simulation",
              "100% is exact. 0% is an error as large as the output's standard deviation.", 4),
        Panel("step", "Step response", "After one input rises by 1 and stays there.", 6, 200),
        Panel("gain", "Gain", "How much of each input's swing gets through, by frequency.", 6, 200),
    ),
    presets=(
        Preset(
            "A trend and a season",
            "Monthly CO₂ rises, and swings once a year. Press Play: the forecast beats repeating "
            "the last season, and Components shows the two apart.",
            {"source": "co2", "tail": 48, "steps": 60, "tab": "forecast"},
        ),
        Preset(
            "Three oscillators",
            "Six singular values stand out, and the model has three rhythms. After Play, under "
            "Checks, nearly all the bars lie inside the noise band.",
            {"source": "oscillators"},
        ),
        Preset(
            "Too few states",
            "Two states hold one rhythm at most, so the spectrum misses peaks. Under Checks, the "
            "errors are far from white.",
            {"source": "oscillators", "n_x": 2},
        ),
        Preset(
            "A random start",
            "The same data, without subspace identification: see how many iterations it takes to "
            "find the peaks.",
            {"source": "oscillators", "n_x": 6, "init": "random"},
        ),
        Preset(
            "A driven system",
            "Two inputs move two outputs. From the inputs alone the model follows most of the "
            "outputs' movement, and each step response rings before it settles.",
            {"source": "driven", "states": 4, "tab": "inputs"},
        ),
        Preset(
            "The sea's daily rhythm",
            "Readings are half-hourly. Press Play, and look among the modes for a period of a day, "
            "48 rows.",
            {"source": "sea-temperature", "n_x": 12, "tab": "checks"},
        ),
    ),
)  # fmt: skip


class SeriesLab(Lab):
    """An LDS fitted to a series. ``result`` is the `lds.Fit` so far.

    Examples
    --------
    >>> lab = SeriesLab(source="oscillators", T=500, n_x=6)
    >>> lab.step(2)
    >>> len(lab.result.history)
    3
    """

    _blueprint = BLUEPRINT
