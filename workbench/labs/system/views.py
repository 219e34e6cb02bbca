"""The lab's two tabs. Each has a place that Step moves on, and figures of that place."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import solve_discrete_lyapunov

from workbench import lds
from workbench._common.arrays import Floats
from workbench.labs.kit.blueprint import Content
from workbench.labs.kit.controls import Settings
from workbench.labs.system import formulas
from workbench.labs.system.walk import Walk, mirrored, spelled
from workbench.plots.panels import series_panels, system_panels
from workbench.plots.panels.system_panels import lowered
from workbench.reference import lagged_product

_WINDOW, _TRAIL, _LAGS = 80, 45, 40


class SampleView:
    """A sample of the system, of which ``done`` rows are shown."""

    first = _WINDOW

    def __init__(self, model: lds.LDS, rows: int, seed: int, stationary: bool) -> None:
        self._model, self._stationary = model, stationary
        self.y, self.x = model.sample(rows, seed=seed, states=True)
        self.done, self.length = _WINDOW, rows
        self._names = [lowered(f"x{i + 1}") for i in range(model.n_x)]
        self.channels = list(model.columns or (f"y{j + 1}" for j in range(model.n_y)))
        self._whole: dict[int, dict[str, Content]] = {}

    def planes(self) -> dict[str, str]:
        """The pairs of states on offer, by the number of the first."""
        names = self._names
        firsts = {min(i, len(names) - 2) for i in range(0, len(names), 2)} - {-1}
        pairs = {str(i + 1): f"{names[i]} and {names[i + 1]}" for i in sorted(firsts)}
        return pairs | {"time": "Over time"} if pairs else {}

    def draw(self, settings: Settings) -> dict[str, Content]:
        model, t, planes = self._model, self.done, self.planes()
        channel = {name: j for j, name in enumerate(self.channels)}.get(settings["channel"], 0)
        rows, x = np.arange(t - _WINDOW + 1, t + 1, dtype=np.float64), self.x[t - _WINDOW : t]
        if planes and settings["plane"] != "time":
            first = int(settings["plane"]) - 1 if settings["plane"] in planes else 0
            pair = slice(first, first + 2)
            states = system_panels.plane(x[-_TRAIL:, pair], self._names[pair])
        else:
            states = system_panels.states(rows, x, self._names)
        if channel not in self._whole:
            self._whole[channel] = {
                "spectrum": series_panels.spectrum(model, channel, self.y[:, channel]),
                "covariances": system_panels.covariances(*self._covariances(channel)),
            }
        signal = x @ model.C[channel] + model.offset[channel]
        return {
            **self._whole[channel],
            "path": system_panels.path(rows, self.y[t - _WINDOW : t, channel], signal),
            "states": states,
            "row": formulas.row(model, x[-2], x[-1], self.y[t - 1] - model.offset),
        }

    def _covariances(self, channel: int) -> tuple[Floats, Floats | None]:
        """The sample's, and those of a stationary model: C Aᵏ P Cᵀ, with R added at lag 0."""
        model, lags = self._model, range(_LAGS + 1)
        y = self.y[:, channel] - model.offset[channel]
        measured = np.array([lagged_product(y, y, k) / len(y) for k in lags])
        if not self._stationary:
            return measured, None
        c, P = model.C[channel], solve_discrete_lyapunov(model.A, model.Q)
        true = np.array([c @ np.linalg.matrix_power(model.A, k) @ P @ c for k in lags])
        true[0] += model.R[channel, channel]
        return measured, true

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(np.hstack([self.y, self.x]), columns=self.channels + self._names)
        table.insert(0, "row", table.index + 1, allow_duplicates=True)
        return table


class AsosView:
    """ASOS's walk on a sample, of which ``done`` steps are shown."""

    first = 1

    def __init__(self, model: lds.LDS, settings: Settings) -> None:
        model = replace(model, offset=0 * model.offset)
        self._seed = settings["seed"]
        source = mirrored(model) if settings["wrong"] else model
        self.walk = Walk(model, source.sample(settings["T"], seed=self._seed), settings["k_lim"])
        self._errors = self.walk.errors()
        self.done, self.length = 1, len(self.walk.steps)

    @cached_property
    def typical(self) -> dict[str, pd.Series]:
        sources = ("right model", self.walk.model), ("wrong model", mirrored(self.walk.model))
        return {label: self.walk.typical_errors(each, self._seed) for label, each in sources}

    def draw(self, settings: Settings) -> dict[str, Content]:
        walk, errors, done = self.walk, self._errors, self.done
        name = errors["sum"][done - 1]
        leg = errors[errors["sum"] == name]
        exact = np.array([walk.exact[i][0, 0] for i in leg.index])
        found = np.array([walk.steps[i].value[0, 0] for i in leg.index if i < done])
        return {
            "walk": system_panels.walk(errors, done, walk.steady.radius),
            "formula": formulas.asos(walk, done - 1),
            "sums": system_panels.sums(errors, name, leg["lag"].to_numpy(), exact, found),
            "consistency": system_panels.consistency(self.typical, walk.rows, errors["error"][0]),
        }

    def captions(self) -> dict[str, dict[str, str]]:
        step = self.walk.steps[self.done - 1]
        which = "The top left entry" if step.value.size > 1 else "Its value"
        hint = f"{which} at each lag. Where ASOS is right, its dot sits in the ring."
        return {"sums": {"title": f"The sum {spelled(step.name)}", "hint": hint}}

    def sentence(self) -> str:
        step, errors = self.walk.steps[self.done - 1], self._errors["error"].to_numpy()
        name = lowered(f"{spelled(step.name)}{step.k}")
        error, before = errors[self.done - 1], errors[self.done - 2]
        told = f"Its error ÷ T is {error:.2g}"
        change = f", or {error / before:.2f} of the last one" if min(error, before) > 1e-12 else ""
        match step.rule:
            case "guess" if step.name == "yx":
                text = f"ASOS guesses {name} by trusting the model. {told}."
            case "guess":
                text = f"A new guess: at this lag, the filter's sum will do for {name}. {told}."
            case "transpose":
                text = f"The turn: {name} is the last sum, transposed. {told}."
            case "identity 9":
                text = f"The loop closes: {name} comes out as the first guess assumed. {told}."
            case "identity 10":
                text = f"{name} is on both sides, and is solved for. The M-step needs it. {told}."
            case "identity 7":
                text = f"{name} is the last sum that the M-step needs. {told}."
            case rule:
                way = "Back up" if rule == "identity 2" else "Down"
                text = f"{way} a lag, to {name}. {told}{change}."
        return f"Step {self.done} of {self.length}. {text}"
