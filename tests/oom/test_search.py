import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from workbench import reference
from workbench.oom import Objective, gradient_descent, orthogonal_search, toy_objective
from workbench.oom.ec.search import final_values, slice_along_r

GLOBAL, LOCAL = ((-4.118716, 0.534645), -6.763616), ((-1.583770, 2.879957), -5.546726)
TOY = {"alpha": 1, "beta": 1, "G": [[4, 2], [2, 2]], "r": [1, 1], "u": [3.5, -2], "v": [3, 2]}


def random_objective(n, seed, length=1.0):
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((n, 2 * n))
    r, u, v = rng.standard_normal((3, n))
    return Objective(*rng.uniform(0.5, 2, 2), A @ A.T / n, length * r, u, v)


def test_the_toy_objective_is_the_printed_formula():
    x, y = points = np.random.default_rng(0).normal(size=(2, 50))
    s = 1 + x + y
    J = (2 * x**2 + 2 * x * y + y**2) / s**2 - (3 * x + 2 * y) / s + (x**2 + y**2) / 2
    assert_allclose(toy_objective()(points.T), J + 3.5 * x - 2 * y)
    assert toy_objective()([-3, 2]) == np.inf


def test_orthogonal_search_crosses_the_ridge_to_the_toys_global_minimum():
    steps = list(orthogonal_search(toy_objective(), start=(1, 2), tol=1e-13))
    path = [(1, 2), (-4.3948, 0.7229), (-4.1473, 0.5541), (-4.1218, 0.5368)]
    assert_allclose([step.point for step in steps[:4]], path, atol=5e-5)
    assert_allclose(steps[-1].point, GLOBAL[0], atol=2e-6)
    assert steps[-1].value == pytest.approx(GLOBAL[1], abs=1e-6)


def test_gradient_descent_stays_in_the_toys_local_minimum():
    *_, last = gradient_descent(toy_objective(), start=(1, 2), tol=1e-13)
    assert_allclose(last.point, LOCAL[0], atol=2e-6)
    assert last.value == pytest.approx(LOCAL[1], abs=1e-6)


def test_gradient_descent_moves_against_the_gradient_of_equation_4_16():
    J, start = random_objective(5, 0), np.full(5, 0.1)
    gradient = reference.objective_gradient(J, start)
    move = list(gradient_descent(J, start=start, max_iter=1))[1].point - start
    assert_allclose(move / np.linalg.norm(move), -gradient / np.linalg.norm(gradient), atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_each_half_step_is_the_references(seed):
    J, start = random_objective(4, seed), np.full(4, 0.3)
    steps = list(orthogonal_search(J, start=start, half_steps=True, tol=1e-15, max_iter=2))
    assert [step.move for step in steps] == ["start", "x", "y", "x", "y"]
    path = reference.orthogonal_search(J, start, iterations=2, half_steps=True)
    assert_allclose([step.point for step in steps], path, atol=1e-7)
    assert_allclose([step.value for step in steps], [reference.objective_value(J, d) for d in path])


@pytest.mark.parametrize("n", [1, 2, 7])
def test_the_search_never_rises_and_ends_where_bfgs_gains_nothing(n):
    J = random_objective(n, n)
    steps = list(orthogonal_search(J, tol=1e-12))
    values = [step.value for step in steps]
    assert_allclose(values, J([step.point for step in steps]))
    assert (np.diff(values) <= 0).all()
    assert minimize(J, steps[-1].point).fun > values[-1] - 1e-7


def test_the_rotated_search_visits_the_same_points():
    plain, rotated = (
        [step.point for step in orthogonal_search(random_objective(6, 1), rotated=r, max_iter=3)]
        for r in (False, True)
    )
    assert_allclose(rotated, plain, atol=1e-9)


def test_the_default_start_has_the_x_of_equation_4_15():
    J = random_objective(5, 2)
    assert_allclose(next(orthogonal_search(J)).point, reference.os_start(J), atol=1e-10)


@pytest.mark.parametrize("length", [0, 1e-80, 1e-12])
def test_a_vanishing_r_leaves_a_quadratic(length):
    J = random_objective(3, 3, length)
    *_, last = orthogonal_search(J, tol=1e-15)
    expected = np.linalg.solve(J.alpha * np.eye(3) + J.beta * J.G, J.v - J.u)
    assert_allclose(last.point, expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_the_slices_roots_are_numpys_roots_of_the_printed_quartic(seed):
    J, point = random_objective(3, seed), np.random.default_rng(seed).normal(size=3)
    roots = np.roots(reference.os_quartic(J, point))
    line = slice_along_r(J, point)
    assert_allclose(line.roots, np.sort(roots[roots.imag == 0].real), rtol=1e-8)
    assert_allclose(line.point_at(line.y), point)


def test_final_values_are_where_each_method_ends():
    starts = [(1, 2), (-4, 0), (-3, 2)]
    ends = {"os": [GLOBAL[1], GLOBAL[1], np.inf], "gd": [LOCAL[1], GLOBAL[1], np.inf]}
    for method, expected in ends.items():
        assert_allclose(final_values(toy_objective(), starts, method), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": 0}, "positive"),
        ({"G": [[1, 2], [0, 1]]}, "symmetric"),
        ({"G": [[1, 2], [2, 1]]}, "negative eigenvalue"),
        ({"G": [[1, 1], [1, 1]]}, "singular"),
        ({"r": [1, 2, 3]}, "shape"),
        ({"u": [np.nan, 0]}, "finite"),
    ],
)
def test_an_unusable_objective_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        Objective(**TOY | change)


@pytest.mark.parametrize("search", [orthogonal_search, gradient_descent])
def test_a_start_on_the_ridge_is_refused_before_the_first_step(search):
    with pytest.raises(ValueError, match="ridge"):
        search(toy_objective(), start=(-3, 2))
