"""What online EC reports about each symbol."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from workbench._common.arrays import Floats

Word = tuple[Hashable, ...]


@dataclass(frozen=True)
class Event:
    """The window's event (j, c, k, i) in labels (Zhao & Jaeger, eq. 2.6).

    V grew at (``future``, ``past``), and the W of ``symbol`` at (``next_future``, ``past``).
    ``future`` starts with ``symbol``; ``next_future`` follows it.
    """

    past: Word
    symbol: Hashable
    future: Word
    next_future: Word


@dataclass(frozen=True, eq=False)
class OnlineStep:
    """What one symbol did. Each τ_a fell by the outer product of ``error[a]`` and ``gain``."""

    event: Event | None
    """None until the window holds 2d + 1 symbols, and then ``gain`` and ``error`` are 0."""
    kappa: float
    """κ₁ at the end of the step."""
    reconditioned: bool
    """Whether the update took κ₁ past the threshold, so that CbC ran."""
    kappa_before: float
    """κ₁ after the update and before CbC; ``kappa`` if CbC did not run."""
    saturated: bool
    """Whether CbC ran and stopped above κ′, so that the threshold was raised."""
    gain: Floats = field(repr=False)
    """(m,): the s of eq. 3.8."""
    error: Floats = field(repr=False)
    """(ℓ, m): τ_a p_k − δ_ac p_i for each symbol a."""


@dataclass(frozen=True, eq=False)
class OnlineRun:
    """The fields of `OnlineStep` with an entry a symbol, and the threshold after each."""

    kappa: Floats
    reconditioned: NDArray[np.bool_]
    kappa_before: Floats
    saturated: NDArray[np.bool_]
    threshold: Floats
