"""What the online learner reports about each row."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.alarms import alarms
from workbench._common.arrays import Floats


def comparable(surprise: Floats, rows: Floats, spread: Floats) -> Floats:
    """The surprises that an alarm judges: NaN for a row with no cell to judge.

    A missing cell counts as what it would usually add, so that a gap is not a change.
    """
    if math.isfinite(np.vdot(rows, spread)):
        return surprise
    judged, missing = np.isfinite(spread), np.isnan(rows)
    lacking = np.where(missing & judged & (spread > 0), spread * np.sqrt(2 * np.pi * np.e), 1.0)
    return np.where((judged & ~missing).any(axis=1), surprise + np.log(lacking).sum(axis=1), np.nan)


@dataclass(frozen=True, eq=False)
class OnlineRows:
    """How rows looked to the learner before it learned from them.

    From ``step``, each attribute describes one row. From ``extend``, it has an entry for each
    row. Pandas in gives pandas out.

    Attributes
    ----------
    surprise : float or (T,) array
        −ln of the predicted density of the row's observed cells. A column counts from the row
        after it first varies, since until then there is no scale to judge it by.
    prediction : (N_y,) or (T, N_y) array
        What the row was expected to be.
    spread : (N_y,) or (T, N_y) array
        The standard deviation of that prediction. It is infinite until the column has varied.
    outlier : bool or (T,) array
        Whether a cell was so far from its prediction that it was set aside as missing.
    """

    surprise: Any
    prediction: Any
    spread: Any = field(repr=False)
    outlier: Any = field(repr=False)
    _baseline: Any = field(default=(), repr=False)
    _comparable: Any = field(default=None, repr=False)

    @cached_property
    def alarm(self) -> Any:
        """Whether the running surprise stands out from that of the rows before: a bool a row."""
        values = np.ravel(self.surprise) if self._comparable is None else self._comparable
        marked = alarms(values, baseline=self._baseline).marked
        if isinstance(self.surprise, pd.Series):
            return pd.Series(marked, self.surprise.index, name="alarm")
        return marked if np.ndim(self.surprise) else bool(marked[0])
