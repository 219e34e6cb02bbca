"""One run of the System lab."""

import cmath
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench import lds
from workbench.labs.kit.blueprint import Content, Job, Run
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.markup import Button, call, paragraph, script, table
from workbench.labs.system import building, poles
from workbench.labs.system.views import AsosView, SampleView
from workbench.lds.estep.steady import Breakdown, SteadyState, steady_state
from workbench.plots.panels import system_panels
from workbench.plots.panels.series_panels import modes_table

# The k_lim that ASOS needs is the lag at which the filter's memory has decayed to this.
_NEEDED = 1e-6
# A pole this near the unit circle counts as on it. Rounding splits a double pole by about this.
_ON_THE_CIRCLE = 1e-5
# The reference finds the steady state row by row, and inverts Σ. These bound what it is asked.
_LONGEST_MEMORY, _WORST_SIGMA = 50_000, 1e10
# Play takes about this many seconds over a walk, and shows no step for longer than the next.
_WALK_SECONDS, _STEP_SECONDS = 12, 0.5
_ROW_SECONDS = 0.06
# Where a new pole goes: the one of these that is furthest from the others.
_NEW: dict[str, list[complex]] = {
    "Add a pair": [0.9 * cmath.exp(1j * angle) for angle in (1.2, 2.2, 0.5)],
    "Add a real pole": [0.7, -0.6, 0.3, -0.2, 0.9, -0.9],
}


