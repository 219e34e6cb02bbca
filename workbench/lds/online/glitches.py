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


def glitches(rows: Floats, least: Floats, first: Floats) -> NDArray[np.bool_]:
    """Marks the cells that are far from their neighbours, or from all that follow, if they matter.

    They matter if their squared distances add up to more than their column's entry in ``least``.
    ``first`` holds each column's first value, or NaN if that is still among the newest rows.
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
        for off in _off_opening(values, first[j], np.isnan(column[0])), _off_neighbours(values):
            if np.sum(off**2) > least[j]:
                wild[seen[off > 0], j] = True
                break
    return wild


def _off_neighbours(values: Floats) -> Floats:
    """How far each wild value is from the median of those around it, and 0 for the others."""
    around = sliding_window_view(np.pad(values, _RUN, "reflect"), 2 * _RUN + 1)
    off = np.abs(values - np.median(around, axis=1))
    # Three quarters of a normal's values lie within 1.15 standard deviations.
    spread = max(np.quantile(off, 0.75), np.quantile(np.abs(np.diff(values)), 0.75)) / 1.15
    far = off > OUTLIER * spread
    return off * (far & (spread > 0) & ~far[-_RUN:].any())


def _off_opening(values: Floats, first: float, follows_nothing: bool) -> Floats:
    """The same for a run that opens a column, and ends with a jump to all the later values.

    Such a run has no good neighbours before it, and may be long. If its start is no longer in
    sight, it counts only if the column has been stuck at its first value.
    """
    is_whole = follows_nothing and (np.isnan(first) or values[0] == first)
    longest = len(values) if is_whole else np.argmax(values != first)
    for end in range(min(longest, len(values) - _RUN - 1), 0, -1):
        later = values[end:]
        off, reach = np.abs(values - later.mean()), OUTLIER * later.std()
        if np.ptp(later) and min(off[0], abs(values[end - 1] - later[0])) > reach:
            return off * ((off > reach) & (np.arange(len(values)) < end))
    return np.zeros(len(values))
