"""Recordings and figures in a page that has no kernel. ``static/embed.js`` is the other half."""

import base64
import gzip
import json
from functools import cache
from html import escape
from typing import Any

from workbench.labs.kit.assets import LAB_STYLES, RECORDING_SCRIPTS, plotly_gzipped, static
from workbench.labs.kit.frames import to_json


def pack(content: Any) -> str:
    """JSON, gzipped, as base64. No text of a user's can then be taken for a part of the page."""
    return base64.b64encode(gzip.compress(to_json(content).encode(), 6, mtime=0)).decode()


@cache
def script() -> str:
    """All that a page needs to fill its ``div.wb-embed`` elements: scripts, styles and plotly."""
    styles = json.dumps(static(*LAB_STYLES, "recorded.css", "plain.css"))
    plotly = base64.b64encode(plotly_gzipped()).decode()
    return f'(() => {{\n{static(*RECORDING_SCRIPTS)}\nwatchEmbeds({styles}, "{plotly}");\n}})();\n'


def inline(packed: str, attributes: str = "") -> str:
    """An element that holds its data."""
    return (
        f'<div class="wb-embed" {attributes} data-packed="{packed}">'
        "<noscript>This needs JavaScript.</noscript></div>"
    )


def sidecar(packed: str) -> str:
    """A script that brings an element its data. Unlike a fetch, it works in a page on a disk."""
    return f'document.currentScript.dataset.packed = "{packed}";\n'


def page(title: str, packed: str) -> str:
    """One recording, alone in its window."""
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{escape(title)}: a recording</title><link rel="icon" href="data:,"></head>
<body class="wb-themed"><main>{inline(packed, "data-alone")}</main>
<script>{script()}</script></body></html>
"""
