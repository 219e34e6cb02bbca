from pytest import approx

from workbench import lds


def test_a_list_shares_each_fit_and_one_too_short_to_spare_its_rows_is_not_tested():
    y = [lds.oscillators(2, 1).sample(rows, seed=rows) for rows in (100, 20, 19)]
    table = lds.backtest(y, 10, origins=1, n_x=2, max_iter=5)
    model = lds.fit([y[0][:90], y[1][:10], y[2]], n_x=2, max_iter=5).model
    assert table["series"].unique().tolist() == [0, 1]
    for number, rows in table.groupby("series"):
        assert rows["actual"].to_numpy() == approx(y[number][-10:, 0])
        assert rows["forecast"].to_numpy() == approx(model.forecast(y[number][:-10], 10).mean[:, 0])
