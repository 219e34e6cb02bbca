"""Where the two series labs get their numbers: generators, real series, or the user's own."""

import warnings
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench import data as files
from workbench import lds
from workbench._common.calendar import unevenness
from workbench.data.tables.columns import counted, listing
from workbench.data.times.repeats import SeveralSeries
from workbench.labs.feeds import reading
from workbench.labs.kit.controls import Choice, Choices, Column, Control, Number, Settings
from workbench.labs.kit.inputs import Inputs, Upload, check_memory
from workbench.labs.kit.markup import call, paragraph, table
from workbench.lds.observations import SeriesSet, UnevenTimesWarning, as_series
from workbench.plots.dating import heading, texts

_SOURCES = {
    "oscillators": "Noisy oscillators",
    "random": "Random stable system",
    "driven": "Driven system, with inputs",
    "co2": "Monthly CO₂ at Mauna Loa",
    "cycling": "Cycling: one ride, 4 channels",
    "sea-temperature": "Sea temperature off Maine",
    "own": "Your data",
    "model": "Your model",
}
GENERATORS = {"oscillators": "oscillators", "random": "random_system", "driven": "driven_system"}
REAL = ("co2", "cycling", "sea-temperature", "own")
_TABLES = ("cycling", "own")
# The settings that only a file needs.
_READING = {"group", *(control.key for control in reading.SERIES_CONTROLS)}

# A gap in an input is bridged if the outputs have no more rows than this in it.
_BRIDGED = 10
# A sample past this has blown up. The squares of its squares would overflow.
_LARGEST = 1e75

FOLDED = ("Inputs", "Generator", reading.PLACE)


def controls(default: str, rows: int) -> tuple[Control, ...]:
    made, own = tuple(GENERATORS), ("own",)
    return (
        Choice(
            "source", "Source", "What the model learns from.", default, "Data", options=_SOURCES
        ),
        Number("T", "Length", "Rows of data to generate.", rows, "Data", "T", (*made, "model"),
               low=100, high=750_000, log=True),
        Number("n_y", "Channels", "Numbers observed in each row.", 2, "Data", "N_y", made, low=1,
               high=20),
        Number("n_u", "Generated inputs", "Each jumps between random levels.", 2, "Data", "N_u",
               ("driven",), low=1, high=8),
        Number("states", "True states", "The generator's own dimension.", 6, "Generator",
               sources=made, low=1, high=40),
        Number("radius", "Persistence",
               "A's spectral radius. Near 1, modes decay slowly.", 0.95, "Generator", "ρ",
               made, low=0.1, high=0.999, step=0.001),
        Choices("columns", "Columns", "The channels to model.", (), "Data", sources=_TABLES),
        Choices("inputs", "Inputs", "Columns that drive the others, and are not modelled.", (),
                "Inputs", sources=_TABLES, empty=True),
        Column("group", "Split by", "A column, such as a take, that separates series.", "", "Data",
               sources=own),
        *reading.SERIES_CONTROLS,
    )  # fmt: skip


def start_control(default: str, place: str) -> Choice:
    starts = {"subspace": "Subspace identification", "random": "Random parameters"}
    return Choice("init", "Start", "The model that EM improves.", default, place, options=starts)


