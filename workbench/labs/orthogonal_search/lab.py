"""The orthogonal search lab."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from workbench.labs.kit.blueprint import Blueprint, Content, Job, Panel, Preset, Run
from workbench.labs.kit.controls import Choice, Number, Settings
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.interface import Lab
from workbench.labs.kit.markup import call, paragraph, script
from workbench.oom.ec.landscape import Landscape
from workbench.oom.ec.search import Objective, SearchStep, gradient_descent, orthogonal_search
from workbench.plots.panels import search_panels as plots

_REACH = 50
_PARAMETERS = ("alpha", "beta", "g11", "g12", "g22", "r1", "r2", "u1", "u2", "v1", "v2")


def _arguments(values: tuple[float, ...]) -> dict[str, Any]:
    alpha, beta, g11, g12, g22, r1, r2, u1, u2, v1, v2 = values
    G = [[g11, g12], [g12, g22]]
    return {"alpha": alpha, "beta": beta, "G": G, "r": [r1, r2], "u": [u1, u2], "v": [v1, v2]}


@lru_cache(maxsize=4)
def _survey(values: tuple[float, ...]) -> Landscape:
    return Landscape(Objective(**_arguments(values)), _REACH)


class SearchRun(Run):
    """Gradient descent takes one step for each whole iteration of orthogonal search."""

    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        self._values = tuple(settings[key] for key in _PARAMETERS)
        self._land = _survey(self._values)
        self._start = [settings["d1"], settings["d2"]]
        objective = self._land.objective
        self._all = {
            "os": list(orthogonal_search(objective, start=self._start, half_steps=True)),
            "gd": list(gradient_descent(objective, start=self._start)),
        }
        self._halves = 0
        self._last = max(len(self._all["os"]) - 1, 2 * len(self._all["gd"]) - 2)

    @property
    def finished(self) -> bool:
        return self._halves >= self._last

    @property
    def result(self) -> dict[str, list[SearchStep]]:
        return {
            "os": self._all["os"][: self._halves + 1],
            "gd": self._all["gd"][: self._halves // 2 + 1],
        }

    def step(self) -> Job:
        self._halves = min(self._halves + 1, self._last)
        return ()

    def play(self) -> Job:
        while not self.finished:
            # Slowly at first, where the moves are large; then ever faster.
            self._halves = min(self._halves + 1 + self._halves // 20, self._last)
            yield 0.5 if self._halves < 7 else 0.0

    def status(self) -> str:
        os, gd = (steps[-1] for steps in self.result.values())
        if not self._halves:
            return f"Both start at J = {os.value:.4f}. Press Step, or click the map."
        if len(self._all["os"]) - 1 <= self._halves:
            first = f"OS {self._ending(os, (len(self._all['os']) - 1) // 2)}"
        elif os.move == "x":
            first = f"OS moved across r, where J is quadratic, to J = {os.value:.4f}."
        else:
            r, before = self._land.objective.r, self._all["os"][self._halves - 1]
            leapt = (1 + r @ os.point) * (1 + r @ before.point) < 0
            how = "leapt the ridge" if leapt else "moved along r"
            first = f"OS {how} to the quartic's lowest root, J = {os.value:.4f}."
        if len(self._all["gd"]) - 1 <= self._halves // 2:
            return f"{first} Gradient descent {self._ending(gd, len(self._all['gd']) - 1)}"
        return f"{first} Gradient descent is at J = {gd.value:.4f}."

    def _ending(self, step: SearchStep, iterations: int) -> str:
        where = (
            "in the global minimum"
            if self._land.is_lowest(step.value)
            else "short of the global minimum"
        )
        return f"stopped {where} after {iterations:,} iterations, J = {step.value:.4f}."

    def draw(self) -> Mapping[str, Content]:
        land, paths = self._land, self.result
        view = plots.contour_map if self.settings["view"] == "map" else plots.surface
        start = paths["os"][0].point
        return {
            "map": view(land, paths),
            "slice": plots.slice_figure(land, paths["os"][-1].point)
            or paragraph("With r = 0 there is no ridge and no slice: J is a plain quadratic."),
            "descent": plots.descent(land, paths),
            "basins-os": plots.basins(land, "os", start),
            "basins-gd": plots.basins(land, "gd", start),
        }

    def code(self) -> str:
        os = call("oom.orthogonal_search", "objective", start=self._start, half_steps=True)
        gd = call("oom.gradient_descent", "objective", start=self._start)
        return script(
            "oom",
            f"objective = {call('oom.Objective', **_arguments(self._values))}",
            "result = {",
            f'    "os": list({os})[:{self._halves + 1}],',
            f'    "gd": list({gd})[:{self._halves // 2 + 1}],',
            "}",
            "print({method: steps[-1].value for method, steps in result.items()})",
        )


def _number(
    key: str, symbol: str, name: str, hint: str, default: float, place: str, low: float, high: float
) -> Number:
    return Number(key, name, hint, default, place, symbol, low=low, high=high, step=0.1)


BLUEPRINT = Blueprint(
    key="orthogonal-search",
    title="Orthogonal search",
    sentence="A ridge splits this landscape in two. One method slides downhill; the other can "
    "leap.",
    lesson="3-orthogonal-search.ipynb",
    run=SearchRun,
    controls=(
        _number("d1", "d_1", "Start, across", "Or click any map.", 1.0, "Start", -_REACH, _REACH),
        _number("d2", "d_2", "Start, up", "Anywhere off the ridge.", 2.0, "Start", -_REACH, _REACH),
        _number("alpha", "α", "Bowl", "Weight of ‖d‖²/2, which pulls to the origin.", 1.0,
                "Weights", 0.1, 10),
        _number("beta", "β", "Ridge", "Weight of dᵀGd/2y², which raises the ridge.", 1.0, "Weights",
                0.1, 10),
        _number("r1", "r_1", "Normal, across", "The ridge is y = 1 + rᵀd = 0.", 1.0,
                "Ridge direction r", -3, 3),
        _number("r2", "r_2", "Normal, up", "A longer r brings the ridge nearer the origin.", 1.0,
                "Ridge direction r", -3, 3),
        _number("g11", "G_11", "Curvature, across", "Ridge height along d₁.", 4.0, "Ridge shape G",
                0, 10),
        _number(
            "g12", "G_12", "Coupling", "Keep G₁₂² below G₁₁G₂₂.", 2.0, "Ridge shape G", -10, 10
        ),
        _number(
            "g22", "G_22", "Curvature, up", "Ridge height along d₂.", 2.0, "Ridge shape G", 0, 10
        ),
        _number("u1", "u_1", "Tilt, across", "dᵀu tilts the whole landscape.", 3.5, "Tilts u and v",
                -10, 10),
        _number(
            "u2", "u_2", "Tilt, up", "The bowl's centre is at −u/α.", -2.0, "Tilts u and v", -10, 10
        ),
        _number("v1", "v_1", "Skew, across", "−dᵀv/y deepens one side of the ridge.", 3.0,
                "Tilts u and v", -10, 10),
        _number("v2", "v_2", "Skew, up", "Its effect fades far from the ridge.", 2.0,
                "Tilts u and v", -10, 10),
        Choice("view", "View", "A map to click, or a surface to turn.", "map", "map", view=True,
               options={"map": "Contour map", "surface": "Surface"}),
    ),
    folded=("Ridge shape G", "Tilts u and v"),
    panels=(
        Panel("map", "The objective J (4.18)", "Paler is lower. Click anywhere to start there.", 7,
              322, ("d1", "d2")),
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

    ``source`` may be a two-dimensional `oom.Objective`, which sets the controls. ``result`` holds
    the steps taken, under "os" and "gd".
    """

    _blueprint = BLUEPRINT

    def __init__(self, *, source: Objective | None = None, **settings: Any) -> None:
        if "data" in settings or not (
            source is None or (isinstance(source, Objective) and len(source.r) == 2)
        ):
            raise ValueError("This lab takes no data. source= must be a two-dimensional Objective.")
        if source is not None:
            values = (
                source.alpha,
                source.beta,
                *source.G.flat[[0, 1, 3]],
                *source.r,
                *source.u,
                *source.v,
            )
            settings = dict(zip(_PARAMETERS, values, strict=True)) | settings
        super().__init__(**settings)
