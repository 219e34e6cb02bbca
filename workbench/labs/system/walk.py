"""One E-step of the reference's ASOS, beside the exact smoother's sums."""

from dataclasses import replace

import numpy as np
import pandas as pd

from workbench import lds, reference
from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint
from workbench.reference import AsosStep, lagged_product

LENGTHS = 100, 300, 1_000, 3_000, 10_000, 30_000
# A typical error is that of up to this many stretches of one long sample.
_STRETCHES, _LONG = 24, 4 * LENGTHS[-1]


def mirrored(model: lds.LDS) -> lds.LDS:
    """A system for which ``model`` is wrong: it has the same variances, and other rhythms."""
    return replace(model, A=-model.A)


class Walk:
    """Every step of ASOS on the series ``y``.

    The exact smoother starts with the steady covariance. So it is steady from the first row, and
    ASOS's guesses are all that the two differ by.
    """

    def __init__(self, model: lds.LDS, y: Floats, k_lim: int) -> None:
        self.k_lim, self.rows = k_lim, len(y)
        self._p = reference.Parameters(*(vars(model)[key] for key in reference.Parameters._fields))
        self.steady = reference.steady_state(self._p)
        self.model = replace(model, cov0=self.steady.Sigma)
        self.means = reference.Means(y, self.model.filter(y).mean, self.model.smooth(y).mean)
        yy = [lagged_product(y, y, k) for k in range(k_lim + 1)]
        checkpoint()
        self.steps = list(reference.asos_steps(self._p, self.steady, self.means, yy))
        self.sums = {(step.name, step.k): step.value for step in self.steps}
        self.sums |= {("yy", k): value for k, value in enumerate(yy)}
        self.exact = list(map(self._exact, self.steps))

    def _exact(self, step: AsosStep) -> Floats:
        a, b = (getattr(self.means, letter) for letter in step.name)
        return lagged_product(a, b, step.k)

    def errors(self) -> pd.DataFrame:
        """A row for each step. Its error is the Frobenius norm of the difference, divided by T."""
        rows = [
            (spelled(step.name), step.k, np.linalg.norm(step.value - exact) / self.rows)
            for step, exact in zip(self.steps, self.exact, strict=True)
        ]
        return pd.DataFrame(rows, columns=["sum", "lag", "error"])

    def entries(self) -> pd.DataFrame:
        """A row for each entry of each step's sum."""
        rows = [
            (number, spelled(step.name), step.k, step.rule, i + 1, j + 1, value, exact[i, j])
            for number, (step, exact) in enumerate(zip(self.steps, self.exact, strict=True), 1)
            for (i, j), value in np.ndenumerate(step.value)
        ]
        names = ["step", "sum", "lag", "rule", "row", "column", "ASOS", "exact"]
        return pd.DataFrame(rows, columns=names)

    def typical_errors(self, source: lds.LDS, seed: int) -> pd.Series:
        """By T, the root mean square error of the first guess, on stretches drawn from ``source``.

        The guess is given the exact (x,x)_L, so this is the error of the approximation alone.
        """
        checkpoint()
        L, y = self.k_lim, source.sample(_LONG, seed=seed)
        x = self.model.filter(y).mean

        def error(y: Floats, x: Floats) -> float:
            guess = reference.asos_guess(self._p, x, L, lagged_product(x, x, L))
            return float(np.linalg.norm(guess - lagged_product(y, x, L + 1))) / len(y)

        def typical(T: int) -> float:
            starts = range(0, _LONG, T)[:_STRETCHES]
            return np.sqrt(np.mean([error(y[t : t + T], x[t : t + T]) ** 2 for t in starts]))

        return pd.Series({T: typical(T) for T in LENGTHS if T > L + 1})


def spelled(name: str) -> str:
    """A sum's name on the page, where x is the true state and f the filter's mean."""
    return "({}, {})".format(*name.replace("x", "f"))
