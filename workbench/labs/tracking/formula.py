"""One row's Kalman update, with its numbers."""

import numpy as np

from workbench.labs.kit.markup import formula, matrix, paragraph, side_by_side
from workbench.lds.inference.tracker import TrackerStep


def hint(step: TrackerStep) -> str:
    """The formulas of the prediction, with the terms that this model has."""
    drive, through = " + B u" * bool(step._p.B.size), " + D u" * bool(step._p.D.any())
    offset = " + offset" * bool(step._known.any())
    return (
        f"Predict x⁻ = A x{drive}, its covariance P⁻ = A P Aᵀ + Q, and ŷ = C x⁻{through}{offset}. "
        "Then correct:"
    )


def update(step: TrackerStep) -> str:
    """The mean's update, and then the gain's formula. Missing cells are left out of both."""
    innovation = np.asarray(step.innovation)
    seen, P = ~np.isnan(innovation), step.prior_cov
    prior = _matrix(step.prior_mean[:, None], "predicted x⁻")
    if not seen.any():
        why = "Nothing was observed, so there is no update. The state stays as it was predicted."
        return formula(_matrix(step.mean[:, None], "estimate x"), "=", prior, paragraph(why))
    expected, K = np.asarray(step.prediction)[seen, None], _matrix(step.gain[:, seen], "gain K")
    mean = formula(
        _matrix(step.mean[:, None], "estimate x"), "=", prior, "+", K, "(",
        _matrix(expected + innovation[seen, None], "observed y"), "−",
        _matrix(expected, "predicted ŷ"), ")",
    )  # fmt: skip
    gain = formula(
        K, "=", _matrix(P @ step._p.C[seen].T, "P⁻Cᵀ"),
        _matrix(np.linalg.pinv(step.prediction_cov[np.ix_(seen, seen)]), "(CP⁻Cᵀ + R)⁻¹"),
    )  # fmt: skip
    return side_by_side(mean, gain)


def _matrix(values: np.ndarray, caption: str) -> str:
    largest = np.abs(values).max()
    return matrix(values, caption, "z.3f" if 0.01 <= largest < 1e5 or not largest else "z.4g")
