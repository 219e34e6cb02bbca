"""Where the two series labs get their numbers: generators, real series, or the user's own."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from workbench import data as files
from workbench import lds
from workbench._common.calendar import unevenness
from workbench.labs.feeds import reading
from workbench.labs.kit.controls import Choice, Choices, Column, Control, Number, Settings, Toggle
from workbench.labs.kit.inputs import Inputs, Upload, check_memory
from workbench.labs.kit.markup import call, paragraph, table
from workbench.lds.observations import as_series
from workbench.plots.timeline import heading

_SOURCES = {
    "oscillators": "Noisy oscillators",
    "random": "Random stable system",
    "cycling": "Cycling: one ride, 4 channels",
    "sea-temperature": "Sea temperature off Maine",
    "own": "Your data",
    "model": "Your saved model",
}
GENERATORS = {"oscillators": "oscillators", "random": "random_system"}
_DATES = {"auto": "Automatic", "day": "Day first", "month": "Month first"}
# The settings that only a file needs.
_READING = {"group", "dayfirst", "regular", *(control.key for control in reading.CONTROLS)}

FOLDED = ("Generator", reading.PLACE)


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
        Number("states", "True states", "The generator's own dimension.", 6, "Generator",
               sources=made, low=1, high=40),
        Number("radius", "Persistence",
               "The largest |eigenvalue| of A. Near 1, modes decay slowly.", 0.95, "Generator", "ρ",
               made, low=0.1, high=0.999, step=0.001),
        Choices(
            "columns", "Columns", "The channels to model.", (), "Data", sources=("cycling", "own")
        ),
        Column("group", "Split by", "A column, such as a take, that separates series.", "", "Data",
               sources=own),
        *reading.CONTROLS,
        Choice("dayfirst", "Dates", "Whether 03/04 is in March or April.", "auto", reading.PLACE,
               sources=own, options=_DATES),
        Toggle("regular", "Even time steps", "Adds an empty row for each absent date.", False,
               reading.PLACE, sources=own),
    )  # fmt: skip


def start_control(default: str, place: str) -> Choice:
    starts = {"subspace": "Subspace identification", "random": "Random parameters"}
    return Choice("init", "Start", "The model that EM improves.", default, place, options=starts)


@dataclass(frozen=True)
class SeriesFeed:
    """Series, and the lines of ``code`` that give their list the name ``data``."""

    frames: list[pd.DataFrame]
    code: list[str]
    truth: lds.LDS | None = None
    notes: list[str] = field(default_factory=list)
    # The settings that have no effect on these series.
    unused: set[str] = field(default_factory=set)

    @property
    def names(self) -> list[str]:
        return [str(column) for column in self.frames[0].columns]

    @property
    def rows(self) -> int:
        return sum(map(len, self.frames))

    @property
    def n_y(self) -> int:
        return self.frames[0].shape[1]

    def narrowed(self, names: list[str]) -> "SeriesFeed":
        """Only the columns of these names, in this order."""
        if names == self.names:
            return self
        labels = [self.frames[0].columns.tolist()[self.names.index(name)] for name in names]
        line = f"data = [frame[{labels!r}] for frame in data]"
        return replace(self, frames=[each[labels] for each in self.frames], code=[*self.code, line])

    def untimed(self) -> list[pd.DataFrame]:
        """The series by row number, so that `lds` does not repeat a note on uneven times."""
        return [frame.reset_index(drop=True) for frame in self.frames]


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
        notes = [note for frame in frames if (note := unevenness(frame.index))][:1]
        code = ["# `data` is what you gave to the lab, as a list of DataFrames."]
        feed = SeriesFeed(frames, code, notes=notes, unused=_READING)
    inputs.options["columns"] = feed.names
    return feed


def _as_frames(data: Any) -> list[pd.DataFrame]:
    series = as_series(data)
    return [
        pd.DataFrame(array, index=index, columns=series.columns)
        for array, index in zip(series.arrays, series.indexes, strict=True)
    ]


def _generated(settings: Settings, inputs: Inputs) -> SeriesFeed:
    rows, seed = settings["T"], settings["seed"]
    if settings["source"] == "model":
        truth, line = inputs.own_model()
        if not isinstance(truth, lds.LDS):
            raise ValueError(
                "This lab needs an LDS as its source. Give symbols to the Sequences lab."
            )
    else:
        maker, sizes = GENERATORS[settings["source"]], (settings["states"], settings["n_y"])
        options = {"radius": settings["radius"], "seed": seed}
        truth = getattr(lds, maker)(*sizes, **options)
        line = f"source = {call(f'lds.{maker}', *map(str, sizes), **options)}"
    check_memory(32 * rows * truth.n_y, "Lower Length or Channels.")
    draw = call("source.sample", str(rows), seed=seed)
    named = {"columns": list(truth.columns)} if truth.columns else {}
    frame = pd.DataFrame(truth.sample(rows, seed=seed), copy=False, **named)
    return SeriesFeed([frame], [line, f"data = [{call('pd.DataFrame', draw, **named)}]"], truth)


def _uploaded(settings: Settings, inputs: Inputs) -> SeriesFeed:
    options = reading.options(settings)
    inputs.options["group"] = columns = inputs.read(files.column_names, **options)
    answers = {
        "group": settings["group"] if settings["group"] in columns else None,
        "dayfirst": {"day": True, "month": False}.get(settings["dayfirst"]),
        "regular": settings["regular"] or None,
    }
    options |= {key: value for key, value in answers.items() if value is not None}
    found, notes = inputs.read(files.series_with_notes, **options)
    read = call("workbench.read_series", inputs.data_code(), **options)
    frames, line = (found, read) if "group" in options else ([found], f"[{read}]")
    first = frames[0].iloc[:3, :12]
    rows = first.set_axis(first.index.astype(str)).itertuples()
    inputs.preview = paragraph(
        f"{inputs.data.name}: {sum(map(len, frames)):,} rows of {frames[0].shape[1]:,} "
        f"channel{'s' * (frames[0].shape[1] != 1)}, in {len(frames):,} series. It starts:"
    ) + table([heading(first.index), *first.columns], rows)
    return SeriesFeed(frames, [f"data = {line}"], notes=list(notes))
