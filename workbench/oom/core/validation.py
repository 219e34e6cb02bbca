"""Checks on the numbers and arrays that a model is built from."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, frozen

TOLERANCE = 1e-6


def number(name: str, value: object, low: float, high: float, usual: str) -> float:
    """``value`` as a float, if it is a number from ``low`` to ``high``."""
    if isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high:
        return float(value)
    raise ValueError(
        f"{name} must be a number from {low:g} to {high:g}, such as {usual}, not {value!r}."
    )


def finite(name: str, values: ArrayLike, shape: str, *lengths: int | None) -> Floats:
    """A read-only array with the given axis lengths, where ``None`` is any length but 0."""
    if isinstance(values, np.ndarray) and np.iscomplexobj(values):
        raise ValueError(f"{name} holds complex numbers. Every entry must be real.")
    try:
        array = frozen(values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers of shape {shape}.") from error
    fits = array.ndim == len(lengths) and all(
        length in (None, found) for length, found in zip(lengths, array.shape, strict=True)
    )
    if not fits or array.size == 0:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity. Every entry must be finite.")
    return array


def check_unit_sums(what: str, array: Floats, axis: int | tuple[int, ...]) -> None:
    """The sums along ``axis`` are 1, up to rounding at the size of the entries."""
    sums = np.ravel(array.sum(axis=axis))
    worst = sums[np.abs(sums - 1).argmax()]
    if abs(worst - 1) > TOLERANCE * max(1.0, array.max(), -array.min()):
        raise ValueError(f"{what} must sum to 1, not {worst:.8g}.")


def check_distributions(what: str, array: Floats, axis: int | tuple[int, ...]) -> None:
    if array.min() < 0:
        raise ValueError(f"{what} holds probabilities, so it cannot hold {array.min():.8g}.")
    check_unit_sums(what, array, axis)
