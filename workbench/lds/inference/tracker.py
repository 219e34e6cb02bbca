"""The Kalman filter, one row at a time."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats, frozen
from workbench._common.summary import Summarised
from workbench.lds._linalg.cholesky import factor, solve_lower, solve_upper
from workbench.lds.inference.kalman_kernels import forward
from workbench.lds.inference.season import Season
from workbench.lds.inference.season_tracking import SeasonReader
from workbench.lds.observations import SeriesSet
from workbench.lds.parameters import Parameters
from workbench.lds.validation import channel_order, input_order

_NO_INPUTS = np.empty((1, 0))


class RowReader:
    """Puts the cells of one row in the model's order, which ``order_of`` gives for a series."""

    def __init__(self, noun: str, width: int, order_of: Callable[[SeriesSet], list[int]]) -> None:
        self._noun, self._width, self._order_of = noun, width, order_of
        # Those of the latest row, if it had any; and the model's channel for each of its cells.
        self.labels: pd.Index | None = None
        self.order = np.arange(width)

    def read(self, row: Any) -> Floats:
        """The row as a new (1, width) array. None is a row of missing cells."""
        labels = None
        if isinstance(row, np.ndarray) and row.dtype.kind == "f" and not np.ma.isMA(row):
            cells = row.astype(float)
        else:
            cells, labels = self._converted(row)
        if cells.size != self._width and labels is None:
            raise ValueError(
                f"{self._noun} must have {self._width} value{'s' * (self._width != 1)}, "
                f"not the shape {cells.shape}. Give one row at a time."
            )
        cells = cells.reshape(1, -1)
        if not math.isfinite(sum(cells[0].tolist())) and np.isinf(cells).any():
            raise ValueError(f"{self._noun} holds an infinity. Write NaN for a missing value.")
        if labels is not None and (self.labels is None or not labels.equals(self.labels)):
            series = SeriesSet([cells], tuple(labels), [None], False, False)
            self.order = np.array(self._order_of(series))
        self.labels = labels
        if labels is not None:
            cells[0, self.order] = cells[0].copy()
        return cells

    def _converted(self, row: Any) -> tuple[Floats, pd.Index | None]:
        if isinstance(row, Mapping):
            row = pd.Series(row)
        elif isinstance(row, pd.DataFrame) and len(row) == 1:
            row = row.iloc[0]
        labels = row.index if isinstance(row, pd.Series) else None
        if row is None:
            return np.full(self._width, np.nan), None
        try:
            if np.iscomplexobj(values := np.asarray(row)) or values.dtype.kind in "mM":
                raise TypeError(f"it holds {values.dtype}")
            if values.dtype == object:
                values = np.where(pd.isna(values), np.nan, values)
            cells = values.astype(float)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{self._noun} must hold only numbers ({error}). Write NaN for a missing value."
            ) from None
        if np.ma.isMA(row):
            cells[np.ma.getmaskarray(row)] = np.nan
        return cells, labels

    def labeller(self) -> Callable[[Floats], Any]:
        """A function that gives values in the model's order the latest row's form."""
        return frozen if self.labels is None else partial(_labelled, self.labels, self.order)


def _labelled(labels: pd.Index, order: Any, values: Floats) -> pd.Series:
    return pd.Series(values[order], labels)


class TrackerStep(Summarised):
    """What one row did to the filter. Matrices have the channels in the model's order.

    `Tracker.update` makes these. ``prediction``, ``innovation`` and ``estimate`` are Series if
    the row was one.

    Parameters
    ----------
    p, row, known, label
        The model's matrices; the row less ``known``; the offset plus D u; and what names a row.
    prior, posterior, surprise
        The attributes below, with each state as a mean and a covariance.

    Attributes
    ----------
    surprise : float
        −ln of the density of the row's observed cells, given the earlier rows. 0 for an empty row.
    prior_mean, prior_cov : (N_x,) and (N_x, N_x) arrays
        The state given the earlier rows. P is ``prior_cov``.
    mean, cov : (N_x,) and (N_x, N_x) arrays
        The state given this row too: ``mean = prior_mean + gain @ innovation``.
    """

    def __init__(
        self,
        p: Parameters,
        row: Floats,
        known: Floats,
        label: Callable[[Floats], Any],
        prior: tuple[Floats, Floats],
        posterior: tuple[Floats, Floats],
        surprise: float,
    ) -> None:
        self._p, self._row, self._known, self._label = p, row, known, label
        self.prior_mean, self.prior_cov = prior
        self.mean, self.cov = posterior
        self.surprise = surprise

    @cached_property
    def prediction(self) -> Any:
        """(N_y,): what the row was expected to be."""
        return self._label(self._p.C @ self.prior_mean + self._known)

    @cached_property
    def estimate(self) -> Any:
        """(N_y,): the row without its noise, and with any missing cells filled in."""
        return self._label(self._p.C @ self.mean + self._known)

    @cached_property
    def innovation(self) -> Any:
        """(N_y,): the row less its prediction."""
        return self._label(self._row - self._p.C @ self.prior_mean)

    @cached_property
    def prediction_cov(self) -> Floats:
        """(N_y, N_y): S = C P Cᵀ + R, the covariance of the prediction's error."""
        return self._p.C @ self.prior_cov @ self._p.C.T + self._p.R

    @cached_property
    def gain(self) -> Floats:
        """(N_x, N_y): K = P Cᵀ S⁻¹ over the observed cells. A missing cell's column is 0."""
        CP = self._p.C @ self.prior_cov
        L, B, Kt = np.zeros_like(self._p.R), np.empty_like(CP), np.empty_like(CP)
        factor(self.prediction_cov, np.isnan(self._row), L)
        solve_lower(L, CP, B)
        solve_upper(L, B, Kt)
        return Kt.T

    def _summary(self) -> tuple[str, dict[str, str]]:
        shown = {"prediction": np.asarray(self.prediction), "mean": self.mean}
        facts = {key: np.array2string(v, precision=4, threshold=8) for key, v in shown.items()}
        return "TrackerStep", {"surprise": f"{self.surprise:.4g}"} | facts


