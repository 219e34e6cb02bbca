"""Stable systems to draw series from."""

from numbers import Real

import numpy as np
from scipy.linalg import block_diag, solve_discrete_lyapunov

from workbench._common.arrays import Floats
from workbench._common.checks import whole_number
from workbench._common.limits import LDS_DIMENSION
from workbench.lds.model import LDS


def random_system(n_x: int, n_y: int, *, radius: float = 0.9, seed: int = 0) -> LDS:
    """A stationary system with Gaussian A and C.

    Parameters
    ----------
    n_x, n_y : int
        The dimensions of the state and of an observation.
    radius : float
        The largest modulus of A's eigenvalues, from 0 to below 1. Nearer 1 decays more slowly.
    seed : int

    Returns
    -------
    LDS
        Each column is a signal of variance 1 plus noise of variance 0.1.
    """
    rng = _generator(n_x, n_y, radius, seed)
    A = rng.standard_normal((n_x, n_x))
    return _observed(A * (radius / np.abs(np.linalg.eigvals(A)).max()), n_y, rng)


def oscillators(n_x: int, n_y: int, *, radius: float = 0.98, seed: int = 0) -> LDS:
    """Noisy damped oscillators at well-separated frequencies, mixed into ``n_y`` channels.

    Parameters
    ----------
    n_x, n_y : int
        The dimensions of the state and of an observation. Each oscillator takes two states; an
        odd one left over decays without oscillating.
    radius : float
        The modulus of every eigenvalue of A, from 0 to below 1. Nearer 1 rings for longer.
    seed : int

    Returns
    -------
    LDS
        Each column is a signal of variance 1 plus noise of variance 0.1.
    """
    rng = _generator(n_x, n_y, radius, seed)
    pairs, odd = divmod(n_x, 2)
    angles = 0.8 * np.pi * (np.arange(pairs) + rng.uniform(0.3, 0.7, pairs)) / (pairs + 1)
    rotations = [[[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]] for a in angles]
    return _observed(radius * block_diag(*rotations, np.eye(odd)), n_y, rng)


def _generator(n_x: int, n_y: int, radius: float, seed: int) -> np.random.Generator:
    whole_number("n_x", n_x, 1, LDS_DIMENSION)
    whole_number("n_y", n_y, 1, 10 * LDS_DIMENSION)
    if not (isinstance(radius, Real) and 0 <= float(radius) < 1):
        raise ValueError(f"radius must be from 0 to below 1 for a stable system, not {radius!r}.")
    # A stream of its own, so that sampling with the same seed draws other numbers.
    return np.random.default_rng([whole_number("seed", seed, 0), 1])


def _observed(A: Floats, n_y: int, rng: np.random.Generator) -> LDS:
    """The stationary system with dynamics A, whose states have a mean variance of 1."""
    n_x = len(A)
    P = solve_discrete_lyapunov(A, np.eye(n_x))
    q = n_x / np.trace(P)
    P = q * (P + P.T) / 2
    C = rng.standard_normal((n_y, n_x))
    C /= np.sqrt(np.diag(C @ P @ C.T))[:, None]
    return LDS(A, C, q * np.eye(n_x), 0.1 * np.eye(n_y), cov0=P)
