"""Where the two symbol labs get their symbols: generators, English, typing, or the user's own."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from workbench import data as files
from workbench import oom
from workbench.labs.feeds import reading
from workbench.labs.feeds.processes import LABELS, NAMED
from workbench.labs.kit.controls import (
    Choice,
    Column,
    Control,
    Number,
    Settings,
    Span,
    Text,
    Toggle,
)
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.markup import call, paragraph
from workbench.oom.symbols import decode, encode
from workbench.plots.theme import visible

GENERATED = (*NAMED, "logistic", "switching", "random", "model")

_SOURCES = {
    **LABELS,
    "logistic": "Logistic map, 10 symbols",
    "switching": "Switching HMM",
    "random": "Random HMM",
    "english": "English: US Constitution",
    "typed": "Symbols that you type",
    "own": "Your data",
    "model": "Your model",
}
_UNITS = {
    "auto": "Automatic",
    "characters": "Characters",
    "letters": "Letters and spaces only",
    "words": "Words",
}
_FORMATS = {
    "auto": "Automatic",
    "text": "Plain text",
    "table": "Table",
    "fasta": "FASTA",
    "pautomac": "PAutomaC",
}
_MAKERS = {key: each.maker for key, each in NAMED.items()}
_MAKERS |= {"logistic": "logistic_map", "switching": "switching_hmm"}


def controls(default: str) -> tuple[Control, ...]:
    own, random = ("own",), ("random",)
    return (
        Choice("source", "Source", "What the learner reads.", default, "Data", options=_SOURCES),
        Text("text", "Symbols", "Each character is a symbol. The text repeats.", "abracadabra ",
             "Data", sources=("typed",)),
        Number("states", "Hidden states", "The source's true dimension.", 4, "Data", sources=random,
               low=1, high=12),
        Number("symbols", "Alphabet size", "How many symbols it can emit.", 3, "Data", "ℓ", random,
               low=2, high=12),
        Choice("unit", "A symbol is", "How text is cut up.", "auto", "Data", sources=own,
               options=_UNITS),
        Toggle("lines", "One sequence a line", "No window then crosses a line's end.", False,
               "Data", sources=own),
        Column("column", "Column", "The table's column that holds the symbols.", "", "Data",
               sources=own),
        Column("group", "Split by", "A column, such as a visitor id, that separates sequences.", "",
               "Data", sources=own),
        Number("bins", "Bins", "Cuts a numeric column into so many symbols. 0 is off.", 0, "Data",
               sources=own, low=0, high=50),
        Span("span", "Columns of a row", "Each row is a sequence, from one column to another.", (),
             reading.PLACE, sources=own),
        Choice("format", "Kind of file", "Set it if a table is read as text, or text as a table.",
               "auto", reading.PLACE, sources=own, options=_FORMATS),
        *reading.SYMBOL_CONTROLS,
    )  # fmt: skip


@dataclass(frozen=True)
class SymbolFeed:
    """Sequences, and the lines of ``code`` that give them the name ``data``."""

    sequences: list[list[Any]]
    alphabet: tuple[Hashable, ...]
    code: list[str]
    generator: Any = None
    notes: list[str] = field(default_factory=list)


def open_feed(settings: Settings, inputs: Inputs, length: int) -> SymbolFeed:
    """The chosen source's symbols. A generator, or typed text, gives ``length`` of them."""
    source = settings["source"]
    if source in GENERATED:
        return _generated(settings, inputs, length)
    if source == "english":
        line = 'data = [list(workbench.example("constitution"))]'
        return _given([list(files.example("constitution"))], line)
    if source == "typed":
        text = settings["text"]
        if len(set(text)) < 2:
            raise ValueError("Type at least two different characters in the Symbols box.")
        times = -(-length // len(text))
        return _given([list(text * times)], f"data = [list({text!r} * {times})]")
    if isinstance(inputs.own_data(), Upload):
        return _uploaded(settings, inputs)
    coded = encode(inputs.data)
    labels = decode(coded.codes, coded.alphabet)
    spans = zip(coded.bounds[:-1], coded.bounds[1:], strict=True)
    sequences = [labels[start:stop] for start, stop in spans]
    return _given(sequences, "# `data` is what you gave to the lab, as a list of sequences.")


def _given(sequences: list[list[Any]], line: str, notes: list[str] | None = None) -> SymbolFeed:
    return SymbolFeed(sequences, encode(sequences).alphabet, [line], notes=notes or [])


def _generated(settings: Settings, inputs: Inputs, length: int) -> SymbolFeed:
    source, seed = settings["source"], settings["seed"]
    if source == "model":
        generator, line = inputs.own_model()
        if isinstance(generator, oom.OnlineEC):
            generator, line = generator.model, line + ".model"
    elif source == "random":
        sizes = settings["states"], settings["symbols"]
        generator = oom.random_hmm(*sizes, seed=seed)
        line = f"source = {call('oom.random_hmm', *map(str, sizes), seed=seed)}"
    else:
        generator, line = getattr(oom, _MAKERS[source])(), f"source = oom.{_MAKERS[source]}()"
    if not hasattr(generator, "alphabet"):
        raise ValueError("This lab needs a source of symbols. Give an LDS to the Series lab.")
    if getattr(generator, "ends", False):
        length = max(length // 10, 10)
        sequences, draw = generator.sample(length, seed=seed), "{}"
    else:
        sequences, draw = [list(generator.sample(length, seed=seed))], "[{}]"
    lines = [line, "data = " + draw.format(call("source.sample", str(length), seed=seed))]
    return SymbolFeed(sequences, tuple(generator.alphabet), lines, generator)


def _uploaded(settings: Settings, inputs: Inputs) -> SymbolFeed:
    options, notes = _reader_options(settings, inputs)
    sequences, read_notes = inputs.read(files.symbols_with_notes, **options)
    line = f"data = {call('workbench.read_symbols', inputs.data_code(), **options)}"
    feed = _given(sequences, line, [*notes, *read_notes])
    start = list(islice((symbol for sequence in sequences for symbol in sequence), 60))
    inputs.preview = paragraph(
        f"{inputs.data.name}: {sum(map(len, sequences)):,} symbols of {len(feed.alphabet):,} "
        f"kinds, in {len(sequences):,} sequence{'s' * (len(sequences) != 1)}."
    ) + paragraph(spell(start, feed.alphabet, marked=True)[:120] + " …", "wb-text")
    return feed


def _reader_options(settings: Settings, inputs: Inputs) -> tuple[dict[str, Any], list[str]]:
    """The reader's arguments, and a note for each chosen column that the file does not have."""
    options, format = reading.options(settings), settings["format"]
    columns = inputs.read(files.column_names, **options) if format in ("auto", "table") else []
    inputs.options |= {"column": columns, "group": columns, "span": columns}
    notes = []
    for key in "span", "column", "group":
        names = settings[key] if key == "span" else (settings[key],)
        if absent := [name for name in names if name and name not in columns]:
            notes.append(f"There is no column {absent[0]!r} here, so {key}= is not used.")
        elif any(names) and "span" not in options:
            options[key] = settings[key]
    if "span" in options:
        inputs.options |= {"column": [], "group": []}
    has_times = "span" not in options and not (settings["lines"] and "column" not in options)
    options |= reading.time_options(settings, inputs, columns if has_times else [])
    options |= {key: settings[key] for key in ("lines", "bins") if settings[key]}
    if settings["unit"] != "auto":
        options["unit"] = settings["unit"]
    elif format == "auto" and ("header" in options or _has_cells(inputs.data, columns)):
        format = "table"
    return options | ({} if format == "auto" else {"format": format}), notes


def _has_cells(upload: Upload, columns: list[str]) -> bool:
    """Whether text with no telling ending, as pasted text is, has lines of delimited cells."""
    is_text = upload.name.lower().endswith((".txt", ".dat", ".log"))
    if not is_text or len(columns) < 2 or columns[-1].endswith((".", "?", "!")):
        return False
    return bool(re.search(rb"[\t,;|].*\n\s*\S", upload.content[:20_000]))


def in_characters(alphabet: tuple[Hashable, ...]) -> bool:
    """Whether symbols can be written, and typed, with nothing between them."""
    return all(len(str(symbol)) == 1 for symbol in alphabet)


def spell(symbols: list[Any], alphabet: tuple[Hashable, ...], marked: bool = False) -> str:
    """``symbols`` as text, with a dot for a missing one. If ``marked``, white space shows."""
    joint = "" if in_characters(alphabet) else " "
    return joint.join(
        "·" if each is None else visible(each) if marked else str(each) for each in symbols
    )
