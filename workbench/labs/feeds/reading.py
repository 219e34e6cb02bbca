"""The controls for reading a file that every lab shares, and the reader's options that they set."""

from typing import Any

from workbench.labs.kit.controls import Choice, Control, Lines, Settings, Text

PLACE = "Reading the file"

_DECIMALS = {"auto": "Automatic", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_HEADERS = {"auto": "Automatic", "yes": "Column names", "no": "Data"}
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

CONTROLS: tuple[Control, ...] = (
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


def options(settings: Settings) -> dict[str, Any]:
    """The arguments for a reader that `CONTROLS` set. Those at their defaults are left out."""
    chosen = {
        each.key: settings[each.key] for each in CONTROLS if settings[each.key] != each.default
    }
    if "header" in chosen:
        chosen["header"] = chosen["header"] == "yes"
    if "missing" in chosen:
        chosen["missing"] = list(chosen["missing"])
    return chosen
