"""The finished cells of a sweep, on disk."""

import pickle
from collections.abc import Callable
from functools import partial
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import joblib
import numpy as np
import pandas as pd
from joblib.externals.loky.backend.reduction import dumps

from workbench.data.atomic import write_atomically

Row = dict[str, Any]

_VALUES = (Number, str, bytes, np.ndarray, pd.DataFrame, pd.Series)


class CellCache:
    """One file a cell, named after the function's code and the cell's settings."""

    def __init__(self, folder: Path, function: Callable[..., object]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._function = joblib.hash(_identity(function))

    def get(self, cell: Row) -> list[Row] | None:
        try:
            return pickle.loads(self._path(cell).read_bytes())
        except (FileNotFoundError, EOFError, pickle.UnpicklingError):
            return None

    def put(self, cell: Row, rows: list[Row]) -> None:
        write_atomically(self._path(cell), bytes(dumps(rows)))

    def _path(self, cell: Row) -> Path:
        return self._folder / f"{joblib.hash((self._function, _identity(cell)))}.pkl"


def _identity(thing: Any) -> object:
    """What stays the same about ``thing`` from one run of a program to the next."""
    if isinstance(thing, dict):
        return {name: _identity(value) for name, value in thing.items()}
    if isinstance(thing, list | tuple):
        return [_identity(value) for value in thing]
    if isinstance(thing, partial):
        return _identity((thing.func, thing.args, thing.keywords))
    if isinstance(thing, CodeType):
        return _identity((thing.co_code, thing.co_names, thing.co_consts))
    if isinstance(thing, FunctionType):
        captured = [cell.cell_contents for cell in thing.__closure__ or ()]
        captured += [thing.__globals__.get(name) for name in thing.__code__.co_names]
        values = [value for value in captured if isinstance(value, _VALUES)]
        code = (thing.__qualname__, thing.__code__, thing.__defaults__, thing.__kwdefaults__)
        return _identity((code, values))
    return thing
