"""Small pieces of HTML and of Python source, in which users' text stays text."""

import json
from collections.abc import Iterable
from html import escape
from typing import Any

from workbench._common.arrays import Floats


class Button(str):
    """A table's cell that, when it is pressed, sends these messages to the lab."""

    messages: tuple[dict[str, Any], ...]

    def __new__(cls, label: str, *messages: dict[str, Any]) -> "Button":
        button = super().__new__(cls, label)
        button.messages = messages
        return button


def _cell(cell: object) -> str:
    text = escape(f"{cell:z.4g}" if isinstance(cell, float) else str(cell))
    if isinstance(cell, Button):
        sent = escape(json.dumps(cell.messages))
        return f'<button type="button" data-send="{sent}">{text}</button>'
    return text


def table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_cell(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    whole = f'<table class="wb-table">{line("th", header)}{body}</table>'
    return f'<div class="wb-scroll" tabindex="0">{whole}</div>'


def paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def matrix(values: Floats, caption: str, spec: str = "z.4f", most: int = 4) -> str:
    """A term of a formula, over a caption in HTML. Past ``most`` rows or columns, a corner."""
    rows = [[f"{v:{spec}}".replace("-", "−") for v in row[:most]] for row in values[:most]]
    if values.shape[1] > most:
        rows = [[*row[:-1], "…"] for row in rows]
    if len(values) > most:
        rows[-1] = ["⋮"] * len(rows[0])
    cells = "".join(f"<span>{cell}</span>" for row in rows for cell in row)
    grid = f'<div class="wb-matrix" style="grid-template-columns:repeat({len(rows[0])},auto)">'
    return f"<figure>{grid}{cells}</div><figcaption>{caption}</figcaption></figure>"


def formula(*terms: str) -> str:
    """A line of matrices, with the signs between them as plain text."""
    parts = (term if term.startswith("<") else f"<span>{term}</span>" for term in terms)
    return f'<div class="wb-formula">{"".join(parts)}</div>'


def side_by_side(*formulas: str) -> str:
    """They wrap where there is no room."""
    return f'<div class="wb-formulas">{"".join(formulas)}</div>'


def call(function: str, *arguments: str, **options: Any) -> str:
    """Source text for a call. ``arguments`` are code; ``options`` are values."""
    keywords = (f"{name}={value!r}" for name, value in options.items())
    return f"{function}({', '.join([*arguments, *keywords])})"


def script(family: str, *lines: str) -> str:
    """``lines`` under the imports that they need."""
    body = "\n".join(lines)
    needed = {
        "dataclasses.": "import dataclasses",
        "io.BytesIO": "import io",
        "np.": "import numpy as np",
        "pd.": "import pandas as pd",
        "workbench.": "import workbench",
    }
    imports = [line for use, line in needed.items() if use in body]
    imports.append(f"from workbench import {family}")
    return "\n".join([*imports, "", body, ""])
