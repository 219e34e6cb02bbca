"""A user's function as an E-step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import nan
from typing import Any

import numpy as np

from workbench._common.arrays import frozen
from workbench.lds._linalg.rows import Rows
from workbench.lds.estep.methods import Method
from workbench.lds.estep.plan import Plan
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.stepping import Sweep
from workbench.lds.parameters import Parameters
from workbench.lds.units import Units

EXPECTED = (
    "Expected: e_step(model, y) returns lds.Statistics, as from "
    "lds.Statistics.from_states(y, mean, cov, cross)."
)

EStep = Callable[..., Statistics]


def own_method(e_step: EStep, units: Units) -> Method:
    """The function is called once for each series, and works in the data's units."""
    data, source = units.data, units.data.source
    series = [frozen(y) for y in source.arrays]
    inputs = [{"inputs": frozen(u)} for u in source.inputs.arrays] if source.inputs else None

    def sweep(p: Parameters, _: Sequence[Rows], plan: Plan, memo: dict[str, Any]) -> Sweep:
        model, origin = units.model_and_origin(p)
        M = np.diag(1 / np.r_[units.scale_of_states(model.n_x), data.input_scale, 1.0])
        M[:-1, -1] = np.r_[origin, -data.input_offset / data.input_scale]
        parts = []
        for number, y in enumerate(series):
            if number:
                yield number / len(series)
            stats = e_step(model, y, **(inputs[number] if inputs else {}))
            _check(stats, len(y), (model.n_y, model.n_x, model.n_u))
            shift = (stats.centre - data.offset) / data.scale
            parts.append(stats._mapped(M if data.constant else M[:-1], 1 / data.scale, shift))
        return replace(sum(parts[1:], parts[0]), log_likelihood=nan)

    name = getattr(e_step, "__name__", type(e_step).__name__)
    return Method(name, "your E-step", "", sweep, exact=True)


def _check(stats: object, rows: int, sizes: tuple[int, int, int]) -> None:
    if not isinstance(stats, Statistics):
        raise ValueError(f"The E-step returned {type(stats).__name__}. {EXPECTED}")
    n_x = len(stats.first)
    found = stats.rows, len(stats.yy), n_x, len(stats.rr) - n_x - 1
    if found != (rows, *sizes):
        raise ValueError(
            f"The E-step's statistics have T, N_y, N_x, N_u = {found}. Expected: {(rows, *sizes)}."
        )
