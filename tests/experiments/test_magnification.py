from workbench import experiments


def test_kappa_bounds_and_predicts_the_error_in_the_operators():
    table = experiments.condition_against_error(seed=1)
    assert (table["operator_error"] <= table["bound"]).all()
    assert table[["kappa", "operator_error"]].corr(method="spearman").iloc[0, 1] > 0.7
    kappas = table.groupby("choice")["kappa"]
    assert kappas.max()["minimised"] < kappas.min()["random"]
