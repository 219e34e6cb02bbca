"""How often the bootstrap's 95% intervals hold the truth, over simulated systems."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.harness import Row
from workbench import lds

SYSTEMS, ROWS, REFITS, STEPS = 200, 500, 39, 20
FREQUENCIES = np.linspace(0.01, 0.49, 25)


def _covered(seed: int) -> dict[str, float]:
    """For one system, the share of each kind of interval that holds the true value."""
    n_x, n_y, radius = 2 + 2 * (seed % 2), 1 + seed // 2 % 2, 0.9 + 0.04 * (seed % 3)
    source = lds.oscillators(n_x, n_y, radius=radius, seed=seed)
    y, future = np.split(source.sample(ROWS + STEPS, seed=seed), [ROWS])
    result = lds.fit(y, n_x=n_x, progress=False)
    resampled = lds.bootstrap(result, y, n=REFITS, seed=seed, progress=False)

    def share(truth: object, low: object, high: object) -> float:
        return float(np.mean((np.asarray(low) <= truth) & (truth <= np.asarray(high))))

    true, found = source.modes(), resampled.modes()
    distance = np.abs(true["eigenvalue"].to_numpy()[:, None] - found["eigenvalue"].to_numpy())
    found = found.iloc[distance.argmin(axis=1)]
    shares = {
        name: share(true[name].to_numpy(), found[f"{name}_low"], found[f"{name}_high"])
        for name in ("period", "damping")
    }
    band = resampled.spectrum(0.95, FREQUENCIES)
    shares["spectrum"] = share(source.spectrum(FREQUENCIES).to_numpy(), *band)
    return shares | {"forecast": share(future, *resampled.forecast(y, STEPS).interval())}


def rows() -> Iterator[Row]:
    shares = pd.DataFrame(Parallel(-1)(map(delayed(_covered), range(SYSTEMS))))
    for name, percent in (100 * shares.mean()).items():
        detail = f"{SYSTEMS} systems of {ROWS} rows, {REFITS} refits each"
        yield Row(f"Bootstrap's coverage of the {name}, at least", percent, 90, "%", detail=detail)
        yield Row(f"Bootstrap's coverage of the {name}, at most", percent, 98, "%", at_most=True)
