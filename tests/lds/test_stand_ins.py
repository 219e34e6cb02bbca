"""What runs on the app's first start gives what the compiled kernels give."""

from copy import deepcopy

import numpy as np
import pytest

from workbench import lds
from workbench._common.meanwhile import _STAND_INS
from workbench.lds._linalg import doubling, matrices
from workbench.lds.inference import kalman, sampling
from workbench.lds.structural import periods

rng = np.random.default_rng(0)
M, N, TALL = 0.3 * rng.normal(size=(3, 3)), rng.normal(size=(3, 3)), rng.normal(size=(22, 3))
GAPPY = np.where(TALL > 1, np.nan, TALL).ravel()
ARGUMENTS = {
    matrices.zeros: [(2, 3)],
    matrices.identity: [(3,)],
    matrices.add_to: [(M, 0.7, N)],
    matrices.combine: [(0.2, M, -3.0, N)],
    matrices.transpose: [(TALL, np.zeros((3, 22)))],
    matrices.transposed: [(TALL,)],
    matrices.add_symmetric: [(M @ M.T, -0.5, N, np.zeros((3, 3)))],
    matrices.multiply: [(TALL, M, np.zeros((22, 3)))],
    matrices.inverse: [(N,)],
    matrices.recur: [(TALL, stride, M) for stride in (1, -1, 2, -2)],
    matrices.placed: [(M, 4, 0, TALL)],
    matrices.columns: [(TALL, 1, 3)],
    doubling.squares: [(M, 2), (M, 40)],
    doubling.each_transposed: [(np.array([M, N]),)],
    sampling._drive: [(M, N[0], TALL)],
    periods._fold: [(GAPPY, np.array([40, 45, 66]), np.array([2, 7, 30]), N[0], N[1])],
}
LOOPS = "forward", "backward_means", "backward_covariances"
SMALL = [each for each in _STAND_INS if ".lds." in each.__module__ and each.__name__ not in LOOPS]


def flat(*things):
    parts = [part for each in things for part in (each if isinstance(each, tuple) else [each])]
    return np.concatenate([np.ravel(part) for part in parts if part is not None])


@pytest.mark.parametrize("kernel", SMALL, ids=lambda kernel: kernel.__name__)
def test_a_stand_in_returns_and_writes_what_its_kernel_does(kernel):
    for arguments in ARGUMENTS.get(kernel, [(M, N)]):
        ours, theirs = deepcopy(arguments), deepcopy(arguments)
        got, expected = _STAND_INS[kernel](*ours), kernel(*theirs)
        if kernel is matrices.multiply:
            got = None
        np.testing.assert_allclose(flat(got, ours), flat(expected, theirs), atol=1e-12)


@pytest.mark.parametrize("case", ["plain", "short", "gaps", "inputs"])
def test_the_stand_ins_smooth_as_the_kernels_do(monkeypatch, case):
    model, given = lds.oscillators(4, 2), {}
    if case == "inputs":
        model = lds.LDS(model.A, model.C, model.Q, model.R, B=np.ones((4, 1)))
        given = {"inputs": np.sin(np.arange(900.0))[:, None]}
    y = lds.oscillators(4, 2).sample(30 if case == "short" else 900)
    if case == "gaps":
        y[400:403, 0] = np.nan

    def results():
        smoothed = model.smooth(y, **given)
        return flat(model.log_likelihood(y, **given), smoothed.mean, smoothed.cov, smoothed.cross)

    expected = results()
    after = lds.m_step(lds.e_step(model, y, **given)).A
    for name in LOOPS:
        monkeypatch.setattr(kalman, name, _STAND_INS[getattr(kalman, name)])
    np.testing.assert_allclose(results(), expected, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(lds.m_step(lds.e_step(model, y, **given)).A, after, atol=1e-9)
