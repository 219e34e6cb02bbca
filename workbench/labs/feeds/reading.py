"""The controls for reading a file that every lab shares, and the reader's options that they set."""

from typing import Any

from workbench.labs.kit.controls import (
    NO_COLUMN,
    Choice,
    Choices,
    Control,
    Lines,
    Settings,
    Text,
    Toggle,
)
from workbench.labs.kit.inputs import Inputs

PLACE = "Reading the file"

_DECIMALS = {"auto": "Automatic", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_HEADERS = {"auto": "Automatic", "yes": "Column names", "no": "Data"}
_DATES = {"auto": "Automatic", "day": "Day first", "month": "Month first"}
_SIDES = {"auto": "Automatic", "yes": "Across the columns", "no": "Down the rows"}
_ENCODINGS = {
    "auto": "Automatic",
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac Roman)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "big5": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}
_OWN = ("own",)

_LAYOUT: tuple[Control, ...] = (
    Choice("header", "The first row holds", "Set it if the first row is misread.", "auto", PLACE,
           sources=_OWN, options=_HEADERS),
    Lines("missing", "Missing marks", "What stands for no value, such as -200. One a line.", (),
          PLACE, sources=_OWN),
    Choice("decimal", "Decimal mark", "Needed only when the file is ambiguous.", "auto", PLACE,
           sources=_OWN, options=_DECIMALS),
    Choice("encoding", "Encoding", "Set it if letters look garbled.", "auto", PLACE, sources=_OWN,
           options=_ENCODINGS),
    Text("sheet", "Sheet", "Its name. If empty, the first that holds data.", "", PLACE,
         sources=_OWN, suffixes=(".xlsx", ".xlsm")),
    Text("variable", "Variable", "The array's name, if there are several.", "", PLACE,
         sources=_OWN, suffixes=(".mat",)),
)  # fmt: skip
_TIMES: tuple[Control, ...] = (
    Choices("time", "Time", "Its columns, such as a year and a month. Found if nothing is ticked.",
            (), PLACE, sources=_OWN, empty=True),
    Text("time_format", "Time format", "For an unusual spelling. %d/%m/%Y reads 31/01/2024, "
         "%b-%y reads Jan-24, and %H:%M reads 14:30.", "", PLACE, sources=_OWN, longest=100),
    Choice("dayfirst", "Dates", "Whether 03/04 is in March or April.", "auto", PLACE, sources=_OWN,
           options=_DATES),
)  # fmt: skip
_TRANSPOSE = Choice("transpose", "Time runs", "Across, if the header holds the dates.", "auto",
                    PLACE, sources=_OWN, options=_SIDES)  # fmt: skip
_REGULAR = Toggle("regular", "Even time steps", "Sorts the rows by time, and adds an empty row "
                  "for each absent step.", True, PLACE, sources=_OWN)  # fmt: skip

SYMBOL_CONTROLS = (*_LAYOUT, *_TIMES)
SERIES_CONTROLS = (*_LAYOUT, *_TIMES, _TRANSPOSE, _REGULAR)


def options(settings: Settings, series: bool = False) -> dict[str, Any]:
    """The arguments that settle which columns a file has. Those at their defaults are left out."""
    controls = (*_LAYOUT, _TRANSPOSE) if series else _LAYOUT
    chosen = {c.key: settings[c.key] for c in controls if settings[c.key] != c.default}
    chosen |= {key: chosen[key] == "yes" for key in ("header", "transpose") if key in chosen}
    if "missing" in chosen:
        chosen["missing"] = list(chosen["missing"])
    return chosen


def time_options(settings: Settings, inputs: Inputs, columns: list[str]) -> dict[str, Any]:
    """The arguments for the times in a table of these ``columns``, which the page then offers."""
    if not columns:
        inputs.options |= {control.key: [] for control in _TIMES}
        return {}
    inputs.options["time"] = [*columns, NO_COLUMN]
    if NO_COLUMN in settings["time"]:
        return {"time": False}
    chosen: dict[str, Any] = {
        "time": [name for name in settings["time"] if name in columns],
        "time_format": settings["time_format"].strip(),
    }
    chosen = {key: value for key, value in chosen.items() if value}
    return chosen | (
        {} if settings["dayfirst"] == "auto" else {"dayfirst": settings["dayfirst"] == "day"}
    )
