"""Wild values that show only in hindsight.

The learner judges a cell by its prediction. It has none for a column's first values, and it takes
a run of wild ones for a real change. Once the column has come back, they can be told apart.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from workbench._common.arrays import Floats
from workbench.lds.online.row_kernel import OUTLIER

# The longest run of wild values, and the ordinary ones that must follow it.
_RUN = 10


def glitches(rows: Floats, least: Floats) -> NDArray[np.bool_]:
    """Marks the cells that are far from the median of their neighbours, if they matter.

    They matter if their squared distances add up to more than their column's entry in ``least``.
    """
    wild = np.zeros(rows.shape, bool)
    for j, column in enumerate(rows.T):
        seen = np.flatnonzero(~np.isnan(column))
        values = column[seen]
        steps = np.abs(values[1:] - values[:-1])
        # A glitch comes and goes with a jump, which is quicker to look for.
        steps.sort()
        if len(values) <= _RUN or steps[-1] <= OUTLIER * steps[len(steps) // 2]:
            continue
        around = sliding_window_view(np.pad(values, _RUN, "reflect"), 2 * _RUN + 1)
        off = np.abs(values - np.median(around, axis=1))
        # Three quarters of a normal's values lie within 1.15 standard deviations.
        spread = max(np.quantile(off, 0.75), np.quantile(steps, 0.75)) / 1.15
        far = off > OUTLIER * spread
        matter = np.sum(off[far] ** 2) > least[j]
        wild[seen[far], j] = spread > 0 and matter and not far[-_RUN:].any()
    return wild
