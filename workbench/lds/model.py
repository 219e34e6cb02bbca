"""The linear dynamical system."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, for_kernel
from workbench._common.calendar import continued
from workbench._common.checks import whole_number
from workbench._common.summary import Summarised
from workbench.lds.inference import estimates, frequency, kalman, sampling
from workbench.lds.inference.estimates import Problem
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.parameters import Parameters
from workbench.lds.results import Forecast, States, Whiteness, labelled
from workbench.lds.validation import channel_order, column_names, covariance, real_array, shaped


@dataclass(frozen=True, init=False, repr=False, eq=False)
class LDS(Summarised):
    """A linear dynamical system with Gaussian noise. It is immutable.

    ::

        x_{t+1} = A x_t + N(0, Q)        y_t = C x_t + offset + N(0, R)

    Parameters
    ----------
    A : (N_x, N_x) array
    C : (N_y, N_x) array
    Q, R : (N_x, N_x) and (N_y, N_y) arrays
        The noise covariances, which may be singular.
    mean0, cov0 : (N_x,) and (N_x, N_x) arrays, optional
        The distribution of the first row's state; by default N(0, I).
    offset : (N_y,) array, optional
        Zero by default.
    columns : list of str, optional
        The channels' names. A DataFrame with these columns may give them in any order.

    Notes
    -----
    A method's ``y`` is a (T,) or (T, N_y) array, nested list, Series or DataFrame, with NaN for a
    missing value. Pandas in gives DataFrames out. A list of arrays or DataFrames is several
    series, and gives a list of results, or one total.
    """

    A: Floats
    C: Floats
    Q: Floats
    R: Floats
    mean0: Floats
    cov0: Floats
    offset: Floats
    columns: tuple[str, ...] | None

    def __init__(
        self,
        A: ArrayLike,
        C: ArrayLike,
        Q: ArrayLike,
        R: ArrayLike,
        *,
        mean0: ArrayLike | None = None,
        cov0: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        columns: Iterable[Hashable] | None = None,
    ) -> None:
        A, C = np.atleast_1d(real_array("A", A)), real_array("C", C)
        n = len(A)
        m = len(C) if C.ndim > 1 else max(C.size // n, 1)
        vars(self).update(
            A=shaped("A", A, (n, n), "(N_x, N_x)"),
            C=shaped("C", C, (m, n), "(N_y, N_x)"),
            Q=covariance("Q", Q, n, "N_x"),
            R=covariance("R", R, m, "N_y"),
            mean0=shaped("mean0", np.zeros(n) if mean0 is None else mean0, (n,), "(N_x,)"),
            cov0=covariance("cov0", np.eye(n) if cov0 is None else cov0, n, "N_x"),
            offset=shaped("offset", np.zeros(m) if offset is None else offset, (m,), "(N_y,)"),
            columns=column_names(columns, m),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        LDS.__init__(self, **state)

    @property
    def n_x(self) -> int:
        """The dimension of the state."""
        return len(self.A)

    @property
    def n_y(self) -> int:
        """The dimension of an observation."""
        return len(self.C)

    @property
    def _parameters(self) -> Parameters:
        return Parameters(*(for_kernel(getattr(self, name)) for name in Parameters._fields))

    def sample(self, n: int, *, seed: int = 0) -> Floats:
        """Draw ``n`` observations, as an (n, N_y) array."""
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        y = sampling.sample(self._parameters, whole_number("n", n, 0), rng)
        y += self.offset
        return y

    def log_likelihood(self, y: Any) -> float:
        """The exact log-likelihood of the observed cells, in nats, summed."""
        return sum(kalman.log_likelihood(*problem) for problem in self._problems(as_series(y)))

    def aic(self, y: Any) -> float:
        """2k − 2 log-likelihood. Lower is better.

        k = 2 N_x N_y + N_y (N_y + 3) / 2 counts what data can tell apart: the innovations form up
        to a change of basis, and the offset.
        """
        return 2 * self._free_parameters - 2 * self.log_likelihood(y)

    def bic(self, y: Any) -> float:
        """k ln T − 2 log-likelihood, with the k of `aic` and T rows. Lower is better."""
        series = as_series(y)
        return self._free_parameters * math.log(series.rows) - 2 * self.log_likelihood(series)

    def filter(self, y: Any) -> Any:
        """Each row's state, given the rows up to it: ``.mean`` and ``.cov``."""
        return self._states(y, smoothed=False)

    def smooth(self, y: Any) -> Any:
        """Each row's state, given all rows: ``.mean`` and ``.cov``."""
        return self._states(y, smoothed=True)

    def forecast(self, y: Any, steps: int) -> Any:
        """The ``steps`` observations after ``y``: ``.mean``, ``.cov`` and ``.interval(level)``.

        A DataFrame's index is continued. The intervals take the parameters as known.
        """
        steps = whole_number("steps", steps, 1)
        series = as_series(y)

        def one(problem: Problem, index: pd.Index | None) -> Forecast:
            mean, cov = estimates.forecast(problem, steps)
            future = None if index is None else continued(index, steps)
            return Forecast(labelled(mean, future, series.columns), cov)

        return self._each(series, one)

    def fitted(self, y: Any) -> Any:
        """The smoothed observations, C E[x_t | y] + offset: the series without its noise."""
        return self._tables(y, estimates.fitted)

    def fill(self, y: Any) -> Any:
        """A copy of ``y`` in which each missing cell holds its expectation, given all the rest."""
        return self._tables(y, estimates.filled)

    def innovations(self, y: Any, *, standardised: bool = False) -> Any:
        """The one-step prediction errors, in the data's units or in standard deviations."""
        return self._tables(y, partial(estimates.innovations, standardised=standardised))

    def whiteness(self, y: Any, lags: int | None = None) -> Whiteness:
        """Test the innovations for correlation: ``.autocorrelation``, ``.band``, ``.p_value``.

        ``lags`` is 20 by default, or a fifth of a short series. Several series are pooled.
        """
        series = as_series(y)
        longest = max(map(len, series.arrays))
        if lags is None:
            lags = min(max(longest // 5, 1), 20)
        lags = whole_number("lags", lags, 1, max(longest - 1, 1))
        values, band, p_value = estimates.whiteness(self._problems(series), lags)
        index = None if series.columns is None else pd.RangeIndex(1, lags + 1, name="lag")
        return Whiteness(labelled(values, index, series.columns), float(band), p_value)

    def spectrum(self, frequencies: ArrayLike | None = None) -> pd.DataFrame:
        """Each channel's power spectral density, indexed by frequency in cycles a row.

        It is one-sided, like `scipy.signal.welch`'s: its integral from 0 to 0.5 is the variance.
        The default frequencies are the 512 even steps up to 0.5.
        """
        if frequencies is None:
            frequencies = np.arange(1, 513) / 1024
        index = pd.Index(real_array("frequencies", frequencies).ravel(), name="frequency")
        return pd.DataFrame(
            frequency.power(self._parameters, index.to_numpy()), index, self.columns
        )

    def modes(self) -> pd.DataFrame:
        """A's ``eigenvalue``, ``frequency`` (cycles a row), ``period`` (rows) and ``damping``.

        A conjugate pair is one row, and the slowest to decay comes first. ``damping`` is the
        damping ratio: 0 rings for ever, 1 decays without oscillating, and below 0 grows.
        """
        return frequency.modes(self.A)

    @property
    def _free_parameters(self) -> int:
        return 2 * self.n_x * self.n_y + self.n_y * (self.n_y + 3) // 2

    def _problems(self, series: SeriesSet) -> list[Problem]:
        order = channel_order(self.n_y, self.columns, series)
        p = self._parameters._replace(C=self.C[order], R=self.R[np.ix_(order, order)])
        return [Problem(p, array, self.offset[order]) for array in series.arrays]

    def _each(self, series: SeriesSet, one: Callable[[Problem, pd.Index | None], Any]) -> Any:
        results = list(map(one, self._problems(series), series.indexes))
        return results if series.several else results[0]

    def _tables(self, y: Any, compute: Callable[[Problem], Floats]) -> Any:
        series = as_series(y)
        return self._each(series, lambda one, index: labelled(compute(one), index, series.columns))

    def _states(self, y: Any, smoothed: bool) -> Any:
        names = [f"x{i + 1}" for i in range(self.n_x)]

        def one(problem: Problem, index: pd.Index | None) -> States:
            # A copy, since the caller may edit the series before reading the covariances.
            problem = problem._replace(y=np.array(problem.y))
            mean = labelled(estimates.state_means(problem, smoothed), index, names)
            return States(mean, partial(estimates.state_covariances, problem, smoothed))

        return self._each(as_series(y), one)

    def _summary(self) -> tuple[str, dict[str, str]]:
        radius = np.abs(np.linalg.eigvals(self.A)).max()
        facts = {"N_x": str(self.n_x), "N_y": str(self.n_y), "spectral radius": f"{radius:.4g}"}
        if self.columns is not None:
            facts["columns"] = ", ".join(self.columns[:8]) + (", …" if self.n_y > 8 else "")
        return "LDS", facts
