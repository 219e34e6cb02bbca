"""Columns that are sums of others. The likelihood of such a table has no maximum."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from workbench._common.arrays import Floats
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet

_ROWS = 5_000
# A column is derived if the others leave less than this share of the variance of its steps.
_LEFT = 1e-7


def independent(series: SeriesSet) -> tuple[int, ...]:
    """The columns to model. Of a total and its parts, the largest is the one left out."""
    y = _complete_rows(series)
    if series.n_y == 1 or len(y) < series.n_y + 5:
        return tuple(range(series.n_y))
    order = np.argsort(np.abs(y).mean(axis=0).astype(np.float32), kind="stable")
    steps = np.diff(y, axis=0)[:, order]
    left = np.diag(np.linalg.qr(steps, mode="r")) ** 2
    return tuple(sorted(order[left >= _LEFT * (steps**2).sum(axis=0)].tolist()))


def _complete_rows(series: SeriesSet) -> Floats:
    y = np.concatenate([np.asarray(y[-_ROWS:], dtype=float) for y in series.arrays])
    return y[~np.isnan(y).any(axis=1)][-_ROWS:]


class Sums:
    """Every column as a weighted sum of the ``kept`` ones, plus a constant."""

    def __init__(self, series: SeriesSet, kept: tuple[int, ...]) -> None:
        y, self._columns, self._n_u = _complete_rows(series), series.columns, series.n_u
        if len(y) <= len(kept):
            raise ValueError("Too few rows are complete to derive a column from the others.")
        centre, others = y.mean(axis=0), np.setdiff1d(range(series.n_y), kept)
        y = y - centre
        scale = y[:, kept].std(axis=0)
        self._weights = np.eye(series.n_y)[:, kept]
        self._weights[others] = np.linalg.lstsq(y[:, kept] / scale, y[:, others])[0].T / scale
        self._constant = centre - self._weights @ centre[list(kept)]
        self._noise = np.zeros(series.n_y)
        left = (y - y[:, kept] @ self._weights.T).var(axis=0)
        self._noise[others] = np.maximum(left, _LEFT * np.diff(y, axis=0).var(axis=0))[others]

    def restore(self, model: LDS) -> LDS:
        """The model of all columns, from that of the kept ones."""
        M = self._weights
        return replace(
            model,
            C=M @ model.C,
            R=M @ model.R @ M.T + np.diag(self._noise),
            D=None if model.D is None else M @ model.D,
            offset=M @ model.offset + self._constant,
            columns=tuple(map(str, self._columns)) if self._columns else None,
            season=model.season and model.season.mixed(block_diag(M, np.eye(self._n_u))),
        )
