import os
import signal

import joblib
import numpy as np
import pandas as pd
import pytest

from workbench.experiments import sweep

GRID = {"n": [3, 40], "scale": [1.0, 2.0]}


@pytest.fixture
def spectral_norm():
    # Nested, so that workers are sent its code and need not import this file.
    def cell(n, scale, seed):
        matrix = scale * np.random.default_rng(seed).normal(size=(n, n))
        return {"norm": np.linalg.norm(matrix, 2)}

    return cell


def test_rows_follow_the_grid_with_seeds_innermost():
    table = sweep(lambda a, b, seed: {"sum": a + seed}, {"a": [10, 20], "b": ["x"]}, seeds=[1, 2])
    assert list(table) == ["a", "b", "seed", "sum", "error"]
    assert table["sum"].tolist() == [11, 12, 21, 22]
    assert table["error"].isna().all()


def test_a_list_of_dicts_gives_several_rows_a_cell():
    table = sweep(lambda n, seed: [{"step": k} for k in range(n)], {"n": [1, 2]})
    assert table[["n", "step"]].to_numpy().tolist() == [[1, 0], [2, 0], [2, 1]]


def test_results_do_not_depend_on_the_number_of_workers(spectral_norm):
    alone, shared = (sweep(spectral_norm, GRID, seeds=range(3), jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(alone, shared, check_exact=True)


def test_a_cell_that_changes_its_arguments_does_not_disturb_the_next():
    table = sweep(lambda items, seed: {"last": items.pop()}, {"items": [[1, 2]]}, seeds=range(3))
    assert table["last"].tolist() == [2, 2, 2]


def test_a_failed_cell_keeps_its_row_and_the_others():
    with pytest.warns(UserWarning, match="1 of 3 cells failed"):
        table = sweep(lambda a, seed: {"inverse": 1 / a}, {"a": [1, 0, 2]})
    np.testing.assert_array_equal(table["inverse"], [1, np.nan, 0.5])
    assert table["error"][1].startswith("ZeroDivisionError")


def test_a_cell_that_kills_its_worker_fails_alone():
    with pytest.warns(UserWarning, match="1 of 4 cells failed"):
        table = sweep(lambda a, seed: {"b": a or os._exit(1)}, {"a": [1, 0, 2, 3]}, jobs=2)
    np.testing.assert_array_equal(table["b"], [1, np.nan, 2, 3])


@pytest.mark.parametrize(("result", "cause"), [(1.0, "must return a dict"), ({"a": 2}, "Rename")])
def test_a_result_that_cannot_be_a_row_is_explained(result, cause):
    with pytest.warns(UserWarning, match=cause):
        sweep(lambda a, seed: result, {"a": [1]})


def test_an_interrupted_sweep_hands_back_its_rows_and_resumes(tmp_path, monkeypatch, capsys):
    def cell(a, seed):
        print(a, end="")
        if os.getenv("TROUBLE") and a in (1, 3):
            raise RuntimeError if a == 1 else KeyboardInterrupt
        return {"square": a * a}

    monkeypatch.setenv("TROUBLE", "yes")
    for _ in range(2):  # The second time, the finished cells come from the cache.
        with pytest.raises(KeyboardInterrupt) as caught:
            sweep(cell, {"a": range(5)}, cache=tmp_path)
        np.testing.assert_array_equal(caught.value.table["square"], [0, np.nan, 4])
        assert caught.value.table["error"].notna().tolist() == [False, True, False]
    monkeypatch.delenv("TROUBLE")
    assert sweep(cell, {"a": range(5)}, cache=tmp_path)["square"].tolist() == [0, 1, 4, 9, 16]
    assert capsys.readouterr().out == "0123" + "13" + "134"


def test_a_sweep_interrupted_in_its_first_cell_hands_back_an_empty_table():
    with pytest.raises(KeyboardInterrupt) as caught:
        sweep(lambda seed: signal.raise_signal(signal.SIGINT), {})
    assert caught.value.table.empty


def test_a_damaged_cache_file_is_computed_again(tmp_path, spectral_norm):
    first = sweep(spectral_norm, GRID, cache=tmp_path)
    damaged = next(tmp_path.iterdir())
    damaged.write_bytes(damaged.read_bytes()[:10])
    pd.testing.assert_frame_equal(sweep(spectral_norm, GRID, cache=tmp_path), first)


def test_the_progress_bar_counts_cells(capsys, spectral_norm):
    sweep(spectral_norm, GRID, progress=True)
    assert "/4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"grid": {"method": "ec"}}, "list of at least one value for method"),
        ({"grid": {"m": []}}, "list of at least one value for m"),
        ({"grid": {"seed": [1]}}, "pass seeds="),
        ({"grid": {}, "seeds": 3}, "list of at least one value for seed"),
        ({"grid": {}, "jobs": 0}, "jobs must be"),
    ],
)
def test_bad_arguments_are_refused_before_any_cell_runs(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        sweep(pytest.fail, **arguments)


@pytest.mark.slow
def test_a_dask_cluster_runs_the_cells_and_gives_the_same_table(spectral_norm):
    from distributed import Client, LocalCluster

    def cell(**settings):
        return spectral_norm(**settings) | {"process": os.getpid()}

    where = {"host": "127.0.0.1", "dashboard_address": None}
    # The scheduler serves HTTP even without a dashboard, on every address unless told.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **where
        ) as pool,
        Client(pool) as client,
        joblib.parallel_config(backend="dask"),
    ):
        table = sweep(cell, GRID, seeds=range(3))
        assert set(table.pop("process")) <= set(client.run(os.getpid).values())
    pd.testing.assert_frame_equal(table, sweep(spectral_norm, GRID, seeds=range(3)))
