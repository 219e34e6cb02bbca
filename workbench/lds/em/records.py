"""What `fit` returns and `iterate` yields."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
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
        The best model that was checked against the exact log-likelihood. Its ``mean0`` and
        ``cov0`` suit any stretch of the process, not only these data's first rows.
    log_likelihood : float
        Its exact log-likelihood, in nats, summed, in the data's units. It includes any outage,
        spike or step that the fit set aside, and ``history`` does not.
    settings : dict
        The arguments that repeat the fit, as ``fit(y, **settings)``. They are plain data, which
        JSON keeps, unless you gave a model as ``init`` or a function as ``method``. ``structure``,
        ``period``, ``diagonal`` and ``additions`` are those chosen, as is a free core's ``n_x``.
    method : str
        The E-step of the last iteration, or "L-BFGS" for a structural model.
    k_lim : int or None
        The longest lag of the last iteration, or None if that did not use ASOS.
    stop_reason : str
        ``"converged"``, ``"max_iter"`` or ``"failed"``; ``"interrupted"`` for a fit so far.
    message : str
        The same in words, with any fallback or floor that took effect.
    history : DataFrame
        ``iteration``, ``seconds`` (cumulative compute time, without the checks), ``estimate``
        (the E-step's own log-likelihood) and ``log_likelihood`` (exact; NaN where not checked).
        EM fits the first state to the first rows, so its values lie a few nats above the model's.
    singular_values : array or None
        The canonical correlations between past and future. They drop after the true order.
    outliers : DataFrame
        The rare, far-off cells that distort a fit: ``series``, ``row`` (from 0), ``label`` (in
        the index), ``column`` and ``value``. It is usually empty. ``message`` says whether they
        were set aside.
    candidates : DataFrame
        A row for each model that was tried, and then for each baseline: ``model`` (in words),
        ``n_x``, ``error``, ``score``, ``seconds`` and ``chosen``. ``error`` is the root-mean-square
        error of forecasts on held-out rows, over that of the best baseline; NaN without a test.
        ``score`` is the log-likelihood less BIC's penalty. It is None in a fit of an older release.
    """

    model: LDS
    log_likelihood: float
    settings: dict[str, Any]
    stop_reason: str
    message: str
    history: pd.DataFrame
    singular_values: Floats | None = None
    outliers: pd.DataFrame | None = None
    candidates: pd.DataFrame | None = field(default=None, kw_only=True)
    method: str = field(default="", kw_only=True)
    k_lim: int | None = field(default=None, kw_only=True)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state if "method" in state else _migrated(state))
        # Until format 3, only the fit knew which of a model's states are which parts.
        if structure := vars(self).pop("_structure", None):
            vars(self)["model"] = replace(self.model, anatomy=structure.anatomy())

    @property
    def converged(self) -> bool:
        """Whether the log-likelihood stopped rising, rather than the iterations running out."""
        return self.stop_reason == "converged"

    def components(self, y: Any, *, inputs: Any = None) -> Any:
        """Split a series into level, slope, season and remainder, as `LDS.components` does.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as for the methods of `LDS`.

        Returns
        -------
        DataFrame, or a list of them for several series

        Examples
        --------
        >>> import numpy as np
        >>> from workbench import lds
        >>> noise = np.random.default_rng(0).normal(0, 0.1, 40)
        >>> y = 0.5 * np.arange(40) + np.tile([3, -1, 0, -2], 10) + noise
        >>> lds.fit(y).components(y).loc[8, ["level", "slope", "season"]].round(1).tolist()
        [4.0, 0.5, 3.0]
        """
        return self.model.components(y, inputs=inputs)

    def _summary(self) -> tuple[str, dict[str, str]]:
        return "LDS fit", {
            "N_x": str(self.model.n_x),
            "N_y": str(self.model.n_y),
            "method": self.method,
            "log-likelihood": f"{self.log_likelihood:,.2f}",
            "seconds": f"{self.history['seconds'].iloc[-1]:.3g}",
            "outcome": self.message,
        }


def _migrated(state: dict[str, Any]) -> dict[str, Any]:
    """A pickled fit of format 1 or 2, whose settings held what was used, and hid what was asked."""
    old = state["settings"]
    asked = {name: getattr(value, "asked", value) for name, value in old.items()}
    chosen = {"structure": str(old.get("structure", "free"))}
    period, k_lim = (old.get(name) and int(old[name]) for name in ("period", "k_lim"))
    settings = asked | chosen | {"period": period, "k_lim": asked["k_lim"] or "auto"}
    return state | {"settings": settings, "method": str(old["method"]), "k_lim": k_lim}


@dataclass(frozen=True, eq=False)
class Iteration:
    """The state of a fit after an iteration. Iteration 0 is the start.

    Attributes
    ----------
    iteration, seconds, estimate, log_likelihood
        This iteration's row of `Fit.history`.
    """

    iteration: int
    seconds: float
    estimate: float
    log_likelihood: float
    _model: Callable[[], LDS] = field(repr=False)
    _best: Callable[[], Fit] = field(repr=False)

    @cached_property
    def model(self) -> LDS:
        """This iteration's model, in the data's units, and with a start for any stretch."""
        return self._model()

    def best(self) -> Fit:
        """The fit so far. This iteration is checked first, if it has not been.

        Returns
        -------
        Fit
        """
        return self._best()
