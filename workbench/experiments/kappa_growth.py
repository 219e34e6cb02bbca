"""How low κ₁ goes on random counting matrices (Zhao & Jaeger, §4.3, Figures 4 to 6)."""

from collections.abc import Iterable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench._common.checks import one_of, whole_number
from workbench._common.progress import Progress
from workbench.experiments.sweeps import Row, listed, sweep
from workbench.oom.ec.conditioning import column_by_column, pseudo_inverse

_GRIDS: dict[str, dict[str, Any]] = {
    "quick": {"m": (3, 4, 6), "ratio": (2, 4, 7), "epsilon": (0.1, 0.3, 0.5)},
    "paper": {
        "m": (3, 6, 10, 15, 20, 30, 50, 80),
        "ratio": (2, 4, 7, 10, 15),
        "epsilon": (0.1, 0.2, 0.3, 0.4, 0.5),
    },
}
_METHODS = {"cbc": column_by_column, "pseudo-inverse": pseudo_inverse}


def minimizers(
    *,
    size: str = "quick",
    dimensions: Iterable[int] | None = None,
    jobs: int = 1,
    progress: Progress = "auto",
) -> pd.DataFrame:
    """Figure 4: CbC with orthogonal search against the pseudo-inverse method (4.17).

    Parameters
    ----------
    size : {"quick", "paper"}
        6 matrices with 5 random starts each, or 40 with 25, with m up to 80.
    dimensions : iterable of int, optional
        The values of m, in place of the size's own. The largest sets the cost.
    jobs, progress
        As for `sweep`.

    Returns
    -------
    DataFrame
        A row for each matrix (``seed``) and ``method``: ``m``, ``ratio`` (N/m), ``epsilon``, the
        mean ``kappa`` reached and ``sweeps`` taken, and ``dmr``, κ₁'s deviation over its mean.
    """
    settings = list(product(*_grid(size, dimensions).values()))
    matrices, starts = (6, 5) if size == "quick" else (40, 25)
    run = partial(_compare, settings, starts)
    return sweep(run, {}, seeds=range(matrices), jobs=jobs, progress=progress)


def condition_growth(
    *,
    size: str = "quick",
    dimensions: Iterable[int] | None = None,
    jobs: int = 1,
    progress: Progress = "auto",
) -> pd.DataFrame:
    """Figures 5 and 6: the least κ₁ that CbC finds, against m, N/m and the γ of eq. 3.15.

    Parameters
    ----------
    size : {"quick", "paper"}
        54 matrices, or 2,000, with m up to 80.
    dimensions : iterable of int, optional
        The values of m, in place of the size's own. The largest sets the cost.
    jobs, progress
        As for `sweep`.

    Returns
    -------
    DataFrame
        A row a matrix: ``m``, ``ratio`` (N/m), ``epsilon``, ``seed``, ``gamma``, ``kappa``,
        ``sweeps``, and the ``residual`` of eq. 4.19 in decimal logarithms. That regression's
        ``a``, ``b`` and ``c`` are in the table's ``attrs``.
    """
    grid = _grid(size, dimensions)
    seeds = range(2 if size == "quick" else 10)
    table = sweep(_least_kappa, grid, seeds=seeds, jobs=jobs, progress=progress)
    logs = np.log10(table.reindex(columns=["m", "ratio", "gamma", "kappa"]).dropna())
    causes = logs[["m", "ratio", "gamma"]]
    exponents = np.linalg.lstsq(causes, logs["kappa"])[0]
    table.insert(len(table.columns) - 1, "residual", logs["kappa"] - causes @ exponents)
    table.attrs.update(zip("abc", exponents.tolist(), strict=True))
    return table


def random_counts(m: int, N: int, epsilon: float, rng: np.random.Generator) -> Floats:
    """The report's normalised (N, N) counts: rank m, plus noise of relative weight ``epsilon``."""
    U, S = (rows / rows.sum(axis=1, keepdims=True) for rows in rng.random((2, m, N)))
    E = rng.random((N, N))
    return (U.T @ S + epsilon * m * E / E.sum()) / (m * (1 + epsilon))


def _grid(size: str, dimensions: Iterable[int] | None) -> dict[str, Any]:
    grid = _GRIDS[one_of("size", size, _GRIDS)]
    chosen = grid["m"] if dimensions is None else listed("dimensions", dimensions)
    return grid | {"m": [whole_number("Each dimension", m, 1, 200) for m in chosen]}


def _compare(settings: list[Any], starts: int, seed: int) -> list[Row]:
    rng = np.random.default_rng(seed)
    m, ratio, epsilon = settings[rng.integers(len(settings))]
    V = random_counts(m, m * ratio, epsilon, rng)
    pairs = rng.uniform(-1, 1, (starts, 2, m, m * ratio))
    rows = []
    for method in _METHODS:
        kappa, sweeps = np.transpose([_minimise(method, V, P, Q) for P, Q in pairs])
        rows.append(
            {"m": m, "ratio": ratio, "epsilon": epsilon, "method": method, "kappa": kappa.mean()}
            | {"sweeps": sweeps.mean(), "dmr": kappa.std(ddof=1) / kappa.mean()}
        )
    return rows


def _least_kappa(m: int, ratio: int, epsilon: float, seed: int) -> dict[str, Any]:
    V = random_counts(m, m * ratio, epsilon, np.random.default_rng(seed))
    sigma = np.linalg.svdvals(V)
    start = np.tile(np.eye(m), ratio)
    kappa, sweeps = _minimise("cbc", V, start, start)
    gamma = np.linalg.norm(sigma) / (np.sqrt(m) * sigma[m - 1])  # eq. 3.14, 3.15
    return {"gamma": gamma, "kappa": kappa, "sweeps": sweeps}


def _minimise(method: str, V: Floats, P: Floats, Q: Floats) -> tuple[float, int]:
    kappas = [step.kappa for step in _METHODS[method](V, P, Q)]
    return kappas[-1], len(kappas) - 1
