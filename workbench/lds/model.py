"""The linear dynamical system."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, for_kernel
from workbench._common.checks import whole_number
from workbench._common.summary import Summarised
from workbench.lds import exact, sampling
from workbench.lds.parameters import Parameters
from workbench.lds.series import as_series
from workbench.lds.validation import column_names, covariance, real_array, shaped


@dataclass(frozen=True, init=False, repr=False, eq=False)
class LDS(Summarised):
    """A linear dynamical system with Gaussian noise. It is immutable.

    ::

        x_{t+1} = A x_t + N(0, Q)        y_t = C x_t + offset + N(0, R)

    Parameters
    ----------
    A : (N_x, N_x) array
    C : (N_y, N_x) array
    Q, R : (N_x, N_x) and (N_y, N_y) arrays
        The noise covariances, which may be singular.
    mean0, cov0 : (N_x,) and (N_x, N_x) arrays, optional
        The distribution of the first row's state; by default N(0, I).
    offset : (N_y,) array, optional
        Zero by default.
    columns : list of str, optional
        The channels' names. A DataFrame with these columns may give them in any order.

    Notes
    -----
    A method's ``y`` is a (T,) or (T, N_y) array, nested list, Series or DataFrame, with NaN for a
    missing value. Pandas in gives DataFrames out. A list of arrays or DataFrames is several
    series, and gives a list of results, or one total.
    """

    A: Floats
    C: Floats
    Q: Floats
    R: Floats
    mean0: Floats
    cov0: Floats
    offset: Floats
    columns: tuple[str, ...] | None

    def __init__(
        self,
        A: ArrayLike,
        C: ArrayLike,
        Q: ArrayLike,
        R: ArrayLike,
        *,
        mean0: ArrayLike | None = None,
        cov0: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        columns: Iterable[Hashable] | None = None,
    ) -> None:
        A, C = np.atleast_1d(real_array("A", A)), real_array("C", C)
        n = len(A)
        m = len(C) if C.ndim > 1 else max(C.size // n, 1)
        vars(self).update(
            A=shaped("A", A, (n, n), "(N_x, N_x)"),
            C=shaped("C", C, (m, n), "(N_y, N_x)"),
            Q=covariance("Q", Q, n, "N_x"),
            R=covariance("R", R, m, "N_y"),
            mean0=shaped("mean0", np.zeros(n) if mean0 is None else mean0, (n,), "(N_x,)"),
            cov0=covariance("cov0", np.eye(n) if cov0 is None else cov0, n, "N_x"),
            offset=shaped("offset", np.zeros(m) if offset is None else offset, (m,), "(N_y,)"),
            columns=column_names(columns, m),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        LDS.__init__(self, **state)

    @property
    def n_x(self) -> int:
        """The dimension of the state."""
        return len(self.A)

    @property
    def n_y(self) -> int:
        """The dimension of an observation."""
        return len(self.C)

    @property
    def _parameters(self) -> Parameters:
        return Parameters(*(for_kernel(getattr(self, name)) for name in Parameters._fields))

    def sample(self, n: int, *, seed: int = 0) -> Floats:
        """Draw ``n`` observations, as an (n, N_y) array."""
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        y = sampling.sample(self._parameters, whole_number("n", n, 0), rng)
        y += self.offset
        return y

    def log_likelihood(self, y: Any) -> float:
        """The exact log-likelihood of the observed cells, in nats, summed."""
        p = self._parameters
        return sum(exact.log_likelihood(p, array, self.offset) for array in as_series(y).arrays)

    def _summary(self) -> tuple[str, dict[str, str]]:
        radius = np.abs(np.linalg.eigvals(self.A)).max()
        facts = {"N_x": str(self.n_x), "N_y": str(self.n_y), "spectral radius": f"{radius:.4g}"}
        if self.columns is not None:
            facts["columns"] = ", ".join(self.columns[:8]) + (", …" if self.n_y > 8 else "")
        return "LDS", facts
