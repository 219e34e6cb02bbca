"""One EM iteration at a time, by any method. Fitting and the race both drive this."""

import math
from copy import copy
from dataclasses import replace

import numpy as np

from workbench._common.arrays import Floats
from workbench._common.cancelling import checkpoint
from workbench._common.clock import compute_time
from workbench._common.interrupts import uninterrupted
from workbench._common.threads import one_blas_thread
from workbench.lds import learned
from workbench.lds.em.acceleration import Squarem
from workbench.lds.em.first_state import for_any_stretch
from workbench.lds.em.mstep import Indefinite, maximise
from workbench.lds.em.options import Options
from workbench.lds.em.quasi_newton import QuasiNewton
from workbench.lds.estep.expectation import Expectation
from workbench.lds.estep.plan import ADEQUATE
from workbench.lds.estep.statistics import Statistics
from workbench.lds.estep.steady import Breakdown
from workbench.lds.estep.stepping import Sweep
from workbench.lds.inference import kalman
from workbench.lds.model import LDS
from workbench.lds.parameters import Parameters
from workbench.lds.units import Units

# In nats a row: an estimate this far from the exact value calls for a more exact E-step.
DISAGREEMENT = 1e-5
# The iteration from which an automatic fit takes quasi-Newton steps, not SQUAREM's.
FINISH_FROM = 30
# On fewer cells, what SQUAREM leaves to gain is mostly noise, and is better left.
_FINISH_CELLS = 10_000
# SQUAREM gains in bursts, so its progress is judged over two of its cycles.
_SQUAREM_WINDOW = 6
# L-BFGS can creep for several steps while it learns the curvature, and then climb again.
_QUASI_NEWTON_WINDOW = 12
_INDEFINITE = "Q or R lost positive definiteness"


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
    moments
        That E-step's mean of E[r rᵀ], where r is the state and then the inputs.
    seconds
        This thread's compute time so far. It includes ASOS's precomputation, and no pause.
    """

    moments: Floats | None = None

    def __init__(
        self,
        units: Units,
        start: Parameters,
        options: Options,
        expectation: Expectation | None = None,
    ) -> None:
        self.units, self.options = units, options
        self.expectation = expectation or Expectation(units, options.method, options.k_lim)
        self._squarem = Squarem(units.learn, options.diagonal, units.data.floor)
        self._finish = QuasiNewton(units, options.diagonal)
        automatic = options.accelerate and options.method == "auto"
        large = units.data.rows * units.data.n_y >= _FINISH_CELLS
        self.finish_from = FINISH_FROM if automatic and large else math.inf
        self.iteration = 0
        self.seconds = 0.0
        self.floor_bound = False
        self.restart(start)

    def restart(self, p: Parameters) -> None:
        """Go on from ``p``."""
        self.parameters = self.evaluated = p
        self.estimate = math.nan
        self._squarem.forget()
        self._finish.forget()
        self._trying: Parameters | None = None
        self._work: Sweep | None = None

    def __copy__(self) -> "Stepper":
        """One that goes its own way from here. It starts an E-step that is under way again."""
        twin = object.__new__(Stepper)
        vars(twin).update(vars(self), _work=None)
        twin.expectation, twin._squarem = copy(self.expectation), copy(self._squarem)
        twin._finish = copy(self._finish)
        return twin

    @property
    def model(self) -> LDS:
        return self.model_of(self.with_start(self.parameters, self.moments))

    def with_start(self, p: Parameters, moments: Floats | None) -> Parameters:
        """``p`` with the start that the user gets. Without ``moments``, it stays as it is."""
        options, data = self.options, self.units.data
        if moments is None or "cov0" not in options.learn or self.keeps_start:
            return p
        # A simulation from the inputs sets out from mean0.
        keep_mean = "mean0" not in options.learn or bool(data.source.inputs)
        p = for_any_stretch(p, moments, data, keep_mean)
        return p._replace(cov0=np.diag(np.diag(p.cov0))) if "cov0" in options.diagonal else p

    def model_of(self, p: Parameters) -> LDS:
        """``p`` in the data's units, with a record of what was learned."""
        options, series = self.options, self.units.data.source
        names = options.learn if self.keeps_start else options.learn - {"mean0", "cov0"}
        record = learned.of_free_model(series, len(p.A), names, options.diagonal)
        return replace(self.units.model(p), learned=record)

    @property
    def keeps_start(self) -> bool:
        """Whether the user wrote down a model, and picked a method or what to learn."""
        options, inputs = self.options, bool(self.units.data.source.inputs)
        picked = options.method != "auto" or not options.learns_all(inputs)
        return picked and isinstance(options.init, LDS) and not options.init.learned

    @property
    def window(self) -> int:
        """The number of iterations over which progress is judged."""
        if self._finishing:
            return _QUASI_NEWTON_WINDOW
        return _SQUAREM_WINDOW if self.options.accelerate else 1

    def log_likelihood(self, p: Parameters | None = None) -> float:
        """The exact log-likelihood of ``p`` or ``parameters``, in the data's units. Not timed."""
        data = self.units.data
        p = self.parameters if p is None else p
        with one_blas_thread:
            return sum(kalman.log_likelihood(p, y) for y in data.series) + data.log_jacobian

    def step(self) -> None:
        """Do one whole iteration, with a checkpoint every few milliseconds."""
        checkpoint()
        while self.advance() is not None:
            checkpoint()

    def advance(self) -> float | None:
        """Work for a few milliseconds. Give the share done, or None if that ended the iteration.

        Raises `Failure`, and leaves ``parameters`` as they were, if the iteration cannot be done.
        """
        # A user's own E-step may never return, so Ctrl-C must reach it.
        return self._slice() if self.expectation.own else uninterrupted(self._slice)

    def _slice(self) -> float | None:
        began = compute_time()
        try:
            # Overflow is caught by the checks on what comes out.
            with one_blas_thread, np.errstate(all="ignore"):
                work, self._work = self._work or self._e_step(), None
                try:
                    done = next(work)
                except StopIteration as end:
                    return None if self._m_step(end.value) else 0.0
                self._work = work
                return done
        except (Breakdown, Indefinite) as error:
            if self._trying is not self.parameters:
                self._reject()
            elif not self.expectation.escalate():
                cause = _INDEFINITE if isinstance(error, Indefinite) else error
                told = f"In iteration {self.iteration + 1:,}, {cause}. {self.remedy()}"
                raise Failure(told) from error
            return 0.0
        finally:
            self.seconds += compute_time() - began

    def _e_step(self) -> Sweep:
        """Begin the E-step: at an accelerator's proposal if any, or else at ``parameters``."""
        if self._trying is None and self._finishing:
            self._trying = self._finish.propose(self.parameters)
        elif self._trying is None and self.options.accelerate:
            if not self.expectation.plan.has_lags_for():
                self._squarem.forget()
            self._trying = self._squarem.propose(self.parameters)
        self._trying = self._trying or self.parameters
        return self.expectation.sweep(self._trying, fall_back=self._trying is self.parameters)

    def _m_step(self, stats: Statistics) -> bool:
        """End the iteration, unless the E-step was at a proposal that is no gain."""
        p = self._trying
        assert p is not None
        estimate = stats.log_likelihood + self.units.data.log_jacobian
        if self.expectation.own:
            # Our filter scores a user's E-step, and the time for that is not counted.
            began, estimate = compute_time(), self.log_likelihood(p)
            self.seconds -= compute_time() - began
        if not math.isfinite(estimate):
            raise Breakdown("the log-likelihood is not finite")
        proposed = p is not self.parameters
        if proposed and not (estimate >= self.estimate and self.expectation.plan.has_lags_for()):
            self._reject()
            return False
        learn, diagonal, data = self.units.learn, self.options.diagonal, self.units.data
        self.parameters, self.floor_bound = maximise(
            stats, p, learn=learn, diagonal=diagonal, floor=data.floor, constant=data.constant
        )
        if self._finishing:
            self._finish.observe(p, stats)
        elif proposed:
            self._squarem.judge(accepted=True)
        self.evaluated, self.estimate, self._trying = p, estimate, None
        self.moments = stats.rr / stats.rows
        self.iteration += 1
        return True

    def _reject(self) -> None:
        self._squarem.judge(accepted=False)
        em = self.parameters
        self._trying = (self._finishing and self._finish.retreat(em)) or em

    @property
    def _finishing(self) -> bool:
        return self.iteration >= self.finish_from

    def remedy(self) -> str:
        """What the user can do about a numerical failure."""
        plan = self.expectation.plan
        if self.expectation.own:
            return "Compare your E-step's statistics with those of lds.e_step(model, y)."
        if plan.used == "em":
            return "Try a smaller n_x or another start."
        if plan.lags is None or plan.steady is None:
            if np.linalg.eigvalsh(self.parameters.R)[0] < 1000 * self.units.data.floor:
                return (
                    "The learned noise has all but vanished, as it does when a model overfits. "
                    "Use a smaller n_x, more data, or textbook EM."
                )
            return "Use method='auto', which then takes textbook EM."
        lags, wanted = plan.lags, plan.steady.lags_for(ADEQUATE)
        radius = f"ρ(H) = {plan.steady.radius:.4g}"
        if self.options.k_lim == "auto":
            return f"ASOS cannot serve {radius} with the {lags:,} lags it has. Use method='auto'."
        need = f", which needs about {wanted:,} lags" if wanted > lags else ""
        return f"k_lim = {lags:,} is too small for {radius}{need}. Raise it, or use k_lim='auto'."
