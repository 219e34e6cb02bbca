"""The chosen source in the form that a trial takes, by way of the other labs' feeds."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from workbench import data as files
from workbench import lds
from workbench.data.times.repeats import SeveralSeries
from workbench.labs.feeds import series_feed, symbol_feed
from workbench.labs.kit.controls import Choice, Control, Settings
from workbench.labs.kit.inputs import Inputs, Upload
from workbench.labs.kit.markup import call

# Each family's controls in its own labs, by whether it is that of symbols.
FEED_CONTROLS: dict[bool, dict[str, Control]] = {
    True: {each.key: each for each in symbol_feed.controls("random")},
    False: {each.key: each for each in series_feed.controls("oscillators", 100)},
}


GENERATED = (*symbol_feed.GENERATED, "oscillators")
SOURCES = (*GENERATED, "english", "co2", "cycling", "sea-temperature", "own")
# Whole numbers of more kinds than this are counts or readings, not the codes of symbols.
_MOST_CODES = 50


def offered(of_symbols: bool) -> dict[str, str]:
    choice = FEED_CONTROLS[of_symbols]["source"]
    assert isinstance(choice, Choice)
    return {name: label for name, label in choice.options.items() if name in SOURCES}


def feed_name(of_symbols: bool, source: str) -> str:
    """The feed whose controls set a source up. A trial makes oscillators switch."""
    return "oscillators" if source == "switching" and not of_symbols else source


def holds_symbols(upload: Upload) -> bool | None:
    """Whether a file is one of symbols or of measurements. None if it could be either."""
    try:
        try:
            frames = [files.series_with_notes(upload.open())[0]]
        except SeveralSeries as error:
            frames = files.series_with_notes(upload.open(), group=list(error.columns))[0]
    except ValueError:
        # A table that is refused may only need a setting, such as Time.
        with suppress(ValueError):
            if len(files.column_names(upload.open())) > 1 and not upload.name.endswith(".txt"):
                return None
        return True
    cells = np.concatenate(frames)
    kinds = np.unique(cells[~np.isnan(cells)])
    return False if len(kinds) > _MOST_CODES or (kinds % 1).any() else None


@dataclass(frozen=True)
class Source:
    """``code`` gives ``value`` the name ``source``.

    ``size`` counts the alphabet or the channels. ``total`` counts the symbols or rows of real
    data, and is None for a generator.
    """

    value: Any
    code: list[str]
    size: int
    total: int | None = None
    notes: list[str] = field(default_factory=list)
    has_gaps: bool = False


def open_source(of_symbols: bool, settings: Settings, inputs: Inputs) -> Source:
    defaults = {key: control.default for key, control in FEED_CONTROLS[of_symbols].items()}
    # A generator's own sample is not used, so it is kept short.
    settings = {**defaults, **settings, "T": 100}
    return _symbols(settings, inputs) if of_symbols else _series(settings, inputs)


def _symbols(settings: Settings, inputs: Inputs) -> Source:
    feed = symbol_feed.open_feed(settings, inputs, 100)
    if feed.generator is not None:
        return Source(feed.generator, feed.code[:1], len(feed.alphabet))
    code, total = [*feed.code, "source = data"], sum(map(len, feed.sequences))
    return Source(feed.sequences, code, len(feed.alphabet), total, feed.notes)


def _series(settings: Settings, inputs: Inputs) -> Source:
    if maker := series_feed.GENERATORS.get(feed_name(False, settings["source"])):
        sizes, seed = (settings["states"], settings["n_y"]), settings["seed"]
        line = f"source = {call('partial', f'lds.{maker}', *map(str, sizes), seed=seed)}"
        return Source(partial(getattr(lds, maker), *sizes, seed=seed), [line], sizes[1])
    feed = series_feed.open_feed(settings, inputs)
    if feed.truth is not None:
        if feed.truth.n_u:
            raise ValueError("This lab cannot drive a model's inputs. Open it in the Series lab.")
        return Source(feed.truth, feed.code[:1], feed.n_y)
    feed = feed.split(*feed.roles(settings))
    series, code = feed.series(), [*feed.code, "source = data"]
    return Source(series, code, feed.n_y, feed.rows, feed.notes, series.has_gaps)
