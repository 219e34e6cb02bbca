import pytest

from workbench import experiments


def test_the_toy_paths_end_at_the_reports_two_minima():
    ends = experiments.toy_search().groupby("method").last()[["x", "y", "value"]].round(2)
    assert ends.loc["os"].tolist() == [-4.12, 0.53, -6.76]
    assert ends.loc["gd"].tolist() == [-1.58, 2.88, -5.55]


def test_on_random_problems_gradient_descent_is_often_trapped_and_takes_longer():
    table = experiments.random_searches(dimensions=[10, 20], progress=False)
    assert table["error"].isna().all()
    search, descent = (table[table["method"] == method] for method in ("os", "gd"))
    assert (len(search), len(descent)) == (8, 24)
    assert (descent["excess"] > 0.01).mean() > 0.2
    assert descent["iterations"].mean() > search["iterations"].mean()


@pytest.mark.parametrize("settings", [{"size": "huge"}, {"dimensions": 5}, {"dimensions": [0]}])
def test_an_unknown_size_is_refused(settings):
    with pytest.raises(
        ValueError, match=r"must be|Give a list of at least one value for dimensions"
    ):
        experiments.random_searches(**settings)
