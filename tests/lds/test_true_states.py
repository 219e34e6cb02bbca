"""A sample's true states, and a learned model in the true one's basis."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from workbench import lds, oom


def in_basis(model, M):
    inverse, B = np.linalg.inv(M), M @ model.B if model.n_u else None
    moved = {"A": M @ model.A @ inverse, "C": model.C @ inverse, "Q": M @ model.Q @ M.T}
    return replace(model, **moved, B=B, mean0=M @ model.mean0, cov0=M @ model.cov0 @ M.T)


def test_the_states_come_with_the_same_series_and_leave_just_the_models_noises():
    model = replace(lds.driven_system(3, 2, 1), offset=[5, -5], D=[[1], [2]])
    u = lds.random_inputs(120_000, 1)
    y, x = model.sample(len(u), seed=4, inputs=u, states=True)
    assert_array_equal(y, model.sample(len(u), seed=4, inputs=u))
    stirred = x[1:] - x[:-1] @ model.A.T - u[:-1] @ model.B.T
    measured = y - x @ model.C.T - u @ model.D.T - model.offset
    for noise, cov in (stirred, model.Q), (measured, model.R):
        assert_allclose(noise.T @ noise / len(noise), cov, atol=0.02 * cov.max())


def test_a_noiseless_systems_states_are_the_powers_of_a():
    model = lds.LDS(A=0.5, C=3, Q=0, R=0, mean0=8, cov0=0)
    y, x = model.sample(4, states=True)
    assert x.tolist() == [[8], [4], [2], [1]] and y.tolist() == [[24], [12], [6], [3]]
    assert [each.shape for each in model.sample(0, states=True)] == [(0, 1), (0, 1)]


@pytest.mark.parametrize(
    "true", [lds.oscillators(4, 1), lds.driven_system(4, 2, 2), lds.moving_target()]
)
def test_aligned_undoes_a_change_of_basis(true):
    M = np.random.default_rng(0).normal(size=(4, 4)) * [[1e-3], [1], [1], [1e3]]
    found = in_basis(true, M).aligned(true)
    for name in "A", "C", "Q", "R", "mean0", "cov0", *["B"] * bool(true.n_u):
        assert_allclose(getattr(found, name), getattr(true, name), atol=1e-6)


def test_a_learned_model_stays_the_same_process_and_nears_the_true_matrices():
    true = lds.oscillators(4, 2, radius=0.9)
    y = true.sample(20_000, seed=1)
    learned = lds.fit(y, n_x=4, progress=False).model
    found = learned.aligned(true)
    assert found.log_likelihood(y) == pytest.approx(learned.log_likelihood(y), abs=1e-5)
    assert np.abs(learned.A - true.A).max() > 0.3
    assert_allclose(found.A, true.A, atol=0.04)
    assert_allclose(found.C, true.C, atol=0.04)


def test_aligned_matches_channels_by_name():
    true = replace(lds.oscillators(2, 2), columns=("a", "b"))
    swapped = replace(in_basis(true, np.diag([2, 3])), columns=("b", "a"))
    assert_allclose(replace(swapped, C=swapped.C[::-1]).aligned(true).C, true.C[::-1])


@pytest.mark.parametrize(
    ("true", "cause"),
    [
        (lds.oscillators(3, 1), "of one size"),
        (oom.probability_clock(), "another LDS"),
        (lds.LDS(np.diag([0.5, 0.8]), [[1, 0]], np.eye(2), 1), "does not reveal"),
        (lds.LDS(np.diag([0.5, 1.1]), [[1, 1]], np.eye(2), 1), "grows without bound"),
    ],
)
def test_models_that_no_basis_links_are_refused(true, cause):
    with pytest.raises(ValueError, match=cause):
        lds.oscillators(2, 1).aligned(true)
