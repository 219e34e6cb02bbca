import numpy as np
import pytest

from workbench import lds
from workbench._common.generators import drain
from workbench.lds import fitting
from workbench.lds.em import stepper
from workbench.lds.em.quasi_newton import QuasiNewton
from workbench.lds.em.stopping import stop_reason

U = lds.random_inputs(6000, 1)
Y = lds.driven_system(4, 2, 1).sample(6000, inputs=U)


@pytest.mark.parametrize("limits", [{}, {"diagonal": ("Q",), "learn": ("A", "Q", "D", "offset")}])
def test_the_gradient_is_the_slope_of_the_exact_log_likelihood(limits):
    em = fitting.stepper(Y[:300], U[:300], n_x=3, **limits)
    finish, p = QuasiNewton(em.units, em.options.diagonal), em.parameters
    finish.observe(p, drain(em.expectation.sweep(p)))
    gradient, values = finish._gradient, []
    for sign in 1, -1:
        finish._step = sign * 1e-5 * gradient
        values.append(em.log_likelihood(finish.propose(p)) / 300)
    assert (values[0] - values[1]) / 2e-5 == pytest.approx(gradient @ gradient, rel=1e-4)


def test_the_finish_never_descends_and_keeps_the_constraints():
    finished = lds.fit(Y, inputs=U, n_x=4, init="random", diagonal="R", max_iter=120)
    assert finished.history["estimate"].diff().min() > -1e-3
    assert finished.model.R[0, 1] == 0


def test_the_finish_passes_squarem_where_em_crawls(monkeypatch):
    # Rounding decides which local maximum a single fit ends on, so several systems are fitted.
    series = [lds.random_system(6, 3, seed=seed).sample(6000) for seed in range(7)]
    finished = [lds.fit(y, n_x=8).history["log_likelihood"].max() for y in series]
    monkeypatch.setattr(stepper, "FINISH_FROM", np.inf)
    crawled = [lds.fit(y, n_x=8).history["log_likelihood"].max() for y in series]
    assert np.median(np.subtract(finished, crawled)) > 2


def test_a_fit_at_its_limit_says_whether_its_gain_still_matters():
    y = lds.LDS(0.9, 1, 1, 1).sample(500)
    assert "Raise max_iter" in lds.fit(Y, n_x=4, init="random", method="asos", max_iter=10).message
    assert "too little to matter" in lds.fit(y, n_x=1, tol=0, max_iter=50).message


def test_a_short_plateau_in_the_finish_is_not_called_convergence():
    em = fitting.stepper(Y, U, n_x=4)
    em.iteration = stepper.FINISH_FROM
    rule = {"max_iter": 500, "least_gain": 0.1, "window": em.window}
    climb = list(range(30))
    assert stop_reason(climb + [30] * 9, **rule) is None
    assert stop_reason(climb + [30] * 13, **rule) == "converged"


@pytest.mark.parametrize(("system", "start"), [(2, 0), (2, 3), (10, 5)])
def test_the_finish_does_not_trap_r_at_its_floor(system, start):
    truth = lds.oscillators(6, 2, seed=system)
    y = truth.sample(8000, seed=system)
    assert lds.fit(y, n_x=6, init="random", seed=start).log_likelihood > truth.log_likelihood(y)
