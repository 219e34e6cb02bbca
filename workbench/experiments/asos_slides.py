"""The experiments and the two convergence results of Martens (2010)."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workbench._common.checks import one_of, whole_number
from workbench._common.progress import Progress
from workbench.experiments.sweeps import Row, sweep
from workbench.lds import Race, oscillators, random_system
from workbench.lds.fitting import stepper
from workbench.lds.observations import as_series
from workbench.lds.race import tradeoffs as diagnostics

# T, N_y, N_x, and the seconds of the race.
_PAPER_RACES = {
    "evaporator": (6_305, 3, 15, 20),
    "motion capture": (15_300, 10, 40, 60),
    "warship sounds": (750_000, 1, 20, 200),
}
_QUICK_RACES = {
    "evaporator": (2_000, 3, 6, 1),
    "motion capture": (4_000, 10, 12, 1),
    "warship sounds": (30_000, 1, 8, 2),
}
_RACES = {"quick": _QUICK_RACES, "paper": _PAPER_RACES}


def races(
    data: Any = None,
    *,
    n_x: int | None = None,
    k_lims: Iterable[int] = (10, 50),
    seconds: float | None = None,
    size: str = "quick",
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = "auto",
) -> pd.DataFrame:
    """Race EM, SS-EM and ASOS from one random start, with equal compute time for each.

    Parameters
    ----------
    data : array or DataFrame, or a list of them, optional
        Your own series, which needs ``n_x``. By default there are three races, each on a series
        drawn from `random_system` in place of one of the slides' data sets.
    n_x : int, optional
        The dimension of the state that is learned.
    k_lims : list of int
        ASOS gets a lane for each.
    seconds : float, optional
        The wall time that the lanes share after one iteration each: by default 1 or 2 at the quick
        size, and 20 to 200 at the paper's.
        Your own data get 2 or 60.
    size : {"quick", "paper"}
        "paper" has the slides' T, N_y and N_x.
    seed : int
        For the series and the start.
    jobs, progress
        As for `sweep`. Races that share a core slow each other's clocks.

    Returns
    -------
    DataFrame
        A row a checkpoint: ``data``, ``T``, ``n_y``, ``n_x``, the columns of `Race.history`, and
        ``remark``, the lane's failure or warning at the end.
    """
    shapes = _RACES[one_of("size", size, _RACES)]
    if data is not None:
        if n_x is None:
            raise ValueError("Give n_x, the dimension of the state, with your own data.")
        data = as_series(data)
        shapes = {"your data": (data.rows, data.n_y, n_x, 60 if size == "paper" else 2)}
    run = partial(_race, y=data, shapes=shapes, n_x=n_x, k_lims=k_lims, seconds=seconds)
    seeds = [whole_number("seed", seed, 0)]
    return sweep(run, {"data": shapes}, seeds=seeds, jobs=jobs, progress=progress)


def _race(
    data: str, seed: int, y: Any, shapes: dict, n_x: int | None, k_lims: Any, seconds: float | None
) -> list[Row]:
    T, n_y, order, usual = shapes[data]
    if y is None:
        y = random_system(order, n_y, radius=0.98, seed=seed).sample(T, seed=seed)
    n_x = order if n_x is None else n_x
    race = Race(y, n_x=n_x, k_lims=k_lims, seed=seed)
    list(race.step())  # So that every lane has a curve, however busy the machine is.
    race.play(usual if seconds is None else seconds)
    race.score()
    remarks = {lane.label: lane.failure or lane.warning for lane in race.lanes}
    shape = {"T": T, "n_y": n_y, "n_x": n_x}
    rows = race.history.to_dict("records")
    return [shape | row | {"remark": remarks[row["label"]]} for row in rows]


def error_against_k_lim(
    *, size: str = "quick", seed: int = 0, jobs: int = 1, progress: Progress = "auto"
) -> pd.DataFrame:
    """The first result: at fixed parameters, ASOS's error falls as k_lim² ρ(H)^k_lim or faster.

    The E-step is that of one set of `oscillators` on a series from another, as early in EM.

    Parameters
    ----------
    size : {"quick", "paper"}
        T, N_y, N_x = 2,000, 3, 6, or the evaporator's 6,305, 3, 15.
    seed, jobs, progress
        As for `races`.

    Returns
    -------
    DataFrame
        ``radius`` (of A), ``k_lim``, ``relative_error`` of the M-statistics, and ``bound``, whose
        constant is the least that covers the errors.
    """
    run = partial(_errors_by_lag, shape=_RACES[one_of("size", size, _RACES)]["evaporator"][:3])
    seeds = [whole_number("seed", seed, 0)]
    return sweep(run, {"radius": [0.7, 0.9, 0.98]}, seeds=seeds, jobs=jobs, progress=progress)


def _errors_by_lag(radius: float, seed: int, shape: tuple[int, int, int]) -> list[Row]:
    T, n_y, n_x = shape
    y = oscillators(n_x, n_y, radius=radius, seed=seed).sample(T, seed=seed)
    table = diagnostics.error_against_k_lim(y, oscillators(n_x, n_y, radius=radius, seed=seed + 1))
    return table.rename(columns={"error": "relative_error"}).to_dict("records")


def error_against_length(
    *, size: str = "quick", seed: int = 0, jobs: int = 1, progress: Progress = "auto"
) -> pd.DataFrame:
    """The second result: on data from the model, ASOS's update nears EM's as T grows, at any k_lim.

    For contrast, the same is measured on data from another model, where nothing is promised.

    Parameters
    ----------
    size : {"quick", "paper"}
        T up to 30,000 with 3 seeds, or up to 1,000,000 with 10.
    seed, jobs, progress
        As for `races`.

    Returns
    -------
    DataFrame
        ``source`` ("the model" or "another model"), ``T``, ``seed``, ``k_lim``, and
        ``relative_error``, the ℓ₂ distance between the two updates of A, C, Q and R.
    """
    paper = one_of("size", size, _RACES) == "paper"
    lengths = [300, 1_000, 3_000, 10_000, 30_000] + [100_000, 300_000, 1_000_000] * paper
    first = whole_number("seed", seed, 0)
    grid: dict[str, Any] = {"source": ["the model", "another model"], "T": lengths}
    seeds = range(first, first + (10 if paper else 3))
    return sweep(_update_errors, grid, seeds=seeds, jobs=jobs, progress=progress)


def _update_errors(source: str, T: int, seed: int) -> list[Row]:
    model = oscillators(6, 2, radius=0.95)
    truth = model if source == "the model" else oscillators(6, 2, radius=0.95, seed=1)
    y = truth.sample(T, seed=seed)

    def update(**method: Any) -> np.ndarray:
        em = stepper(y, init=model, learn=("A", "C", "Q", "R"), **method)
        em.step()
        return np.concatenate([matrix.ravel() for matrix in em.parameters[:4]])

    # With its exact edges, SS-EM gives EM's update in a fraction of the time.
    exact = update(method="steady-state")
    errors = {k: np.linalg.norm(update(method="asos", k_lim=k) - exact) for k in (5, 10, 20)}
    return [{"k_lim": k, "relative_error": e / np.linalg.norm(exact)} for k, e in errors.items()]
