"""What an LDS infers from a series, labelled as the series was."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.special import ndtri

from workbench._common.arrays import Floats
from workbench._common.summary import Summarised

Table: TypeAlias = Floats | pd.DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class States(Summarised):
    """The distribution of the state at each row.

    Attributes
    ----------
    mean : (T, N_x) array or DataFrame
    cov : (T, N_x, N_x) array
        Computed when it is first read.
    cross : (T − 1, N_x, N_x) array
        Cov[x_{t+1}, x_t], the lag-one covariance. Only a smoother's result has it.
    """

    mean: Table
    _covariances: Callable[[], Floats]
    _cross: Callable[[], Floats] | None = None

    @cached_property
    def cov(self) -> Floats:
        """The covariance of each row's state."""
        return self._covariances()

    @cached_property
    def cross(self) -> Floats:
        """The covariance of each row's state with that of the row before."""
        if self._cross is None:
            raise AttributeError("The filter gives no lag-one covariance. Use model.smooth(y).")
        return self._cross()

    def _summary(self) -> tuple[str, dict[str, str]]:
        T, n = self.mean.shape
        return "States", {"mean": f"{T:,} × {n}", "cov": f"{T:,} × {n} × {n}"}


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Summarised):
    """The distribution of each future observation.

    Attributes
    ----------
    mean : (steps, N_y) array or DataFrame
    cov : (steps, N_y, N_y) array
    """

    mean: Table
    cov: Floats

    def interval(self, level: float = 0.95) -> tuple[Table, Table]:
        """The lower and upper ends, shaped like ``mean``, of each cell's central interval.

        Parameters
        ----------
        level : float
            The probability that a cell lies within its interval.

        Returns
        -------
        low, high : arrays or DataFrames
        """
        variances = np.maximum(np.diagonal(self.cov, axis1=1, axis2=2), 0.0)
        reach = ndtri(tails(level)[1]) * np.sqrt(variances)
        return self.mean - reach, self.mean + reach

    def _summary(self) -> tuple[str, dict[str, str]]:
        steps, m = self.mean.shape
        return "Forecast", {"steps": f"{steps:,}", "N_y": str(m)}


@dataclass(frozen=True, repr=False, eq=False)
class Whiteness(Summarised):
    """Whether the one-step errors are uncorrelated in time, as they are under the right model.

    Attributes
    ----------
    autocorrelation : (lags, N_y) array or DataFrame
        Of each column's standardised innovations, from lag 1.
    band : float
        White noise keeps 95% of the autocorrelations within ± this.
    p_value : float
        Of the multivariate portmanteau test. A small value says that the model misses structure.
    """

    autocorrelation: Table
    band: float
    p_value: float

    def _summary(self) -> tuple[str, dict[str, str]]:
        values = np.asarray(self.autocorrelation)
        outside = f"{(np.abs(values) > self.band).sum()} of {values.size}"
        return "Whiteness", {"p-value": f"{self.p_value:.3g}", "outside the band": outside}


def tails(level: float) -> tuple[float, float]:
    """The probabilities below the two ends of a central interval."""
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
    return 0.5 - float(level) / 2, 0.5 + float(level) / 2


def labelled(values: Floats, index: pd.Index | None, columns: Sequence[Hashable] | None) -> Table:
    """A DataFrame if there is an index, and otherwise the array."""
    if index is None:
        return values
    return pd.DataFrame(values, index, None if columns is None else list(columns), copy=False)
