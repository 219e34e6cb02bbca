"""The arguments of `fit`, checked."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from workbench._common.checks import one_of, warn, whole_number
from workbench._common.limits import K_LIM, LDS_DIMENSION
from workbench.lds.estep.methods import METHODS
from workbench.lds.estep.own import EStep
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters

LEARNABLE = (*Parameters._fields, "offset")


@dataclass(frozen=True)
class Options:
    """As `fit` documents them, with ``accelerate`` decided, and ``n_x`` too if ``init`` has it."""

    n_x: int | Literal["auto"] | tuple[int, ...]
    method: str | EStep
    k_lim: int | Literal["auto"]
    init: str | LDS
    learn: frozenset[str]
    diagonal: frozenset[str]
    accelerate: bool
    max_iter: int
    tol: float
    seed: int
    structure: str = "free"
    period: int | Literal["auto"] | None = None

    def learns_all(self, has_inputs: bool) -> bool:
        return self.learn >= set(LEARNABLE) - (set() if has_inputs else {"B", "D"})


def _auto_or_number(name: str, value: object, high: int) -> int | Literal["auto"]:
    if isinstance(value, str) and value == "auto":
        return "auto"
    return whole_number(f"{name}, unless it is 'auto',", value, 1, high)


def _orders(n_x: Any) -> int | Literal["auto"] | tuple[int, ...]:
    if isinstance(n_x, str) or not np.iterable(n_x):
        return _auto_or_number("n_x", n_x, LDS_DIMENSION)
    if not (orders := {whole_number("Each n_x", each, 1, LDS_DIMENSION) for each in n_x}):
        raise ValueError("n_x is empty. List at least one dimension, or leave it out.")
    return tuple(sorted(orders))


def _names(argument: str, value: Any, choices: tuple[str, ...]) -> frozenset[str]:
    if isinstance(value, Mapping):
        raise ValueError(
            f"{argument} takes the names of whole arrays, such as {choices[:2]}, not a dict. "
            "A mask of single entries is not supported."
        )
    names = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return frozenset(one_of(f"Each name in {argument}", name, choices) for name in names)


def as_settings(options: Options, has_inputs: bool, **chosen: Any) -> dict[str, Any]:
    """`Fit.settings`: the arguments that repeat a fit, with what it has ``chosen`` filled in."""
    learned = options.learn - (set() if has_inputs else {"B", "D"})
    names = {
        "learn": tuple(name for name in LEARNABLE if name in learned),
        "diagonal": tuple(sorted(options.diagonal)),
    }
    return vars(options) | names | chosen


# Pickled fits of format 2 name these two classes. `Fit` turns them into plain data.
class _ReportedText(str):
    pass


class _ReportedNumber(int):
    pass


def checked(**arguments: Any) -> Options:
    """The options from all of `fit`'s arguments, or a ValueError that names the bad one."""
    a = SimpleNamespace(**arguments)
    n_x = _orders(a.n_x)
    if not callable(method := a.method):
        one_of("method, unless it is a function,", method, ("auto", *METHODS))
    if not isinstance(a.init, LDS):
        one_of("init, unless it is an LDS,", a.init, ("subspace", "random"))
    elif n_x in ("auto", a.init.n_x, (a.init.n_x,)):
        n_x = a.init.n_x
    else:
        raise ValueError(f"n_x is {n_x}, but init has {a.init.n_x} states. Leave n_x out.")
    if a.accelerate not in (True, False, "auto"):
        raise ValueError(f"accelerate must be True, False or 'auto', not {a.accelerate!r}.")
    if not (isinstance(a.tol, Real) and 0 <= float(a.tol) < math.inf):
        raise ValueError(f"tol must be 0 or more, in nats a row, not {a.tol!r}.")
    learns_all = isinstance(a.learn, str) and a.learn == "all"
    options = Options(
        n_x=n_x,
        method=method,
        k_lim=_auto_or_number("k_lim", "auto" if a.k_lim is None else a.k_lim, K_LIM),
        init=a.init,
        learn=_names("learn", LEARNABLE if learns_all else a.learn, LEARNABLE),
        diagonal=_names("diagonal", a.diagonal, ("Q", "R", "cov0")),
        accelerate=method == "auto" if a.accelerate == "auto" else bool(a.accelerate),
        max_iter=whole_number("max_iter", a.max_iter, 0),
        tol=float(a.tol),
        seed=whole_number("seed", a.seed, 0),
    )
    return _with_structure(options, a.structure, a.period, getattr(a, "inputs", None) is not None)


def _with_structure(options: Options, structure: Any, period: Any, has_inputs: bool) -> Options:
    """An argument that only a free model has turns "auto" into "free"."""
    one_of("structure", structure, ("auto", "free", "structural"))
    if period is not None and not (isinstance(period, str) and period == "auto"):
        period = whole_number("period, unless it is 'auto' or None,", period, 2)
    is_set = {name: getattr(options, name) != "auto" for name in ("n_x", "method", "k_lim")}
    is_set["init"] = options.init != "subspace"
    is_set["learn"] = not options.learns_all(has_inputs)
    is_set["diagonal"] = bool(options.diagonal)
    named = [name for name in ("init", *is_set) if is_set[name]]
    if named and structure == "structural":
        raise ValueError(
            f"{named[0]} applies only to a free model. Leave it out, or use structure='free'."
        )
    if not named and structure != "free":
        return replace(options, structure=structure, period=period)
    if isinstance(period, int):
        cause = f"{named[0]} is set" if named else "structure is 'free'"
        warn(f"period is not used: {cause}, and only a structural model has a season.")
    return options
