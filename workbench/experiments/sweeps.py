"""Run a function over a grid of settings and seeds."""

import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from copy import deepcopy
from itertools import product
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky.backend.reduction import dumps
from threadpoolctl import threadpool_limits

from workbench._common.interrupts import handing_back
from workbench._common.progress import Progress, progress_bar
from workbench.data.atomic import write_atomically
from workbench.experiments._fingerprint import fingerprints

Row = dict[str, Any]
CellFunction = Callable[..., Mapping[str, Any] | Sequence[Mapping[str, Any]]]

# A cell's number, with its rows or with why it failed.
_Outcome = tuple[int, list[Row] | str]


def sweep(
    function: CellFunction,
    grid: Mapping[str, Iterable[Any]],
    *,
    seeds: Iterable[int] = (0,),
    jobs: int = 1,
    cache: str | PathLike[str] | None = None,
    progress: Progress = "auto",
) -> pd.DataFrame:
    """Call ``function(**cell, seed=seed)`` for every combination of settings and every seed.

    Parameters
    ----------
    function : callable
        Returns a dict (one row of results) or a list of dicts (several rows).
    grid : dict of lists
        The values to try for each of the function's arguments.
    seeds : iterable of int
        Each cell of the grid runs once with each.
    jobs : int
        How many worker processes; -1 is one a core. Inside
        ``joblib.parallel_config(backend="dask")`` the cells go to the Dask cluster instead.
        Each cell has one BLAS thread, so the results do not depend on the workers.
    cache : path, optional
        A folder that keeps each cell as it finishes, so that a sweep that is interrupted or
        extended runs only what is missing. A cell runs again if it failed, or if anything that
        the function uses has changed: its code, your functions that it calls, their data, and any
        file whose whole path they or the grid hold. If something cannot be hashed, a warning says
        so and the cache is not used. If a cell cannot be stored, as on a full disk, the sweep goes
        on, and warns at its end. The files are pickles: use only your own.
    progress : bool or "auto"
        Whether to show a progress bar; ``"auto"`` shows it after two seconds. Unless it is
        False, a line also says how many cells came from the cache.

    Returns
    -------
    DataFrame
        The settings, ``seed``, the results and ``error``, in the grid's order. A cell that
        fails keeps one row, with the cause in ``error``, which is missing elsewhere.
        ``attrs["reused"]`` counts the cells that came from the cache.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its ``table`` holds the rows of the cells that had finished.

    Examples
    --------
    >>> sweep(lambda a, seed: {"b": a + seed}, {"a": [10, 20]}, seeds=range(2))["b"].tolist()
    [10, 11, 20, 21]
    """
    if not isinstance(jobs, Integral) or jobs == 0:
        raise ValueError(f"jobs must be a number of workers, or -1 for one a core, not {jobs!r}.")
    cells = _cells(grid, seeds)
    paths = [] if cache is None else _cache_files(Path(cache), function, cells)
    outcomes = _stored(paths)
    if (reused := len(outcomes)) and progress:
        print(f"Reused {reused:,} of {len(cells):,} cells from {cache}.", file=sys.stderr)
    pending = {i: cell for i, cell in enumerate(cells) if i not in outcomes}
    unstored: list[Exception] = []
    with (
        handing_back("table", lambda: tabulate(cells, outcomes)),
        progress_bar(progress, "Sweep", len(pending)) as bar,
        threadpool_limits(1),
    ):
        for i, outcome in _run_all(function, pending, int(jobs)):
            outcomes[i] = outcome
            if paths and isinstance(outcome, list):
                try:
                    write_atomically(paths[i], bytes(dumps(outcome)))
                except Exception as error:
                    unstored.append(error)
            bar.update()

    table = tabulate(cells, outcomes)
    table.attrs["reused"] = reused
    if unstored:
        count = f"{len(unstored)} of {len(cells)} cells could not be stored in the cache"
        warnings.warn(f"{count} ({unstored[0]}). The table has them.", stacklevel=2)
    if errors := table["error"].dropna().tolist():
        count = f"{len(errors)} of {len(cells)} cells failed; see the error column."
        warnings.warn(f"{count} The first: {errors[0]}", stacklevel=2)
    return table


def _cache_files(folder: Path, function: CellFunction, cells: list[Row]) -> list[Path]:
    """Each cell's file, named after the function and the settings. None, if they have no hash."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return [folder / f"{key}.pkl" for key in fingerprints(function, cells)]
    except Exception as error:
        cause = f"something that the function or the grid uses cannot be hashed ({error})"
        warnings.warn(f"The cache is not used, because {cause}.", stacklevel=3)
        return []


def _stored(paths: list[Path]) -> dict[int, list[Row] | str]:
    """The cells whose files can be read, by their numbers."""
    outcomes = {}
    for i, path in enumerate(paths):
        with suppress(Exception):  # A damaged pickle can raise anything.
            outcomes[i] = pickle.loads(path.read_bytes())
    return outcomes


def listed(name: str, values: Iterable[Any]) -> list[Any]:
    """The values to try for a setting, of which there must be some."""
    several = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    if several and (items := list(values)):
        return items
    raise ValueError(f"Give a list of at least one value for {name}, not {values!r}.")


def _cells(grid: Mapping[str, Iterable[Any]], seeds: Iterable[int]) -> list[Row]:
    if "seed" in grid or "error" in grid:
        raise ValueError("The grid cannot name 'seed' (pass seeds=) or 'error' (rename it).")
    axes = {name: listed(name, values) for name, values in {**grid, "seed": seeds}.items()}
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _run_all(function: CellFunction, pending: dict[int, Row], jobs: int) -> Iterator[_Outcome]:
    """Pop cells from ``pending`` as they finish. A cell that kills its worker fails alone."""
    suspects = 0
    while pending:
        batch = list(pending)[: 1 if suspects else None]
        suspects = max(suspects - 1, 0)
        workers = Parallel(jobs, return_as="generator_unordered", batch_size=1)
        try:
            for i, outcome in workers(delayed(_run)(function, i, pending[i]) for i in batch):
                del pending[i]
                yield i, outcome
        except BrokenExecutor as error:
            if len(batch) > 1:
                # Any cell under way may be the cause, so the next few run one at a time.
                suspects = 2 * effective_n_jobs(jobs)
            else:
                del pending[batch[0]]
                yield batch[0], f"{type(error).__name__}: {error}"


def _run(function: CellFunction, i: int, cell: Row) -> _Outcome:
    with threadpool_limits(1):
        return i, attempt(function, cell)


def attempt(function: CellFunction, cell: Row) -> list[Row] | str:
    """One cell's rows, or why it failed."""
    try:
        return _rows(function(**deepcopy(cell)), cell)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def _rows(result: object, cell: Row) -> list[Row]:
    rows = [result] if isinstance(result, Mapping) else result
    if not (isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows)):
        kind = type(result).__name__
        raise ValueError(f"The function must return a dict or a list of dicts, not this {kind}.")
    if taken := {name for row in rows for name in row} & {*cell, "error"}:
        raise ValueError(f"The table already has the columns {sorted(taken)}. Rename the results.")
    return [dict(row) for row in rows] or [{}]


def tabulate(cells: list[Row], outcomes: dict[int, list[Row] | str]) -> pd.DataFrame:
    rows: list[Row] = []
    for i, outcome in sorted(outcomes.items()):
        results = [{"error": outcome}] if isinstance(outcome, str) else outcome
        rows += [cells[i] | result for result in results]
    errors = [row.pop("error", None) for row in rows]
    return pd.DataFrame(rows).assign(error=pd.Series(errors, dtype="str"))
