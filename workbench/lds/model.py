"""The linear dynamical system, and what it infers from a series."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench._common.checks import affordable_count, whole_number
from workbench.lds.continuation import as_continuation
from workbench.lds.inference import (
    alignment,
    components,
    estimates,
    kalman,
    outliers,
    sampling,
)
from workbench.lds.inference.estimates import Problem
from workbench.lds.inference.screened import Screened, holding
from workbench.lds.inference.stretch import StretchView
from workbench.lds.inference.tracker import Tracker
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.results import Forecast, Whiteness, labelled
from workbench.lds.state_space import StateSpace
from workbench.lds.validation import (
    channel_order,
)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class LDS(StateSpace):
    """A linear dynamical system with Gaussian noise. It is immutable.

    ::

        x_{t+1} = A x_t + B u_t + N(0, Q)        y_t = C x_t + D u_t + offset + N(0, R)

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
    B, D : (N_x, N_u) and (N_y, N_u) arrays, optional
        How the inputs u move the state and the observations. If one is given, the other is zero by
        default. Without inputs, both are None.
    input_columns : list of str, optional
        The inputs' names, by which a DataFrame of inputs is matched.
    learned : tuple, optional
        `fit` sets it. ``learned.parameters`` is the count that `aic` and `bic` charge for.
    season, anatomy : optional
        `fit` sets these. The first is a season that follows the clock, and is added to y. The
        second says how the model was put together, for `components` and for going on from it.

    Notes
    -----
    A method's ``y`` is a (T,) or (T, N_y) array, nested list, Series or DataFrame, with NaN for a
    missing value. Pandas in gives DataFrames out. A list of arrays or DataFrames is several
    series, and gives a list of results, or one total. A date that is absent from a regular index
    is a gap, and results come back on the rows that were given.

    A model with inputs needs ``inputs`` too, in any of those forms and with no missing value.
    If ``y`` is a DataFrame that holds them, ``inputs`` can be the list of their names.

    If the fit set aside an outage, spikes or a step, then `forecast`, `after`, `fitted`, `fill`,
    `components` and `whiteness` look for such upsets in ``y``, and allow for them. The
    likelihood, the filter, the smoother, the innovations and the tracker take ``y`` as it is.

    Examples
    --------
    >>> from workbench import lds
    >>> model = lds.LDS(A=0.5, C=1, Q=1, R=0.1, offset=10)
    >>> model.forecast([12.0, 14.0], 2).mean.round(1).tolist()
    [[11.9], [10.9]]
    """

    @property
    def has_components(self) -> bool:
        """Whether `components` can split a series: the model is structural, or has a season."""
        return bool(self.anatomy and (self.anatomy.roles or self.season))

    def aligned(self, true: "LDS") -> "LDS":
        """The same process in the basis of ``true``, so that their matrices can be compared.

        Both filter one sample of ``true``, and its states are regressed on this model's.

        Parameters
        ----------
        true : LDS
            With as many states, channels and inputs.

        Returns
        -------
        LDS
            If this model's states had roles, such as level and slope, it has no `components`.

        Examples
        --------
        >>> from workbench import lds
        >>> model = lds.LDS(A=0.5, C=10, Q=0.01, R=1).aligned(lds.LDS(A=0.5, C=1, Q=1, R=1))
        >>> model.C.round(6).item(), model.Q.round(6).item()
        (1.0, 1.0)
        """
        return replace(self, **alignment.parameters(self, true))

    def log_likelihood(self, y: Any, *, inputs: Any = None, given: Any = None) -> float:
        """The exact log-likelihood of the observed cells.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.
        given : optional
            The rows just before ``y``, which is then scored as their continuation. ``inputs``
            must cover these rows, and then those of ``y``.

        Returns
        -------
        float
            In nats, summed over the rows.
        """
        if given is None:
            problems = self._problems(as_series(y, inputs))
        else:
            problems = [
                self._after(*self._stretches(past))._problems(series)[0]
                for past, series in as_continuation(given, y, inputs)
            ]
        return sum(kalman.log_likelihood(*problem) for problem in problems)

    def after(self, y: Any, *, inputs: Any = None) -> Any:
        """The same system, starting where ``y`` ends: to filter, track, sample or simulate on.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.

        Returns
        -------
        LDS
            Its ``mean0`` and ``cov0`` are those of the next row's state, so it must go on with
            the very next step. To pass over absent dates, end ``y`` with rows of NaN.

        Examples
        --------
        >>> from workbench import lds
        >>> lds.LDS(A=0.5, C=1, Q=1, R=1).after([4.0]).mean0.round(2).tolist()
        [1.0]
        """
        return self._each(as_series(y, inputs), self._after, screen=True)

    def aic(self, y: Any, *, inputs: Any = None) -> float:
        """Akaike's criterion, 2k − 2 log-likelihood. Lower is better.

        k counts the parameters that the fit learned, and that data can tell apart. For a model
        made by hand it is the most that there can be: 2 N_x N_y + N_y (N_y + 3) / 2 +
        N_u (N_x + N_y), those of the steady filter, less a change of basis, and the offset.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.

        Returns
        -------
        float
        """
        return 2 * self._charged - 2 * self.log_likelihood(y, inputs=inputs)

    def bic(self, y: Any, *, inputs: Any = None) -> float:
        """k ln T − 2 log-likelihood, with the k of `aic` and T rows. Lower is better.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.

        Returns
        -------
        float
        """
        series = as_series(y, inputs)
        return self._charged * math.log(series.rows) - 2 * self.log_likelihood(series)

    def filter(self, y: Any, *, inputs: Any = None) -> Any:
        """The Kalman filter: each row's state, given the rows up to it.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.

        Returns
        -------
        States
            With ``mean`` (T, N_x) and ``cov`` (T, N_x, N_x).
        """
        return self._states(as_series(y, inputs), smoothed=False)

    def tracker(self) -> Tracker:
        """The Kalman filter, to be fed one row at a time. Its numbers are those of `filter`.

        Returns
        -------
        Tracker
            With ``update(row)`` and ``predict()``.

        Examples
        --------
        >>> from workbench import lds
        >>> tracker = lds.LDS(A=0.5, C=1, Q=1, R=1).tracker()
        >>> step = tracker.update(4.0)
        >>> step.mean.round(2).tolist(), tracker.predict().round(2).tolist()
        ([2.0], [1.0])
        """
        names = self.columns, self.input_columns
        return Tracker(self._parameters, self.offset, *names, self.season)

    def smooth(self, y: Any, *, inputs: Any = None) -> Any:
        """The Kalman smoother: each row's state, given all rows.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.

        Returns
        -------
        States
            With ``mean``, ``cov``, and the lag-one covariance ``cross`` (T − 1, N_x, N_x).
        """
        return self._states(as_series(y, inputs), smoothed=True)

    def forecast(self, y: Any, steps: int, *, inputs: Any = None) -> Any:
        """Predict the observations after ``y``. The intervals take the parameters as known.

        Parameters
        ----------
        y
            The series so far. A DataFrame's index is continued.
        steps : int
            How many rows to predict.
        inputs : (T + steps, N_u) array or DataFrame, optional
            Those of ``y``'s rows, and then those of the rows to predict.

        Returns
        -------
        Forecast
            With ``mean``, ``cov`` and ``interval(level)``.
        """
        steps = affordable_count("steps", steps, 1, 8 * (self.n_y + 1) * (self.n_y + 2))
        series = as_series(y, inputs, steps)

        def one(stretch: StretchView) -> Forecast:
            mean, cov, index = stretch.forecast(steps)
            return Forecast(labelled(mean, index, series.columns), cov)

        return self._each(series, one, screen=True)

    def fitted(self, y: Any, *, inputs: Any = None) -> Any:
        """The series without its noise: C E[x_t | y] + D u_t + offset.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.

        Returns
        -------
        (T, N_y) array or DataFrame
        """
        return self._tables(as_series(y, inputs), StretchView.fitted, screen=True)

    def fill(self, y: Any, *, inputs: Any = None) -> Any:
        """A copy of ``y`` in which each missing cell holds its expectation, given all the rest.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.

        Returns
        -------
        (T, N_y) array or DataFrame
        """
        return self._tables(as_series(y, inputs), StretchView.filled, screen=True)

    def components(self, y: Any, *, inputs: Any = None) -> Any:
        """Split a series into parts, each estimated from all rows. It needs a trend or a season.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.

        Returns
        -------
        DataFrame
            ``level``, ``season``, ``remainder`` and, if there are any, the effect of the
            ``inputs``. These add up to ``y``. ``slope`` is the level's expected rise to the next
            row. A part that the model lacks is 0, and the remainder is NaN where ``y`` is. With
            several channels, ``parts["level"]`` has a column for each.
        """
        if not (self.has_components and (anatomy := self.anatomy)):
            raise ValueError(
                "This model has no record of a level, slope or season: it is a free model, or an "
                "earlier release saved it without that record. Fit with structure='structural'."
            )
        series = as_series(y, inputs)

        def one(stretch: StretchView) -> pd.DataFrame:
            parts = components.split(stretch, anatomy)
            names = pd.MultiIndex.from_product([list(parts), series.columns or range(self.n_y)])
            values, index = np.hstack(list(parts.values())), series.indexes[stretch.number]
            return pd.DataFrame(values[stretch.rows], index, names if self.n_y > 1 else list(parts))

        return self._each(series, one, screen=True)

    def innovations(self, y: Any, *, standardised: bool = False, inputs: Any = None) -> Any:
        """The errors of the one-step predictions.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them.
        standardised : bool
            Give them in standard deviations, not in the data's units.

        Returns
        -------
        (T, N_y) array or DataFrame
        """
        series = as_series(y, inputs)
        return self._tables(series, lambda one: estimates.innovations(one.problem, standardised))

    def whiteness(self, y: Any, lags: int | None = None, *, inputs: Any = None) -> Whiteness:
        """Test whether the one-step errors are uncorrelated, as they are under the right model.

        A fit makes its own data's errors look white. So on those data, the test loses up to a
        degree of freedom for each learned parameter of the dynamics.

        Parameters
        ----------
        y, inputs
            A series and any inputs, as the class describes them. Several are pooled.
        lags : int, optional
            By default 20, or a fifth of a short series, or more if the model is large.

        Returns
        -------
        Whiteness
            With ``autocorrelation``, ``band`` and ``p_value``.
        """
        series = as_series(y, inputs).regular()
        longest = max(map(len, series.arrays))
        problems = self._problems(series, screen=True)
        spent = self.learned.dynamic if self.learned and self.learned.is_from(series) else 0
        if lags is None:
            enough = min(math.ceil(2 * spent / self.n_y**2), longest // 2)
            lags = max(min(longest // 5, 20), enough, 1)
        lags = whole_number("lags", lags, 1, max(longest - 1, 1))
        values, band, p_value = estimates.whiteness(problems, lags, spent)
        index = None if series.columns is None else pd.RangeIndex(1, lags + 1, name="lag")
        return Whiteness(labelled(values, index, series.columns), float(band), p_value)

    @property
    def _free_parameters(self) -> int:
        n, m = self.n_x, self.n_y
        return 2 * n * m + m * (m + 3) // 2 + self.n_u * (n + m)

    @property
    def _charged(self) -> int:
        return self.learned.parameters if self.learned else self._free_parameters

    def _outliers(self, series: SeriesSet, left: bool = False) -> pd.DataFrame:
        """See `Fit.outliers`. With ``left``, only those that the screens let through."""
        errors, grid = partial(estimates.innovations, standardised=False), series.regular()
        read = grid
        if left and self.anatomy and self.anatomy.screens:
            read = holding(grid, [v.screened for v in self._stretches(grid, True) if v.screened])
        found = outliers.find(read, lambda: list(map(errors, self._problems(read))), grid)
        for i, given in enumerate(grid.given or ()):
            if given is not None:
                here = found["series"] == i
                found.loc[here, "row"] = np.searchsorted(given, found.loc[here, "row"])
        return found

    def _after(self, stretch: StretchView) -> "LDS":
        p, season = estimates.continuing(stretch.problem, stretch.problem).p, stretch.season_after()
        order = channel_order(self.n_y, self.columns, stretch.series)
        season = season and season.of(np.argsort(self._season_order(order, stretch.series.inputs)))
        offset = self.offset
        if stretch.screened:
            offset = offset + stretch.screened.shift[-1, np.argsort(order)]
        cov0 = sampling.semidefinite(p.cov0)
        return replace(self, mean0=p.mean0, cov0=cov0, offset=offset, season=season)

    def _stretches(self, series: SeriesSet, screen: bool = False) -> list[StretchView]:
        p, order = self._for_inputs(series.inputs), channel_order(self.n_y, self.columns, series)
        p = p._replace(C=p.C[order], R=p.R[np.ix_(order, order)], D=p.D[order])
        parts, grid = (
            (p, self.offset[order], self._season_for(order, series.inputs)),
            series.regular(),
        )
        own = self.anatomy.screens if screen and self.anatomy else ()
        screens = {order.index(each.column): each for each in own}

        def one(number: int) -> StretchView:
            if not screens:
                return StretchView.of(grid, number, *parts)
            latest = Screened.of(grid, number, screens)
            view = StretchView.of(grid, number, *parts, latest)
            if not (other := latest.at_other_level()):
                return view
            views = view, StretchView.of(grid, number, *parts, other)
            return max(views, key=lambda each: kalman.log_likelihood(*each.problem))

        return list(map(one, range(len(grid.arrays))))

    def _problems(self, series: SeriesSet, screen: bool = False) -> list[Problem]:
        return [stretch.problem for stretch in self._stretches(series, screen)]

    def _each(
        self, series: SeriesSet, one: Callable[[StretchView], Any], screen: bool = False
    ) -> Any:
        results = list(map(one, self._stretches(series, screen)))
        return results if series.several else results[0]

    def _tables(
        self, series: SeriesSet, compute: Callable[[StretchView], Floats], screen: bool = False
    ) -> Any:
        def one(stretch: StretchView) -> Any:
            index = series.indexes[stretch.number]
            return labelled(compute(stretch)[stretch.rows], index, series.columns)

        return self._each(series, one, screen)

    def _states(self, series: SeriesSet, smoothed: bool) -> Any:
        return self._each(series, lambda one: one.states(smoothed, series.indexes[one.number]))
