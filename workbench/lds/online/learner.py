"""The online LDS learner."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench._common import limits
from workbench._common.alarms import remembered
from workbench._common.arrays import Floats, for_kernel
from workbench._common.cancelling import checkpoint
from workbench._common.checks import whole_number
from workbench._common.interrupts import uninterrupted
from workbench._common.summary import Summarised
from workbench.lds.inference import estimates, sampling
from workbench.lds.inference.kalman import filter_blocks
from workbench.lds.inference.tracker import RowReader, Tracker
from workbench.lds.model import LDS
from workbench.lds.observations import SeriesSet, as_series
from workbench.lds.online import refit
from workbench.lds.online.glitches import glitches
from workbench.lds.online.records import OnlineRows, comparable
from workbench.lds.online.row_kernel import PATIENCE, STRAINED, read_rows
from workbench.lds.online.window import Window
from workbench.lds.parameters import Parameters
from workbench.lds.results import labelled
from workbench.lds.validation import channel_order, column_names

# The most rows between two updates of the model: after a change, and in a calm stream. An update
# takes one EM iteration for each _SHORT_BLOCK of its rows.
_SHORT_BLOCK, _LONGEST_BLOCK = 40, 200
# The updates between two fresh starts.
_RESTART_EVERY = 16
# The filter of a new model is run over this many of the latest rows, to find its state.
_RECENT = 100
# The rows before a block that its missing cells are drawn to agree with.
_CONTEXT = 20
# Glitches that return within this many rows of the last are part of the series.
_RARELY = 1000
_LARGEST_CELL = 1e100


class OnlineLDS(Summarised):
    """Learn an LDS one row at a time, and follow a system that changes.

    ASOS reads a series only through its lagged products, and those can be forgotten as online EC
    forgets its counts. Every few rows, ASOS-EM improves the model from them. This
    is our extension: it is in neither paper.

    Parameters
    ----------
    n_y : int
        The number of columns. They need no scaling or centring.
    n_x : int
        The dimension of the state.
    forgetting : float
        β, from 0.5 to 1: each row multiplies the older products by this, so about 1/(1 − β)
        rows are remembered.
    k_lim : int
        The longest lag that is kept.
    seed : int
        For the first model, and for the draws that stand in for missing cells.

    Examples
    --------
    >>> from workbench import lds
    >>> truth = lds.oscillators(2, 1)
    >>> learner = lds.OnlineLDS(1, n_x=2, forgetting=0.999)
    >>> run = learner.extend(truth.sample(3000))
    >>> round(learner.model.modes().period[0]), round(truth.modes().period[0])
    (8, 8)
    """

    # The latest surprises, by which an alarm is judged, and the row at which glitches last made
    # the learner start again. A learner from format 2 has neither.
    _baseline: Floats = np.empty(0)
    _started = 0

    def __init__(
        self, n_y: int, *, n_x: int, forgetting: float = 1.0, k_lim: int = 100, seed: int = 0
    ) -> None:
        n_y = whole_number("n_y", n_y, 1, limits.LDS_DIMENSION)
        n_x = whole_number("n_x", n_x, 1, limits.LDS_DIMENSION)
        k_lim = whole_number("k_lim", k_lim, 2, limits.K_LIM)
        if not (isinstance(forgetting, float | Real) and 0.5 <= float(forgetting) <= 1):
            raise ValueError(
                f"forgetting must be a number from 0.5 to 1, such as 0.998, not {forgetting!r}."
            )
        if k_lim * (n_y + 1) * max(n_y + 1, n_x, _LONGEST_BLOCK) > limits.VALUES:
            raise ValueError(f"k_lim = {k_lim:,} takes too much memory at this size. Lower it.")
        self._forgetting, self._seed = float(forgetting), whole_number("seed", seed, 0)
        self._window = Window(n_y, k_lim, self._forgetting)
        self._p = refit.random_start(n_x, n_y, self._seed)
        self._x, self._P = np.zeros(n_x), np.eye(n_x)
        # The latest rows as they came, but without outliers. The last ``_waiting`` of them are
        # not yet in the window; the array has room for the rest of their block.
        self._recent = np.full((_RECENT + _LONGEST_BLOCK, n_y), np.nan)
        self._seen = self._waiting = self._updates = 0
        # The patience with outliers and the strain, and the row at which that last grew too high.
        self._watch, self._changed = np.array([PATIENCE, 0.0]), 0
        # Each column's first value. Until it has another, it has no scale.
        self._first = np.full(n_y, np.nan)
        self._name(None)

    def _name(self, columns: Any) -> None:
        self._columns = column_names("columns", columns, self.n_y, "column")
        self._reader = RowReader("A row", self.n_y, partial(channel_order, self.n_y, self._columns))

    @property
    def n_y(self) -> int:
        """The number of columns."""
        return len(self._p.C)

    @property
    def n_x(self) -> int:
        """The dimension of the state."""
        return len(self._p.A)

    @property
    def forgetting(self) -> float:
        """The forgetting factor β."""
        return self._forgetting

    @property
    def k_lim(self) -> int:
        """The longest lag that is kept."""
        return self._window.lags

    @property
    def seen(self) -> int:
        """How many rows have been read, empty ones included."""
        return self._seen

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names in the first rows that had any. Later rows are matched to them."""
        return self._columns

    @property
    def model(self) -> LDS:
        """The present LDS, in the data's units. Later rows leave it as it is."""
        return LDS(*self._in_data_units()[:4], offset=self._window.centre, columns=self._columns)

    def _in_data_units(self) -> Parameters:
        p, w = self._p, self._window
        scale = np.where(w.peak > 0, w.scale, np.where(w.centre, 1e-6 * np.abs(w.centre), 1.0))
        return p._replace(C=scale[:, None] * p.C, R=np.outer(scale, scale) * p.R)

    def tracker(self) -> Tracker:
        """The present model's filter in its present state, to follow the stream without learning.

        Returns
        -------
        Tracker
            A copy: its rows leave the learner as it is.
        """
        p = self._in_data_units()
        p = p._replace(A=p.A.copy(), Q=p.Q.copy(), mean0=self._x, cov0=self._P)
        return Tracker(p, self._window.centre.copy(), self._columns, None)

    def _stopped_after(self, y: Floats) -> bool:
        """Whether the rows that it read last are those at the end of ``y``."""
        count = min(len(y), _RECENT)
        kept = self._recent[: _RECENT + self._waiting][-count:]
        known = ~np.isnan(kept)
        return bool(known.any() and (kept[known] == y[-count:][known]).all())

    @property
    def lagged_covariances(self) -> Floats:
        """(k_lim + 1, N_y, N_y): Cov[y_{t+k}, y_t] over the rows remembered, times β^(k/2)."""
        w = self._window
        return w.lagged * np.outer(w.scale, w.scale) / max(w.weight, 1.0)

    def predict(self) -> Any:
        """What the next row is expected to be. It changes nothing.

        Returns
        -------
        (N_y,) array, or Series if the last row given to `step` was one
        """
        w = self._window
        return self._reader.labeller()(w.centre + (w.peak > 0) * w.scale * (self._p.C @ self._x))

    def step(self, row: Any) -> OnlineRows:
        """Predict one row, and then learn from it. A refused row changes nothing.

        After Ctrl-C, ``seen`` says whether the row was read.

        Parameters
        ----------
        row : (N_y,) array, number, Series or dict
            NaN is a missing cell, and None a missing row.

        Returns
        -------
        OnlineRows
            With ``surprise``, ``prediction``, ``spread``, ``outlier`` and ``alarm``.
        """
        surprise, prediction, spread, outlier, *judged = self._read(self._reader.read(row))
        labels, label = self._reader.labels, self._reader.labeller()
        if self._columns is None and labels is not None:
            self._adopt(tuple(labels))
            self._reader.labels = labels
        return OnlineRows(
            float(surprise[0]), label(prediction[0]), label(spread[0]), bool(outlier[0]), *judged
        )

    def extend(self, rows: Any) -> OnlineRows:
        """Learn from many rows, exactly as `step` would from each of them, but faster.

        After Ctrl-C, the learner has read exactly ``seen`` rows, and can go on from there.

        Parameters
        ----------
        rows : (T,) or (T, N_y) array, list of rows, Series or DataFrame
            NaN is a missing cell.

        Returns
        -------
        OnlineRows
            ``surprise``, ``prediction``, ``spread``, ``outlier`` and ``alarm``, for each row.
        """
        series = self._as_series(rows)
        order, index = channel_order(self.n_y, self._columns, series), series.indexes[0]
        y = np.empty(series.arrays[0].shape)
        y[:, order] = series.arrays[0]
        surprise, prediction, spread, outlier, *judged = self._read(y)
        if self._columns is None and series.columns is not None:
            self._adopt(series.columns)
        tables = [labelled(each[:, order], index, series.columns) for each in (prediction, spread)]
        if index is None:
            return OnlineRows(surprise, tables[0], tables[1], outlier, *judged)
        flags = pd.Series(outlier, index, name="outlier")
        surprises = pd.Series(surprise, index, name="surprise")
        return OnlineRows(surprises, tables[0], tables[1], flags, *judged)

    def _adopt(self, names: tuple[Any, ...]) -> None:
        if all(isinstance(name, str) for name in names):
            self._name(names)

    def _as_series(self, rows: Any) -> SeriesSet:
        if hasattr(rows, "__len__") and getattr(rows, "ndim", None) != 0 and not len(rows):
            return SeriesSet([np.empty((0, self.n_y))], None, [None], False, False)
        if isinstance(rows, list | tuple) and all(np.ndim(row) == 1 for row in rows):
            named = isinstance(rows[0], pd.Series)
            rows = pd.DataFrame(rows) if named else [np.asarray(row).tolist() for row in rows]
        series = as_series(rows, stepwise=True)
        if series.several:
            raise ValueError("extend takes one series. Call it for each, or join them.")
        return series

    def _read(self, y: Floats) -> tuple[Any, ...]:
        """The fields of `OnlineRows`, as arrays."""
        if (np.abs(y) > _LARGEST_CELL).any():
            raise ValueError("A value is above 1e100 in size. Write NaN for a missing value.")
        surprise, prediction, spread = np.empty(len(y)), np.empty(y.shape), np.empty(y.shape)
        kept, judged, baseline, done = y.copy(), np.empty(len(y)), self._baseline, 0
        while done < len(y):
            checkpoint()
            rest = (each[done:] for each in (y, kept, surprise, judged, prediction, spread))
            done += uninterrupted(self._read_block, *rest)
        outlier = (np.isnan(kept) != np.isnan(y)).any(axis=1)
        return surprise, prediction, spread, outlier, baseline, judged

    def _read_block(self, rows: Floats, y: Floats, *results: Floats) -> int:
        """Read rows up to the next update, and return how many. Outliers become NaN in ``y``."""
        surprise, judged, prediction, spread = results
        p, w, (shortest, longest) = self._p, self._window, self._blocks()
        count = read_rows(
            p.A, p.C, p.Q, p.R, w.centre, w.scale, w.peak, self._x, self._P, self._watch,
            shortest - self._waiting, y[: longest - self._waiting], surprise, prediction, spread,
        )  # fmt: skip
        self._recent[_RECENT + self._waiting :][:count] = y[:count]
        judged[:count] = comparable(surprise[:count], rows[:count], spread[:count])
        self._baseline = remembered(self._baseline, judged[:count])
        self._seen += count
        self._waiting += count
        if strained := self._watch[1] > STRAINED and self._waiting >= shortest:
            self._changed, self._watch[1] = self._seen, 0.0
        if strained or self._waiting == longest:
            with np.errstate(all="ignore"):
                self._learn()
        return count

    def _blocks(self) -> tuple[int, int]:
        """The fewest and the most rows before the next update.

        After a change, they are a tenth of those remembered. The longer the stream has been calm
        since, the less there is to learn, and the longer the learner may wait.
        """
        remembered, calm = self._window.weight, self._seen - self._waiting - self._changed
        shortest = int(min(max(remembered / 10, 1), _SHORT_BLOCK))
        return shortest, max(shortest, int(min(calm / 8, remembered / 2, _LONGEST_BLOCK)))

    def _learn(self) -> None:
        """Move the waiting rows into the window, improve the model, and find its state."""
        count = self._waiting
        known = self._recent[max(_RECENT + count - self._seen, 0) : _RECENT + count]
        anew = self._drops_glitches(self._recent[: _RECENT + count])
        w, block = self._window, _interpolated(known) if anew else known[-count:].copy()
        self._recent[:_RECENT] = self._recent[count : _RECENT + count]
        self._waiting = 0
        missing = np.isnan(block)
        if not missing.all():
            if not w.peak.all():
                self._find_units(block)
            y = (block - w.centre) / w.scale
            w.add(self._completed(y) if missing.any() else y)
            w.standardise()
            self._updates += 1
            if w.rows >= 5:
                restart = anew or self._updates % _RESTART_EVERY == 0
                iterations = max(len(block) // _SHORT_BLOCK, 1)
                self._p = refit.Evidence(w, self.n_x).improved(self._p, iterations, restart)
        recent = (self._recent[:_RECENT] - w.centre) / np.where(w.peak > 0, w.scale, np.nan)
        *_, last = filter_blocks(self._p, recent)
        self._x, self._P = last.after.mean, last.after.cov

    def _drops_glitches(self, latest: Floats) -> bool:
        """Make any glitches in the latest rows missing. Say whether learning must start again.

        It must if the window has taken one in, since that would set the scale for good.
        """
        w, forgets = self._window, self._seen > _RECENT
        if forgets and self._started and self._seen < self._started + _RARELY:
            return False
        # Starting again loses the older rows, which is worth it only if a glitch outweighs them.
        wild = glitches(latest, forgets * 0.5 * w.lagged[0].diagonal() * w.scale**2, self._first)
        latest[wild] = np.nan
        if anew := bool(wild[: -self._waiting].any()):
            self._window = Window(self.n_y, self.k_lim, self._forgetting)
            self._p = refit.random_start(self.n_x, self.n_y, self._seed)
            self._first[:], self._started, self._changed = np.nan, self._seen, self._seen
        return anew

    def _find_units(self, block: Floats) -> None:
        """Centre each new column on its first value, and scale it by its first change."""
        w = self._window
        for j in np.flatnonzero(w.peak == 0):
            values = block[~np.isnan(block[:, j]), j]
            if len(values) and np.isnan(self._first[j]):
                self._first[j] = w.centre[j] = values[0]
            w.scale[j] = np.abs(values - w.centre[j]).max(initial=0.0) or 1.0

    def _completed(self, y: Floats) -> Floats:
        """``y`` with its missing cells drawn from the model, given the rest (Durbin and Koopman).

        Their expectations would be too smooth, and the learned noise too small.
        """
        w, p = self._window, self._p
        known = np.concatenate([w.latest(_CONTEXT), y])
        rng = np.random.default_rng([self._seed, 3, self._seen])
        drawn = sampling.sample(p, np.empty((len(known), 0)), rng)
        drawn += estimates.filled(estimates.Problem(p, known - drawn, np.zeros(self.n_y)))
        return np.where(np.isnan(y), (w.peak > 0) * drawn[-len(y) :], y)

    def _arrays(self) -> dict[str, Floats]:
        w, p = self._window, self._p
        kept = {"x": self._x, "P": self._P, "recent": self._recent, "first": self._first}
        units = {"centre": w.centre, "scale": w.scale, "peak": w.peak, "watch": self._watch}
        return dict(zip("ACQR", p, strict=False), products=w.products, ends=w.ends, **kept, **units)

    def _state(self) -> dict[str, Any]:
        """Copies of the arrays from which `_restore` goes on exactly."""
        counts = self._seen, self._waiting, self._updates, self._changed, self._window.rows
        state = self._arrays() | {
            "sizes": [self.n_y, self.n_x, self.k_lim, *counts],
            "seed": str(self._seed),
            "forgetting": self._forgetting,
            "baseline": self._baseline,
            "started": self._started,
        }
        return {name: np.array(values) for name, values in state.items()}

    @classmethod
    def _restore(cls, columns: Any, state: Mapping[str, Any]) -> Self:
        n_y, n_x, k_lim, *counts = (whole_number("a size", n, 0) for n in state["sizes"].tolist())
        forgetting = float(state["forgetting"])
        self = cls(n_y, n_x=n_x, forgetting=forgetting, k_lim=k_lim, seed=int(str(state["seed"])))
        self._seen, self._waiting, self._updates, self._changed, self._window.rows = counts
        self._started = whole_number("started", np.asarray(state.get("started", 0)).item(), 0)
        self._baseline = remembered(self._baseline, np.ravel(state.get("baseline", ())))
        self._name(columns)
        for name, array in self._arrays().items():
            saved = for_kernel(state[name])
            faults = np.isinf(saved) if name in ("recent", "first") else ~np.isfinite(saved)
            if saved.shape != array.shape or faults.any():
                raise ValueError(f"its array {name!r} is damaged")
            array[:] = saved
        if self._waiting >= self._blocks()[1] or (self._window.scale <= 0).any():
            raise ValueError("its counts of rows or its scales are damaged")
        return self

    def _summary(self) -> tuple[str, dict[str, str]]:
        return "OnlineLDS", {
            "N_x": str(self.n_x),
            "N_y": str(self.n_y),
            "k_lim": f"{self.k_lim:,}",
            "forgetting": f"{self.forgetting:g}",
            "seen": f"{self.seen:,} rows",
        }


def _interpolated(rows: Floats) -> Floats:
    """``rows`` once all columns have begun, with gaps bridged by lines, for want of a model."""
    begun = np.isnan(rows).argmin(axis=0).max()
    return pd.DataFrame(rows).interpolate().to_numpy(copy=True)[begun:]
