"""What the Tracking lab shows of a follower: its figures, its sentence and its tables."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_discrete_lyapunov

from workbench import lds
from workbench._common.alarms import RECENT
from workbench._common.arrays import Floats
from workbench.labs.feeds.series_feed import SeriesFeed
from workbench.labs.kit.blueprint import Content
from workbench.labs.kit.controls import Settings
from workbench.labs.kit.exports import tidy
from workbench.labs.kit.markup import Button, paragraph, table
from workbench.labs.tracking import formula, sources
from workbench.labs.tracking.follower import Follower
from workbench.lds.estep.steady import Breakdown, steady_state
from workbench.lds.observations import is_labelled
from workbench.plots.dating import dated, heading, named, texts
from workbench.plots.dating import step as time_step
from workbench.plots.panels import series_panels, surprise_panels
from workbench.plots.panels import tracking_panels as plots
from workbench.plots.theme import Figure

# The rows on show along time, and in the plane.
WINDOW, _TRAIL, _SHORT_TRAIL = 60, 7, 2
_ALARMS_LISTED = 200


class Views:
    """``signal`` is the rows without their noise, if that is known.

    The target soon wanders far beyond its errors, so along time it is drawn less the truth.
    """

    def __init__(
        self, follower: Follower, feed: SeriesFeed, signal: Floats | None, is_target: bool
    ) -> None:
        self._follower, self._signal, self._truth = follower, signal, feed.truth
        self._index, self._keys = feed.frames[0].index, feed.names
        self._has_times = self._index.name is not None or is_labelled(self._index)
        if not self._has_times:
            self._index = self._index + 1  # The page counts rows from 1.
        self._is_target = is_target
        # A long trail of rows that jump about would be a scribble.
        head = pd.DataFrame(follower.y[:2000])
        self._smooth = (head.diff().var() < 0.1 * head.var()).to_numpy()
        self._names = [f"channel {name}" if name.isdigit() else name for name in feed.names]
        self._learning = isinstance(follower.reader, lds.OnlineLDS)

    def _channels(self, settings: Settings) -> list[int]:
        """The channel shown, and then the plane's second axis if there is one."""
        keys, every = self._keys, range(len(self._keys))
        j = keys.index(settings["channel"]) if settings["channel"] in keys else 0
        others = sorted(set(every) - {j}, key=lambda k: (keys[k] != settings["other"], k))
        return [j, *others[:1]]

    def _window(self, settings: Settings) -> plots.Stretch:
        f = self._follower
        rows = slice(max(f.t - WINDOW, f.start), f.t)
        return plots.Stretch(
            f.y[rows],
            f.prediction[rows],
            f.spread[rows],
            f.estimate[rows],
            f.smoothed(rows.start) if settings["smoother"] else None,
            None if self._signal is None else self._signal[rows],
        )

    def _steady_gain(self, model: lds.LDS) -> Floats | None:
        with suppress(Breakdown):
            return steady_state(model._parameters).K
        return None

    def _present_truth(self, settings: Settings) -> lds.LDS | None:
        switch = sources.switch(settings)
        if self._truth and switch and self._follower.t > switch:
            return sources.mirrored(self._truth)
        return self._truth

    def draw(self, settings: Settings) -> Mapping[str, Content]:
        f, shown, window = self._follower, self._channels(settings), self._window(settings)
        step, j, model = f.last, shown[0], f.model
        assert step is not None
        names, block = [self._names[k] for k in shown], np.ix_(shown, shown)
        C = step._p.C
        beliefs = (
            (np.asarray(step.prediction)[shown], step.prediction_cov[block]),
            (np.asarray(step.estimate)[shown], (C @ step.cov @ C.T)[block]),
        )
        if len(shown) == 2:
            trail = _TRAIL if self._smooth[shown].all() else _SHORT_TRAIL
            plane = plots.plane(window.of(shown, trail), *beliefs, names)
        else:
            plane = plots.densities(window.of(shown, 1), *beliefs, names[0])
        latest, name = window.of([j], WINDOW), names[0]
        if self._is_target:
            latest, name = latest.less_the_truth(), f"{name}, less the truth"
        along = plots.along_time(latest, f.t - len(window.observed))
        switch = sources.switch(settings)
        along["layout"]["hovermode"] = "x"
        surprise = surprise_panels.running_surprise(
            f.alarms(), "rows", earlier=f.start, changes=[switch] if switch else []
        )
        drawn: dict[str, Content] = {
            "plane": plane,
            "along": dated(along, self._index, name),
            "gain": named(self._gain(settings, model, j), names[0]),
            "surprise": self._in_time(surprise, "nats"),
            "alarms": self._alarms(),
            "update": formula.update(step),
        }
        if isinstance(learner := f.reader, lds.OnlineLDS):
            truth = self._present_truth(settings)
            fading = learner.forgetting ** (np.arange(learner.k_lim + 1) / 2)
            true = None if truth is None else _autocovariance(truth, j, learner.k_lim)
            lags = plots.lags(
                learner.lagged_covariances[:, j, j], None if true is None else true * fading
            )
            drawn["lags"] = named(lags, names[0])
            drawn["poles"] = plots.poles(model.A, None if truth is None else truth.A, f.poles())
        return drawn

    def _in_time(self, drawn: Figure, name: str) -> Figure:
        """A figure along the count of rows read, along the data's own times if they have any."""
        return dated(drawn, self._index, name, first=1) if self._has_times else drawn

    def _alarms(self) -> str:
        """Those up to the furthest row read, so that going to one leaves the later ones listed."""
        f = self._follower
        starts = f.start + f.alarms(f.reached).starts
        if not len(starts):
            return paragraph("None so far.", "wb-hint")
        rows, times = [], texts(self._index[starts[-_ALARMS_LISTED:]])
        for t, when in zip(starts[-_ALARMS_LISTED:].tolist(), times, strict=True):
            recent = slice(max(t + 1 - RECENT, f.start), t + 1)
            with np.errstate(divide="ignore", invalid="ignore"):
                errors = (f.y[recent] - f.prediction[recent]) / f.spread[recent]
            j = int(np.nansum(errors**2, axis=0).argmax())
            show = {"type": "set", "changes": {"channel": self._keys[j]}}
            rows.append((Button(when, show, {"type": "act", "action": f"row {t}"}), self._names[j]))
        listed = table([heading(self._index), "furthest off"], rows)
        rest = f"These are the last {_ALARMS_LISTED} of {len(starts):,}. Download has them all."
        return listed + paragraph(rest, "wb-hint") * (len(starts) > _ALARMS_LISTED)

    def _gain(self, settings: Settings, model: lds.LDS, j: int) -> Figure:
        f, steady = self._follower, self._steady_gain(model)
        history = f.gain[f.start : f.t, :, j]
        if self._learning:
            limit = None if steady is None else np.diag(model.C @ steady)[[j]]
            return self._in_time(plots.gain(history, limit, ["C K"], f.start, learned=True), "C K")
        known = self._is_target and settings["model"] != "own"
        labels = sources.TARGET_STATES if known else [f"state {i + 1}" for i in range(model.n_x)]
        return plots.gain(history, None if steady is None else steady[:, j], labels, f.start)

    def captions(self, settings: Settings) -> dict[str, dict[str, Any]]:
        shown = self._channels(settings)
        assert self._follower.last is not None
        captions: dict[str, dict[str, Any]] = {
            "update": {"hint": formula.hint(self._follower.last)}
        }
        if len(shown) == 1:
            hint = "The observation pulls the prediction toward it, and narrows it."
            captions["plane"] = {"hint": hint}
        if self._signal is not None:
            window = self._window(settings)
            seen = ~np.isnan(window.observed)
            places = {"in these rows" if seen.all() else "where observed": seen, "in gaps": ~seen}
            told = [
                f"{place}: " + ", ".join(f"{name} {error:.3g}" for name, error in errors.items())
                for place, cells in places.items()
                if (errors := window.errors(cells))
            ]
            captions["along"] = {"hint": f"RMS error {'; '.join(told)}."} if told else {}
            if self._is_target:
                captions["along"]["title"] = "How far off it was"
        if self._learning:
            hint = "How far the estimate moves toward an observation, from 0 to 1."
            captions |= {"gain": {"hint": hint, "span": 7}, "surprise": {"height": 150}}
            captions["alarms"] = {"span": 5}
        return captions

    def sentence(self, settings: Settings) -> str:
        f, j = self._follower, self._channels(settings)[0]
        t, name = f.t - 1, f"“{self._names[j]}”"
        when = f" ({texts(self._index[[t]])[0]})" * self._has_times
        opening = f"Row {f.t:,}{when}{', the last' * (f.t == len(f.y))}"
        seen, expected, spread = f.y[t, j], f.prediction[t, j], f.spread[t, j]
        if np.isnan(expected):
            return f"{opening}: {name} has not varied yet, so the learner has no scale for it."
        # Two digits of the spread, however far the values are from zero.
        size = np.log10(max(abs(expected), spread, 1e-300))
        digits = int(np.clip(max(size - np.log10(spread or 1) + 3, size + 1), 3, 15))
        values = seen, expected, f.estimate[t, j]
        observed, predicted, estimate = (f"{v:z,.{digits}g}".replace("-", "−") for v in values)
        reach = float(f"{1.96 * spread:.2g}")
        told = f"{opening}: {name} was predicted at {predicted} ± {reach:,g}"
        if np.isnan(seen):
            return f"{told}, but is missing. While it is, its prediction grows less certain."
        told += f" and observed at {observed}."
        if f.outlier:
            told += " The learner set this row's wild values aside."
        else:
            told += f" The estimate is {estimate}."
        return told + " The running surprise stands out." * bool(f.alarms().marked[-1])

    def tables(self) -> dict[str, pd.DataFrame]:
        f, judged = self._follower, self._follower.alarms()
        rows, model = slice(f.start, f.t), f.model
        columns = {"observed": f.y, "predicted": f.prediction, "standard deviation": f.spread}
        columns = {key: values[rows] for key, values in columns.items()}
        columns |= {"filtered": f.estimate[rows], "smoothed": f.smoothed(f.start)}
        by_row = {
            "surprise": f.surprise[rows],
            "running surprise": judged.running,
            "limit": judged.limit,
            "stands out": judged.marked,
        }
        for j, name in enumerate(self._names):
            by_row |= {f"{name}: {key}": values[:, j] for key, values in columns.items()}
        read = pd.DataFrame(by_row)
        read.insert(0, heading(self._index), self._index[rows], allow_duplicates=True)
        # As on the page, the alarms include those that lie ahead after going back.
        raised = f.alarms(f.reached)
        at = raised.starts
        alarms = pd.DataFrame(
            zip(self._index[f.start + at], f.surprise[f.start + at], raised.running[at],
                raised.limit[at], strict=True),
            columns=read.columns[:4],
        )  # fmt: skip
        tables = {"Rows": read, "Alarms": alarms}
        assert f.last is not None
        states = range(1, model.n_x + 1)
        tables["Gain"] = tidy("gain", f.last.gain, state=states, channel=self._names)
        if isinstance(f.reader, lds.OnlineLDS):
            axes = {"lag": range(f.reader.k_lim + 1), "later": self._names, "earlier": self._names}
            tables["Lagged covariances"] = tidy("covariance", f.reader.lagged_covariances, **axes)
            tables["Modes"] = series_panels.modes_table(model, *time_step(self._index))
        return tables


def _autocovariance(model: lds.LDS, j: int, lags: int) -> Floats | None:
    """Channel j's at lags 0, 1, …, or None if the model has no stationary one of its own."""
    if model.n_u or np.abs(np.linalg.eigvals(model.A)).max() > 1 - 1e-9:
        return None
    moved, values = solve_discrete_lyapunov(model.A, model.Q) @ model.C[j], np.empty(lags + 1)
    for k in range(lags + 1):
        values[k], moved = model.C[j] @ moved, model.A @ moved
    values[0] += model.R[j, j]
    return values
