"""The Tracking lab."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_discrete_are

import workbench
from tests.labs.sessions import executed, opened, plotted, step
from tests.labs.test_settings import assert_sound
from workbench import labs, lds
from workbench.labs.kit import exports
from workbench.labs.kit.frames import to_json
from workbench.labs.kit.inputs import Upload

TARGET = lds.moving_target()


def read(session, rows):
    list(session.run.act(str(rows)))
    return session


def as_upload(frame):
    return "mine.csv", frame.to_csv().encode()


def test_the_ellipse_holds_95_percent_of_the_predicted_row():
    session, y = step(opened("tracking"), 2), TARGET.sample(5)
    forecast = TARGET.forecast(y[:4], 1)
    outline = np.column_stack(plotted(session, "plane", "prediction's ellipse")) - forecast.mean
    distances = np.sum(outline @ np.linalg.inv(forecast.cov[0]) * outline, axis=1)
    assert_allclose(1 - np.exp(-distances / 2), 0.95, atol=1e-3)
    assert_allclose(np.ravel(plotted(session, "plane", "observation")), y[4])


def test_the_printed_update_adds_up_and_gives_the_filters_state():
    printed = re.findall(r"<span>(−?\d+\.\d+)<", step(opened("tracking"), 4).contents()["update"])
    numbers = np.array([float(each.replace("−", "-")) for each in printed])
    x, prior, K, y, expected, _ = np.split(numbers, [4, 8, 16, 18, 20])
    assert_allclose(x, prior + K.reshape(4, 2) @ (y - expected), atol=0.01)
    assert_allclose(x, TARGET.filter(TARGET.sample(7)).mean[-1], atol=1e-3)


def test_the_gain_settles_to_the_riccati_equations():
    A, C, Q, R = TARGET.A, TARGET.C, TARGET.Q, TARGET.R
    P = solve_discrete_are(A.T, C.T, Q, R)
    K, session = P @ C.T @ np.linalg.inv(C @ P @ C.T + R), read(opened("tracking"), 60)
    gains = plotted(session, "gain", "east")[1]
    assert gains[0] == pytest.approx(4 / 5) and gains[-1] == pytest.approx(K[0, 0])
    levels = [t["y"][0] for t in session.contents()["gain"]["data"] if t["name"] == "steady state"]
    assert_allclose(sorted(levels), K[[2, 0], 0])


def test_the_smoother_is_the_batch_one_and_is_nearest_to_the_truth():
    session = read(opened("tracking", smoother=True), 227)
    expected = (TARGET.fitted(TARGET.sample(230)) - TARGET.sample(230))[-60:, 0]
    smoothed, observed = (plotted(session, "along", name)[1] for name in ("smoother", "observed"))
    assert_allclose(smoothed - observed, expected)
    hint = session.run.captions()["along"]["hint"]
    sensor, filtered, smoothed = map(float, re.findall(r"\d+\.\d+", hint))
    assert 1.2 > sensor > filtered > smoothed


@pytest.mark.parametrize("model", ["true", "learned"])
@pytest.mark.parametrize("rows", [40, 48])
def test_going_back_shows_exactly_what_was_shown_before(model, rows):
    session = read(opened("tracking", source="switching", model=model, dropouts=True), rows)
    before = to_json(session.contents()), session.run.status()
    step(session, 2)
    for _ in range(2):
        list(session.run.act("back"))
    assert (to_json(session.contents()), session.run.status()) == before


def test_the_switch_is_marked_and_the_poles_follow_it():
    session = opened("tracking", source="switching", model="learned", forgetting=0.99, T=1600)
    first, *_ = read(session, "end").run.tables()["Alarms"]["row"]
    assert 801 <= first <= 806
    learned, true = (plotted(session, "poles", name) for name in ("learned", "true"))
    assert_allclose(np.sort(learned[0]), np.sort(true[0]), atol=0.1)
    assert (true[0] < 0).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"source": "switching", "model": "learned", "dropouts": True, "T": 100},
        {"source": "driven", "trust": 3, "smoother": True},
        {"source": "co2", "smoother": True},
    ],
)
def test_the_shown_code_gives_the_labs_numbers(settings):
    session = read(opened("tracking", **settings), 70)
    assert_sound(session)
    assert_array_equal(executed(session.run.code()).predict(), session.run.result.predict())


def test_a_saved_model_follows_its_own_columns_of_an_upload():
    y = pd.DataFrame(
        TARGET.sample(80), pd.date_range("2024", periods=80, name="day"), TARGET.columns
    )
    session = opened("tracking", as_upload(y.assign(other=1.5)[["other", "north", "east"]]))
    session.open(Upload("target.npz", exports.model_file(TARGET)))
    table = read(session, "end").run.tables()["Rows"]
    assert table["surprise"].sum() == pytest.approx(-TARGET.log_likelihood(y))
    assert_allclose(table["north: smoothed"], TARGET.fitted(y)["north"])
    assert table["day"].tolist() == y.index.tolist()


def test_a_downloaded_learner_goes_on_where_it_stopped():
    file = as_upload(pd.DataFrame(lds.oscillators(2, 2).sample(150), columns=["a", "b"]))
    first, second = read(opened("tracking", file, n_x=2), 80), opened("tracking", file)
    saved = exports.model_file(first.run.model)
    assert workbench.load(io.BytesIO(saved)).columns == ("a", "b")
    second.open(Upload("half.npz", saved))
    assert "from where it stopped" in second.warnings()[-1]
    ends = [read(each, "end").run.result for each in (first, second)]
    assert_array_equal(ends[0].model.A, ends[1].model.A)
    assert_sound(second)


@pytest.mark.parametrize("kind", ["learner", "older learner", "model"])
@pytest.mark.parametrize("spike", [0, 8])
def test_a_saved_file_finds_a_spike_in_the_first_rows_of_a_new_day(kind, spike):
    y = pd.DataFrame(lds.oscillators(2, 2).sample(1024), columns=["a", "b"])
    learner = lds.OnlineLDS(2, n_x=2)
    learner.extend(y[:1000])
    if kind == "older learner":
        del learner._baseline
    saved = lds.fit(y[:1000], n_x=2) if kind == "model" else learner
    y.loc[1005, "a"] += spike
    session = opened("tracking", as_upload(y[1000:]))
    session.open(Upload("yesterday.npz", exports.model_file(saved)))
    marked = read(session, "end").run.tables()["Rows"]["stands out"]
    assert np.flatnonzero(marked)[:1].tolist() == [5] * bool(spike)


def test_a_model_can_be_given_with_data_in_python():
    y = TARGET.sample(20)
    lab = labs.TrackingLab(data=y, model=lds.LDS(TARGET.A, TARGET.C, TARGET.Q, TARGET.R))
    lab.step(3)
    assert lab.result.seen == 6


@pytest.mark.parametrize(
    "y",
    [
        [[1.0], [2.0], [4.0]],
        np.ones((40, 2)),
        np.column_stack([np.arange(40.0) + 1e12, np.r_[np.full(30, np.nan), np.arange(10)]]),
        np.r_[np.sin(np.arange(39.0)), 1e9][:, None],
    ],
)
def test_awkward_series_are_followed_to_their_end(y):
    session = opened("tracking", as_upload(pd.DataFrame(y).add_prefix("c")), smoother=True)
    assert_sound(session)
    assert_sound(read(session, "end"))
    assert len(session.run.tables()["Rows"]) == len(y)


def test_the_sensor_and_the_filter_are_compared_on_the_same_rows():
    session = read(opened("tracking", dropouts=True), 97)
    window = session.run._views._window(session.settings)
    seen, missed = ~np.isnan(window.observed), window.filtered - window.true
    errors = [np.sqrt(np.mean(missed[cells] ** 2)) for cells in (seen, ~seen)]
    hint = session.run.captions()["along"]["hint"]
    assert hint.endswith("filter {:.3g}; in gaps: filter {:.3g}.".format(*errors))
    assert float(re.findall(r"sensor (\S+),", hint)[0]) > errors[0]


@pytest.mark.parametrize("part", [2, "2", "south"])
def test_a_group_is_chosen_by_name_or_by_an_old_links_number(part):
    shops = pd.DataFrame({"shop": np.repeat(["north", "south"], 30), "y": np.arange(60) ** 0.5})
    session = opened("tracking", ("shops.csv", shops.to_csv(index=False).encode()))
    session.change(session.blueprint.parse({"group": "shop", "part": part}))
    assert session.inputs.options["part"] == {"1": "north", str(part): "south"}
    assert "This is “south”" in session.warnings()[-1]
    assert plotted(session, "along", "observed")[1][0] == pytest.approx(30**0.5)


def test_going_to_an_alarm_shows_what_was_shown_there_and_keeps_the_later_ones():
    y = pd.DataFrame(lds.oscillators(2, 2).sample(700), columns=["a", "b"])
    y.loc[300, "b"] += 30
    y.loc[600, "a"] += 30
    session = read(opened("tracking", ("y.csv", y.to_csv(index=False).encode()), n_x=2), 291)
    before = to_json(session.contents()["along"]), session.status()
    read(read(session, "end"), "row 300")
    assert (to_json(session.contents()["along"]), session.status()) == before
    listed = re.findall(r">(\d+)</button></td><td>(\w)", session.contents()["alarms"])
    assert listed == [("301", "b"), ("601", "a")]
    assert session.run.tables()["Alarms"]["row"].tolist() == [301, 601]


def test_a_saved_season_follows_the_files_clock(tmp_path, monkeypatch):
    hours = pd.date_range("2024-03-01", periods=400, freq="h", name="time")
    noise = np.random.default_rng(0).normal(0, 0.3, 400)
    y = pd.DataFrame({"load": 10 * np.sin(hours.hour * np.pi / 12) + noise}, hours)
    model = lds.fit(y, n_x=1, period=24, additions={"adaptation": 0.1}).model
    monkeypatch.chdir(tmp_path)
    workbench.save(model, "load.npz")
    y[7:].to_csv("mine.csv")
    session = opened("tracking", as_upload(y[7:]), smoother=True)
    session.open(Upload("load.npz", exports.model_file(model)))
    table = read(session, 50).run.tables()["Rows"]
    assert table["surprise"].sum() == pytest.approx(-model.log_likelihood(y[7:60]))
    assert_allclose(table["load: smoothed"], model.fitted(y[7:60])["load"])
    session.change({"trust": 2})
    assert_array_equal(executed(session.run.code()).predict(), session.run.result.predict())
    assert_sound(session)
