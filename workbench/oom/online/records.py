"""What online EC reports about each symbol."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench._common.alarms import alarms
from workbench._common.arrays import Floats

Word = tuple[Hashable, ...]


@dataclass(frozen=True)
class Event:
    """The window's event (j, c, k, i) in labels (Zhao & Jaeger, eq. 2.6).

    V grew at (``future``, ``past``), and the W of ``symbol`` at (``next_future``, ``past``).

    Attributes
    ----------
    past : tuple
        The window's first d symbols.
    symbol : label
        The symbol after them.
    future, next_future : tuple
        The d symbols that start with ``symbol``, and the d symbols that follow it.
    """

    past: Word
    symbol: Hashable
    future: Word
    next_future: Word


@dataclass(frozen=True, eq=False)
class OnlineStep:
    """What one symbol did. Each τ_a fell by the outer product of ``error[a]`` and ``gain``.

    Attributes
    ----------
    event : Event or None
        None until the window holds 2d + 1 symbols. Until then ``gain`` and ``error`` are 0.
    kappa : float
        κ₁ at the end of the step.
    reconditioned : bool
        Whether the update took κ₁ past the threshold, so that CbC ran.
    kappa_before : float
        κ₁ after the update and before CbC; ``kappa`` if CbC did not run.
    saturated : bool
        Whether CbC ran and stopped above κ′, so that the threshold was raised.
    gain : (m,) array
        The s of eq. 3.8.
    error : (ℓ, m) array
        τ_a p_k − δ_ac p_i for each symbol a.
    surprise : float
        −ln of the probability that the symbol had before it was learned from. 0 if it is missing.
    refreshed : bool
        Whether P and Q were then computed afresh, as ``refresh=True`` does now and then.
    """

    event: Event | None
    kappa: float
    reconditioned: bool
    kappa_before: float
    saturated: bool
    gain: Floats = field(repr=False)
    error: Floats = field(repr=False)
    surprise: float
    refreshed: bool
    _run: Any = field(default=None, repr=False)

    @property
    def alarm(self) -> bool:
        """Whether the running surprise stands out from that of the symbols before."""
        return self._run is not None and bool(self._run.alarm[0])


@dataclass(frozen=True, eq=False)
class OnlineRun:
    """What a sequence of symbols did, with an entry for each symbol.

    Attributes
    ----------
    kappa, reconditioned, kappa_before, saturated, surprise, refreshed : (n,) array
        As in `OnlineStep`.
    threshold : (n,) array
        The κ₁ above which CbC runs.
    """

    kappa: Floats
    reconditioned: NDArray[np.bool_]
    kappa_before: Floats
    saturated: NDArray[np.bool_]
    threshold: Floats
    surprise: Floats
    refreshed: NDArray[np.bool_]
    _baseline: Any = field(default=(), repr=False)
    _judged: Any = field(default=None, repr=False)

    @cached_property
    def alarm(self) -> NDArray[np.bool_]:
        """Whether the running surprise stands out from that of the symbols before: a bool each."""
        values = self.surprise if self._judged is None else self._judged
        return alarms(values, baseline=self._baseline).marked
