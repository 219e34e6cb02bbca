"""The app: its first page, or the lab that the URL names."""

import os
from urllib.parse import parse_qs

import anywidget
import traitlets
from ipywidgets import DOMWidget

from workbench.labs import catalogue
from workbench.labs.kit import links
from workbench.labs.kit.assets import HOME_SCRIPTS, static
from workbench.labs.kit.inputs import Inputs
from workbench.labs.kit.page import Page
from workbench.labs.kit.session import Session

ROWS = {
    "Symbols": ("process", "online-ec", "orthogonal-search", "sequences"),
    "Series": ("system", "tracking", "em-race", "series"),
    "Both": ("explore",),
}


class _Home(anywidget.AnyWidget):
    _esm = static(*HOME_SCRIPTS)
    _css = static("base.css", "home.css")
    home = traitlets.Dict().tag(sync=True)


def app(query: str | None = None) -> DOMWidget:
    """The lab that a link's ``query`` names, with its settings, or else the first page.

    Parameters
    ----------
    query : str, optional
        The part of a link after "?", such as ``"lab=online-ec&m=3"``. By default it is that of
        the Voila page.

    Returns
    -------
    ipywidgets.DOMWidget
    """
    query = os.environ.get("QUERY_STRING", "") if query is None else query
    key = parse_qs(query).get("lab", [""])[-1]
    if key not in catalogue.LABS:
        return _first_page(key and f"There is no lab named “{key[:40]}”. Choose one below.")
    blueprint = catalogue.blueprint(key)
    link = links.from_query(blueprint, query)
    return Page(Session(blueprint, link.settings, Inputs()), link).widget


def _tile(key: str) -> dict[str, str]:
    lab = catalogue.blueprint(key)
    picture = static(f"{key}.svg")
    return {"key": key, "title": lab.title, "sentence": lab.sentence, "picture": picture}


def _first_page(alert: str) -> DOMWidget:
    home = {
        "title": "OOM and LDS workbench",
        "lead": "Two ways to learn a model of a time series: observable operator models for "
        "symbols, and linear dynamical systems for numbers. Watch an algorithm work step by "
        "step, or bring your own data to Sequences or Series.",
        "alert": alert,
        "rows": [
            {"title": title, "labs": [_tile(key) for key in keys]} for title, keys in ROWS.items()
        ],
        "lessons": list(catalogue.LESSONS.items()),
        "papers": list(catalogue.PAPERS.items()),
    }
    return _Home(home=home | links.whereabouts())
