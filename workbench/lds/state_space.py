"""A linear system by itself: its matrices, how it moves and responds, and what it generates."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from workbench._common.arrays import Floats, for_kernel
from workbench._common.checks import affordable_count, whole_number
from workbench._common.summary import Summarised
from workbench.lds.anatomy import Anatomy
from workbench.lds.inference import (
    frequency,
    sampling,
)
from workbench.lds.inference.adapting import Adapting
from workbench.lds.inference.season import Season
from workbench.lds.learned import Learned
from workbench.lds.observations import SeriesSet, as_inputs, in_time_order
from workbench.lds.parameters import Parameters
from workbench.lds.results import labelled
from workbench.lds.validation import (
    column_names,
    covariance,
    input_matrices,
    input_order,
    real_array,
    shaped,
    time_step,
)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class StateSpace(Summarised):
    """The half of `LDS` that needs no observations. `LDS` documents the arguments."""

    A: Floats
    C: Floats
    Q: Floats
    R: Floats
    mean0: Floats
    cov0: Floats
    offset: Floats
    columns: tuple[str, ...] | None
    B: Floats | None
    D: Floats | None
    input_columns: tuple[str, ...] | None
    learned: Learned | None
    season: Season | None
    anatomy: Anatomy | None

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
        B: ArrayLike | None = None,
        D: ArrayLike | None = None,
        input_columns: Iterable[Hashable] | None = None,
        learned: Iterable[Any] | None = None,
        season: Season | None = None,
        anatomy: Iterable[Any] | None = None,
    ) -> None:
        A, C = np.atleast_1d(real_array("A", A)), real_array("C", C)
        n = len(A)
        m = len(C) if C.ndim > 1 else max(C.size // n, 1)
        B, D = input_matrices(B, D, n, m)
        n_u = 0 if B is None else B.shape[1]
        vars(self).update(
            A=shaped("A", A, (n, n), "(N_x, N_x)"),
            C=shaped("C", C, (m, n), "(N_y, N_x)"),
            Q=covariance("Q", Q, n, "N_x"),
            R=covariance("R", R, m, "N_y"),
            mean0=shaped("mean0", np.zeros(n) if mean0 is None else mean0, (n,), "(N_x,)"),
            cov0=covariance("cov0", np.eye(n) if cov0 is None else cov0, n, "N_x"),
            offset=shaped("offset", np.zeros(m) if offset is None else offset, (m,), "(N_y,)"),
            columns=column_names("columns", columns, m, "row of C"),
            B=B,
            D=D,
            input_columns=column_names("input_columns", input_columns, n_u, "column of B"),
            learned=None if learned is None else Learned(*learned),
            season=season,
            anatomy=None if anatomy is None else Anatomy.of(anatomy),
        )
        if season and any(table.shape[1:] != (m + n_u,) for table in season.tables):
            raise ValueError(f"The season must have {m + n_u} columns: the channels and inputs.")

    def __setstate__(self, state: dict[str, Any]) -> None:
        StateSpace.__init__(self, **state)

    @property
    def n_x(self) -> int:
        """The dimension of the state."""
        return len(self.A)

    @property
    def n_y(self) -> int:
        """The dimension of an observation."""
        return len(self.C)

    @property
    def n_u(self) -> int:
        """The number of inputs."""
        return 0 if self.B is None else self.B.shape[1]

    @property
    def _parameters(self) -> Parameters:
        none = {} if self.n_u else {"B": np.empty((self.n_x, 0)), "D": np.empty((self.n_y, 0))}
        return Parameters(*(for_kernel((vars(self) | none)[name]) for name in Parameters._fields))

    def sample(self, n: int, *, seed: int = 0, inputs: Any = None, states: bool = False) -> Any:
        """Draw a series from the model, and if asked the true states behind it.

        Parameters
        ----------
        n : int
            The number of rows.
        seed : int
            The same seed gives the same series, with or without its states.
        inputs : (n, N_u) array or DataFrame, optional
        states : bool

        Returns
        -------
        (n, N_y) array, or that and the (n, N_x) array of states
        """
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        n = affordable_count("n", n, 0, 8 * (self.n_y + self.n_x * bool(states)))
        given = None if inputs is None else as_inputs(inputs)
        p = self._for_inputs(given)
        if given and (given.several or given.rows != n):
            raise ValueError(f"Give one series of inputs with {n:,} rows, not {given.rows:,}.")
        u = given.arrays[0] if given else np.empty((n, 0))
        x = np.empty((n, self.n_x)) if states else None
        y = self._generated(p, u, given, given and given.indexes[0], rng, x)
        return (y, x) if states else y

    def spectrum(self, frequencies: ArrayLike | None = None) -> pd.DataFrame:
        """Each channel's power spectral density. It leaves out what any inputs add.

        It is one-sided, like `scipy.signal.welch`'s: its integral from 0 to 0.5 is the variance.

        Parameters
        ----------
        frequencies : array, optional
            In cycles a row. By default, the 512 even steps up to 0.5.

        Returns
        -------
        DataFrame
            A column for each channel, indexed by frequency.
        """
        index = _frequencies(frequencies)
        density = frequency.power(self._parameters, index.to_numpy())
        return pd.DataFrame(density, index, self.columns)

    def modes(self, dt: Any = None) -> pd.DataFrame:
        """The ways in which the state rings and decays: A's eigenvalues.

        Parameters
        ----------
        dt : float or Timedelta, optional
            The time between rows. Without it, times are in rows; with a Timedelta, in seconds.

        Returns
        -------
        DataFrame
            ``eigenvalue``, ``frequency`` (cycles a unit of time), ``period``, ``damping`` and
            ``time_constant``, in which the mode decays by a factor of e. A conjugate pair is one
            row, and the slowest to decay comes first. A damping ratio of 0 rings for ever, 1
            decays without oscillating, and below 0 grows. A season of the clock has a row for each
            period, and the states of a dead time have none.
        """
        return frequency.modes(self._dynamics, time_step(dt))

    def simulate(self, inputs: Any) -> Any:
        """The outputs that the inputs alone would give: from ``mean0``, and with no noise.

        Parameters
        ----------
        inputs : (T, N_u) array or DataFrame, or a list of them

        Returns
        -------
        (T, N_y) array or DataFrame
        """
        u = in_time_order(as_inputs(inputs))
        p = self._for_inputs(u)
        p, rng = p._replace(Q=0 * p.Q, R=0 * p.R, cov0=0 * p.cov0), np.random.default_rng(0)
        blanks = [np.broadcast_to(np.nan, (len(values), 1)) for values in u.arrays]
        grid, results = SeriesSet(blanks, None, u.indexes, u.several, True, u).regular(), []
        for i, values in enumerate(grid.inputs.arrays if grid.inputs else ()):
            y = self._generated(p, values, u, grid.indexes[i], rng)
            results.append(labelled(y[grid.given_rows(i)], u.indexes[i], self.columns))
        return results if u.several else results[0]

    def impulse_response(self, steps: int) -> Floats:
        """How each output answers a unit pulse in each input: D, CB, CAB, CA²B, …

        Parameters
        ----------
        steps : int
            How many rows to follow it for.

        Returns
        -------
        (steps, N_y, N_u) array
        """
        p = self._driven()
        steps = affordable_count("steps", steps, 1, 2 * p.D.nbytes)
        response, reach = np.empty((steps, *p.D.shape)), p.B
        response[0] = p.D
        for k in range(1, steps):
            response[k], reach = p.C @ reach, p.A @ reach
        return response

    def step_response(self, steps: int) -> Floats:
        """How each output answers a lasting rise of 1 in each input.

        Parameters
        ----------
        steps : int
            How many rows to follow it for.

        Returns
        -------
        (steps, N_y, N_u) array
        """
        return self.impulse_response(steps).cumsum(axis=0)

    def frequency_response(self, frequencies: ArrayLike | None = None) -> pd.DataFrame:
        """The gain and phase from each input to each output: C (e^{2πif} I − A)⁻¹ B + D.

        Parameters
        ----------
        frequencies : array, optional
            In cycles a row. By default, the 512 even steps up to 0.5.

        Returns
        -------
        DataFrame
            Complex numbers, indexed by frequency, with a column for each (output, input).
        """
        index = _frequencies(frequencies)
        response = frequency.transfer(self._driven(), index.to_numpy()).reshape(len(index), -1)
        names = [self.columns or range(self.n_y), self.input_columns or range(self.n_u)]
        pairs = pd.MultiIndex.from_product(names, names=["output", "input"])
        return pd.DataFrame(response, index, pairs)

    def to_scipy(self, dt: float = 1) -> Any:
        """A, B, C and D as a discrete system. The noise, ``mean0`` and the offset are left out.

        Parameters
        ----------
        dt : float
            The time between rows.

        Returns
        -------
        scipy.signal.StateSpace
        """
        from scipy.signal import StateSpace  # It takes most of a second to import.

        p = self._driven()
        return StateSpace(p.A, p.B, p.C, p.D, dt=time_step(dt))

    @property
    def _radius(self) -> float:
        return float(np.abs(np.linalg.eigvals(self.A)).max())

    @property
    def _dynamics(self) -> Floats:
        """A matrix whose eigenvalues are the model's modes."""
        n = self.anatomy.n_x if self.anatomy else self.n_x
        angles = 2 * np.pi / np.array(self.season.periods if self.season else ())
        turns = ([[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]] for a in angles)
        return block_diag(self.A[:n, :n], *turns)

    def _generated(
        self,
        p: Parameters,
        u: Floats,
        inputs: SeriesSet | None,
        index: Any,
        rng: Any,
        hidden: Floats | None = None,
    ) -> Floats:
        """A series drawn from ``p``, with the season. ``u`` has the columns of ``inputs``."""
        if self.season is None:
            y = sampling.sample(p, u, rng, hidden)
            y += self.offset
            return y
        m = self.n_y
        season = self._season_for(list(range(m)), inputs)
        z, adapting = np.c_[np.full((len(u), m), np.nan), u], Adapting(season)
        positions = season.positions(z, index)
        y = sampling.sample(p, u - adapting.read(z, positions)[:, m:], rng, hidden) + self.offset
        return y + adapting.read(np.c_[y, np.nan * u], positions, True)[:, :m]

    def _season_order(self, channels: list[int], inputs: SeriesSet | None) -> list[int]:
        return channels + [self.n_y + j for j in input_order(self.n_u, self.input_columns, inputs)]

    def _season_for(self, channels: list[int], inputs: SeriesSet | None) -> Any:
        return self.season and self.season.of(self._season_order(channels, inputs))

    def _driven(self) -> Parameters:
        if not self.n_u:
            raise ValueError("This model has no inputs. Fit one with inputs=, or give it B or D.")
        return self._parameters

    def _for_inputs(self, inputs: SeriesSet | None) -> Parameters:
        order, p = input_order(self.n_u, self.input_columns, inputs), self._parameters
        return p._replace(B=for_kernel(p.B[:, order]), D=for_kernel(p.D[:, order]))

    def _summary(self) -> tuple[str, dict[str, str]]:
        facts = {"N_x": str(self.n_x), "N_y": str(self.n_y)}
        facts |= {"N_u": str(self.n_u)} if self.n_u else {}
        facts["spectral radius"] = f"{self._radius:.4g}"
        if self.season:
            facts["periods"] = ", ".join(f"{p:g}" for p in self.season.periods)
        for title, names in ("columns", self.columns), ("inputs", self.input_columns):
            if names is not None:
                facts[title] = ", ".join(names[:8]) + (", …" if len(names) > 8 else "")
        return "LDS", facts


def _frequencies(frequencies: ArrayLike | None) -> pd.Index:
    if frequencies is None:
        frequencies = np.arange(1, 513) / 1024
    return pd.Index(real_array("frequencies", frequencies).ravel(), name="frequency")
