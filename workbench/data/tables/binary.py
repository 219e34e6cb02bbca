"""Sound, NumPy and MATLAB files as tables."""

import math
import re
from contextlib import suppress
from typing import Any

import numpy as np

from workbench.data.files import File, Refusal, npy_header, parsing
from workbench.data.tables.columns import (
    Table,
    counted,
    listing,
    numbered_names,
)
from workbench.data.tables.layout import check_width

_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint", "sparse")
_OCTAVE = re.compile(rb"# Created by Octave|Octave-1-|[#%] name: ")
# What libsndfile gives as the length of a stream, and what it logs of a file that ends early.
_UNKNOWN_LENGTH = 2**63 - 1
_CUT_SHORT = re.compile(r"data : (?!4294967295)\d+ \(should be|frame count \d+ does not match")


def sound_table(file: File) -> Table:
    import soundfile

    with parsing(file.name, "a sound file"), soundfile.SoundFile(file.open()) as sound:
        if sound.frames == _UNKNOWN_LENGTH:
            raise Refusal(
                f"{file.name} does not state its length, as happens when sound is encoded as a "
                "stream. Encode it again into a file, or convert it to .wav."
            )
        file.check_values(sound.frames * sound.channels)
        samples = sound.read(always_2d=True)
        is_cut = _CUT_SHORT.search(sound.extra_info)
    if not samples.size:
        raise Refusal(f"{file.name} holds no samples.")
    columns = {f"channel {place + 1}": cells for place, cells in enumerate(samples.T)}
    cut = (
        f"{file.name} is shorter than its header says, so it may be truncated. "
        f"Read the {len(samples):,} samples that it holds."
    )
    return Table(file.name, columns, [cut] if is_cut else [], named=True)


def npy_table(file: File) -> Table:
    with parsing(file.name, "a NumPy .npy file"):
        count, dtype = npy_header(file.open())
        file.check_values(count)
        if dtype.hasobject:
            raise Refusal(f"{file.name} holds pickled objects. Save an array of numbers instead.")
        if count * dtype.itemsize > len(file.content):
            raise EOFError("it is shorter than its header says")
        values = np.load(file.open(), allow_pickle=False)
    return _array(file, values, [])


def mat_table(file: File, variable: str | None) -> Table:
    from scipy import sparse
    from scipy.io import matlab

    if _OCTAVE.match(file.content[:1_000]):
        raise Refusal(
            f"{file.name} is in Octave's own text or binary format, not MATLAB's. "
            "In Octave, save it with '-v7'."
        )
    with parsing(file.name, "a MATLAB file"):
        listed, objects = _mat_variables(file)
        sizes = {n: math.prod(shape) for n, shape, of in listed if of.startswith(_MATLAB_NUMBERS)}
        arrays = [name for name, size in sizes.items() if size > 1]
        dense = [name for name, _, of in listed if name in arrays and of != "sparse"] or arrays
        if variable not in sizes and (variable is not None or len(dense) != 1):
            if arrays:
                raise Refusal(
                    f"Choose one array of numbers in {file.name} with variable=. "
                    f"It has {listing(arrays)}."
                )
            raise Refusal(
                f"{file.name} has no array of numbers outside structs, cells and tables, which are "
                "not opened. In MATLAB, save a plain array, or use writetable to get a CSV."
            )
        name = variable or dense[0]
        file.check_values(sizes[name])
        values = matlab.loadmat(file.open(), variable_names=[name], spmatrix=False)[name]
    unread = [repr(other) for other, _, _ in listed if other != name][:12]
    if objects:
        unread.append(f"{counted(objects, 'object')} such as a string, table or datetime")
    note = f"Read the variable {name!r}, not {', '.join(unread)}."
    values = values.toarray() if sparse.issparse(values) else values
    return _array(file, values, [note] if unread and not variable else [])


def _mat_variables(file: File) -> tuple[list[tuple[str, tuple[int, ...], str]], int]:
    """The name, shape and class of each variable, and the count of those that SciPy cannot list."""
    from scipy.io import matlab

    version = matlab.matfile_version(file.open())[0]
    if version == 2:
        raise Refusal(f"{file.name} is a version 7.3 file. In MATLAB, save it with '-v7'.")
    if version == 0:
        return matlab.whosmat(file.open()), 0
    # The variable without a name is MATLAB's own store for objects and function handles.
    parts = [part for name, part in matlab.varmats_from_mat(file.open()) if name]
    listed = []
    for part in parts:
        # An object has no shape, on which whosmat fails.
        with suppress(TypeError):
            listed += matlab.whosmat(part)
    return listed, len(parts) - len(listed)


def _array(file: File, values: Any, notes: list[str]) -> Table:
    shape, fields = values.shape, values.dtype.names
    values = np.atleast_1d(values.squeeze())
    if values.ndim > (1 if fields else 2) or not values.size:
        raise Refusal(f"{file.name} has the shape {shape}. It must be (time,) or (time, channels).")
    if fields:
        columns = {name: values[name] for name in fields}
    else:
        values = values.reshape(len(values), -1)
        check_width(file, values.shape[1])
        columns = dict(zip(numbered_names(values.shape[1]), values.T, strict=True))
    if len(columns) > len(values):
        notes.append(f"The array has the shape {shape}. Each row was read as one time step.")
    for name, cells in columns.items():
        if cells.dtype.kind not in "biufUSM" or cells.ndim > 1:
            raise Refusal(f"{file.name} holds {cells.dtype} values. They must be real numbers.")
        is_number = cells.dtype.kind in "biuf"
        columns[name] = cells.astype(float) if is_number else cells.astype(str).astype("T")
    return Table(file.name, columns, notes, named=bool(fields), decimal=".")
