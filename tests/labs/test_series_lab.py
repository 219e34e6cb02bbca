"""The Series lab keeps the user's dates, names and models, and takes inputs."""

import io
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import signal

import workbench
from tests.labs.sessions import opened, plotted, step
from workbench import labs, lds
from workbench.labs import catalogue
from workbench.labs.kit import exports, links
from workbench.labs.kit.inputs import Upload
from workbench.labs.series import refits

RNG = np.random.default_rng(0)
MONTHS = pd.date_range("2015-01-01", periods=72, freq="MS", name="date")
SALES = pd.DataFrame(
    {
        "sales": 1000 + 200 * np.sin(np.arange(72) * np.pi / 6) + RNG.normal(0, 9, 72),
        "price": 5 + RNG.normal(0, 0.1, 72),
    },
    MONTHS,
)
SAVED = lds.LDS(0.5, [[1], [2]], 1, np.eye(2), offset=[5, 1000], columns=["price", "sales"])
TANK = lds.LDS(0.8, 1, 1e-4, 1e-4, B=[[1, -0.5]], columns=["level"], input_columns=["in", "out"])
FLOWS = pd.DataFrame(lds.random_inputs(310, 2), columns=["in", "out"])
PLANT = FLOWS.assign(level=TANK.sample(310, inputs=FLOWS)[:, 0])


def csv(frame, name="data.csv"):
    return name, frame.to_csv(index=frame.index.name is not None).encode()


def saved(model):
    return Upload("mine.npz", exports.model_file(model))


def table(session, title):
    return pd.read_csv(io.BytesIO(exports.table_file(session.run.tables()[title])))


def ran(session):
    names = {}
    exec(session.run.code(), names)
    return names


def played(session):
    list(session.run.play())
    return session


def test_the_forecast_runs_past_the_end_on_the_files_dates_and_is_a_tidy_table():
    session = played(opened("series", csv(SALES), n_x=2, tab="forecast", steps=30))
    model = session.run.model
    assert session.warnings() == []
    np.testing.assert_array_equal(model.A, lds.fit(SALES, n_x=2, max_iter=12).model.A)
    dates, values = plotted(session, "future", "forecast")
    assert pd.DatetimeIndex(dates).equals(pd.date_range("2021-01-01", periods=30, freq="MS"))
    assert values == approx(model.forecast(SALES, 30).mean["sales"].to_numpy())

    rows = table(session, "Forecast").query("column == 'price'").set_index("date")
    assert list(rows) == ["actual", "forecast", "low", "high", "column", "part"]
    assert (rows.index[0], rows.index[-1]) == ("2019-11-01", "2023-06-01")
    assert rows["actual"][:14].to_numpy() == approx(SALES["price"][-14:].to_numpy())
    low, _ = lds.fit(SALES[:58], n_x=2, max_iter=12).model.forecast(SALES[:58], 14).interval()
    assert rows["low"][:14].to_numpy() == approx(low["price"].to_numpy())
    periods = table(session, "Modes")["period, months"]
    assert periods[0] == approx(12, abs=0.2)


def test_only_the_open_tab_is_drawn_and_the_html_has_them_all():
    session = opened("series", csv(SALES), tab="checks")
    assert [key for key, each in session.contents().items() if each] == [
        "residuals",
        "poles",
        "modes",
    ]
    page = exports.page_file(session).decode()
    assert "Forecast of sales" in page and '"2021-01-01"' in page


@pytest.mark.parametrize("model_first", [True, False])
def test_a_saved_model_is_matched_by_name_and_used_as_it_is(model_first):
    session = opened("series")
    files = [saved(SAVED), Upload(*csv(SALES.assign(other=RNG.normal(size=72))))]
    for file in files if model_first else files[::-1]:
        session.open(file)
    session.change({"channel": "sales"})
    assert session.run.finished and "mine.npz as it is" in session.status()
    np.testing.assert_array_equal(session.run.model.A, SAVED.A)
    expected = SAVED.forecast(SALES, 24).mean["sales"].to_numpy()
    assert plotted(session, "future", "forecast")[1] == approx(expected)
    assert any("does not use: 'other'" in each for each in session.warnings())


