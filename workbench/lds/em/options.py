"""The arguments of `fit`, checked."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from workbench._common.checks import one_of, warn, whole_number
from workbench._common.limits import DEAD_TIME, K_LIM, LDS_DIMENSION
from workbench.lds.anatomy import Additions, Anatomy
from workbench.lds.estep.methods import METHODS
from workbench.lds.estep.own import EStep
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters

LEARNABLE = (*Parameters._fields, "offset")
# With fewer rows for each column, EM drives a full R towards a singular one. That fits these rows
# too well for any penalty, and predicts others badly.
ROWS_FOR_FULL_R = 5
_NOTHING = Additions()


@dataclass(frozen=True)
class Options:
    """As `fit` documents them, with ``accelerate`` decided, and ``n_x`` too if ``init`` has it.

    ``additions`` is None while the model is still to be chosen.
    """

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
    period: tuple[float, ...] | Literal["auto"] | None = None
    additions: Additions | None = _NOTHING
    tries_diagonal: bool = False

    @property
    def periods(self) -> tuple[float, ...]:
        """Those that are named, the shortest first."""
        return tuple(sorted(self.period)) if isinstance(self.period, tuple) else ()

    @property
    def earlier(self) -> LDS | None:
        """``init``, if a fit must take it apart to go on from it."""
        if not (isinstance(init := self.init, LDS) and init.anatomy and (own := self.additions)):
            return None
        reduces = own.adaptation is not None or any(own.delay) or own.derive
        return init if reduces or self.structure == "structural" else None

    def adding(self, **changes: Any) -> "Options":
        """The same, with these additions changed."""
        return replace(self, additions=(self.additions or Additions())._replace(**changes))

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
    settings = vars(options) | names | {"additions": (options.additions or Additions()).pairs()}
    del settings["tries_diagonal"]
    return settings | chosen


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
    tries_diagonal = isinstance(a.diagonal, str) and a.diagonal == "auto"
    options = Options(
        n_x=n_x,
        method=method,
        k_lim=_auto_or_number("k_lim", "auto" if a.k_lim is None else a.k_lim, K_LIM),
        init=a.init,
        learn=_names("learn", LEARNABLE if learns_all else a.learn, LEARNABLE),
        diagonal=_names("diagonal", () if tries_diagonal else a.diagonal, ("Q", "R", "cov0")),
        accelerate=method == "auto" if a.accelerate == "auto" else bool(a.accelerate),
        max_iter=whole_number("max_iter", a.max_iter, 0),
        tol=float(a.tol),
        seed=whole_number("seed", a.seed, 0),
        period=_periods(a.period),
        additions=_additions(a.additions),
        tries_diagonal=tries_diagonal,
    )
    return _with_structure(options, a.structure, getattr(a, "inputs", None) is not None)


def _periods(period: Any) -> tuple[float, ...] | Literal["auto"] | None:
    if period is None or (isinstance(period, str) and period == "auto"):
        return None if period is None else "auto"
    periods = list(period) if np.iterable(period) and not isinstance(period, str) else [period]
    if not all(isinstance(p, Real) and 2 <= float(p) < math.inf for p in periods):
        raise ValueError(
            "period must be 'auto', None, or the rows in a season: a number that is 2 or more, "
            f"or a list of them. It is {period!r}."
        )
    return tuple(sorted({float(p) if p % 1 else int(p) for p in periods})) or None


def _additions(given: Any) -> Additions | None:
    if isinstance(given, str) and given == "auto":
        return None
    try:
        given = dict(given)
    except (TypeError, ValueError):
        raise ValueError(f"additions must be 'auto', a dict or its pairs, not {given!r}.") from None
    a = Additions(
        **{one_of("Each key in additions", k, Additions._fields): given[k] for k in given}
    )
    rate, delays = a.adaptation, a.delay if np.iterable(a.delay) else [a.delay]
    if rate is not None and not (isinstance(rate, Real) and 0 <= float(rate) <= 1):
        raise ValueError(f"adaptation must be None, or from 0 to 1, not {rate!r}.")
    delay = tuple(whole_number("Each delay", rows, 0) for rows in delays)
    whole_number("The sum of the delays", sum(delay), 0, DEAD_TIME)
    one_of("slow_modes", a.slow_modes, ("free", "stable", "unstable"))
    switches, stride = (bool(a.derive), bool(a.widen)), whole_number("stride", a.stride, 1)
    return Additions(rate and float(rate), delay, a.slow_modes, *switches, stride, bool(a.screen))


def _with_structure(options: Options, structure: Any, has_inputs: bool) -> Options:
    """An argument that only a free model has turns "auto" into "free", with no additions."""
    one_of("structure", structure, ("auto", "free", "structural"))
    init, anatomy = options.init, getattr(options.init, "anatomy", None)
    is_set = {"init": init != "subspace", "n_x": options.n_x != "auto" and not anatomy}
    is_set |= {name: getattr(options, name) != "auto" for name in ("method", "k_lim")}
    is_set["learn"] = not options.learns_all(has_inputs)
    is_set["diagonal"] = bool(options.diagonal)
    is_set["init"] &= not (anatomy and anatomy.roles)
    named = [name for name in is_set if is_set[name]]
    if named and structure == "structural":
        raise ValueError(
            f"{named[0]} applies only to a free model. Leave it out, or use structure='free'."
        )
    options = replace(options, structure="free" if named else structure)
    if isinstance(init, LDS) and anatomy:
        options = _going_on(options, init, anatomy, has_inputs)
    elif options.additions is None and options.structure != "free":
        return options
    additions = options.additions or Additions()
    structure = "free" if options.structure == "auto" else options.structure
    if additions.adaptation is not None and not options.periods:
        raise ValueError("A season that adapts needs its period. Give period=, in rows.")
    if structure == "free" and additions.adaptation is None and options.periods:
        cause = f"{named[0]} is set" if named else "structure is 'free'"
        warn(f"period is not used: {cause}, so the model is a free one with no season.")
    has_season = structure == "structural" or additions.adaptation is not None
    period = options.periods if has_season and options.periods else None
    return replace(options, structure=structure, period=period, additions=additions)


def _going_on(options: Options, init: LDS, anatomy: Anatomy, has_inputs: bool) -> Options:
    """What is left open stays as it is in the fitted model ``init``."""
    if options.structure == "auto":
        options = replace(options, structure="structural")
    if options.tries_diagonal:
        options = replace(options, diagonal=frozenset(anatomy.diagonal))
    if options.additions is None:
        options = replace(options, additions=anatomy.additions)
        if not (options.max_iter and options.learns_all(has_inputs)):
            options = options.adding(slow_modes="free", widen=False)
        if options.method in ("asos", "steady-state"):  # They cannot pass a gap.
            options = options.adding(screen=False)
    if options.period == "auto":
        options = replace(options, period=init.season.periods if init.season else None)
    return options