class SystemRun(Run):
    def __init__(self, settings: Settings, inputs: Inputs) -> None:
        super().__init__(settings, inputs)
        if settings["k_lim"] + 1 >= settings["T"]:
            raise ValueError(
                f"{settings['T']} rows have no lag of {settings['k_lim'] + 1}. Lower k_lim, or "
                "raise the length."
            )
        inputs.draft = self._draft = building.draft(settings)
        self._model: lds.LDS = self._draft.model()
        self._poles, model = building.poles_of(settings), self._model
        if (radius := max(map(abs, self._poles))) > 1 + _ON_THE_CIRCLE:
            raise ValueError(
                f"A pole has the modulus {radius:.6g}, so the series would grow without bound. "
                "Move it inside the unit circle."
            )
        self._stationary = radius < 1 - _ON_THE_CIRCLE
        self._sample = SampleView(model, settings["T"], settings["seed"], self._stationary)
        self._steady: SteadyState | None = None
        with suppress(Breakdown):
            self._steady = steady_state(model._parameters)
        inputs.options["plane"] = self._sample.planes()
        inputs.options["channel"] = self._sample.channels

    @cached_property
    def _obstacle(self) -> str:
        """Why ASOS cannot be shown for this system, or ""."""
        if self._steady is None:
            return (
                "The filter has no steady state for ASOS to use. Give every channel some noise. A "
                "pole on the unit circle must be stirred by noise, and show in a channel."
            )
        if self._steady.memory > _LONGEST_MEMORY:
            return "This filter forgets too slowly to be followed here. Lower the sensor's noise."
        Sigma = self._steady.Sigma
        spread = np.sqrt(np.abs(np.diag(Sigma)))
        if not spread.all() or np.linalg.cond(Sigma / spread / spread[:, None]) > _WORST_SIGMA:
            return "The smoother's gain J needs every state to be stirred by noise. Add some to Q."
        return ""

    @cached_property
    def _asos(self) -> AsosView | None:
        return None if self._obstacle else AsosView(self._model, self.settings)

    @property
    def _view(self) -> SampleView | AsosView | None:
        return self._asos if self.settings["tab"] == "asos" else self._sample

    @property
    def finished(self) -> bool:
        return (view := self._view) is None or view.done == view.length

    @property
    def result(self) -> lds.LDS:
        return self._model

    @property
    def model(self) -> lds.LDS:
        return self._model

    def step(self) -> Job:
        return self.act("on")

    def play(self) -> Job:
        while not self.finished:
            self.step()
            if isinstance(view := self._view, AsosView):
                yield min(_WALK_SECONDS / view.length, _STEP_SECONDS)
            else:
                yield _ROW_SECONDS

    def act(self, action: str) -> Job:
        if view := self._view:
            place = {"on": view.done + 1, "back": view.done - 1, "end": view.length}[action]
            view.done = min(max(place, view.first), view.length)
        return ()

    def status(self) -> str:
        view = self._view
        if isinstance(view, AsosView):
            return view.sentence()
        if view is None or self._steady is None:
            return self._obstacle
        return (
            f"Row {view.done:,} of {view.length:,}. The filter keeps ρ(H) = "
            f"{self._steady.radius:.3f} of its memory each row, so ASOS would need k_lim = "
            f"{self._needed:,}."
        )

    @property
    def _needed(self) -> int:
        assert self._steady is not None
        return max(self._steady.lags_for(_NEEDED), 2)

    def draw(self) -> Mapping[str, Content]:
        return self._draw(self._view)

    def draw_all(self) -> Mapping[str, Content]:
        return self._draw(self._sample) | self._draw(self._asos)

    def _draw(self, view: SampleView | AsosView | None) -> dict[str, Content]:
        of_A = [z for _, z in poles.with_conjugates(self._poles)]
        of_H = np.linalg.eigvals(self._steady.loop).tolist() if self._steady else []
        drawn = view.draw(self.settings) if view else {"walk": paragraph(self._obstacle)}
        if view is self._sample:
            drawn["modes"] = self._modes()
        return drawn | {"poles": system_panels.poles(of_A, of_H)}

    def _modes(self) -> str:
        """The poles. If the system is built from them, buttons remove one or add one."""
        placed, editable = self._poles, self.settings["source"] == "poles"

        def button(label: str, changed: list[complex]) -> str:
            if not (editable and 1 <= poles.states(changed) <= poles.MOST_STATES):
                return ""
            return Button(label, {"type": "set", "changes": {"poles": poles.written(changed)}})

        def fresh(places: list[complex]) -> complex:
            z = max(places, key=lambda z: min(abs(z - other) for other in placed))
            return poles.dragged(z, z.real, z.imag)

        rows = [
            (
                poles.written([complex(round(z.real, 3), round(z.imag, 3))]).replace("-", "−"),
                f"{abs(z):.3f}",
                f"{2 * np.pi / angle:.1f} rows" if (angle := abs(cmath.phase(z))) else "none",
                button("Remove", placed[:i] + placed[i + 1 :]),
            )
            for i, z in enumerate(placed)
        ]
        adding = [button(label, [*placed, fresh(places)]) for label, places in _NEW.items()]
        rows += [(each, "", "", "") for each in adding if each]
        return table(["pole", "modulus", "period", ""], rows)

    def captions(self) -> Mapping[str, Mapping[str, Any]]:
        view = self._view
        return self._captions(view if isinstance(view, AsosView) else None)

    def captions_all(self) -> Mapping[str, Mapping[str, Any]]:
        return self._captions(self._asos)

    def _captions(self, asos: AsosView | None) -> dict[str, dict[str, str]]:
        captions = asos.captions() if asos else {}
        if not self._stationary:
            captions["consistency"] = {"hint": "With a pole on the circle, more data may not help."}
        if self._steady:
            memory = f"ρ(H) = {self._steady.radius:.3f}, so ASOS needs {self._needed:,} lags."
            captions["poles"] = {"hint": f"{memory} Drag a blue one."}
        return captions

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"Sample": self._sample.table(), "Modes": modes_table(self._model)}
        return tables | ({"Steps of ASOS": self._asos.walk.entries()} if self._asos else {})

    def code(self) -> str:
        settings, view = self.settings, self._view
        rows, seed = str(settings["T"]), settings["seed"]
        lines = [f"result = source = {self._draft.code()}"]
        if not isinstance(view, AsosView):
            sample = call("result.sample", rows, seed=seed, states=True)
            return script("lds", *lines, f"y, x = {sample}", "print(result.modes())")
        sign = "-" * settings["wrong"]
        lines += [
            f"maker = lds.LDS({sign}result.A, result.C, result.Q, result.R, mean0=result.mean0, "
            "cov0=result.cov0)",
            f"y = {call('maker.sample', rows, seed=seed)}",
            "steady, means = reference.steady_state(result), reference.steady_means(result, y)",
            f"yy = [reference.lagged_product(y, y, k) for k in range({settings['k_lim'] + 1})]",
            f"steps = list(reference.asos_steps(result, steady, means, yy))[:{view.done}]",
            "print(steps[-1])",
        ]
        return script("lds, reference", *lines)
