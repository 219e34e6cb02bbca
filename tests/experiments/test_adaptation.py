from workbench import experiments


def test_accuracy_drops_at_the_switch_and_returns_only_with_forgetting():
    table = experiments.switching(progress=False)
    assert table["error"].isna().all()
    for (forgetting, _), run in table.groupby(["forgetting", "raw_time"]):
        gap = (run["source_accuracy"] - run["accuracy"]).set_axis(run["t"])
        assert gap.loc[500:980].mean() < 0.15
        assert gap.loc[1000:1040].mean() > 0.5
        assert (gap.loc[1600:].mean() < 0.15) == (forgetting < 1)
    runs = table[table["forgetting"] < 1].groupby("raw_time")["reconditioned"].sum()
    assert runs[True] > runs[False]
