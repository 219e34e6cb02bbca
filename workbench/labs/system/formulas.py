"""The formulas of a row of the system and of a step of ASOS, with their numbers."""

import math
from functools import reduce

import numpy as np

from workbench import lds
from workbench._common.arrays import Floats
from workbench.labs.kit.markup import formula, matrix, side_by_side
from workbench.labs.system.walk import Walk, spelled
from workbench.reference import AsosStep

# How to lay each identity out: its products, in which a sum has its lag relative to k. What they
# leave over are the terms for the ends of the series.
_Factor = str | tuple[str, int]
_PRODUCTS: dict[str, list[list[_Factor]]] = {
    "identity 1": [[("yx", 1), "Hᵀ"], [("yy", 0), "Kᵀ"]],
    "identity 2": [["H", ("xy", -1)], ["K", ("yy", 0)]],
    "identity 3": [[("xx", 1), "Hᵀ"], [("xy", 0), "Kᵀ"]],
    "identity 5": [["J", ("sy", 1)], ["P", ("xy", 0)]],
    "identity 6": [["J", ("sx", 1)], ["P", ("xx", 0)]],
    "identity 7": [[("ss", -1), "Jᵀ"], [("sx", 0), "Pᵀ"]],
    "identity 9": [["H", ("xx", 0), "Hᵀ"], [("xy", 0), "Kᵀ"], ["K", ("yx", 1), "Hᵀ"]],
    "identity 10": [["J", ("ss", 0), "Jᵀ"], ["P", ("xs", 0)], ["J", ("sx", 1), "Pᵀ"]],
    "guess yx": [["CA", ("xx", -1)]],
    "guess sy": [[("xy", 0)]],
    "guess sx": [[("xx", 0)]],
}


def row(model: lds.LDS, before: Floats, x: Floats, y: Floats) -> str:
    """How the state ``before`` became ``x``, and how that gave ``y``."""
    state, before, y = _term(x[:, None], "new x"), before[:, None], y[:, None]
    seen = "y − offset" if model.offset.any() else "y"
    stirred, error = x[:, None] - model.A @ before, y - model.C @ x[:, None]
    moving = state, "=", _term(model.A, "A"), _term(before, "old x"), "+", _term(stirred, "noise")
    measuring = _term(y, seen), "=", _term(model.C, "C"), state, "+", _term(error, "noise")
    return side_by_side(formula(*moving), formula(*measuring))


def asos(walk: Walk, number: int) -> str:
    """A step's formula, and then the exact sum and the error."""
    step, exact = walk.steps[number], walk.exact[number]
    places = _places(walk.sums["yy", 0])
    terms = [_term(step.value, _sum(step.name, step.k), places)]
    terms.append("≈" if step.rule == "guess" else "=")
    if step.rule == "transpose":
        terms.append(_term(step.value, f"{_sum('yx', 0)} transposed", places))
    else:
        terms += _right_side(walk, step, places)
    beside = [_term(exact, "exact smoother", places), _term(step.value - exact, "error")]
    return side_by_side(formula(*terms), formula(*beside))


def _right_side(walk: Walk, step: AsosStep, places: int) -> list[str]:
    known = {name: getattr(walk.steady, name) for name in "HKJP"}
    known |= {f"{name}ᵀ": values.T for name, values in known.items()}
    known["CA"] = walk.model.C @ walk.model.A
    sums = walk.sums | {("xs", 0): walk.sums["sx", 0].T}

    def factor(each: _Factor) -> tuple[Floats, str, int | None]:
        if isinstance(each, str):
            return known[each], each, None
        name, k = each[0], step.k + each[1]
        return sums[name, k], _sum(name, k), places

    terms, ends = [], step.value
    for product in _PRODUCTS[f"guess {step.name}" if step.rule == "guess" else step.rule]:
        factors = list(map(factor, product))
        terms += [*(_term(*each) for each in factors), "+"]
        ends = ends - reduce(np.matmul, (values for values, _, _ in factors))
    return [*terms, _term(ends, "ends", places)] if ends.any() else terms[:-1]


def _sum(name: str, k: int) -> str:
    return f"{spelled(name)}<sub>{k}</sub>"


def _places(values: Floats, digits: int = 5) -> int:
    """The decimal places that give the largest of ``values`` this many digits."""
    return max(digits - 1 - math.floor(math.log10(np.abs(values).max() or 1)), 0)


def _term(values: Floats, caption: str, places: int | None = None) -> str:
    places = _places(values, 3) if places is None else places
    return matrix(values, caption, f"z.{places}f" if places < 8 else "z.1e")
