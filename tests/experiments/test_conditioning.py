import numpy as np
from numpy.testing import assert_allclose

from workbench import experiments
from workbench.experiments.kappa_growth import random_counts


def test_random_counts_sum_to_one_and_have_rank_m_without_noise():
    rng = np.random.default_rng(0)
    assert_allclose(random_counts(3, 12, 0.4, rng).sum(), 1)
    assert np.linalg.matrix_rank(random_counts(3, 12, 0.0, rng)) == 3


def test_cbc_ends_lower_than_the_pseudo_inverse_method_and_depends_less_on_its_start():
    table = experiments.minimizers(progress=False).set_index(["method", "seed"])
    assert table["error"].isna().all()
    for column in "kappa", "dmr":
        assert (table.loc["cbc", column] < table.loc["pseudo-inverse", column]).all()


def test_the_least_kappa_follows_the_reports_power_law():
    table = experiments.condition_growth(progress=False)
    m, ratio, gamma = (table[name].to_numpy() for name in ("m", "ratio", "gamma"))
    assert_allclose(np.log10(table["kappa"] / (gamma**0.7 * m**2.6 * ratio**1.1)), 0, atol=0.2)
    a, b, c = (table.attrs[name] for name in "abc")
    assert_allclose(table["kappa"], m**a * ratio**b * gamma**c * 10 ** table["residual"])
    assert_allclose(np.log([m, ratio, gamma]) @ table["residual"], 0, atol=1e-9)