@dataclass(frozen=True)
class SeriesFeed:
    """Series, and the lines of ``code`` that give their list the name ``data``.

    Once it is `split`, ``frames`` hold the outputs. ``inputs`` may then run past their end.
    """

    frames: list[pd.DataFrame]
    code: list[str]
    truth: lds.LDS | None = None
    notes: list[str] = field(default_factory=list)
    # The settings that have no effect on these series.
    unused: set[str] = field(default_factory=set)
    inputs: list[pd.DataFrame] | None = None
    # The outputs as they were given, if ``frames`` hold their logarithms.
    unlogged: list[pd.DataFrame] | None = None

    @property
    def names(self) -> list[str]:
        return [str(column) for column in self.frames[0].columns]

    @property
    def rows(self) -> int:
        return sum(map(len, self.frames))

    @property
    def n_y(self) -> int:
        return self.frames[0].shape[1]

    @property
    def n_u(self) -> int:
        return self.inputs[0].shape[1] if self.inputs else 0

    @property
    def groups(self) -> list[str]:
        """The series' names, or else their places from 1."""
        return [str(frame.attrs.get("group", i + 1)) for i, frame in enumerate(self.frames)]

    def place(self, part: int | str) -> int | None:
        """The index of the series that a `Part` setting means, if there is one."""
        if isinstance(part, int) and 1 <= part <= len(self.frames):
            return part - 1
        return self.groups.index(str(part)) if str(part) in self.groups else None

    def parts(self, part: int | str, shown: int) -> dict[str, str]:
        """What a `Part` control offers, such that its value ``part`` selects series ``shown``."""
        own = str(part) if self.place(part) in (None, shown) else str(shown + 1)
        return {own if i == shown else str(i + 1): name for i, name in enumerate(self.groups)}

    def only(self, number: int) -> "SeriesFeed":
        """One of the series."""
        lines = [f"data = [data[{number}]]"] + [f"inputs = [inputs[{number}]]"] * bool(self.inputs)
        frames, inputs, unlogged = (
            each and [each[number]] for each in (self.frames, self.inputs, self.unlogged)
        )
        code = self.code + lines
        return replace(self, frames=frames or [], inputs=inputs, unlogged=unlogged, code=code)

    def where(self, number: int, row: int) -> str:
        """A row in words, such as "date 2020-01-01 of series North"."""
        index = (self.inputs or self.frames)[number].index
        which = f" of series {self.groups[number]}" if len(self.frames) > 1 else ""
        return f"{heading(index)} {texts(index[[row]])[0]}{which}"

    def roles(self, settings: Settings) -> tuple[list[str], list[str]]:
        """The names of the outputs and of the inputs, as the user or the generator has them."""
        names = self.names
        if self.truth is not None:
            return names[: self.truth.n_y], names[self.truth.n_y :]
        if settings["source"] not in _TABLES:
            return names, []
        if absent := [name for name in settings["inputs"] if name not in names]:
            self.notes.append(f"The data have no column {listing(absent)}, named under Inputs.")
        drivers = [name for name in names if name in settings["inputs"]]
        chosen = [name for name in names if name in settings["columns"]] or names
        return [name for name in chosen if name not in drivers], drivers

    def split(self, outputs: list[str], drivers: list[str]) -> "SeriesFeed":
        """Only these columns. The last rows that have no output lie in the future."""
        frames, inputs, code = list(self.frames), None, []
        if outputs != self.names:
            labels = dict(zip(self.names, self.frames[0].columns.tolist(), strict=True))
            y, u = ([labels[name] for name in names] for names in (outputs, drivers))
            frames = [frame[y] for frame in self.frames]
            inputs = [frame[u] for frame in self.frames] if u else None
            code = [f"inputs = [frame[{u!r}] for frame in data]"] * bool(u)
            code.append(f"data = [frame[{y!r}] for frame in data]")
        for i, frame in enumerate(frames):
            if future := int(np.isnan(frame.to_numpy()).all(axis=1)[::-1].argmin()):
                frames[i] = frame.iloc[:-future]
                code.append(f"data[{i}] = data[{i}].iloc[:-{future}]")
        return replace(self, frames=frames, inputs=inputs, code=self.code + code)._bridged()

    def _bridged(self) -> "SeriesFeed":
        """With the inputs' gaps filled, since a model must know its inputs in every row."""
        counts: Counter[str] = Counter()
        for number, u in enumerate(self.inputs or ()):
            seen = np.flatnonzero(self.frames[number].notna().any(axis=1))
            for name, column in u.items():
                edges = np.flatnonzero(np.diff(column.isna(), prepend=False, append=False))
                for start, stop in edges.reshape(-1, 2).tolist():
                    lost = np.ptp(seen.searchsorted([start, stop]))
                    if lost > _BRIDGED or stop - start == len(u):
                        raise ValueError(
                            f"“{name}” is an input, and has no value in {stop - start:,} rows from "
                            f"{self.where(number, start)}. Gaps of up to {_BRIDGED} rows are "
                            "bridged. Fill this one in the file, or untick it under Inputs."
                        )
                    counts[str(name)] += stop - start
        if not counts:
            return self
        told = ", ".join(f"“{name}” in {counted(count, 'row')}" for name, count in counts.items())
        note = f"Gaps in the inputs are bridged by straight lines: {told}."
        line = "inputs = [u.interpolate(limit_direction='both') for u in inputs]"
        inputs = [u.interpolate(limit_direction="both") for u in self.inputs or ()]
        return replace(self, inputs=inputs, notes=[*self.notes, note], code=[*self.code, line])

    def logged(self) -> "SeriesFeed":
        """The outputs' logarithms, under names that keep a model of them from being mistaken."""
        for number, frame in enumerate(self.frames):
            for row, j in np.argwhere(frame.to_numpy() <= 0)[:1]:
                where = self.where(number, row)
                raise ValueError(
                    f"A logarithm needs values above 0, but {self.names[j]!r} is "
                    f"{frame.iat[row, j]:zg} at {where}. Choose other Columns, or untick Log scale."
                )
        frames = [frame.apply(np.log).add_prefix("log(").add_suffix(")") for frame in self.frames]
        line = "data = [np.log(frame).add_prefix('log(').add_suffix(')') for frame in data]"
        return replace(self, frames=frames, unlogged=self.frames, code=[*self.code, line])

    def without(self, cells: list[tuple[int, int, int]]) -> "SeriesFeed":
        """With each (series, row, channel) missing."""
        frames = [frame.copy() for frame in self.frames]
        unlogged = self.unlogged and [frame.copy() for frame in self.unlogged]
        for number, row, j in cells:
            for each in frames, unlogged or frames:
                each[number].iloc[row, j] = np.nan
        code = [f"for number, row, j in {cells!r}:", "    data[number].iloc[row, j] = np.nan"]
        return replace(self, frames=frames, unlogged=unlogged, code=self.code + code)

    def series(self, frames: list[pd.DataFrame] | None = None) -> SeriesSet:
        """The outputs, or ``frames`` that are their first rows, with the inputs of those rows."""
        frames = frames or self.frames
        if self.inputs is None:
            return quietly(frames)
        return quietly(frames, [u.iloc[: len(y)] for u, y in zip(self.inputs, frames, strict=True)])


