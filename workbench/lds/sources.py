"""Stable systems to draw series from."""

from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg import block_diag, solve_discrete_lyapunov

from workbench._common.arrays import Floats
from workbench._common.checks import affordable_count, whole_number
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
    return _observed(_rotations(n_x, 0.8 * np.pi, radius, rng), n_y, rng)


def driven_system(n_x: int, n_y: int, n_u: int, *, radius: float = 0.9, seed: int = 0) -> LDS:
    """A plant: damped oscillators that are driven by inputs, and a little by noise.

    Parameters
    ----------
    n_x, n_y, n_u : int
        The dimensions of the state, of an observation and of the inputs.
    radius : float
        The modulus of every eigenvalue of A, from 0 to below 1. Nearer 1 settles more slowly.
    seed : int

    Returns
    -------
    LDS
        A unit step in every input moves each output by about 1. Its disturbances have a
        variance of 0.01, and so has the noise in its measurements. D is zero.

    Examples
    --------
    >>> from workbench import lds
    >>> u = lds.random_inputs(500, 2)
    >>> lds.driven_system(4, 3, 2).sample(500, inputs=u).shape
    (500, 3)
    """
    rng, n_u = _generator(n_x, n_y, radius, seed), whole_number("n_u", n_u, 1, LDS_DIMENSION)
    free = _observed(_rotations(n_x, 0.25 * np.pi, radius, rng), n_y, rng)
    B = rng.standard_normal((n_x, n_u))
    steps = LDS(free.A, free.C, free.Q, free.R, B=B).step_response(200)
    B /= np.sqrt(np.mean(np.sum(steps**2, axis=2)))
    return LDS(free.A, free.C, 0.01 * free.Q, 0.1 * free.R, cov0=0.01 * free.cov0, B=B)


def moving_target(*, noise: float = 1.0, agility: float = 0.2) -> LDS:
    """A target in a plane that is pushed about at random, and whose position is measured.

    Parameters
    ----------
    noise : float
        The standard deviation of a measurement's error.
    agility : float
        That of the change in each speed from row to row.

    Returns
    -------
    LDS
        Its states are the position east and north, and then the two speeds. Drag takes 2% off
        the speed each row. Its columns are "east" and "north".
    """
    for name, value in ("noise", noise), ("agility", agility):
        if not (isinstance(value, Real) and 0 < float(value) < 1e100):
            raise ValueError(f"{name} must be a number above 0, not {value!r}.")
    # One axis: a push that is spread over the row moves the position by half as much.
    one: Any = [[1, 1], [0, 0.98]], [[1, 0]], [[1 / 3, 1 / 2], [1 / 2, 1]], [[4, 0], [0, 1]]
    A, C, Q, cov0 = (np.kron(each, np.eye(2)) for each in one)
    R, start = noise**2 * np.eye(2), [0, 0, 1.5, 0.5]
    return LDS(A, C, agility**2 * Q, R, mean0=start, cov0=cov0, columns=("east", "north"))


def random_inputs(n: int, n_u: int, *, hold: int = 20, seed: int = 0) -> Floats:
    """Inputs that jump between random levels, as in a step test of a plant.

    Parameters
    ----------
    n, n_u : int
        The numbers of rows and of inputs.
    hold : int
        The mean number of rows between jumps. 1 gives white noise.
    seed : int

    Returns
    -------
    (n, n_u) array
        Each level is drawn from N(0, 1).
    """
    n_u = whole_number("n_u", n_u, 1, LDS_DIMENSION)
    shape = affordable_count("n", n, 1, 32 * n_u), n_u
    levels, jumps = (np.random.default_rng([whole_number("seed", seed, 0), i]) for i in (3, 4))
    jumped = jumps.random(shape) < 1 / whole_number("hold", hold, 1)
    latest = np.maximum.accumulate(np.where(jumped, np.arange(n)[:, None], 0))
    return np.take_along_axis(levels.standard_normal(shape), latest, axis=0)


def _rotations(n_x: int, fastest: float, radius: float, rng: np.random.Generator) -> Floats:
    """Damped rotations by well-separated angles below ``fastest``."""
    pairs, odd = divmod(n_x, 2)
    angles = fastest * (np.arange(pairs) + rng.uniform(0.3, 0.7, pairs)) / (pairs + 1)
    rotations = [[[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]] for a in angles]
    return radius * block_diag(*rotations, np.eye(odd))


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
