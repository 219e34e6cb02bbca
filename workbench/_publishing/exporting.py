"""A notebook as one HTML file, with its formulas, figures and labs. It needs no network."""

from html import escape
from pathlib import Path
from typing import Any

from jinja2 import pass_context
from math_core import LatexToMathML
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter

from workbench._publishing.running import run_notebook
from workbench.data.atomic import write_atomically
from workbench.labs.kit import embedding


class _Renderer(IPythonRenderer):
    """Markdown, with formulas as MathML, which browsers draw by themselves."""

    def __init__(self, formulas: LatexToMathML, **options: Any) -> None:
        super().__init__(escape=False, embed_images=True, exclude_anchor_links=True, **options)
        self._formula = formulas.convert_with_global_state

    def inline_math(self, body: str) -> str:
        return self._formula(body, displaystyle=False)

    def block_math(self, body: str) -> str:
        return self._formula(body, displaystyle=True)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")


def export(notebook: Path, output: Path | None = None, code: bool = True) -> Path:
    """Run ``notebook``, and write it as a page: by default beside it. Returns the page's path."""
    output = output or notebook.with_suffix(".html")
    if output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The export is a web page. End its name with .html, not {output}.")
    if not output.parent.is_dir():
        raise ValueError(f"The folder {output.parent} does not exist. Create it first.")
    ran = run_notebook(notebook)
    title = ran.metadata.get("title", notebook.stem)
    write_atomically(output, _page(title, _body(ran, notebook.parent, code)).encode())
    return output


def _body(notebook: NotebookNode, folder: Path, code: bool) -> str:
    formulas = LatexToMathML(continue_on_error=True, global_group=True)

    @pass_context
    def markdown(context: Any, source: str) -> str:
        attachments = context.get("cell", {}).get("attachments", {})
        renderer = _Renderer(formulas, attachments=attachments, path=str(folder))
        return MarkdownWithMath(renderer=renderer).render(source)

    for cell in (each for each in notebook.cells if each.cell_type == "code"):
        if not code and "show-code" not in cell.metadata.get("tags", []):
            cell.metadata.transient = {"remove_source": True}
        for data in (output.get("data", {}) for output in cell.outputs):
            if "text/latex" in data:
                data["text/markdown"] = data.pop("text/latex")
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        filters={"markdown2html": markdown},
    )
    body: str = exporter.from_notebook_node(notebook)[0]
    return body


def _page(title: str, body: str) -> str:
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
<body class="wb-themed"><main>{body}</main><script>{embedding.script()}</script></body></html>
"""


def _theme(light: bool) -> str:
    return f'[data-jp-theme-light="{str(light).lower()}"]'
