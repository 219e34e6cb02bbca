"""The function that orthogonal search minimises (Zhao & Jaeger, eq. 4.6)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, frozen
from workbench._common.summary import Summarised

# Sixth powers of the parameters occur in the quartic, and must not overflow.
_LARGEST = 1e30


def finite_numbers(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Floats:
    """A read-only copy of ``values``, if they are moderate numbers of the given shape."""
    try:
        array = frozen(values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers, not {values!r}.") from error
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
    if not (np.abs(array) <= _LARGEST).all():
        raise ValueError(f"{name} must hold finite numbers no larger than {_LARGEST:g}.")
    return array


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Objective(Summarised):
    """J(d) = β dᵀGd / (2y²) − dᵀv / y + α‖d‖²/2 + dᵀu, where y = 1 + rᵀd (eq. 4.6).

    It bounds κ₁ from above when one column of P moves. The plane y = 0 is an infinitely high
    ridge, with a basin on each side.

    Parameters
    ----------
    alpha, beta : float
        Positive weights.
    G : (n, n) array_like
        Symmetric and positive semi-definite. If it is singular and r is not 0, v must lie in its
        range.
    r, u, v : (n,) array_like
    """

    alpha: float
    beta: float
    G: Floats
    r: Floats
    u: Floats
    v: Floats

    def __init__(
        self, alpha: float, beta: float, G: ArrayLike, r: ArrayLike, u: ArrayLike, v: ArrayLike
    ) -> None:
        for name, weight in (("alpha", alpha), ("beta", beta)):
            number = float(finite_numbers(name, weight, ()))
            if number < 1 / _LARGEST:
                raise ValueError(f"{name} must be positive, not {weight!r}.")
            object.__setattr__(self, name, number)
        G = finite_numbers("G", G)
        if G.ndim != 2 or G.shape[0] != G.shape[1] or G.size == 0:
            raise ValueError(f"G must be a square matrix, not of shape {G.shape}.")
        if np.abs(G - G.T).max() > 1e-9 * np.abs(G).max():
            raise ValueError("G must be symmetric. Use (G + Gᵀ)/2, which gives the same J.")
        object.__setattr__(self, "G", frozen((G + G.T) / 2))
        for name, vector in (("r", r), ("u", u), ("v", v)):
            object.__setattr__(self, name, finite_numbers(name, vector, (len(G),)))
        self._check_bounded_below()

    def _check_bounded_below(self) -> None:
        eigenvalues, vectors = np.linalg.eigh(self.G)
        rounding = 1e-14 * np.abs(eigenvalues).max()
        if eigenvalues[0] < -rounding:
            raise ValueError(
                f"G has the negative eigenvalue {eigenvalues[0]:.3g}, so J can fall without end. "
                "Make its diagonal larger, or its other entries smaller."
            )
        unopposed = self.v @ vectors[:, eigenvalues <= rounding]
        if self.r.any() and np.linalg.norm(unopposed) > 1e-9 * np.linalg.norm(self.v):
            raise ValueError(
                "G is singular and v lies outside its range, so J can fall without end beside "
                "the ridge. Make G's diagonal larger."
            )

    def __call__(self, points: ArrayLike) -> Floats:
        """The value of J.

        Parameters
        ----------
        points : (..., n) array_like

        Returns
        -------
        (...) array
            J at each point. On the ridge it is +∞.
        """
        d = np.asarray(points, dtype=np.float64)
        if d.shape[-1:] != self.r.shape:
            raise ValueError(f"Points must have shape (..., {len(self.r)}), not {d.shape}.")
        y = 1 + d @ self.r
        bend = np.maximum(np.sum(d @ self.G * d, axis=-1), 0)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            J = (self.beta * bend / (2 * y) - d @ self.v) / y
            J = J + self.alpha * np.sum(d * d, axis=-1) / 2 + d @ self.u
        return np.where(y == 0, np.inf, J)[()]

    def _summary(self) -> tuple[str, dict[str, str]]:
        return "Objective", {
            "dimension": str(len(self.r)),
            "alpha": f"{self.alpha:g}",
            "beta": f"{self.beta:g}",
            "|r|": f"{np.linalg.norm(self.r):.4g}",
        }


def toy_objective() -> Objective:
    """The report's two-dimensional example (eq. 4.18).

    Returns
    -------
    Objective
        Its global minimum is near (−4.12, 0.53). A local one lies across the ridge, near
        (−1.58, 2.88).
    """
    return Objective(1.0, 1.0, [[4, 2], [2, 2]], r=[1, 1], u=[3.5, -2], v=[3, 2])