def quietly(y: Any, inputs: Any = None) -> SeriesSet:
    """`as_series` without its warning of uneven times, for which the page has its own note."""
    with warnings.catch_warnings(action="ignore", category=UnevenTimesWarning):
        return as_series(y, inputs)


def open_feed(settings: Settings, inputs: Inputs) -> SeriesFeed:
    """The chosen source's series, with all their columns."""
    source = settings["source"]
    if source in (*GENERATORS, "model"):
        return _generated(settings, inputs)
    if source != "own":
        feed = SeriesFeed([files.example(source)], [f"data = [workbench.example({source!r})]"])
    elif isinstance(inputs.own_data(), Upload):
        feed = _uploaded(settings, inputs)
    else:
        frames = _as_frames(inputs.data)
        faults = filter(None, (unevenness(frame.index) for frame in frames))
        notes = list(faults)[:1]
        code = ["# `data` is what you gave to the lab, as a list of DataFrames."]
        feed = SeriesFeed(frames, code, notes=notes, unused=_READING)
    inputs.options["columns"] = inputs.options["inputs"] = feed.names
    return feed


def _as_frames(data: Any) -> list[pd.DataFrame]:
    series = quietly(data)
    frames = [
        pd.DataFrame(array, index=index, columns=series.columns)
        for array, index in zip(series.arrays, series.indexes, strict=True)
    ]
    for frame, given in zip(frames, data if series.several else (), strict=False):
        frame.attrs = dict(getattr(given, "attrs", {}))  # The group's name.
    return frames


