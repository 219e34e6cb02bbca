"""The scripts and styles that the page needs. All come from installed packages: no CDN."""

import gzip
from functools import cache
from importlib.resources import files

# The scripts that draw a panel.
PLOTTING = ("fitting.js", "legend.js", "plot.js")


def static(*names: str) -> str:
    """The named files from ``static/``, joined: the page takes one script and one style sheet."""
    folder = files("workbench.labs.kit") / "static"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def plotly_js() -> bytes:
    return (files("plotly") / "package_data" / "plotly.min.js").read_bytes()


@cache
def plotly_gzipped() -> bytes:
    return gzip.compress(plotly_js(), compresslevel=4)
