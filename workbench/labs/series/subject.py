"""The one series that the Series lab shows."""

from functools import cached_property

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench._common.calendar import continued
from workbench.labs.feeds.series_feed import SeriesFeed, quietly
from workbench.lds.backtesting import baseline_period
from workbench.plots import dating


class Subject:
    """Series ``number`` of a feed. Its rows from ``known`` on are held out.

    ``values`` are what the model sees, which are logarithms on a log scale. ``actual`` are in
    the data's own units. ``dt`` is the time between rows, in ``unit``.
    """

    def __init__(self, feed: SeriesFeed, number: int, known: int, period: int | str) -> None:
        frame, own = feed.frames[number], (feed.unlogged or feed.frames)[number]
        self.values, self.actual = frame.to_numpy(dtype=float), own.to_numpy(dtype=float)
        self.index, self.known = frame.index, known
        self.names = [str(name) for name in own.columns]
        self.dt, self.unit = dating.step(frame.index)
        self.is_logged = feed.unlogged is not None
        self._inputs = feed.inputs[number] if feed.inputs else None
        self.input_names = [] if self._inputs is None else list(map(str, self._inputs.columns))
        # How many rows past the last output the inputs are known for.
        self.planned = 0 if self._inputs is None else len(self._inputs) - len(frame)
        self._given = self.index if self._inputs is None else self._inputs.index
        self._extended = self._given
        self._period = period

    @cached_property
    def period(self) -> int:
        """The rows in a season, as set, or as the dates or the data suggest; or else 1."""
        if isinstance(self._period, int):
            return self._period
        past = pd.DataFrame(self.values, self.index).iloc[: self.known]
        return baseline_period(quietly(past), 1, self.known)

    def inputs(self, rows: int) -> Floats | None:
        """The inputs of the first ``rows``. Past the last that are given, those are held."""
        if self._inputs is None:
            return None
        given = self._inputs.to_numpy(dtype=float)[:rows]
        return np.pad(given, [(0, rows - len(given)), (0, 0)], "edge")

    def in_units(self, values: Floats) -> Floats:
        """A model's numbers in the data's own units."""
        return np.exp(np.minimum(values, 700)) if self.is_logged else values

    def times(self, steps: int) -> pd.Index:
        """The labels of all rows, and of ``steps`` more."""
        rows, given = len(self.index) + steps, self._given
        if len(self._extended) < rows:
            self._extended = given.append(continued(given, rows - len(given))).rename(given.name)
        return given[:rows] if rows <= len(given) else self._extended[:rows]

    def label(self, channel: int) -> str:
        """A channel's name on the page."""
        name = self.names[channel]
        return f"channel {name}" if name.isdecimal() else name

    def modelled(self, channel: int) -> str:
        """The name of what the model sees of a channel."""
        return f"log({self.label(channel)})" if self.is_logged else self.label(channel)

    def tidy(self, times: pd.Index, channels: range, **columns: Floats) -> pd.DataFrame:
        """A row for each time in each channel. ``columns`` have a column for every channel."""
        heading = dating.heading(self.index)
        heading += " (time)" * (heading in (*columns, "column", "part"))
        labels = times if times.dtype.kind in "iuf" else dating.texts(times)
        parts = [
            {heading: labels}
            | {key: values[:, j] for key, values in columns.items()}
            | {"column": self.names[j]}
            for j in channels
        ]
        return pd.concat(map(pd.DataFrame, parts), ignore_index=True)
