"""One series, as the Series lab shows it."""

from functools import cached_property

import numpy as np
import pandas as pd

from workbench._common.arrays import Floats
from workbench._common.calendar import continued
from workbench.labs.feeds.series_feed import SeriesFeed, quietly
from workbench.lds.local_clock import completed
from workbench.lds.observations import SeriesSet
from workbench.plots import dating


class Subject:
    """Series ``number`` of a feed, with a row for each absent date, as a model sees it.

    ``values`` are logarithms on a log scale. ``actual`` are in the data's own units. ``dt`` is the
    time between rows, in ``unit``.
    """

    def __init__(self, feed: SeriesFeed, number: int) -> None:
        frame, own = feed.frames[number], (feed.unlogged or feed.frames)[number]
        u = feed.inputs[number] if feed.inputs else None
        if grid := completed((frame if u is None else u).index, feed.n_y):
            times, last = grid[0].rename(frame.index.name), grid[1][len(frame) - 1]
            frame, own = frame.reindex(times[: last + 1]), own.reindex(times[: last + 1])
            u = None if u is None else u.reindex(times, method="ffill")
        self.number, self.index, self._frame, self._inputs = number, frame.index, frame, u
        self.values, self.actual = frame.to_numpy(dtype=float), own.to_numpy(dtype=float)
        self.rows, self.names = len(frame), [str(name) for name in own.columns]
        self.dt, self.unit = dating.step(frame.index)
        self.is_logged = feed.unlogged is not None
        self.input_names = [] if u is None else list(map(str, u.columns))
        # How many rows past the last output the inputs are known for.
        self.planned = 0 if u is None else len(u) - len(frame)
        self._given = self._extended = self.index if u is None else u.index

    @cached_property
    def series(self) -> SeriesSet:
        """All rows, with their times and inputs."""
        return quietly(self._frame, self.inputs(self.rows))

    def outputs(self, rows: int) -> SeriesSet:
        """The first ``rows``, with their times."""
        return quietly(self._frame.iloc[:rows])

    def inputs(self, rows: int) -> pd.DataFrame | None:
        """The inputs of the first ``rows``. Past the last that are given, those are held."""
        if self._inputs is None:
            return None
        held = np.minimum(np.arange(rows), len(self._inputs) - 1)
        return self._inputs.iloc[held].set_axis(self.times(rows - self.rows))

    def in_units(self, values: Floats) -> Floats:
        """A model's numbers in the data's own units."""
        values = np.asarray(values)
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
