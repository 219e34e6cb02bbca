"""The scripts and styles that the page needs. All come from installed packages: no CDN."""

import gzip
from functools import cache
from importlib.resources import files

# Each page's scripts. They are joined in this order, and share one scope.
HOME_SCRIPTS = ("dom.js", "links.js", "home.js")
_LAB = (
    *("dom.js", "links.js", "connection.js", "controls.js", "grid.js", "files.js", "handles.js"),
    *("access.js", "fitting.js", "legend.js", "scales.js", "sketch.js", "print.js", "plot.js"),
    "lab.js",
)
LAB_SCRIPTS = (*_LAB, "share.js", "live.js")
RECORDING_SCRIPTS = (*_LAB, "deck.js", "recorded.js", "plain.js", "embed.js")
LAB_STYLES = ("base.css", "lab.css", "grid.css", "handles.css", "panels.css")


def static(*names: str) -> str:
    """The named files from ``static/``, joined: the page takes one script and one style sheet."""
    folder = files("workbench.labs.kit") / "static"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def rerun_note() -> str:
    """HTML that is saved with a lab's cell, and speaks for the lab when its kernel is gone.

    Jupyter strips the style and script from a notebook that it does not trust. Then the text shows.
    """
    return (
        '<p class="wb-rerun">This lab is not running. Run its cell again.</p>'
        f"<style>.wb-rerun {{ display: none; }}</style><script>{static('rerun.js')}</script>"
    )


def plotly_js() -> bytes:
    return (files("plotly") / "package_data" / "plotly.min.js").read_bytes()


@cache
def plotly_gzipped() -> bytes:
    return gzip.compress(plotly_js(), compresslevel=6, mtime=0)
