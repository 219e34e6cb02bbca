"""One EM iteration at a time, by any method. Fitting and the race both drive this."""

import math
import time
from collections.abc import Generator

import numpy as np

from workbench._common.interrupts import interrupt_afterwards
from workbench._common.threads import one_blas_thread
from workbench.lds.em.acceleration import Squarem
from workbench.lds.em.mstep import Indefinite, maximise
from workbench.lds.estep.expectation import Expectation
from workbench.lds.estep.steady import Breakdown
from workbench.lds.inference import kalman
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters
from workbench.lds.units import Units

# The least eigenvalue of a learned Q or R, in standardised units.
FLOOR = 1e-9


class Failure(ArithmeticError):
    """EM cannot go on. The message gives the cause and the remedy, for the user."""


class Stepper:
    """EM from ``start``. An iteration is one E-step and one M-step.

    With acceleration, a rejected extrapolation costs its iteration a second E-step.

    Attributes
    ----------
    parameters
        The latest M-step's result, in standardised units; ``model`` has it in the data's.
    evaluated, estimate
        The parameters of the latest accepted E-step, one step behind ``parameters``, and that
        E-step's own log-likelihood of them, in the data's units. ASOS's is not exact.
    seconds
        Compute time so far. It includes ASOS's precomputation, and no pause.
    """

    def __init__(
        self,
        units: Units,
        start: Parameters,
        expectation: Expectation,
        *,
        learn: frozenset[str],
        diagonal: frozenset[str],
        accelerate: bool,
    ) -> None:
        self.units, self.expectation = units, expectation
        self._learn, self._diagonal = learn, diagonal
        self._squarem = Squarem(learn, diagonal, FLOOR) if accelerate else None
        self.iteration = 0
        self.seconds = 0.0
        self.floor_bound = False
        self.restart(start)

    def restart(self, p: Parameters) -> None:
        """Go on from ``p``."""
        self.parameters = self.evaluated = p
        self.estimate = math.nan
        if self._squarem:
            self._squarem.forget()

    @property
    def model(self) -> LDS:
        return self.units.model(self.parameters)

    def log_likelihood(self, p: Parameters | None = None) -> float:
        """The exact log-likelihood of ``p`` or ``parameters``, in the data's units. Not timed."""
        data = self.units.data
        p = self.parameters if p is None else p
        with one_blas_thread:
            return sum(kalman.log_likelihood(p, y) for y in data.series) + data.log_jacobian

    def step(self) -> Generator[float, None, None]:
        """One iteration, yielding the fraction done whenever it can pause.

        Raises ``Failure``, and leaves ``parameters`` as they were, if it cannot be done.
        """
        work = self._iteration()
        while True:
            began = time.perf_counter()
            try:
                # Overflow is caught by the checks on what comes out.
                with interrupt_afterwards(), one_blas_thread, np.errstate(all="ignore"):
                    done = next(work, None)
            finally:
                self.seconds += time.perf_counter() - began
            if done is None:
                self.iteration += 1
                return
            yield done

    def _iteration(self) -> Generator[float, None, None]:
        squarem, expectation = self._squarem, self.expectation
        if squarem and not expectation.adequate:
            squarem.forget()
        if squarem and (proposal := squarem.propose(self.parameters)) is not None:
            accepted = yield from self._try(proposal)
            squarem.judge(accepted)
            if accepted:
                return
        while True:
            try:
                yield from self._update(self.parameters)
                return
            except (Breakdown, Indefinite) as error:
                if not expectation.escalate():
                    raise Failure(self._explain(error)) from error

    def _try(self, proposal: Parameters) -> Generator[float, None, bool]:
        try:
            return (yield from self._update(proposal, to_beat=self.estimate))
        except (Breakdown, Indefinite):
            return False

    def _update(self, p: Parameters, to_beat: float | None = None) -> Generator[float, None, bool]:
        stats = yield from self.expectation.sweep(p, fall_back=to_beat is None)
        estimate = stats.log_likelihood + self.units.data.log_jacobian
        if not math.isfinite(estimate):
            raise Breakdown("the log-likelihood is not finite")
        if to_beat is not None and not (estimate >= to_beat and self.expectation.adequate):
            return False
        self.parameters, self.floor_bound = maximise(
            stats, p, learn=self._learn, diagonal=self._diagonal, floor=FLOOR
        )
        self.evaluated, self.estimate = p, estimate
        return True

    def _explain(self, error: ArithmeticError) -> str:
        cause = "Q or R lost positive definiteness" if isinstance(error, Indefinite) else str(error)
        return f"In iteration {self.iteration + 1:,}, {cause}. {self.remedy()}"

    def remedy(self) -> str:
        """What the user can do about a numerical failure."""
        expectation = self.expectation
        if expectation.used == "em":
            return "Try a smaller n_x or another start."
        if expectation.lags is None or expectation.steady is None:
            if np.linalg.eigvalsh(self.parameters.R)[0] < 1000 * FLOOR:
                return (
                    "The learned noise has all but vanished, as it does when a model overfits. "
                    "Use a smaller n_x, more data, or textbook EM."
                )
            return "Use method='auto', which then takes textbook EM."
        lags, wanted = expectation.lags, expectation.lags_wanted()
        radius = f"ρ(H) = {expectation.steady.radius:.4g}"
        if expectation.k_lim == "auto":
            return f"ASOS cannot serve {radius} with the {lags:,} lags it has. Use method='auto'."
        need = f", which needs about {wanted:,} lags" if wanted > lags else ""
        return f"k_lim = {lags:,} is too small for {radius}{need}. Raise it, or use k_lim='auto'."
