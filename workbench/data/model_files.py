"""One .npz format for every model and for an online learner. Nothing in it is pickled."""

import io
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from workbench import lds, oom
from workbench.data import labels
from workbench.data.atomic import write_atomically
from workbench.data.files import File, PathOrFile, Refusal, npy_header, parsing
from workbench.lds.inference.season import Season

FORMAT = "oom-lds-workbench"
# Version 2 adds an LDS's B, D and input names, and version 3 its season. A file is written in the
# lowest version that holds it, so that an older release still opens whatever it can use. A setting
# that a reader can do without needs no new version: it goes in `_OPTIONAL`.
VERSION = 3


class _Kind(NamedTuple):
    """A class, and those of its constructor's arguments that are arrays and that are not."""

    cls: Any
    arrays: tuple[str, ...]
    settings: tuple[str, ...]


_KINDS = {
    "oom": _Kind(oom.OOM, ("operators", "w0"), ("alphabet", "ends", "floor")),
    "hmm": _Kind(oom.HMM, ("transition", "emission", "start"), ("alphabet", "ends")),
    "te-hmm": _Kind(oom.TransitionHMM, ("transition", "start"), ("alphabet", "ends")),
    "markov": _Kind(oom.MarkovChain, ("contexts", "probabilities"), ("alphabet", "ends")),
    "online-ec": _Kind(oom.OnlineEC, (), ("alphabet",)),
    "lds": _Kind(lds.LDS, ("A", "C", "Q", "R", "mean0", "cov0", "offset"), ("columns",)),
    "online-lds": _Kind(lds.OnlineLDS, (), ("columns",)),
}
_DRIVEN = _Kind(lds.LDS, (*_KINDS["lds"].arrays, "B", "D"), ("columns", "input_columns"))
_OPTIONAL = {"lds": ("learned", "anatomy")}


def save(thing: Any, path: PathOrFile) -> None:
    """Write a model, a fit's model, or an online learner in mid-stream.

    Parameters
    ----------
    thing : OOM, HMM, TransitionHMM, MarkovChain, OnlineEC, LDS, OnlineLDS, or a fit
    path : path or binary file
        Used as given; the usual ending is ``.npz``. An older file there is replaced in one step,
        and survives if the save fails.
    """
    name, thing = _kind_of(thing)
    kind = _DRIVEN if getattr(thing, "n_u", 0) else _KINDS[name]
    settings = {key: labels.to_json(getattr(thing, key)) for key in kind.settings}
    settings |= {key: getattr(thing, key) for key in _OPTIONAL.get(name, ())}
    arrays = {key: getattr(thing, key) for key in kind.arrays} or thing._state()
    if season := getattr(thing, "season", None):
        settings["season"], arrays["season"] = season.as_arrays()
    header: dict[str, Any] = {
        "format": FORMAT,
        "version": 3 if season else 2 if kind is _DRIVEN else 1,
        "kind": name,
        "details": json.dumps(settings),
    }
    content = io.BytesIO()
    np.savez(content, **(header | arrays))
    if isinstance(path, str | os.PathLike):
        write_atomically(Path(path).expanduser(), content.getvalue())
    elif hasattr(path, "write") and not isinstance(path, io.TextIOBase):
        path.write(content.getvalue())
    else:
        raise ValueError(f"Save to a path, or a file opened with 'wb', not {type(path).__name__}.")


def load(path: PathOrFile) -> Any:
    """Read what `save` wrote. No code in the file is ever run.

    Parameters
    ----------
    path : path or binary file

    Returns
    -------
    OOM, HMM, TransitionHMM, MarkovChain, OnlineEC, LDS or OnlineLDS
        An online learner goes on exactly as if it had never stopped.
    """
    file = File.read(path)
    with parsing(file.name, "a model saved by the workbench"):
        arrays = _arrays(file)
        kind = _declared_kind(file.name, arrays)
        details = json.loads(str(arrays["details"]))
        settings = {key: labels.from_json(details[key]) for key in kind.settings}
        settings |= {key: details.get(key) for key in _OPTIONAL.get(str(arrays["kind"]), ())}
        if "season" in details:
            settings["season"] = Season.from_arrays(details["season"], arrays["season"])
        if not kind.arrays:
            return kind.cls._restore(*settings.values(), arrays)
        if absent := [key for key in kind.arrays if key not in arrays]:
            raise ValueError(f"it lacks the array {absent[0]!r}")
        return kind.cls(**{key: arrays[key] for key in kind.arrays}, **settings)


def _kind_of(thing: Any) -> tuple[str, Any]:
    for name, kind in _KINDS.items():
        if isinstance(thing, kind.cls):
            return name, thing
    if hasattr(thing, "model"):
        return _kind_of(thing.model)
    raise ValueError(
        "save takes a model, a fit or an online learner, and then the path. "
        f"It cannot save a {type(thing).__name__}."
    )


def _arrays(file: File) -> dict[str, Any]:
    file.check_archive()
    arrays = {}
    with zipfile.ZipFile(file.open()) as archive:
        for member in archive.infolist():
            # Reading a member whole checks its CRC.
            content = archive.read(member)
            count, dtype = npy_header(io.BytesIO(content))
            if dtype.hasobject:
                raise ValueError("it holds pickled objects, which are never loaded")
            if count * max(dtype.itemsize, 1) > len(content):
                raise ValueError(f"{member.filename} is shorter than it declares")
            name = member.filename.removesuffix(".npy")
            arrays[name] = np.load(io.BytesIO(content), allow_pickle=False)
    return arrays


def _declared_kind(file: str, arrays: Mapping[str, Any]) -> _Kind:
    if str(arrays.get("format")) != FORMAT:
        raise Refusal(f"{file} is not a model saved by the workbench. Write one with save().")
    version = int(arrays["version"])
    name = str(arrays["kind"]) if version <= VERSION else None
    if name not in _KINDS:
        raise Refusal(
            f"{file} comes from a newer workbench: its format has version {version}"
            f"{f' and the kind {name!r}' if name else ''}, and this one reads version {VERSION}. "
            f"Upgrade {FORMAT}."
        )
    is_driven = name == "lds" and (version == 2 or "B" in arrays)
    return _DRIVEN if is_driven else _KINDS[name]
