"""What `fit` returns and `iterate` yields."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from workbench._common.arrays import Floats
from workbench._common.summary import Summarised
from workbench.lds.model import LDS


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Summarised):
    """A learned model, and how the learning went.

    Attributes
    ----------
    model : LDS
        The best model that was checked against the exact log-likelihood.
    log_likelihood : float
        Its exact log-likelihood, in nats, summed, in the data's units.
    settings : dict
        The arguments as chosen. ``method`` and ``k_lim`` are those of the last iteration, and
        ``k_lim`` is None if that did not use ASOS. ``fit(y, **settings)`` repeats the fit.
    stop_reason : str
        ``"converged"``, ``"max_iter"`` or ``"failed"``; ``"interrupted"`` for a fit so far.
    message : str
        The same in words, with any fallback or floor that took effect.
    history : DataFrame
        ``iteration``, ``seconds`` (cumulative compute time, without the checks), ``estimate``
        (the E-step's own log-likelihood) and ``log_likelihood`` (exact; NaN where not checked).
    singular_values : array or None
        The canonical correlations between past and future. They drop after the true order.
    outliers : DataFrame
        The rare, far-off cells that distort the fit: ``series``, ``row`` (from 0), ``label`` (in
        the index), ``column`` and ``value``. It is usually empty.
    """

    model: LDS
    log_likelihood: float
    settings: dict[str, Any]
    stop_reason: str
    message: str
    history: pd.DataFrame
    singular_values: Floats | None = None
    outliers: pd.DataFrame | None = None

    @property
    def converged(self) -> bool:
        """Whether the log-likelihood stopped rising, rather than the iterations running out."""
        return self.stop_reason == "converged"

    def _summary(self) -> tuple[str, dict[str, str]]:
        return "LDS fit", {
            "N_x": str(self.model.n_x),
            "N_y": str(self.model.n_y),
            "method": self.settings["method"],
            "log-likelihood": f"{self.log_likelihood:,.2f}",
            "seconds": f"{self.history['seconds'].iloc[-1]:.3g}",
            "outcome": self.message,
        }


@dataclass(frozen=True, eq=False)
class Iteration:
    """The state of a fit after an iteration. Iteration 0 is the start.

    The fields are the columns of `Fit.history`.
    """

    iteration: int
    seconds: float
    estimate: float
    log_likelihood: float
    _model: Callable[[], LDS] = field(repr=False)
    _best: Callable[[], Fit] = field(repr=False)

    @cached_property
    def model(self) -> LDS:
        """This iteration's model, in the data's units."""
        return self._model()

    def best(self) -> Fit:
        """The fit so far. This iteration is checked first, if it has not been.

        Returns
        -------
        Fit
        """
        return self._best()
