"""A sheet of an Excel workbook as a table."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import Any

from workbench.data.files import File, Refusal, parsing
from workbench.data.tables.cells import decimal_mark
from workbench.data.tables.columns import Key, Table, listing
from workbench.data.tables.delimited import Row


def workbook_table(
    file: File,
    decimal: str | None,
    sheet: Key | None,
    arrange: Callable[[Iterator[Row], str], Table],
) -> Table:
    """The table on one sheet. ``arrange`` makes it from the sheet's rows."""
    import openpyxl

    if file.content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refusal(
            f"{file.name} has a password, or is in the old .xls format. "
            "Save it as .xlsx without a password, or as CSV."
        )
    with parsing(file.name, "an Excel workbook"), warnings.catch_warnings():
        # openpyxl warns of styles and extensions, which hold no data.
        warnings.simplefilter("ignore", UserWarning)
        file.check_archive()
        with zipfile.ZipFile(file.open()) as archive:
            if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
                raise Refusal(
                    f"{file.name} is a Strict Open XML spreadsheet, which is not read here. "
                    "Save it as an Excel Workbook (.xlsx) or as CSV."
                )
        with closing(openpyxl.load_workbook(file.open(), read_only=True, data_only=True)) as book:
            sheets = {each.title: each for each in book.worksheets}
            for each in sheets.values():
                each.reset_dimensions()
            heads = {title: _head(each) for title, each in sheets.items()}
            visible = [title for title, each in sheets.items() if each.sheet_state == "visible"]
            title = _choose_sheet(file, heads, visible, sheet)
            decimal = decimal or decimal_mark(c for c in heads[title] if isinstance(c, str))
            table = arrange(_sheet_rows(sheets[title], decimal), "")
    others = [other for other in heads if heads[other] and other != title]
    if others and sheet is None:
        table.notes.append(f"Read the sheet {title!r}, not {listing(others)}. Choose with sheet=.")
    return replace(table, decimal=decimal)


def _head(sheet: Any) -> list[Any]:
    rows = islice(sheet.iter_rows(values_only=True), 300)
    return [cell for row in rows for cell in row[:50] if cell is not None]


def _choose_sheet(
    file: File, heads: dict[str, list[Any]], visible: list[str], sheet: Key | None
) -> str:
    """Unless one is asked for, the first that is neither hidden nor a small sheet of notes."""
    titles = list(heads)
    if sheet is None:
        most = max((len(heads[title]) for title in visible), default=0)
        if not most and (hidden := [title for title in titles if heads[title]]):
            raise Refusal(
                f"Only hidden sheets of {file.name} hold anything: {listing(hidden)}. "
                "Choose one with sheet=."
            )
        return next(title for title in visible if len(heads[title]) >= min(most, 20))
    if isinstance(sheet, int) and 0 <= sheet < len(titles):
        return titles[sheet]
    if sheet not in titles:
        raise Refusal(f"{file.name} has no sheet {sheet!r}. It has {listing(titles)}.")
    return str(sheet)


def _sheet_rows(sheet: Any, decimal: str | None) -> Iterator[Row]:
    """The rows as text. Numbers get the decimal mark of any that were typed in as text."""

    def spell(cell: Any) -> str:
        value = _as_shown(cell, sheet.parent.epoch)
        if isinstance(value, float):
            return repr(value).replace(".", decimal or ".")
        return "" if value is None else str(value)

    width = 1
    for line, row in enumerate(sheet.iter_rows(), 1):
        cells = list(map(spell, row))
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        yield line, cells + [""] * (width - len(cells))


def _as_shown(cell: Any, epoch: datetime) -> Any:
    """A cell's value. Excel stores 3% as 0.03, and 30 hours as a time a day after its ``epoch``."""
    value = cell.value
    if type(value) in (int, float) and "%" in _codes(cell.number_format):
        return float(Decimal(repr(value)) * 100)
    is_early = isinstance(value, datetime) and value < epoch + timedelta(days=366)
    if is_early and not {"d", "y"} & set(_codes(cell.number_format)):
        # Before March 1900, openpyxl makes up for a leap day that Excel wrongly counts.
        return value - epoch - timedelta(days=value < datetime(1900, 3, 1))
    return value


@cache
def _codes(number_format: str) -> str:
    """A cell's format without the parts that are only printed, such as quoted text."""
    return re.sub(r'"[^"]*"|[\\_*].|\[[^]]*\]', "", number_format).lower()
