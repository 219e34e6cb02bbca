"""The table of E-steps. Fits, the race, the labs and their messages all read it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from workbench.lds._linalg.rows import Rows
from workbench.lds.estep import asos, exact, smoother
from workbench.lds.estep.plan import Plan
from workbench.lds.estep.stepping import Sweep
from workbench.lds.parameters import Parameters


class Method(NamedTuple):
    """An E-step, with its name in a legend (``label``) and in a sentence (``phrase``).

    ``sweep(p, series, plan, memo)`` computes the statistics. It may keep what it has learned of
    the data in the dict ``memo``. A ``steady`` method needs the filter's steady state, and so
    cannot serve gaps. A ``lagged`` one takes a k_lim. An ``exact`` one's log-likelihood needs
    no check.
    """

    label: str
    phrase: str
    colour: str
    sweep: Callable[[Parameters, Sequence[Rows], Plan, dict[str, Any]], Sweep]
    steady: bool = False
    lagged: bool = False
    exact: bool = False


METHODS = {
    "em": Method("EM", "textbook EM", "#d55e00", exact.sweep_all, exact=True),
    "steady-state": Method(
        "SS-EM", "the steady-state smoother", "#009e73", smoother.sweep_all, steady=True
    ),
    "asos": Method("ASOS", "ASOS", "#0072b2", asos.sweep_all, steady=True, lagged=True),
}
