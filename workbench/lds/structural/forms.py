"""The forms that one channel's model can take, and the numbers θ that each of them learns."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench._common.arrays import Floats

# The places in θ. All but DAMPING, DECAY and MEMORY are the logarithms of variances. DRIFT and
# SEASON are those of the first row; the others are added in each row. MEMORY is the logarithm of
# the rows in which a transient decays by a factor of e.
NOISE, LEVEL, DRIFT, SLOPE, DAMPING, SEASON, CHANGE, DECAY, TRANSIENT, MEMORY = range(10)
START = np.array([-1.0, -1.5, -3.0, -4.0, 0.8, -1.0, -5.0, 1.0, -1.0, 1.5])
LOW = np.array([-16.0, -16.0, -16.0, -24.0, 0.5, -16.0, -24.0, 0.0, -16.0, -0.5])
HIGH = np.array([5.0, 5.0, 12.0, 5.0, 0.98, 12.0, 5.0, 4.0, 5.0, 7.0])

TRENDS = {
    "": [],
    "a steady slope": [DRIFT],
    "a damped slope": [DRIFT, SLOPE, DAMPING],
    "a changing slope": [DRIFT, SLOPE],
    "errors that die away": [TRANSIENT, MEMORY],
    "a steady slope, errors that die away": [DRIFT, TRANSIENT, MEMORY],
}
# In parameters. The likelihood already averages over a steady slope's size, which is charge
# enough. A slope whose changes never fade errs without limit when it is wrong, so it pays extra.
_CHARGES = dict(zip(TRENDS, (0.0, 0.1, 2.0, 3.0, 2.0, 2.1), strict=True))


@dataclass(frozen=True)
class Form:
    """A level and noise, with one of `TRENDS`, and with these harmonics of a season.

    The states are those of `likelihood`: the level, the drift, the slope or a transient, and then
    a cosine and a sine for each harmonic. The harmonic that alternates from row to row has no sine.
    """

    trend: str
    period: int | None = None
    harmonics: tuple[int, ...] = ()

    @cached_property
    def learned(self) -> list[int]:
        """The places in θ that it uses."""
        season = [SEASON, CHANGE, DECAY][: 2 + (len(self.harmonics) > 1)] if self.period else []
        return [NOISE, LEVEL, *TRENDS[self.trend], *season]

    @cached_property
    def season_states(self) -> Floats:
        """The harmonic of each of the season's states, negative for a sine."""
        signed = [s for k in self.harmonics for s in (k, -k) if -2 * s != self.period]
        return np.array(signed, dtype=float)

    @cached_property
    def waves(self) -> Floats:
        """How the states show in each row of one period."""
        period, k = self.period or 1, self.season_states
        angles = 2 * np.pi / period * np.outer(np.arange(period), k)
        trend = np.tile([1.0, 0.0, TRANSIENT in self.learned], (period, 1))
        return np.hstack([trend, np.where(k > 0, np.cos(angles), np.sin(angles))])

    @property
    def parameters(self) -> float:
        """How many the score charges for. A season's are its size and its rate of change."""
        return 2 + _CHARGES[self.trend] + 2 * bool(self.period)

    def models(self, thetas: Floats) -> Floats:
        """For each row of ``thetas``: R, φ, the diagonal of Q and that of cov0, side by side."""
        variances, k = np.exp(thetas), np.abs(self.season_states)
        n, learned = 3 + len(k), self.learned
        models = np.zeros((len(thetas), 2 + 2 * n))
        Q, cov0 = models[:, 2 : 2 + n], models[:, 2 + n :]
        models[:, 0], Q[:, 0] = variances[:, NOISE], variances[:, LEVEL]
        if DRIFT in learned:
            cov0[:, 1] = variances[:, DRIFT]
        if SLOPE in learned:
            models[:, 1], Q[:, 2] = 1.0, variances[:, SLOPE]
        if DAMPING in learned:
            models[:, 1] = thetas[:, DAMPING]
            cov0[:, 2] = Q[:, 2] / (1 - thetas[:, DAMPING] ** 2)
        if TRANSIENT in learned:
            models[:, 1], Q[:, 2] = np.exp(-np.exp(-thetas[:, MEMORY])), variances[:, TRANSIENT]
            cov0[:, 2] = Q[:, 2] / (1 - models[:, 1] ** 2)
        if self.period:
            shares = np.where(2 * k == self.period, 0.5, 1.0) * k ** -thetas[:, DECAY, None]
            shares /= shares.sum(axis=1, keepdims=True)
            Q[:, 3:] = variances[:, CHANGE, None] * shares
            cov0[:, 3:] = variances[:, SEASON, None] * shares
        return models

    def log_prior(self, thetas: Floats) -> Floats:
        """It keeps the level's share of the variance from 0, where short series often put it.

        The forecast's band would then never widen.
        """
        places = [place for place in (NOISE, LEVEL, SLOPE, TRANSIENT) if place in self.learned]
        return 0.5 * (thetas[:, LEVEL] - np.logaddexp.reduce(thetas[:, places], axis=1))

    def transition(self, damping: float) -> Floats:
        """A, in a frame that turns with the season, so that C is the same in every row."""
        k = self.season_states
        A = np.eye(3 + len(k))
        A[0, 1], A[0, 2], A[2, 2] = 1.0, TRANSIENT not in self.learned, damping
        for i, harmonic in enumerate(k.tolist(), 3):
            angle = 2 * math.pi * harmonic / (self.period or 1)
            A[i, i] = math.cos(angle)
            if harmonic < 0:
                A[i, i - 1], A[i - 1, i] = math.sin(angle), -math.sin(angle)
        return A

    def __str__(self) -> str:
        parts = ["a level", self.trend, f"a season of {self.period} rows" if self.period else ""]
        return " and ".join(", ".join(filter(None, parts)).rsplit(", ", 1))
