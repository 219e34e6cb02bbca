"""What the built site holds, read from its files."""

import re
from functools import cache
from importlib import import_module
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from sphinx.util.inventory import InventoryFile

from docs.site.manual import ROOT
from docs.site.public import MODULES
from workbench.labs import catalogue


@cache
def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(path):
    return {"", *(node["id"] for node in read(path).find_all(id=True))}


def test_every_link_and_anchor_leads_somewhere_and_nothing_loads_from_elsewhere(built):
    broken, followed = [], 0
    for page in built.rglob("*.html"):
        for node in read(page).find_all():
            for target in filter(None, map(node.get, ("href", "src", "data-src", "action"))):
                url = urlsplit(target)
                if url.scheme and node.name == "a":
                    continue
                file = (page.parent / unquote(url.path)).resolve() if url.path else page
                found = not url.netloc and file.is_relative_to(built) and file.is_file()
                if not found or (url.fragment and unquote(url.fragment) not in anchors(file)):
                    broken.append(f"{page.relative_to(built)}: {target}")
                followed += 1
    assert followed > 1000 and not broken, "\n".join(broken)


@pytest.mark.parametrize("key", catalogue.LABS)
def test_each_preset_has_a_recording_of_its_own(built, key):
    offered = read(built / "labs" / f"{key}.html").select(".site-presets a")
    assert [each.text for each in offered] == [p.name for p in catalogue.blueprint(key).presets]
    for attribute in "id", "data-src":
        assert len({each[attribute] for each in offered}) == len(offered)


@pytest.mark.parametrize("name", catalogue.LESSONS | catalogue.PAPERS)
def test_a_notebook_has_its_figures_labs_and_formulas(built, name):
    article = read((built / "notebooks" / name).with_suffix(".html")).article
    assert article.select(".wb-embed[data-src]") and article.select("h1 + .site-live")
    assert not article.select(".output.traceback, .output.stderr")
    cells = nbformat.read(ROOT / "notebooks" / name, 4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert bool(article.select(".site-lab .site-way")) == bool(re.search(r"Lab\(", code))
    prose = [text for text in article.strings if not text.find_parent(["pre", "code", "script"])]
    assert [text for text in prose if "$" in text] == []


def test_the_reference_has_every_public_function_and_class(built):
    inventory = InventoryFile.loads((built / "objects.inv").read_bytes(), uri="").data
    documented = {*inventory["py:function"], *inventory["py:class"]}
    for module in map(import_module, MODULES):
        names = [name for name in module.__all__ if callable(getattr(module, name))]
        assert {f"{module.__name__}.{name}" for name in names} <= documented
    assert "workbench.oom.HMM.log_likelihood" in inventory["py:method"]
    assert "workbench.lds.results.Forecast.interval" in inventory["py:method"]


def test_a_public_name_in_the_manual_links_to_the_reference(built):
    links = read(built / "docs" / "api-series.html").select("article a:has(code)")
    assert "../reference/workbench.lds.html#workbench.lds.fit" in {link["href"] for link in links}
