"""The Tracking lab's streams: those of the series labs, a moving target, and a switch."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench import lds
from workbench._common.arrays import Floats
from workbench.experiments.samples import mirrored
from workbench.labs.feeds import series_feed
from workbench.labs.feeds.series_feed import SeriesFeed
from workbench.labs.kit.controls import Choice, Control, Number, Part, Settings, Toggle
from workbench.labs.kit.inputs import Inputs, check_memory
from workbench.labs.kit.markup import call

ROWS = 3_000
TARGET_STATES = ("east", "north", "speed east", "speed north")
_FIRST = {"target": "A target moving in a plane", "switching": "Oscillators that switch"}
# Of every _CYCLE rows, those from _LOST on are dropped.
_CYCLE, _LOST = 30, 22


def controls() -> tuple[Control, ...]:
    shared: dict[str, Any] = {each.key: each for each in series_feed.controls("target", ROWS)}
    source: Choice = shared["source"]
    shared["source"] = replace(source, options=_FIRST | source.options, hint="The rows to follow.")
    for key, default in ("n_y", 2), ("states", 4), ("radius", 0.98):
        sources = (*shared[key].sources, "switching")
        shared[key] = replace(shared[key], default=default, sources=sources)
    length = shared["T"]
    shared["T"] = replace(length, high=100_000, sources=(*length.sources, *_FIRST))
    for key in "T", "n_y":
        shared[key] = replace(shared[key], place="Generator")
    return (
        *shared.values(),
        Part("part", "Series followed", "The data hold several. This one is read.", 1, "Data",
             sources=("own",)),
        Number("noise", "Sensor noise", "Its standard deviation.", 1.0,
               "Data", "σ", ("target",), low=0.1, high=10, step=0.1, log=True),
        Number("agility", "Agility", "The size of the random push that the target gets each row.",
               0.2, "Generator", sources=("target",), low=0.01, high=2, step=0.01, log=True),
        Toggle("dropouts", "Dropouts", f"The sensor loses {_CYCLE - _LOST} rows in {_CYCLE}.",
               False, "Data"),
    )  # fmt: skip


def switch(settings: Settings) -> int | None:
    """The number of rows before the source changes, if it does."""
    return settings["T"] // 2 if settings["source"] == "switching" else None


def open_feed(settings: Settings, inputs: Inputs) -> SeriesFeed:
    """One series, with all its columns."""
    source = settings["source"]
    if source in _FIRST:
        return _generated(settings)
    if source == "model" and isinstance(inputs.model, lds.OnlineLDS):
        feed = series_feed.open_feed(settings, replace(inputs, model=inputs.model.model))
        return replace(feed, code=[feed.code[0], "source = source.model", *feed.code[1:]])
    feed = series_feed.open_feed(settings, inputs)
    if len(feed.frames) == 1:
        return replace(feed, unused=feed.unused | {"part"})
    shown = feed.place(settings["part"])
    inputs.options["part"] = feed.parts(settings["part"], shown or 0)
    told = f"The data hold {len(feed.frames):,} series. This is “{feed.groups[shown or 0]}”"
    told += f", since there is no “{settings['part']}”." if shown is None else "."
    return replace(feed.only(shown or 0), notes=[*feed.notes, told])


def _generated(settings: Settings) -> SeriesFeed:
    rows, seed, half = settings["T"], settings["seed"], switch(settings)
    if half is None:
        options = {key: settings[key] for key in ("noise", "agility")}
        truth = lds.moving_target(**options)
        lines = [f"source = {call('lds.moving_target', **options)}"]
        draw = f"source.sample({rows}, seed={seed}), columns=source.columns"
    else:
        sizes, options = (settings["states"], settings["n_y"]), {"radius": settings["radius"]}
        check_memory(32 * rows * sizes[1], "Lower Length or Channels.")
        truth = lds.oscillators(*sizes, **options, seed=seed)
        lines = [
            f"source = {call('lds.oscillators', *map(str, sizes), **options, seed=seed)}",
            "after = lds.LDS(-source.A, source.C, source.Q, source.R, cov0=source.cov0)",
            f"parts = source.sample({half}, seed={seed}), after.sample({rows - half}, "
            f"seed={seed + 1})",
        ]
        draw = "np.vstack(parts)"
    frame = pd.DataFrame(_sample(settings, truth), columns=truth.columns)
    return SeriesFeed([frame], [*lines, f"data = [pd.DataFrame({draw})]"], truth)


def _sample(settings: Settings, system: lds.LDS, u: Floats | None = None) -> Floats:
    rows, seed, half = settings["T"], settings["seed"], switch(settings)
    if half is None:
        return system.sample(rows, seed=seed, inputs=u)
    later = mirrored(system).sample(rows - half, seed=seed + 1)
    return np.vstack([system.sample(half, seed=seed), later])


def signal(settings: Settings, truth: lds.LDS, u: Floats | None) -> Floats:
    """The generated rows as a perfect sensor would see them. The seed gives the same states."""
    return _sample(settings, replace(truth, R=0 * truth.R), u)


def with_dropouts(feed: SeriesFeed) -> SeriesFeed:
    frame = feed.frames[0].astype(float)
    frame.iloc[np.arange(len(frame)) % _CYCLE >= _LOST] = np.nan
    lines = [
        "data[0] = data[0].astype(float)",
        f"data[0].iloc[np.arange(len(data[0])) % {_CYCLE} >= {_LOST}] = np.nan",
    ]
    return replace(feed, frames=[frame], code=[*feed.code, *lines])
