"""What Sphinx does for this site alone."""

import re
from functools import cache
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config

from docs.site.public import PARTS
from docs.site.reference import modules

_PUBLIC_NAME = re.compile(rf"(?:workbench\.|(?=(?:{'|'.join(PARTS)})\.))([\w.]+)(?:\?|\(.*\))?")


def add_recordings(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(app.srcdir / "_static"))


def link_public_names(app: Sphinx, doctree: nodes.document) -> None:
    """Code such as ``lds.fit`` links to its entry in the reference, if it has one."""
    for code in list(doctree.findall(nodes.literal)):
        named = _PUBLIC_NAME.fullmatch(code.astext())
        if named and isinstance(code.parent, nodes.paragraph):
            target = f"workbench.{named[1]}"
            link = addnodes.pending_xref(refdomain="py", reftype="obj", reftarget=target)
            code.replace_self(link)
            link += code


def aim_references(app: Sphinx, doctree: nodes.document) -> None:
    """Docstrings say `lds.fit` for its full name. Their types hold shapes, as in "(m, m) array",
    so a word there is a link only if it names a class: of its own module, where two share a name.
    """
    module = ".".join(app.env.docname.removeprefix("reference/").split(".")[:2])
    for link in list(doctree.findall(addnodes.pending_xref)):
        target = link["reftarget"]
        if link.get("refdomain") != "py":
            continue
        if named := _PUBLIC_NAME.fullmatch(target):
            link["reftarget"] = f"workbench.{named[1]}"
        elif link.get("refspecific"):
            paths = [path for path in _classes() if path.endswith(f".{target}")]
            if paths := [path for path in paths if path.startswith(f"{module}.")] or paths:
                link["reftarget"] = paths[0]
            else:
                link.replace_self(link.children)


@cache
def _classes() -> list[str]:
    return [each.path for module in modules() for each in module.classes + module.results]


def add_player(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """The script weighs 2 MB, so a page gets it only if it has a recording or a figure."""
    if re.search(r'<div class="(wb-embed|site-stage)"', context.get("body", "")):
        app.add_js_file("recordings.js", loading_method="defer")


def level_captions(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """The side bar's captions are headings, and a screen reader must be told their level."""
    tree = context["furo_navigation_tree"]
    context["furo_navigation_tree"] = tree.replace(
        'role="heading"', 'role="heading" aria-level="2"'
    )


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", add_recordings)
    app.connect("doctree-read", link_public_names)
    app.connect("doctree-read", aim_references)
    app.connect("html-page-context", add_player)
    app.connect("html-page-context", level_captions, priority=900)  # After the theme.
    return {"parallel_read_safe": True, "parallel_write_safe": True}