class Tracker(Summarised):
    """The Kalman filter of an LDS in mid-stream. Make one with `LDS.tracker`.

    Parameters
    ----------
    p, offset, columns, input_columns, season
        The model's matrices, its offset, its names, and any season of the clock.

    Attributes
    ----------
    seen : int
        How many rows it has read.
    """

    _season: SeasonReader | None = None

    def __init__(
        self,
        p: Parameters,
        offset: Floats,
        columns: tuple[str, ...] | None,
        input_columns: tuple[str, ...] | None,
        season: Season | None = None,
    ) -> None:
        self._season = SeasonReader(season, len(offset)) if season else None
        (m, n), n_u = p.C.shape, p.B.shape[1]
        self._p, self._offset, self.seen = p, offset, 0
        self._rows = RowReader("A row", m, partial(channel_order, m, columns))
        self._input_order = partial(input_order, n_u, input_columns)
        self._inputs = RowReader("A row of inputs", n_u, self._input_order)
        self._x, self._P = p.mean0.copy(), p.cov0.copy()
        self._no_drive = np.empty((0, n))
        self._unread = np.empty((1, m)), np.empty((1, m)), np.empty((1, m))
        self._scratch = np.empty(2), np.empty(1, np.int64), np.empty((1, m, n)), np.empty((1, m, n))

    @property
    def prior_mean(self) -> Floats:
        """(N_x,): the next row's state, given the rows so far."""
        return self._x.copy()

    @property
    def prior_cov(self) -> Floats:
        """(N_x, N_x): the covariance of that state."""
        return self._P.copy()

    def update(self, row: Any, *, inputs: Any = None) -> TrackerStep:
        """Read the next row. A row that is refused leaves the tracker as it was.

        Parameters
        ----------
        row : (N_y,) array, number, Series or dict
            NaN is a missing cell, and None a missing row. Names are matched to the model's. A
            Series that is named by its time, as a DataFrame's row is, keeps a season on the clock.
        inputs : (N_u,) array, number, Series or dict, optional
            This row's inputs, if the model has any.

        Returns
        -------
        TrackerStep
            With ``surprise``, ``prediction``, and the filtered state's ``mean`` and ``cov``.
        """
        u, y = self._read_inputs(inputs), self._rows.read(row)
        if self._season is None:
            step = self._step(y, u, self._offset)
        else:
            step = self._seasonal_step(self._season, np.c_[y, u], row)
        self.seen += 1
        return step

    def _seasonal_step(self, season: SeasonReader, z: Floats, row: Any) -> TrackerStep:
        m = len(self._offset)
        again, rows = season.rows_up_to(z, row)
        if again:
            self._x, self._P = self._p.mean0.copy(), self._p.cov0.copy()
        for values, position in rows:
            s = season.adapting.read(values, np.array([position]))
            step = self._step(values[:, :m].copy(), (values - s)[:, m:], self._offset + s[0, :m])
        return step

    def _step(self, y: Floats, u: Floats, known: Floats) -> TrackerStep:
        p, n, drive = self._p, len(self._x), self._no_drive
        if u.size:
            known, drive = p.D.dot(u[0]) + known, u.dot(p.B.T)
        y -= known
        x, P, mean, cov = self._x.copy(), self._P.copy(), np.empty((1, n)), np.empty((1, n, n))
        settling, slot, G, B = self._scratch
        _, total = forward(
            *p[:4], y, drive, False, x, P, settling, slot, mean, *self._unread, cov, G, B
        )
        if not math.isfinite(sum(x.tolist()) + sum(P.diagonal().tolist())):
            raise ValueError(
                "The state overflows, because A has a growing mode that no observation holds "
                "back. Use a stable model, or a shorter gap."
            )
        prior, self._x, self._P = (self._x, self._P), x, P
        label = self._rows.labeller()
        return TrackerStep(p, y[0], known, label, prior, (mean[0], cov[0]), 0.0 - total)

    def predict(self, *, inputs: Any = None) -> Any:
        """What the next row is expected to be. It changes nothing.

        Parameters
        ----------
        inputs : (N_u,) array, number, Series or dict, optional
            The next row's inputs. They are needed only if they reach it at once, through D.

        Returns
        -------
        (N_y,) array, or Series if the last row was one
        """
        p, m = self._p, len(self._offset)
        needed = inputs is not None or p.D.any()
        u = self._read_inputs(inputs)[0] if needed else np.zeros(p.D.shape[1])
        s = self._season.coming() if self._season else np.zeros(m + len(u))
        return self._rows.labeller()(p.C @ self._x + p.D @ (u - s[m:]) + self._offset + s[:m])

    def _read_inputs(self, inputs: Any) -> Floats:
        """As a row, which has no cells if the model has no inputs."""
        if inputs is None or not self._p.B.size:
            given = inputs if inputs is None else SeriesSet([], None, [], False, False)
            self._input_order(given)  # It refuses unless both are without inputs.
            return _NO_INPUTS
        u = self._inputs.read(inputs)
        if math.isnan(sum(u[0].tolist())):
            raise ValueError("An input must be known in every row. Hold its last value in a gap.")
        return u

    def _summary(self) -> tuple[str, dict[str, str]]:
        m, n = self._p.C.shape
        return "Tracker", {"N_x": str(n), "N_y": str(m), "seen": f"{self.seen:,} rows"}
