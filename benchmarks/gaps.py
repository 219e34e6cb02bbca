"""What a few gaps in a long series cost a fit."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Row, seconds
from workbench import lds

ROWS = 300_000


def rows() -> Iterator[Row]:
    for n_x, n_y in (4, 2), (15, 3):
        y = lds.oscillators(n_x, n_y).sample(ROWS)
        gappy = y.copy()
        for start in np.random.default_rng(0).integers(ROWS - 10, size=10):
            gappy[start : start + 10] = np.nan
        fit = partial(lds.fit, n_x=n_x, max_iter=100, tol=0, progress=False)
        whole, holed = (seconds(partial(fit, series), 3) for series in (y, gappy))
        work = f"100 iterations on {ROWS:,} rows with ten gaps, over none; N_x = {n_x}"
        detail = f"{holed:.3g} s against {whole:.3g} s"
        yield Row(work, holed / whole, 5, at_most=True, detail=detail)
