"""Orthogonal search, OS (Zhao & Jaeger, §4.1).

A point d splits into y = 1 + rᵀd, which says how far along r it lies, and the part x across r.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.linalg import norm, solve


class Objective(NamedTuple):
    """The coefficients of J(d) (eq. 4.6). An ``oom.Objective`` serves as well.

    Parameters
    ----------
    alpha, beta : float
    G : (n, n) ndarray
        Symmetric and positive definite.
    r, u, v : (n,) ndarray
    """

    alpha: float
    beta: float
    G: ndarray
    r: ndarray
    u: ndarray
    v: ndarray


def objective_value(J: Objective, d: ndarray) -> float:
    """J(d) = β dᵀGd / 2y² − dᵀv / y + α‖d‖² / 2 + dᵀu, where y = 1 + rᵀd (eq. 4.6).

    Parameters
    ----------
    J : Objective
    d : (n,) ndarray

    Returns
    -------
    float
    """
    y = 1 + J.r @ d
    return float(J.beta * d @ J.G @ d / (2 * y**2) - d @ J.v / y + J.alpha * d @ d / 2 + d @ J.u)


def objective_gradient(J: Objective, d: ndarray) -> ndarray:
    """∂J/∂d, which gradient descent follows downhill (eq. 4.16).

    Parameters
    ----------
    J : Objective
    d : (n,) ndarray

    Returns
    -------
    (n,) ndarray
    """
    y, Gd = 1 + J.r @ d, J.beta * J.G @ d
    return J.alpha * d + J.u - J.v / y + (Gd + (d @ J.v) * J.r) / y**2 - (d @ Gd) * J.r / y**3


def os_x_step(J: Objective, d: ndarray) -> ndarray:
    """Keep y, and go to the minimum across r, where J is quadratic (eqs. 4.10 and 4.12).

    Parameters
    ----------
    J : Objective
    d : (n,) ndarray

    Returns
    -------
    (n,) ndarray
        The new point.
    """
    eta, y, identity = norm(J.r), 1 + J.r @ d, np.eye(len(d))
    H = J.alpha * identity + J.beta * J.G / y**2
    if eta == 0:  # footnote 5: J is quadratic everywhere
        return solve(H, J.v - J.u)
    r0 = J.r / eta
    Gr = J.beta * J.G @ r0 / eta
    g = J.u + (Gr - J.v) / y - Gr / y**2
    multiplier = (r0 @ solve(H, g)) / (r0 @ solve(H, r0))  # makes r₀ᵀx = 0
    x = solve(H, multiplier * r0 - g)
    return x + (y - 1) / eta * r0


def os_quartic(J: Objective, d: ndarray) -> ndarray:
    """2c₁y⁴ + c₂y³ − c₄y − 2c₅, which is 0 where J is flat along r (eqs. 4.9 and 4.14).

    Parameters
    ----------
    J : Objective
        Its r is not 0.
    d : (n,) ndarray
        Any point of the line along r.

    Returns
    -------
    (5,) ndarray
        The coefficients, highest power first, as ``np.roots`` takes them.
    """
    eta = norm(J.r)
    r0 = J.r / eta
    x = d - (d @ r0) * r0
    c1 = J.alpha / (2 * eta**2)
    c2 = r0 @ J.u / eta - J.alpha / eta**2
    c4 = (x - r0 / eta) @ (J.beta * J.G @ r0 / eta - J.v)
    c5 = J.beta * (x - r0 / eta) @ J.G @ (x - r0 / eta) / 2
    return np.array([2 * c1, c2, 0, -c4, -2 * c5])


def os_y_step(J: Objective, d: ndarray) -> ndarray:
    """Keep x, and go to the minimum along r, on either side of the ridge y = 0 (eq. 4.13).

    Parameters
    ----------
    J : Objective
    d : (n,) ndarray

    Returns
    -------
    (n,) ndarray
        The new point.
    """
    if not J.r.any():
        return d
    roots = np.roots(os_quartic(J, d))
    along = J.r / (J.r @ J.r)
    x = d - (J.r @ d) * along
    # With one variable c₄ = c₅ = 0 can hold, which puts roots on the ridge itself.
    points = [x + (y - 1) * along for y in roots[(roots.imag == 0) & (roots != 0)].real]
    return min(points, key=lambda point: objective_value(J, point))


def os_start(J: Objective) -> ndarray:
    """The best point along r from x⁽¹⁾ = r₀/η − G⁻¹r₀ / (η r₀ᵀG⁻¹r₀), η = ‖r‖ (eq. 4.15).

    Parameters
    ----------
    J : Objective

    Returns
    -------
    (n,) ndarray
        0 if r is 0.
    """
    eta = norm(J.r)
    if eta == 0:
        return np.zeros(len(J.r))
    r0 = J.r / eta
    return os_y_step(J, r0 / eta - solve(J.G, r0) / (eta * r0 @ solve(J.G, r0)))


def orthogonal_search(
    J: Objective, start: ndarray, *, iterations: int = 20, half_steps: bool = False
) -> ndarray:
    """Take `os_x_step` and `os_y_step` by turns (§4.1). J never rises.

    Parameters
    ----------
    J : Objective
    start : (n,) array_like
        A point off the ridge, such as ``os_start(J)``.
    iterations : int
    half_steps : bool
        Record the point after each move across r too.

    Returns
    -------
    (points, n) ndarray
        The start, and then the point after each iteration.

    Examples
    --------
    The report's toy example (eq. 4.18):

    >>> G, r, u, v = map(np.array, ([[4, 2], [2, 2]], [1, 1], [3.5, -2], [3, 2]))
    >>> orthogonal_search(Objective(1, 1, G, r, u, v), [1, 2], iterations=3)[-1].round(2)
    array([-4.12,  0.54])
    """
    path = [np.asarray(start, dtype=float)]
    for _ in range(iterations):
        halfway = os_x_step(J, path[-1])
        path += [halfway, os_y_step(J, halfway)]
    return np.array(path if half_steps else path[::2])