def test_a_model_alone_shows_itself_and_no_grey_truth():
    session = opened("series")
    session.open(saved(SAVED))
    session.change({"tab": "checks"})
    assert [t["name"] for t in session.contents()["poles"]["data"]] == ["unit circle", "mine.npz"]
    assert plotted(session, "poles", "mine.npz")[0] == [0.5]


def test_a_model_of_other_columns_is_not_used_and_the_page_says_so():
    session = opened("series", csv(SALES.rename(columns={"price": "cost"})))
    session.open(saved(SAVED))
    assert "mine.npz is not used" in session.warnings()[0] and "'price'" in session.warnings()[0]
    assert session.run.model.columns == ("sales", "cost")


@pytest.mark.parametrize("key", ["series", "em-race"])
def test_the_script_repeats_pasted_data_and_a_saved_start(key, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.npz").write_bytes(saved(SAVED).content)
    session = opened(key, (*csv(SALES), True))
    session.open(saved(SAVED))
    if key == "series":
        session.change({"use": "start"})
    result = ran(step(session, 2))["result"]
    model = result.model if key == "series" else result.lanes[0].model
    own = session.run.model if key == "series" else session.run.result.lanes[0].model
    assert model.n_x == 1 and model.A != SAVED.A
    np.testing.assert_array_equal(model.A, own.A)


def test_a_pin_shows_only_on_its_own_channel():
    session = opened("series", csv(SALES), tab="forecast")
    before = plotted(session, "future", "forecast")[1]
    session.pin_run()
    session.change({"channel": "price"})
    assert not len(plotted(session, "future", "pinned: sales, not shown here")[1])
    session.change({"channel": "sales"})
    np.testing.assert_array_equal(plotted(session, "future", "pinned")[1], before)


@pytest.mark.parametrize("key", ["series", "em-race"])
def test_an_absent_month_gets_one_notice_that_names_the_control(key):
    with warnings.catch_warnings(action="error"):
        session = step(opened(key, csv(SALES.drop(MONTHS[30]))))
        session.contents(every_tab=True)
        assert sum("Even time steps" in each for each in session.warnings()) == 1
        assert "72 rows" in session.inputs.preview
        session.change({"regular": False})
        assert "71 rows" in session.inputs.preview
        assert sum("tick “Even time steps”" in each for each in session.warnings()) == 1
        lab = labs.SeriesLab(data=SALES.drop(MONTHS[30]), n_x=2)
    assert lab._session.warnings() == []  # Its model takes the absent month as a gap.


def test_the_missing_marks_and_the_encoding_reach_the_reader():
    frame = SALES.rename(columns={"sales": "продажи"})
    frame.iloc[7, 0] = -200
    file = "data.csv", frame.to_csv().encode("cp1251")
    session = opened("series", file, missing=("-200",), encoding="cp1251")
    assert session.run.model.columns[0] == "продажи"
    assert np.flatnonzero(np.isnan(plotted(session, "data", "data")[1])) == [7]


def test_a_long_series_opens_on_rows_that_can_be_read():
    session = opened("series", T=5000)
    assert list(plotted(session, "data", "data")[0]) == list(range(4700, 5000))
    session.change({"window": "all"})
    assert plotted(session, "data", "data")[0][[0, -1]].tolist() == [0, 4999]


def test_a_log_scale_fits_logarithms_and_its_model_is_known_again():
    session = opened("series", csv(SALES), log=True, tab="forecast")
    model = session.run.model
    assert model.columns == ("log(sales)", "log(price)")
    expected = np.exp(model.forecast(np.log(SALES).to_numpy(), 24).mean[:, 0])
    assert plotted(session, "future", "forecast")[1] == approx(expected)
    again = opened("series", csv(SALES))
    again.open(saved(model))
    assert plotted(again, "future", "forecast")[1] == approx(expected)
    with pytest.raises(ValueError, match=r"'price' is -5.* at date 2015-01-01.*Log scale"):
        opened("series", csv(SALES.assign(price=-5 - SALES["price"] / 100)), log=True)


@pytest.mark.parametrize("row", [100, 380])
def test_an_outlier_is_named_and_can_be_treated_as_missing(row):
    y = lds.LDS(0.5, 1, 0.1, 0.1).sample(400)[:, 0]
    y[row] = 1e6
    session = opened("series", (*csv(pd.DataFrame({"y": y})), True), n_x=1, tab="forecast")
    assert any(f"'y' is 1,000,000 at row {row}" in each for each in session.warnings())
    session.change({"outliers": True})
    assert np.abs(plotted(session, "future", "95% band")[1]).max() < 2
    np.testing.assert_array_equal(ran(session)["model"].A, session.run.model.A)


def test_the_default_model_sets_a_spike_aside_and_says_so():
    y = lds.LDS(0.5, 1, 0.1, 0.1).sample(150)[:, 0]
    y[100] = 1e6
    session = opened("series", (*csv(pd.DataFrame({"y": y})), True), n_x="auto", tab="forecast")
    list(session.run.play())
    assert "Outliers" not in str(session.warnings())
    assert np.abs(plotted(session, "future", "95% band")[1]).max() < 2
    assert "set aside as outages or spikes: the value at row 100" in session.run.status()


def test_the_simulation_its_fit_and_the_step_response_are_scipys():
    session = opened("series", csv(PLANT), inputs=("in", "out"), n_x=1, tab="inputs")
    model, actual = session.run.model, PLANT["level"].to_numpy()[-62:]
    assert (model.columns, model.input_columns) == (("level",), ("in", "out"))
    system = model.A, model.B, model.C, model.D, 1
    state = model.after(PLANT[:-62], inputs=["in", "out"]).mean0
    simulated = signal.dlsim(system, FLOWS[-62:], x0=state)[1][:, 0] + model.offset
    fit = 100 * (1 - np.sqrt(np.mean((actual - simulated) ** 2)) / PLANT["level"].std(ddof=0))
    assert fit > 90
    assert plotted(session, "simulation", f"simulated (fit {fit:.1f}%)")[1] == approx(simulated)
    response = plotted(session, "step", "out")[1]
    assert response == approx(signal.dstep(system, n=len(response))[1][1][:, 0])
    assert response[-1] == approx(-2.5, abs=0.1)


@pytest.mark.parametrize(
    ("planned", "words"), [(0, "holds the inputs"), (10, "10 rows, then holds")]
)
def test_a_forecast_takes_future_inputs_from_the_last_rows_or_holds_them(planned, words):
    frame = PLANT.assign(level=PLANT["level"][:300])[: 300 + planned]
    session = opened("series", (*csv(frame), True))
    session.open(saved(TANK))
    u = FLOWS[: 300 + planned].reindex(range(324)).ffill()
    expected = TANK.forecast(PLANT[["level"]][:300], 24, inputs=u).mean["level"].to_numpy()
    assert plotted(session, "future", "forecast")[1] == approx(expected)
    assert words in session.run.captions()["future"]["hint"]
    session.change({"use": "afresh", "inputs": ("in", "out")})
    assert plotted(session, "future", "forecast")[1] == approx(
        ran(session)["forecast"].mean["level"]
    )


@pytest.mark.parametrize("key", ["series", "em-race"])
@pytest.mark.parametrize("bad", [3.0, 2 * FLOWS["in"]], ids=["constant", "repeated"])
def test_a_bad_input_is_named_with_its_control(key, bad):
    with pytest.raises(ValueError, match=r"column 'out'.*under Inputs"):
        opened(key, csv(PLANT.assign(out=bad)), inputs=("in", "out"))


@pytest.mark.parametrize("key", ["series", "em-race", "tracking"])
def test_a_short_gap_in_an_input_is_bridged_and_the_advice_on_a_long_one_works(key):
    def gappy(rows):
        return (*csv(PLANT.assign(out=FLOWS["out"].drop(range(50, 50 + rows)))), True)

    session = opened(key, gappy(10), inputs=("in", "out"))
    assert any("straight lines: “out” in 10 rows" in each for each in session.warnings())
    line = np.linspace(*FLOWS["out"][[49, 60]], 12)
    assert ran(session)["inputs"][0]["out"][49:61].to_numpy() == approx(line)
    with pytest.raises(ValueError, match=r"“out”.* 11 rows from row 50.*untick it under Inputs"):
        opened(key, gappy(11), inputs=("in", "out"))
    assert opened(key, gappy(11), inputs=("in",)).status()


def test_an_input_is_bridged_over_any_stretch_that_has_no_outputs_either():
    outage = PLANT.assign(t=range(310)).set_index("t").drop(range(50, 90)).reindex(range(310))
    assert "“in” in 40 rows" in str(opened("series", csv(outage), inputs=("in",)).warnings())


def test_the_forecast_starts_at_the_first_of_the_blank_months_that_end_a_file():
    session = opened("series", csv(SALES[:66].reindex(MONTHS)), tab="forecast")
    assert pd.Timestamp(plotted(session, "future", "forecast")[0][0]) == MONTHS[66]
    held_out = table(played(session), "Forecast").query("part == 'held out'")
    assert held_out["actual"].notna().sum() == len(held_out) == 2 * 13


def test_a_driven_model_says_which_input_the_data_lack():
    session = opened("series", csv(PLANT.drop(columns="out")))
    session.open(saved(TANK))
    assert "It needs 'out'" in session.warnings()[0]
    session.change({"source": "model", "tab": "inputs"})
    assert plotted(session, "step", "in")[1][:3] == approx([0, 1, 1.8])


def test_the_monthly_preset_beats_repeating_the_last_season_and_shows_its_parts():
    session = opened("series")
    session.choose_preset(session.blueprint.presets[0].name)
    list(session.run.play())
    co2 = workbench.example("co2").iloc[:, 0].to_numpy()
    plain = plotted(session, "forecast", "repeat the last season (12 rows)")[1]
    assert plain == approx(np.tile(co2[-60:-48], 4))
    own = plotted(session, "forecast", "forecast")[1]
    errors = [np.sqrt(np.mean((each - co2[-48:]) ** 2)) for each in (own, plain)]
    assert errors[0] < errors[1] / 2
    session.change({"tab": "components"})
    parts = [plotted(session, name, name)[1] for name in ("level", "season", "remainder")]
    assert sum(parts) == approx(co2)
    assert table(session, "Components")["season"].to_numpy() == approx(parts[1])
    np.testing.assert_array_equal(ran(session)["model"].Q, session.run.model.Q)


def test_the_structure_hides_the_controls_that_it_has_no_use_for():
    with warnings.catch_warnings(action="error"):
        session = opened("series", csv(SALES), structure="structural", period=12)
        assert {"n_x", "method", "init"} <= session.run.unused
        assert "components" in session.inputs.options["tab"]
        session.change({"structure": "free", "tab": "components"})
    assert session.run.model.n_x == 4 and "components" not in session.inputs.options["tab"]
    assert session.contents()["data"] is not None


def test_the_bootstrap_pauses_goes_on_and_is_in_the_figures_the_table_and_the_script(monkeypatch):
    monkeypatch.setattr(refits, "STAGES", (3, 6))
    y = lds.oscillators(2, 1).sample(100)[:, 0]
    hours = pd.date_range("2020", periods=100, freq="6h", name="date")
    session = opened("series", (*csv(pd.DataFrame({"y": y}, hours)), True), n_x=2, tab="forecast")
    for _ in session.run.act("future"):
        if "Bootstrap: 3 of 6" in session.status():
            break
    assert "paused" in session.status()
    list(session.run.act("modes"))
    names = ran(session)
    assert len(names["resampled"].models) == 6 and "6 bootstrap refits" in session.status()
    low = table(session, "Forecast")["low"].to_numpy()[-24:]
    assert low == approx(names["forecast"].interval()[0]["y"])
    assert low != approx(session.run.model.forecast(y, 24).interval()[0][:, 0])
    period = names["resampled"].modes()["period_low"].iloc[0]
    assert table(session, "Modes")["period, hours, low"].iloc[0] == approx(6 * period)
    drawn = session.contents(every_tab=True)
    assert f"({6 * period:.4g} to " in drawn["modes"]
    assert "95% interval" in [trace["name"] for trace in drawn["spectrum"]["data"]]


def test_a_saved_model_as_it_is_has_no_bootstrap():
    session = opened("series", csv(SALES))
    session.open(saved(SAVED))
    with pytest.raises(ValueError, match="As the start of EM"):
        list(session.run.act("future"))


def test_the_error_against_the_horizon_is_that_of_the_backtest_in_the_script():
    session = opened("series", (*csv(SALES[["sales"]]), True), n_x=2, tab="forecast", steps=6)
    assert "Press Play" in session.contents()["horizon"]
    test = ran(played(session))["test"]
    squares = test[["forecast", "baseline"]].sub(test["actual"], axis=0) ** 2
    errors = squares.groupby(test["step"]).mean() ** 0.5
    assert plotted(session, "horizon", "forecast")[1] == approx(errors["forecast"])
    assert plotted(session, "horizon", test.attrs["baseline"])[1] == approx(errors["baseline"])
    hint = session.run.captions()["horizon"]["hint"]
    assert "{:.4g}, against {:.4g}".format(*squares.mean() ** 0.5) in hint
    assert table(session, "Test")["forecast"].to_numpy() == approx(test["forecast"])

    fit = session.run.result
    session.change({"steps": 9})
    assert "Play tests" in session.status()
    assert len(plotted(played(session), "horizon", "forecast")[1]) == 9
    assert session.run.result is fit


def test_an_old_link_keeps_its_meaning():
    link = links.from_query(catalogue.blueprint("series"), "lab=series&tail=150&period=12&steps=5")
    session = opened("series", csv(SALES), n_x="auto", **link.settings)
    assert link.notices == [] and session.run.result.settings["period"] == 12
    assert "So 14 are" in session.warnings()[0]
    session.change({"tail": 0, "tab": "forecast"})
    assert played(session).contents()["horizon"] is None


def shops():
    rows = np.arange(48)
    sales = {
        "north": 1000 + 200 * np.sin(rows * np.pi / 6) + RNG.normal(0, 9, 48),
        "south": 20 + rows[:40] + RNG.normal(0, 1, 40),
        "kiosk": [3.0, 4.0],
    }
    parts = [pd.DataFrame({"shop": k, "sales": v}, MONTHS[: len(v)]) for k, v in sales.items()]
    return pd.concat(parts)


SHOPS = shops()


def test_any_group_is_shown_and_the_downloads_name_them_all():
    session = played(opened("series", csv(SHOPS), group="shop", tab="forecast", steps=6, n_x=2))
    run, south = session.run, SHOPS.query("shop == 'south'")[["sales"]]
    assert "in north" in run.captions()["future"]["title"]
    session.pin_run()
    session.change({"part": "south"})
    assert not len(plotted(session, "future", "pinned: sales in north, not shown here")[1])
    expected = run.model.forecast(south, 6).mean["sales"].to_numpy()
    assert session.run is run and plotted(session, "future", "forecast")[1] == approx(expected)
    assert len(plotted(session, "horizon", "forecast")[1]) == 6
    future = table(session, "Forecast").query("part == 'future'").set_index("shop")
    assert future.index.unique().tolist() == ["north", "south", "kiosk"]
    assert future.loc["south", "forecast"].to_numpy() == approx(expected)
    assert table(session, "Smoothed fit")["actual"].to_numpy() == approx(SHOPS["sales"])
    assert "shop" not in table(session, "Modes")


@pytest.mark.slow
def test_each_group_can_have_a_model_of_its_own():
    settings = {"group": "shop", "pooled": "each", "steps": 6, "n_x": "auto", "max_iter": 500}
    session = opened("series", (*csv(SHOPS), True), **settings)
    assert set(table(session, "Forecast")["shop"]) == {"north", "south"}
    future = table(played(session), "Forecast").query("part == 'future'").set_index("shop")
    assert "“kiosk” has no model" in session.warnings()[-1]
    for name in "north", "south":
        own = SHOPS.query("shop == @name")[["sales"]]
        expected = lds.fit(own).model.forecast(own, 6).mean["sales"].to_numpy()
        assert future.loc[name, "forecast"].to_numpy() == approx(expected)
        session.change({"part": name})
        assert session.run.model.forecast(own, 6).mean["sales"].to_numpy() == approx(expected)
        assert ran(session)["forecast"].mean["sales"].to_numpy() == approx(expected)
    assert set(table(session, "Modes")["shop"]) == {"north", "south"}
    session.change({"part": "kiosk"})
    assert session.status().startswith("“kiosk” has no model, so “north” is shown.")


@pytest.mark.parametrize(("times", "told"), [(3.5, False), (4.5, True)])
def test_one_model_for_series_of_unlike_sizes_gets_a_notice(times, told):
    north = SHOPS.query("shop == 'north'")
    shops = pd.concat([north, north.assign(shop="mall", sales=times * north["sales"])])
    session = opened("series", (*csv(shops), True), group="shop")
    assert any("One for each series" in each for each in session.warnings()) == told


def test_a_saved_model_alone_calls_its_sample_a_sample():
    session = opened("series")
    session.open(saved(SAVED))
    assert "random sample drawn from mine.npz" in session.warnings()[0]
    assert "a random sample of price" in session.run.captions()["future"]["title"]
    figures = [each for each in session.contents(True).values() if isinstance(each, dict)]
    names = {trace["name"] for figure in figures for trace in figure["data"]}
    assert "random sample" in names and "data" not in names


def test_a_simulation_keeps_the_trend_and_the_season():
    rows, promotion = np.arange(72), RNG.integers(0, 2, 72)
    sales = SALES["sales"] + 10 * rows + 100 * promotion
    frame = pd.DataFrame({"sales": sales, "promotion": promotion})
    session = opened("series", csv(frame), inputs=("promotion",), n_x="auto", tail=0)
    assert re.search(r"the fit is 9\d%", played(session).status())


def test_a_right_model_scores_well_on_a_flat_stretch():
    u = FLOWS.where(pd.Series(FLOWS.index < 200)).ffill()
    session = opened("series", csv(u.assign(level=TANK.sample(310, inputs=u)[:, 0])))
    session.open(saved(TANK))
    assert "the fit is 99%" in session.status() or "the fit is 100%" in session.status()


def rides(days):
    """Hourly, with a day and a week, and with some hours absent."""
    hours = pd.date_range("2024-03-01", periods=24 * days, freq="h", name="time")
    clean = 50 + 20 * np.sin(hours.hour * np.pi / 12) * np.where(hours.day_of_week < 5, 1, 0.3)
    frame = pd.DataFrame({"rides": clean + RNG.normal(0, 1, len(hours)), "clean": clean}, hours)
    return frame.drop(hours[100:107])


@pytest.mark.slow
@pytest.mark.parametrize("as_file", [True, False])
def test_two_seasons_go_through_every_tab_the_bootstrap_and_a_saved_model(as_file, monkeypatch):
    monkeypatch.setattr(refits, "STAGES", (3,))
    whole = rides(45)
    y, truth = whole[["rides"]][:-48], whole["clean"][-48:].to_numpy()
    settings = {"n_x": "auto", "period": (24, 168), "steps": 48, "tab": "forecast"}
    session = (
        opened("series", csv(y), **settings)
        if as_file
        else labs.SeriesLab(data=y, **settings)._session
    )
    assert plotted(played(session), "future", "forecast")[1] == approx(truth, abs=2)
    assert plotted(session, "forecast", "forecast")[1] == approx(whole["clean"][-96:-48], abs=2)
    parts = table(session, "Components").dropna()
    assert (parts["level"] + parts["season"] + parts["remainder"]).to_numpy() == approx(y["rides"])
    list(session.run.act("future"))
    assert plotted(session, "future", "forecast")[1] == approx(truth, abs=2)
    assert not any(str(each).startswith("<p") for each in session.contents(True).values())
    assert all(len(each) for each in session.run.tables().values())

    again = opened("series", csv(y[5:]), steps=48)
    again.open(saved(session.run.model))
    assert plotted(again, "future", "forecast")[1] == approx(truth, abs=2)
    assert "components" in again.inputs.options["tab"]
    again.change({"use": "start"})
    assert again.run.model.season.periods == session.run.model.season.periods
