"""Where the two series labs get their numbers: generators, real series, or the user's own."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from workbench import data as files
from workbench import lds
from workbench.labs.kit.blueprint import Run
from workbench.labs.kit.controls import Choice, Choices, Column, Control, Number, Settings
from workbench.labs.kit.inputs import Inputs, Upload, check_memory
from workbench.labs.kit.markup import call, paragraph, table
from workbench.lds.observations import as_series

_SOURCES = {
    "oscillators": "Noisy oscillators",
    "random": "Random stable system",
    "cycling": "Cycling: one ride, 4 channels",
    "sea-temperature": "Sea temperature off Maine",
    "own": "Your data",
    "model": "Your saved model",
}
_MAKERS = {"oscillators": "oscillators", "random": "random_system"}
_DECIMALS = {"auto": "Automatic", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_DATES = {"auto": "Automatic", "day": "Day first", "month": "Month first"}
_HEADERS = {"auto": "Automatic", "yes": "Column names", "no": "Data"}


def controls(default: str, rows: int) -> tuple[Control, ...]:
    made, own = tuple(_MAKERS), ("own",)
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
        Choice("decimal", "Decimal mark", "Needed only when the file is ambiguous.", "auto",
               "Reading the file", sources=own, options=_DECIMALS),
        Choice("dayfirst", "Dates", "Whether 03/04 is in March or April.", "auto",
               "Reading the file", sources=own, options=_DATES),
        Choice("header", "The first row holds", "Set it if the names are numbers.", "auto",
               "Reading the file", sources=own, options=_HEADERS),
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

    @property
    def rows(self) -> int:
        return sum(map(len, self.frames))

    @property
    def n_y(self) -> int:
        return self.frames[0].shape[1]


class FeedRun(Run):
    """A run on a feed. ``_options`` are the learner's arguments: the settings named in ``keys``."""

    def __init__(self, settings: Settings, inputs: Inputs, *keys: str) -> None:
        super().__init__(settings, inputs)
        self._feed, self._file = open_feed(settings, inputs), inputs.model_file
        self.notices += self._feed.notes
        self._options = {key: settings[key] for key in ("n_x", "init", "seed", *keys)}
        if settings["source"] != "model" and self.suits(inputs.model):
            self.notices.append(f"Learning starts from {self._file}, which also fixes N_x.")
            self._options |= {"n_x": inputs.model.n_x, "init": inputs.model}

    def suits(self, model: Any) -> bool:
        return isinstance(model, lds.LDS) and model.n_y == self._feed.n_y

    def _call(self, function: str, *arguments: str) -> str:
        """Source text that calls ``function`` with the options."""
        options = dict(self._options)
        if isinstance(options["init"], lds.LDS):
            del options["init"]
            arguments += (f"init=workbench.load({self._file!r})",)
        return call(function, *arguments, **options)


def open_feed(settings: Settings, inputs: Inputs) -> SeriesFeed:
    source = settings["source"]
    if source in (*_MAKERS, "model"):
        return _generated(settings, inputs)
    frames: list[pd.DataFrame]
    notes: list[str] = []
    if source != "own":
        frames, code = [files.example(source)], [f"data = [workbench.example({source!r})]"]
    elif isinstance(inputs.own_data(), Upload):
        frames, code, notes = _uploaded(settings, inputs)
    else:
        frames = _as_frames(inputs.data)
        code = ["# `data` is what you gave to the lab, as a list of DataFrames."]
    names = [str(column) for column in frames[0].columns]
    inputs.options["columns"] = names
    chosen = [i for i, name in enumerate(names) if name in settings["columns"]]
    if 0 < len(chosen) < len(names):
        frames = [frame.iloc[:, chosen] for frame in frames]
        code.append(f"data = [frame[{frames[0].columns.tolist()!r}] for frame in data]")
    return SeriesFeed(frames, code, notes=notes)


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
        maker, sizes = _MAKERS[settings["source"]], (settings["states"], settings["n_y"])
        options = {"radius": settings["radius"], "seed": seed}
        truth = getattr(lds, maker)(*sizes, **options)
        line = f"source = {call(f'lds.{maker}', *map(str, sizes), **options)}"
    check_memory(32 * rows * truth.n_y, "Lower T, or the number of channels.")
    draw = call("source.sample", str(rows), seed=seed)
    frame = pd.DataFrame(truth.sample(rows, seed=seed), copy=False)
    return SeriesFeed([frame], [line, f"data = [pd.DataFrame({draw})]"], truth)


def _uploaded(
    settings: Settings, inputs: Inputs
) -> tuple[list[pd.DataFrame], list[str], list[str]]:
    inputs.options["group"] = columns = inputs.read(files.column_names)
    answers = {
        "group": settings["group"] if settings["group"] in columns else None,
        "decimal": {".": ".", ",": ","}.get(settings["decimal"]),
        "dayfirst": {"day": True, "month": False}.get(settings["dayfirst"]),
        "header": {"yes": True, "no": False}.get(settings["header"]),
    }
    options = {key: value for key, value in answers.items() if value is not None}
    found, notes = inputs.read(files.series_with_notes, **options)
    read = call("workbench.read_series", repr(inputs.data.name), **options)
    frames, line = (found, read) if "group" in options else ([found], f"[{read}]")
    first = frames[0].iloc[:3, :12]
    inputs.preview = paragraph(
        f"{inputs.data.name}: {sum(map(len, frames)):,} rows of {frames[0].shape[1]:,} "
        f"channel{'s' * (frames[0].shape[1] != 1)}, in {len(frames):,} series. It starts:"
    ) + table([first.index.name or "row", *first.columns], first.itertuples())
    return frames, [f"data = {line}"], list(notes)
