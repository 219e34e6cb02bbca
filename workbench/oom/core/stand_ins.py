"""The OOM's filter in NumPy, for the app's first start, until its kernel has been compiled."""

from itertools import pairwise
from typing import Any

import numpy as np

from workbench._common.arrays import Floats, Ints
from workbench._common.meanwhile import stands_in_for
from workbench.oom.core.filtering import NEGATIVE_MASS, REPLAY, _filter


def _seconds(operators: Floats, *others: Any) -> float:
    (size, m, _), codes = operators.shape, others[5]
    return float(len(codes) * (3e-6 + 2e-7 * (size + m) + 1e-9 * m * (m + size)))


@stands_in_for(_filter, _seconds)
def _filter_in_numpy(
    operators: Floats, skip: Floats, rows: Floats, w0: Floats, rest: Floats, symbols: int,
    codes: Ints, bounds: Ints, known: int, floors: Floats, draws: Floats,
    by_floor: Floats, distributions: Floats, states: Floats, *scratch: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Only the states must be found one by one. The probabilities follow from them all at once."""
    by_code, read, shares, floor = [*operators, skip], codes.tolist(), draws.tolist(), floors[0]
    path, w, restarted = np.zeros((len(codes) + 1, len(w0))), w0, 0
    for start, stop in pairwise(bounds.tolist()):
        for t in range(start + known, stop + 1):
            if t > start and read[t - 1] == symbols:
                start = t
            w = w0 if t == start + known else _after(by_code[read[t - 1]], w)
            if not _is_usable(p := rows.dot(w).tolist()) and t > start:
                restarted += 1
                for replay in range(min(REPLAY, t - start), -1, -1):
                    w = rest
                    for code in read[t - replay : t]:
                        w = _after(by_code[code], w)
                    if _is_usable(p := rows.dot(w).tolist()):
                        break
            path[t] = w
            if shares and t < stop:
                read[t] = _drawn(p, float(floor), shares[t])
    if shares:
        codes[:] = read

    raw, first_kept = path @ rows.T, len(path) - len(states)
    kept = np.maximum(raw[first_kept:], floor)
    states[:], distributions[:] = path[first_kept:], kept / kept.sum(axis=1, keepdims=True)
    # A missing symbol's code, −1, picks the end, if there is one.
    picked, missing = raw[np.arange(len(codes)), codes], codes < 0
    for f, each in enumerate(floors):
        chances = np.maximum(picked, each) / np.maximum(raw[:-1], each).sum(axis=1)
        by_floor[:, f] = np.where(missing, 1 - chances if symbols < len(rows) else 1.0, chances)
    return int(((picked < floor) & ~missing)[known:].sum()), restarted


def _after(operator: Floats, w: Floats) -> Floats:
    w = operator.dot(w)
    w /= sum(w.tolist())
    return w


def _is_usable(p: list[float]) -> bool:
    total = sum(p)
    return sum(map(abs, p)) - total <= 2 * NEGATIVE_MASS and abs(total - 1) < 0.5


def _drawn(p: list[float], floor: float, share: float) -> int:
    weights = [each if each > floor else floor for each in p]
    left, drawn = share * sum(weights), 0
    for code, weight in enumerate(weights):
        if left >= 0 and weight > 0:
            drawn = code
        left -= weight
    return drawn