def _generated(settings: Settings, inputs: Inputs) -> SeriesFeed:
    rows, seed = settings["T"], settings["seed"]
    if settings["source"] == "model":
        truth, line = inputs.own_model()
        if not isinstance(truth, lds.LDS):
            raise ValueError(
                "This lab needs an LDS as its source. Give symbols to the Sequences lab."
            )
    else:
        maker, sizes = GENERATORS[settings["source"]], [settings["states"], settings["n_y"]]
        sizes += [settings["n_u"]] * (settings["source"] == "driven")
        options = {"radius": settings["radius"], "seed": seed}
        truth = getattr(lds, maker)(*sizes, **options)
        line = f"source = {call(f'lds.{maker}', *map(str, sizes), **options)}"
    check_memory(32 * rows * (truth.n_y + truth.n_u), "Lower Length or Channels.")
    if not truth.n_u:
        lines, draw = [line], call("source.sample", str(rows), seed=seed)
        values, names = truth.sample(rows, seed=seed), truth.columns
    else:
        lines = [line, f"u = {call('lds.random_inputs', str(rows), str(truth.n_u), seed=seed)}"]
        draw = f"np.hstack([{call('source.sample', str(rows), 'inputs=u', seed=seed)}, u])"
        u = lds.random_inputs(rows, truth.n_u, seed=seed)
        values = np.hstack([truth.sample(rows, seed=seed, inputs=u), u])
        names = (
            *(truth.columns or (f"y{j + 1}" for j in range(truth.n_y))),
            *(truth.input_columns or (f"u{j + 1}" for j in range(truth.n_u))),
        )
    if not max(values.max(), -values.min()) < _LARGEST:
        raise ValueError(
            "The model's sample grows without bound, since A has an eigenvalue of size "
            f"{abs(np.linalg.eigvals(truth.A)).max():.4g}. Make it at most 1, or lower Length."
        )
    named = {"columns": list(names)} if names else {}
    lines.append(f"data = [{call('pd.DataFrame', draw, **named)}]")
    return SeriesFeed([pd.DataFrame(values, copy=False, **named)], lines, truth)


def _uploaded(settings: Settings, inputs: Inputs) -> SeriesFeed:
    options = reading.options(settings, series=True)
    columns = inputs.read(files.column_names, **({"transpose": "auto"} | options))
    options |= reading.time_options(settings, inputs, columns)
    options |= {} if settings["regular"] else {"regular": False}
    # Where it takes several columns to tell the series apart, they are offered as one choice.
    group, offered = settings["group"], list(columns)
    inputs.options["group"] = offered
    if group in columns:
        options["group"] = group
    elif set(together := group.split(", ")) <= set(columns):
        options["group"] = together
        offered.append(group)
    try:
        found, notes = inputs.read(files.series_with_notes, **options)
    except SeveralSeries as error:
        offered += [", ".join(error.columns)] * (len(error.columns) > 1)
        raise
    read = call("workbench.read_series", inputs.data_code(), **options)
    frames, line = (found, read) if "group" in options else ([found], f"[{read}]")
    first = frames[0].iloc[:3, :12]
    rows = first.map("{:z.7g}".format).set_axis(texts(first.index)).itertuples()
    inputs.preview = paragraph(
        f"{inputs.data.name}: {sum(map(len, frames)):,} rows of {frames[0].shape[1]:,} "
        f"channel{'s' * (frames[0].shape[1] != 1)}, in {len(frames):,} series. It starts:"
    ) + table([heading(first.index), *first.columns], rows)
    return SeriesFeed(frames, [f"data = {line}"], notes=list(notes))
