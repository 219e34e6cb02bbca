"""Dates and names in the figures of series, and the figures of inputs."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import signal

from workbench import lds, plots
from workbench.plots import dating

MODEL = lds.LDS(0.5, 1, 1, 1)
NAME = "Sales of <b>shoes</b> in all northern shops, as a %{y} of last year's"
PLANT = lds.driven_system(4, 2, 2)
U = pd.DataFrame(lds.random_inputs(220, 2), columns=["a", "b"])
Y = pd.DataFrame(PLANT.sample(220, inputs=U), columns=["p", "q"])


def traces(figure):
    return {trace.name: trace for trace in figure.data}


@pytest.mark.parametrize(
    ("index", "title", "x", "hover", "step"),
    [
        (
            pd.date_range("2020", periods=24, freq="MS"),
            "date",
            "2022-01-01",
            "2022-01-01",
            (1, "months"),
        ),
        (
            pd.date_range("2020", periods=24, freq="30min", tz="Asia/Tokyo", name="when"),
            "when (Asia/Tokyo)",
            "2020-01-01T12:00",
            "2020-01-01 12:00:00+09:00",
            (0.5, "hours"),
        ),
        (
            pd.period_range("2020Q1", periods=24, freq="Q"),
            "date",
            "2026-01-01",
            "2026Q1",
            (3, "months"),
        ),
        (
            pd.bdate_range("2024-01-01", periods=24),
            "date",
            "2024-02-02",
            "2024-02-02",
            (1, "working days"),
        ),
        (
            pd.to_timedelta(range(24), unit="h"),
            "time, hours",
            "24.0",
            "1 days 00:00:00",
            (1, "hours"),
        ),
        (pd.Index(range(1990, 2014), name="year"), "year", "2014.0", "2014", (1, "units of year")),
        (pd.Index([f"r{i}" for i in range(24)]), "row", "24.0", "24", (1, "rows")),
    ],
)
def test_the_times_and_the_name_are_on_the_axes_and_in_every_hover_text(
    index, title, x, hover, step
):
    y = pd.DataFrame(MODEL.sample(24), index, [NAME])
    figure = plots.forecast(MODEL, y, 3)
    drawn = traces(figure)
    assert figure.layout.xaxis.title.text == title
    assert str(drawn["forecast"].x[0]).replace(" ", "T").startswith(x)
    assert drawn["forecast"].hovertext[0] == drawn["95% band"].hovertext[0] == hover
    shown = NAME.replace("<", "&lt;").replace(">", "&gt;").replace("{", "&#123;")
    assert figure.layout.yaxis.title.text.replace(" <br>", " ") == shown
    assert all(shown.replace("%", "&#37;") in trace.hovertemplate for trace in figure.data)
    low, high = MODEL.forecast(y, 3).interval()
    assert drawn["95% band"].customdata[0] == approx([low.iat[0, 0], high.iat[0, 0]])
    assert dating.step(index) == step


def test_the_rows_that_followed_keep_their_own_dates():
    y = pd.Series(MODEL.sample(30)[:, 0], pd.bdate_range("2024-01-01", periods=31).delete(25))
    ahead = plots.forecast(MODEL, y[:25], 5, actual=y[25:]).data[-1]
    assert pd.DatetimeIndex(ahead.x).equals(y.index[25:])


def test_the_spectrum_reaches_the_top_of_a_narrow_peak():
    model = lds.oscillators(2, 1, radius=0.9999)
    (centre,) = model.modes()["frequency"]
    top = model.spectrum(np.linspace(centre - 1e-4, centre + 1e-4, 2001)).max().item()
    assert traces(plots.spectrum(model, model.sample(500)))["model"].y.max() == approx(
        top, rel=1e-3
    )


def test_the_step_response_and_the_bode_plot_are_scipys():
    system = PLANT.A, PLANT.B[:, 1:], PLANT.C[1:], PLANT.D[1:, 1:], 1
    curve = plots.step_response(PLANT, channel=1).data[1]
    whole = signal.dstep(system, n=500)[1][0][:, 0]
    assert curve.y == approx(whole[: len(curve.y)])
    assert abs(curve.y[-1] - whole[-1]) < 0.02 * np.abs(whole).max()
    _, gain, _, phase = plots.bode(PLANT, channel=1).data
    above, below = signal.ss2tf(*system[:4])
    response = signal.freqz(above[0], below, 2 * np.pi * gain.x)[1]
    assert gain.y == approx(np.abs(response))
    assert phase.y == approx(np.degrees(np.unwrap(np.angle(response))))


def test_the_figures_of_a_series_take_inputs():
    both = pd.concat([U, Y], axis=1)
    fitted = traces(plots.smoothed(PLANT, both, channel="q", band=True, inputs=["a", "b"]))
    assert fitted["smoothed fit"].y == approx(PLANT.fitted(Y, inputs=U)["q"].to_numpy())
    ahead = traces(plots.forecast(PLANT, Y[:200], 20, actual=Y[200:], inputs=U))["forecast"]
    assert ahead.y == approx(PLANT.forecast(Y[:200], 20, inputs=U).mean["p"].to_numpy())
    bars = plots.residuals(PLANT, Y, inputs=U).data[0]
    assert bars.y == approx(PLANT.whiteness(Y, inputs=U).autocorrelation["p"].to_numpy())
    unexplained = traces(plots.spectrum(PLANT, Y, inputs=U))["data"]
    assert np.trapezoid(unexplained.y, unexplained.x) == approx(0.02, rel=0.5)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.bode(MODEL), "no inputs"),
        (lambda: plots.step_response(MODEL), "no inputs"),
        (lambda: plots.step_response(PLANT, channel=2), "from 0 to 1"),
        (lambda: plots.spectrum(PLANT, Y), "got none"),
        (lambda: plots.forecast(PLANT, Y, 5, inputs=U), "5 steps ahead"),
    ],
)
def test_inputs_that_are_absent_or_too_few_are_refused(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


def test_the_components_are_the_known_level_slope_and_season_of_their_channel():
    rows, noise = np.arange(48), np.random.default_rng(0).normal(0, 0.05, (48, 2))
    season = np.tile([3, -1, 0, -2], 12)
    quarters = pd.period_range("2000Q1", periods=48, freq="Q")
    y = pd.DataFrame({"flat": 7.0, "rising": 0.5 * rows + season}, quarters) + noise
    drawn = traces(plots.components(lds.fit(y, structure="structural"), y, channel="rising"))
    assert drawn["level"].y == approx(0.5 * rows, abs=0.15)
    assert drawn["slope"].y == approx(0.5, abs=0.02)
    assert drawn["season"].y == approx(season, abs=0.15)
    assert drawn["season"].hovertext[1] == "2000Q2"


def test_no_figure_offers_to_upload_itself():
    assert "sendChartToCloud" in plots.smoothed(PLANT, Y, inputs=U).layout.modebar.remove


@pytest.mark.parametrize(
    ("poles", "gains", "low", "high"),
    [
        ([0.8], [1], 20, 40),
        ([0.8, 0.9995], [1, 0.5], 20, 60),  # A slow creep beside the rise.
        ([0.8, 1.0], [1, 0], 20, 60),
        ([0.99], [1], 300, 700),
        ([0.3, 0.99], [1, 1], 200, 700),  # A second rise, which is slow.
    ],
)
def test_a_step_response_spans_the_rise(poles, gains, low, high):
    B = [[gain * (1 - pole) or 3e-4] for pole, gain in zip(poles, gains, strict=True)]
    n = len(poles)
    model = lds.LDS(np.diag(poles), np.ones((1, n)), np.eye(n), 1, B=B)
    assert low <= len(plots.step_response(model).data[0].y) <= high


def test_a_step_response_waits_out_a_dead_time_and_not_for_another_output():
    A = np.eye(62, k=-1)
    A[60, 60], A[61, 60:] = 0.8, (0, 0.999)
    B = np.eye(62)[:, [0]] + np.eye(62)[:, [61]]
    y = plots.step_response(lds.LDS(A, np.eye(62)[60:], np.eye(62), np.eye(2), B=B)).data[0].y
    assert len(y) < 150 and y[-1] == approx(5, rel=0.01)
