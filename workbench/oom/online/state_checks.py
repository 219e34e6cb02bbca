"""Checks on an online learner's settings and saved state. The kernels trust their indices."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench._common import limits
from workbench.oom.counts.words import LONGEST_WORD
from workbench.oom.online.symbol_kernels import WINDOW

_MOST_BYTES = 4_000 * limits.MEGABYTE
_WHOLE_NUMBERS = ("whole", "windows", "refresh_at", "missing")


def working_bytes(symbols: int, m: int, d: int) -> int:
    """About the most memory that a learner needs, in a CbC run, besides 64 bytes a new window."""
    return 8 * (symbols**d * (13 * m + 16) + 8 * symbols * m * m)


def check_sizes(symbols: int, m: int, d: int) -> None:
    words = symbols**d
    if words > limits.WORDS:
        raise ValueError(
            f"{symbols:,} symbols make over {limits.WORDS:,} words of length d = {d}. "
            "Use a smaller d, or fewer symbols."
        )
    if m > words:
        longer = ", or a larger d" if symbols > 1 else ""
        raise ValueError(
            f"m = {m} is more than the number of words, ℓ^d = {words}. "
            f"Use an m of at most {words}{longer}."
        )
    if (needed := working_bytes(symbols, m, d)) > _MOST_BYTES:
        raise ValueError(
            f"m = {m} and d = {d} would need about {needed // limits.MEGABYTE:,} MB for "
            f"{symbols:,} symbols. Use a smaller m or d."
        )


def checked_state(state: Mapping[str, Any], symbols: int) -> dict[str, Any]:
    """Copies of the arrays in the kernels' layout, if they fit each other and the alphabet."""
    settings = _array(state, "settings", (5,))
    m, d = int(settings[0]), int(settings[1])
    _require(1 <= d <= LONGEST_WORD and symbols**d <= limits.WORDS, "settings")
    words, used = symbols**d, np.size(state.get("windows", ()))
    shapes = {
        "settings": (5,),
        "start": (symbols, m, m),
        "whole": (5,),
        "real": (5,),
        "windows": (used,),
        "weights": (used,),
        "Pt": (words, m),
        "Qt": (words, m),
        "Z": (m, m),
        "operators": (symbols, m, m),
        "Pf": (m,),
    }
    # Files of the first release lack these.
    later = {"w": (m,), "prediction": (symbols,), "floor": (3,), "refresh_at": (1,)}
    shapes |= later if later.keys() & state.keys() else {}
    if "baseline" in state:  # Those of the second lack these.
        shapes |= {"baseline": (np.size(state["baseline"]),), "missing": (1,)}
    arrays = {name: _array(state, name, shape) for name, shape in shapes.items()}
    for name in "start", "whole", "windows", "weights":
        _require((arrays[name] >= 0).all(), name)
    _require((arrays["real"] > 0).all(), "real")
    _require(np.all(arrays.get("prediction", 1) > 0), "prediction")
    _require("floor" not in arrays or 0 < arrays["floor"][0] * symbols < 1, "floor")
    windows = np.append(arrays["windows"], arrays["whole"][WINDOW])
    _require(windows.max() < words * symbols * words, "windows")
    return arrays


def _array(state: Mapping[str, Any], name: str, shape: tuple[int, ...]) -> Any:
    array = np.asarray(state.get(name))
    kind, dtype = ("i", np.int64) if name in _WHOLE_NUMBERS else ("f", np.float64)
    _require(array.shape == shape and array.dtype.kind == kind and np.isfinite(array).all(), name)
    return np.array(array, dtype, order="C")


def _require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(
            f"The saved learner is damaged: its array {name!r} is missing, or does not fit the "
            "rest. Save the learner again."
        )
