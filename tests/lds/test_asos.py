"""The fast E-steps, against the slides' recursions and the textbook smoother."""

import functools
import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose

from workbench import lds, reference
from workbench._common.generators import drain
from workbench.lds import fitting
from workbench.lds.estep import asos, exact, gaps, lagged, patches, smoother
from workbench.lds.estep.steady import steady_state

SOURCE = lds.oscillators(4, 2, radius=0.95)
P = SOURCE._parameters._replace(mean0=np.arange(4.0), cov0=3 * np.eye(4))


def data(*lengths):
    """Off centre, so that the model is wrong for them and ASOS's approximations matter."""
    return [SOURCE.sample(T, seed=seed) + 0.3 for seed, T in enumerate(lengths)]


def textbook(p, series):
    return functools.reduce(operator.add, (drain(exact.sweep(p, y)) for y in series))


def by_asos(p, series, L, stored=0):
    products = asos.gather(series, drain(lagged.lagged_products(series, max(L, stored))))
    return asos.statistics(p, steady_state(p), products, L)


def error(ours, expected):
    """The largest relative error in any statistic."""
    pairs = ((vars(ours)[key], vars(expected)[key]) for key in vars(ours).keys() - {"names"})
    return max(np.abs(a - b).max() / max(np.abs(b).max(), 1e-3) for a, b in pairs)


@pytest.mark.parametrize("L", [1, 2, 5, 12])
def test_the_fast_form_equals_the_slides_recursions_even_where_both_are_far_off(L):
    (y,) = data(400)
    p = P._replace(cov0=reference.steady_state(P).Sigma)
    ours, slides = (
        by_asos(p, [y], L),
        reference.exact_edges(p, y, reference.asos_e_step(p, y, L), 400),
    )
    assert np.abs(ours.xx - reference.e_step(p, y).xx).max() > 1e-2
    for name, expected in slides._asdict().items():
        assert_allclose(getattr(ours, name), expected, atol=1e-6, err_msg=name)


def test_the_steady_state_smoother_is_the_slides_with_exact_edges():
    (y,) = data(600)
    ours = drain(smoother.sweep(P, steady_state(P), [y]))
    slides = reference.exact_edges(P, y, reference.steady_e_step(P, y), 200)
    for name, expected in slides._asdict().items():
        assert_allclose(getattr(ours, name), expected, atol=1e-8, err_msg=name)


@pytest.mark.parametrize("lengths", [(2000,), (900, 230, 900)])
def test_asos_error_falls_geometrically_in_k_lim_to_1e_10(lengths):
    series = data(*lengths)
    expected, radius = textbook(P, series), reference.steady_state(P).radius
    errors = {L: error(by_asos(P, series, L), expected) for L in (10, 20, 40, 60, 100)}
    assert all(errors[L] < 2 * L * radius**L for L in (10, 20, 40, 60))
    assert errors[10] > 1e-4
    assert errors[100] < 1e-10


def test_spare_lags_in_the_products_change_nothing():
    series = data(700, 500)
    assert error(by_asos(P, series, 15, stored=200), by_asos(P, series, 15)) < 1e-12


@pytest.mark.parametrize("lengths", [(1,), (2,), (7,), (40,), (20_000,), (30, 300, 30, 5, 200)])
def test_the_steady_state_smoother_is_exact_at_any_length(lengths):
    series = data(*lengths)
    assert error(drain(smoother.sweep(P, steady_state(P), series)), textbook(P, series)) < 1e-10


@pytest.mark.parametrize(
    "model",
    [
        lds.LDS(1, 1, 1e-8, 1, cov0=1e4),
        lds.LDS([[1, 1], [0, 1]], [[1, 0]], np.diag([0, 1e-3]), 1),
        lds.LDS(1.02, 1, 0.1, 1, cov0=0),
        lds.LDS(0, 1, 1, 1),
    ],
    ids=["long memory", "singular Q", "unstable, start known", "no memory"],
)
def test_the_edges_stay_exact_for_awkward_models(model):
    p, series = model._parameters, [np.random.default_rng(0).standard_normal((300, 1)) + 1]
    assert error(drain(smoother.sweep(p, steady_state(p), series)), textbook(p, series)) < 1e-8


def test_many_series_of_one_length_are_smoothed_across_blocks():
    series = data(*[150] * 70)
    assert error(drain(smoother.sweep(P, steady_state(P), series)), textbook(P, series)) < 1e-10


@pytest.mark.parametrize("model", [P, P._replace(Q=np.full((4, 4), 0.1), R=0.01 * P.R)])
def test_patches_around_gaps_give_the_textbook_statistics(model):
    (y,) = data(12_000)
    y[[0, 2000, 2100, -1], 1] = y[4000:4040] = y[6000:7500] = y[9000, 0] = np.nan
    ss = steady_state(model)
    windows = gaps.Gaps(y).windows(ss.memory)
    assert len(windows) == 6
    total = drain(smoother.sweep(model, ss, [gaps.filled(y)]))
    total += drain(patches.sweep(model, ss, y, windows))
    assert error(total, textbook(model, [y])) < 1e-10


@pytest.mark.parametrize(("k_lim", "bound"), [("auto", 1e-9), (600, 1e-10)])
@pytest.mark.parametrize("n_u", [0, 2])
def test_asos_serves_a_long_series_with_few_gaps(n_u, k_lim, bound):
    source = lds.driven_system(4, 2, 2) if n_u else lds.oscillators(4, 2)
    u = [lds.random_inputs(T, 2, seed=T) if n_u else None for T in (30_000, 9_000, 40)]
    y = [source.sample(T, inputs=v, seed=T) for T, v in zip((30_000, 9_000, 40), u, strict=True)]
    y[0][[0, 7000, 7020, -1], 1] = y[0][20_000:20_050] = y[2][::3] = np.nan
    fast, slow = (
        fitting.stepper(y, u if n_u else None, init=source, **method)
        for method in ({"k_lim": k_lim}, {"method": "em"})
    )
    found, expected = (drain(em.expectation.sweep(em.parameters)) for em in (fast, slow))
    assert fast.expectation.plan.by_asos == 2
    assert error(found, expected) < bound


@pytest.mark.parametrize("lags", [0, 3, 30, 400])
def test_chunked_lagged_products_equal_their_definition(lags, monkeypatch):
    monkeypatch.setattr(lagged, "CHUNK_NUMBERS", 700)
    series = data(3001, 50, 1)
    expected = [sum(reference.lagged_product(y, y, k) for y in series) for k in range(lags + 1)]
    assert_allclose(drain(lagged.lagged_products(series, lags)), expected, atol=1e-9)
