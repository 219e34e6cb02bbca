"""Tables for download, in which users' text stays text."""

import re

import pandas as pd

# What a spreadsheet would run, unless it is just a signed number.
_FORMULA = re.compile(r"(?![+-]\d*\.?\d+\Z)(\s*[=+\-@]|[\t\r])")


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. The index is written only if it has a name.

    Text that starts like a formula gets a leading apostrophe, a spreadsheet's own sign for text.
    """
    named = any(name is not None for name in frame.index.names)
    frame = frame.reset_index(allow_duplicates=named, drop=not named)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufcM":  # Numbers and dates hold no text.
            cells = [_as_text(cell) for cell in frame.iloc[:, place]]
            frame.isetitem(place, pd.Series(cells, dtype=object))
    header = [_as_text(name) for name in frame.columns]
    return frame.to_csv(index=False, header=header, lineterminator="\r\n").encode("utf-8-sig")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
