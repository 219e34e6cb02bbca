"""The arguments of `fit`, checked."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from workbench._common.checks import one_of, whole_number
from workbench._common.limits import K_LIM, LDS_DIMENSION
from workbench.lds.estep.expectation import METHODS
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters

LEARNABLE = (*Parameters._fields, "offset")


@dataclass(frozen=True)
class Options:
    """As `fit` documents them, with ``accelerate`` decided, and ``n_x`` too if ``init`` has it."""

    n_x: int | Literal["auto"]
    method: str
    k_lim: int | Literal["auto"]
    init: str | LDS
    learn: frozenset[str]
    diagonal: frozenset[str]
    accelerate: bool
    max_iter: int
    tol: float
    seed: int


def _auto_or_number(name: str, value: object, high: int) -> int | Literal["auto"]:
    if isinstance(value, str) and value == "auto":
        return "auto"
    return whole_number(f"{name}, unless it is 'auto',", value, 1, high)


def _names(argument: str, value: Any, choices: tuple[str, ...]) -> frozenset[str]:
    names = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return frozenset(one_of(f"Each name in {argument}", name, choices) for name in names)


def checked(
    *,
    n_x: Any = "auto",
    method: Any = "auto",
    k_lim: Any = "auto",
    init: Any = "subspace",
    learn: Any = "all",
    diagonal: Any = (),
    accelerate: Any = "auto",
    max_iter: Any = 500,
    tol: Any = 1e-7,
    seed: Any = 0,
) -> Options:
    """The options, or a ValueError that names the bad one."""
    n_x = _auto_or_number("n_x", n_x, LDS_DIMENSION)
    method = one_of("method", method, METHODS)
    if not isinstance(init, LDS):
        init = one_of("init, unless it is an LDS,", init, ("subspace", "random"))
    elif n_x in ("auto", init.n_x):
        n_x = init.n_x
    else:
        raise ValueError(f"n_x is {n_x}, but init has {init.n_x} states. Leave n_x out.")
    if accelerate not in (True, False, "auto"):
        raise ValueError(f"accelerate must be True, False or 'auto', not {accelerate!r}.")
    if not (isinstance(tol, Real) and 0 <= float(tol) < math.inf):
        raise ValueError(f"tol must be 0 or more, in nats a row, not {tol!r}.")
    learns_all = isinstance(learn, str) and learn == "all"
    return Options(
        n_x=n_x,
        method=method,
        k_lim=_auto_or_number("k_lim", k_lim, K_LIM),
        init=init,
        learn=_names("learn", LEARNABLE if learns_all else learn, LEARNABLE),
        diagonal=_names("diagonal", diagonal, ("Q", "R", "cov0")),
        accelerate=method == "auto" if accelerate == "auto" else bool(accelerate),
        max_iter=whole_number("max_iter", max_iter, 0),
        tol=float(tol),
        seed=whole_number("seed", seed, 0),
    )
