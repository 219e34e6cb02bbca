"""Checks on the arrays that define an LDS, and on the series that it is given."""

from collections.abc import Hashable, Iterable
from datetime import timedelta
from numbers import Real
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, frozen
from workbench.lds.observations import SeriesSet


def real_array(name: str, values: ArrayLike) -> Floats:
    """``values`` as a read-only array of finite numbers."""
    try:
        array = None if np.iscomplexobj(values) else frozen(values)
    except (TypeError, ValueError):
        array = None
    if array is None or array.size == 0:
        raise ValueError(f"{name} must be a rectangular array of real numbers.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or an infinity. Every parameter must be finite.")
    return array


def shaped(name: str, values: ArrayLike, shape: tuple[int, ...], meaning: str) -> Floats:
    """``values`` with ``shape``. Axes of length 1 may be left out."""
    array = real_array(name, values)
    if array.shape == shape:
        return array
    if array.ndim < len(shape) and array.squeeze().shape == tuple(k for k in shape if k != 1):
        return array.reshape(shape)
    raise ValueError(f"{name} must have the shape {meaning} = {shape}, not {array.shape}.")


def covariance(name: str, values: ArrayLike, size: int, dimension: str) -> Floats:
    """``values`` as a symmetric positive semi-definite matrix, whatever the scales of its rows."""
    S = shaped(name, values, (size, size), f"({dimension}, {dimension})")
    variances = np.abs(np.diag(S))
    spread = np.sqrt(variances + 1e-24 * variances.max() + 1e-300)
    correlation = S / spread / spread[:, None]
    if np.abs(correlation - correlation.T).max() > 1e-6:
        raise ValueError(f"{name} is a covariance, so it must be symmetric.")
    if np.linalg.eigvalsh(correlation)[0] < -1e-6:
        raise ValueError(f"{name} is a covariance, so it must have no negative eigenvalue.")
    return frozen((S + S.T) / 2)


def input_matrices(
    B: ArrayLike | None, D: ArrayLike | None, n_x: int, n_y: int
) -> tuple[Floats, Floats] | tuple[None, None]:
    """B and D with their shapes. If only one is given, the other is zero."""
    if all(M is None or getattr(M, "size", 1) == 0 for M in (B, D)):
        return None, None
    name, values, rows = ("D", D, n_y) if B is None else ("B", B, n_x)
    given = real_array(name, cast(ArrayLike, values))
    n_u = given.shape[-1] if given.ndim > 1 else max(given.size // rows, 1)
    return (
        shaped("B", np.zeros((n_x, n_u)) if B is None else B, (n_x, n_u), "(N_x, N_u)"),
        shaped("D", np.zeros((n_y, n_u)) if D is None else D, (n_y, n_u), "(N_y, N_u)"),
    )


def column_names(
    name: str, columns: Iterable[Hashable] | None, count: int, each: str
) -> tuple[str, ...] | None:
    """``columns`` as ``count`` strings."""
    if columns is None:
        return None
    listed = isinstance(columns, Iterable) and not isinstance(columns, str)
    names = tuple(map(str, columns)) if listed else ()
    if len(names) != count:
        raise ValueError(f"{name} must be a list of {count} names, one for each {each}.")
    return names


def input_order(n_u: int, names: tuple[str, ...] | None, inputs: SeriesSet | None) -> list[int]:
    """The model's input for each column of ``inputs``: by name if both have names."""
    wanted = f"the inputs {list(names)}" if names else f"{n_u} input{'s' * (n_u != 1)}"
    if inputs is None:
        if n_u:
            raise ValueError(
                f"This model is driven by {wanted}, and got none. Give their values as inputs=, "
                "with a row for each row of the series."
            )
        return []
    if not n_u:
        raise ValueError("This model has no inputs. Leave inputs out, or fit a model with them.")
    given = [name for name in inputs.columns or () if isinstance(name, str)]
    named = names and given and not all(map(str.isdigit, names))
    if inputs.n_y != n_u or (names and named and sorted(given) != sorted(names)):
        got = given or f"{inputs.n_y} column{'s' * (inputs.n_y != 1)}"
        raise ValueError(f"This model is driven by {wanted}, but got {got}. Give just its inputs.")
    return [names.index(name) for name in given] if names and named else list(range(n_u))


def channel_order(n_y: int, names: tuple[str, ...] | None, series: SeriesSet) -> list[int]:
    """The model's channel for each of the series' columns: by name if they share names."""
    given = () if series.columns is None else tuple(map(str, series.columns))
    if names is not None and given != names and set(given) & set(names):
        if sorted(given) != sorted(names) or len(set(names)) < n_y:
            raise ValueError(
                f"The model has the columns {list(names)}, but the series has {list(given)}. "
                "Give the model's columns, with NaN in any that was not measured."
            )
        return [names.index(name) for name in given]
    if series.n_y != n_y:
        hint = " A list of arrays is several series; np.array(y) makes it one." * series.several
        hint += " If time runs along the columns, give y.T." * (len(series.arrays[0]) == n_y)
        raise ValueError(
            f"The model has {n_y} columns, but the series has {series.n_y}. "
            f"Give an array of the shape (T, {n_y}).{hint}"
        )
    return list(range(n_y))


def time_step(dt: object) -> float:
    """The time between rows as a number: 1 for None, and a duration in seconds."""
    if isinstance(dt, timedelta | np.timedelta64):
        dt = pd.Timedelta(dt).total_seconds()
    if dt is not None and not (isinstance(dt, Real) and 0 < float(dt) < np.inf):
        raise ValueError(f"dt must be the time between rows, a number above 0, not {dt!r}.")
    return 1.0 if dt is None else float(dt)
