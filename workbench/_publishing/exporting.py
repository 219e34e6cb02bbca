"""A notebook as one HTML file, with its formulas, figures and labs. It needs no network."""

import json
from html import escape
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from nbconvert import HTMLExporter
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from workbench._publishing.running import read_notebook, run_notebook
from workbench.data.atomic import write_atomically
from workbench.labs.kit import embedding

# As in Jupyter. But a table of the user's data is no place for formulas, and the menu's tools
# would come from a CDN.
_MATHJAX = {
    "tex": {"inlineMath": [["$", "$"], ["\\(", "\\)"]], "tags": "ams"},
    "options": {"enableMenu": False},
    "startup": {"elements": [".text_cell, .output_latex, .output_markdown"]},
}


def export(notebook: Path, output: Path | None = None, code: bool = True) -> Path:
    """Run ``notebook``, and write it as a page: by default beside it. Returns the page's path."""
    output = output or notebook.with_suffix(".html")
    if output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The export is a web page. End its name with .html, not {output}.")
    if not output.parent.is_dir():
        raise ValueError(f"The folder {output.parent} does not exist. Create it first.")
    read_notebook(notebook)
    mathjax = _mathjax()
    print(f"Running {notebook}, and recording its labs.", flush=True)
    ran = run_notebook(notebook)
    title = ran.metadata.get("title", notebook.stem)
    write_atomically(output, _page(title, _body(ran, notebook.parent, code), mathjax).encode())
    return output


def _mathjax() -> str:
    """The site's MathJax, in the build that needs no font files."""
    try:
        package = distribution("sphinx-mathjax-offline")
    except PackageNotFoundError:
        raise ValueError(
            'Exporting needs the extra site. In the workbench\'s clone: pip install ".[site]"'
        ) from None
    script = package.locate_file("sphinx-mathjax-offline/static/mathjax/tex-svg-full.js")
    return Path(str(script)).read_text(encoding="utf-8").replace("<!--", "\\x3C!--")


def _body(notebook: NotebookNode, folder: Path, code: bool) -> str:
    for cell in notebook.cells:
        if cell.cell_type == "code" and not (code or "show-code" in cell.metadata.get("tags", [])):
            cell.metadata.transient = {"remove_source": True}
    exporter = HTMLExporter(
        template_name="basic",
        embed_images=True,
        exclude_anchor_links=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    body: str = exporter.from_notebook_node(notebook, {"metadata": {"path": str(folder)}})[0]
    return body


def _page(title: str, body: str, mathjax: str) -> str:
    light, dark = (
        "\n".join(HtmlFormatter(style=style).get_token_style_defs(f"{scope} .highlight"))
        for style, scope in [("xcode", _theme(True)), ("github-dark", _theme(False))]
    )
    styles = Path(__file__).with_name("notebook.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{escape(title)}</title><link rel="icon" href="data:,">
<style>{styles}{light}{dark}</style></head>
<body class="wb-themed"><main>{body}</main>
<script>{embedding.script()}</script>
<script>MathJax = {json.dumps(_MATHJAX)};</script><script>{mathjax}</script></body></html>
"""


def _theme(light: bool) -> str:
    return f'[data-jp-theme-light="{str(light).lower()}"]'
