"""The sufficient statistics that every E-step returns, and that the M-step reads."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench._common.arrays import Floats, for_kernel
from workbench._common.summary import Summarised
from workbench.lds.inference.kalman_kernels import impute
from workbench.lds.model import LDS
from workbench.lds.observations import as_series
from workbench.lds.validation import shaped


@dataclass(frozen=True, eq=False, repr=False)
class Statistics(Summarised):
    """What an E-step hands to the M-step: expected products, summed over rows and series.

    The M-step is two regressions, of x_{t+1} and of y_t, on r_t = [x_t; u_t; 1]: the state, any
    inputs, and a constant for the offset. Statistics of several series add with ``+``. Make them
    with `from_states` or `lds.e_step`.

    Parameters
    ----------
    rr, x1r, yr, yy : arrays
        Σ E[r_t r_tᵀ], Σ E[x_{t+1} r_tᵀ], Σ E[y_t r_tᵀ] and Σ E[y_t y_tᵀ]. Their blocks for the
        state alone are `xx`, `x1x` and `yx`.
    first_mean, first, last : arrays
        E[x_1], E[x_1 x_1ᵀ] and E[r_T r_Tᵀ], summed over the series.
    rows, series : int
        How many of each are in the sums.
    log_likelihood : float
        That of the model behind the expectations; NaN if the E-step does not give it.
    centre : (N_y,) array, optional
        What was taken from y before it was multiplied: its column means. Without that, data far
        from zero would lose their digits.
    names : pair of tuples, optional
        The names of y's columns and of the inputs.
    """

    rr: Floats
    x1r: Floats
    yr: Floats
    yy: Floats
    first_mean: Floats
    first: Floats
    last: Floats
    rows: int
    series: int
    log_likelihood: float
    centre: Floats | float = 0.0
    names: tuple[tuple[Hashable, ...] | None, ...] = (None, None)

    @classmethod
    def from_states(
        cls,
        y: Any,
        mean: ArrayLike,
        cov: ArrayLike,
        cross: ArrayLike,
        *,
        inputs: Any = None,
        model: LDS | None = None,
    ) -> "Statistics":
        """The statistics of one series, from what a smoother says about its states.

        Parameters
        ----------
        y : (T,) or (T, N_y) array or DataFrame
            The series, as it is: do not subtract the offset.
        mean : (T, N_x) array
            E[x_t], given all rows.
        cov : (T, N_x, N_x) array
            Cov[x_t], given all rows.
        cross : (T − 1, N_x, N_x) array
            Cov[x_{t+1}, x_t], given all rows. The later state comes first.
        inputs : (T, N_u) array or DataFrame, optional
        model : LDS, optional
            The smoother's model. It is needed only if ``y`` has missing cells.

        Returns
        -------
        Statistics

        Examples
        --------
        >>> from workbench import lds
        >>> def mine(model, y):
        ...     states = model.smooth(y)
        ...     return lds.Statistics.from_states(y, states.mean, states.cov, states.cross)
        >>> y = lds.oscillators(2, 1).sample(200)
        >>> lds.fit(y, n_x=2, method=mine, max_iter=3).method
        'mine'
        """
        series = as_series(y, inputs, stepwise=True)
        if series.several:
            raise ValueError("from_states takes one series. Add the statistics of several with +.")
        T, n = series.rows, np.shape(cov)[1] if np.ndim(cov) > 1 else 1
        s = for_kernel(shaped("mean", mean, (T, n), "(T, N_x)"))
        V = for_kernel(shaped("cov", cov, (T, n, n), "(T, N_x, N_x)"))
        V1 = shaped("cross", cross, (T - 1, n, n), "(T − 1, N_x, N_x)") if T > 1 else V[:0]
        u = series.inputs.arrays[0] if series.inputs else np.empty((T, 0))
        r, values = np.c_[s, u, np.ones(T)], for_kernel(series.arrays[0])
        yx, yy = np.zeros((series.n_y, n)), np.zeros((series.n_y, series.n_y))
        if series.has_gaps:
            if model is None:
                raise ValueError("The series has missing cells, so from_states needs model=.")
            p, _, offset = model._problems(series)[0]
            known = u @ p.D.T + offset
            impute(p.C, p.R, s, V, values := for_kernel(values - known), yx, yy)
            values += known
        centre = values.mean(axis=0)
        e, first = values - centre, np.outer(s[0], s[0])
        products = r.T @ r, s[1:].T @ r[:-1], e.T @ r, e.T @ e + yy
        ends = s[0], first, np.outer(r[-1], r[-1])
        stats = cls(*products, *ends, T, 1, math.nan, centre, series.names)
        stats.yr[:, :n] += yx
        return stats._with_covariances(V.sum(axis=0), V1.sum(axis=0), V[0], V[-1])

    @property
    def xx(self) -> Floats:
        """Σ E[x_t x_tᵀ], over all rows."""
        return self.rr[: len(self.first), : len(self.first)]

    @property
    def x1x(self) -> Floats:
        """Σ E[x_{t+1} x_tᵀ]."""
        return self.x1r[:, : len(self.first)]

    @property
    def yx(self) -> Floats:
        """Σ E[(y_t − centre) x_tᵀ]."""
        return self.yr[:, : len(self.first)]

    def __add__(self, other: "Statistics") -> "Statistics":
        if np.any(shift := other.centre - self.centre):
            other = other._mapped(np.eye(len(self.rr)), np.ones(len(self.yy)), shift)
        return replace(self, **{key: vars(self)[key] + vars(other)[key] for key in _SUMS})

    def __radd__(self, zero: int) -> "Statistics":
        return self if zero == 0 else NotImplemented

    def __sub__(self, other: "Statistics") -> "Statistics":
        return self + replace(other, **{key: -vars(other)[key] for key in _SUMS})

    def _with_covariances(
        self, xx: Floats, x1x: Floats, first: Floats, last: Floats
    ) -> "Statistics":
        """Turn products of means into expected products, in place, by adding summed covariances."""
        n = len(first)
        self.rr[:n, :n] += xx
        self.x1r[:, :n] += x1x
        self.first[:] += first
        self.last[:n, :n] += last
        return self

    def _mapped(self, M: Floats, y_scale: Floats, y_shift: Floats | float) -> "Statistics":
        """The statistics in other units: of M r, and of y_scale · y + y_shift.

        The last entry of r must be the constant. M may scale and shift the state, but must not
        mix the inputs into it.
        """
        n, m = len(self.first), len(self.yy)
        Y = np.c_[np.zeros((m, len(self.rr) - 1)), np.zeros(m) + y_shift, np.diag(y_scale)]
        both = np.block([[self.rr, self.yr.T], [self.yr, self.yy]])
        x1r = M[:n, :n] @ self.x1r + np.outer(M[:n, -1], (self.rr - self.last)[-1])
        X = np.c_[M[:n, :n], M[:n, -1]]
        first = np.block([[self.first, self.first_mean[:, None]], [self.first_mean, self.series]])
        return replace(
            self,
            rr=M @ self.rr @ M.T,
            x1r=x1r @ M.T,
            yr=Y @ both[:, : len(self.rr)] @ M.T,
            yy=Y @ both @ Y.T,
            first_mean=X @ first[-1],
            first=X @ first @ X.T,
            last=M @ self.last @ M.T,
            centre=0.0,
        )

    def _summary(self) -> tuple[str, dict[str, str]]:
        sizes = {"N_x": len(self.first), "N_y": len(self.yy), "rows": self.rows}
        return "Statistics", {name: f"{size:,}" for name, size in sizes.items()}


_SUMS = [field.name for field in fields(Statistics) if field.name not in ("centre", "names")]
