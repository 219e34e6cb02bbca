"""Single cells so far off that they spoil a Gaussian model."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from workbench._common.arrays import Floats, Ints
from workbench.lds.observations import SeriesSet, is_labelled

_CHUNK_ROWS = 1 << 18
# In robust standard deviations: how far a cell is from its neighbours, and from its prediction.
_FROM_NEIGHBOURS, _FROM_PREDICTION = 10.0, 6.0
# Spikes in more than this share of the rows are part of the series.
_RARE = 0.01


def find(
    series: SeriesSet, innovations: Callable[[], list[Floats]], given: SeriesSet
) -> pd.DataFrame:
    """A row for each outlier: ``series``, ``row``, ``label``, ``column`` and ``value``.

    An outlier is a rare spike that the model did not predict. A column's spikes count only if
    together they make up 40% of the variance of its steps from row to row. ``value`` is that
    in ``given``, which is the series before any step was taken out.
    """
    spikes = [(j, *cell) for j in range(series.n_y) for cell in _spikes_that_matter(series, j)]
    errors = innovations() if spikes else []
    found = []
    for j in sorted({j for j, _, _ in spikes}):
        pooled = np.concatenate([e[:, j] for e in errors])
        centre, spread = np.nanmedian(pooled), _spread(pooled[~np.isnan(pooled)])
        for number, row in (cell[1:] for cell in spikes if cell[0] == j):
            # mean0 can be fitted to any first row, so that row's prediction says nothing.
            if not row or abs(errors[number][row, j] - centre) > _FROM_PREDICTION * spread:
                index, name = series.indexes[number], series.columns[j] if series.columns else j
                label = row if index is None else index[row]
                found.append((number, row, label, name, float(given.arrays[number][row, j])))
    return pd.DataFrame(found, columns=["series", "row", "label", "column", "value"])


def remark(outliers: pd.DataFrame, series: SeriesSet) -> str:
    """The sentence that names them, or nothing."""
    cells = []
    for number, row, label, column, value in outliers.head(5).itertuples(index=False):
        where = f"row {row:,}" + f" ({label})" * is_labelled(series.indexes[number])
        where += f" of series {number}" * series.several
        cells.append(f"{value:g} in column {column!r}, {where}")
    more = f"; and {len(outliers) - 5:,} more" * (len(outliers) > 5)
    return bool(cells) * (
        f"Outliers distort this fit and widen its bands: {'; '.join(cells)}{more}. "
        "If they are errors, mark them as missing and fit again."
    )


def _spread(values: Floats) -> float:
    """A standard deviation that the largest tenth of the values does not change."""
    return float(np.quantile(np.abs(values - np.median(values)), 0.9)) / 1.645


def _chunks(series: SeriesSet, j: int) -> Iterator[tuple[int, Ints, Floats]]:
    for number, y in enumerate(series.arrays):
        for start in range(0, len(y), _CHUNK_ROWS):
            values = np.asarray(y[start : start + _CHUNK_ROWS, j], dtype=float)
            seen = np.flatnonzero(~np.isnan(values))
            if len(seen) >= 8:
                yield number, start + seen, values[seen]


def _spikes_that_matter(series: SeriesSet, j: int) -> list[tuple[int, int]]:
    cells, of_spikes, of_steps = [], 0.0, 0.0
    for number, rows, values in _chunks(series, j):
        steps = np.diff(values)
        centred = steps - steps.mean()
        # Without one step far above the rest there is nothing to find, and no need for medians.
        if np.abs(centred).max() > min(0.3 * len(steps) ** 0.5, 7) * centred.std():
            level = values - np.median(steps) * np.arange(len(values))
            off = level - np.median(sliding_window_view(np.pad(level, 3, "reflect"), 7), axis=1)
            typical = 1.48 * np.median(np.abs(steps - np.median(steps)))
            far = np.abs(off) > _FROM_NEIGHBOURS * (typical or _spread(steps))
            cells += [(number, int(row)) for row in rows[far]]
            of_spikes += 2 * float(off[far] @ off[far])
        of_steps += float(centred @ centred)
    rare = len(cells) <= max(_RARE * series.rows, 2)
    return cells if rare and of_spikes > 0.4 * of_steps else []
