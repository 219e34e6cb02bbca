"""Gathers what Sphinx reads. It is laid out as the repository is, so its links hold as they are."""

import hashlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import jinja2
import nbformat

from docs.site import manual, reference
from docs.site.live import Live
from docs.site.manual import ROOT
from docs.site.public import MODULES
from docs.site.runs import Runs, slug
from workbench.labs import catalogue, home
from workbench.labs.kit import embedding
from workbench.labs.kit.assets import static

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def with_site_links(markdown: str) -> str:
    """A link to the app leads to the first page, or to the page of the lab that it names."""

    def link(found: re.Match[str]) -> str:
        text, query = found["text"], found["query"] or ""
        if (key := parse_qs(query).get("lab", [""])[-1]) not in catalogue.LABS:
            return f"[{text}](/index.md)"
        return f"[{text}](../labs/{key}.html?{query}){{.external}}"

    app = r"\[(?P<text>[^\]]*)\]\((?:\.\./notebooks/)?app\.ipynb(?:\?(?P<query>[^)]*))?\)"
    return re.sub(app, link, markdown)


@dataclass(frozen=True)
class Pages:
    folder: Path
    runs: Runs
    live: Live

    def write(self) -> None:
        contents = manual.contents()
        self._manual(contents)
        self._reference()
        labs = {key: self._lab(key) for key in catalogue.LABS}
        for name in catalogue.LESSONS | catalogue.PAPERS:
            self._notebook(name)
        rows = {title: [labs[key] for key in keys] for title, keys in home.ROWS.items()}
        parts = {"catalogue": catalogue, "manual": contents, "modules": MODULES}
        self._save("index.md", _render("index.md", rows=rows, labs=labs, **parts))
        self._save("_static/recordings.js", embedding.script())

    def _manual(self, contents: dict[str, list[str]]) -> None:
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            text = with_site_links(page.read_text(encoding="utf-8"))
            # An animation cannot be paused, as WCAG asks, and the first page plays a lab anyway.
            text = re.sub(r"(?m)^!\[.*\]\(.*\.gif\)\n", "", text)
            if under := contents.get(page.stem):
                text += "\n".join(["", "```{toctree}", ":hidden:", *under, "```"])
            self._save(page.relative_to(ROOT), text)
            for file in manual.linked_files(page):
                self._bring(file)

    def _bring(self, file: Path) -> None:
        """Copy a file that the manual links to, unless it is a page in its own right."""
        name = file.relative_to(ROOT)
        if file.match("notebooks/*.ipynb") or file.match("docs/*.md") or name == Path("README.md"):
            return
        if file.suffix == ".md":
            self._save(name, "---\norphan: true\n---\n" + file.read_text(encoding="utf-8"))
        elif file.is_file():
            shutil.copy(file, self._place(name))

    def _reference(self) -> None:
        for module in reference.modules():
            self._save(f"reference/{module.name}.rst", _render("module.rst", module=module))
            for each in module.classes + module.results:
                self._save(f"reference/{each.path}.rst", _render("class.rst", cls=each))

    def _lab(self, key: str) -> dict[str, Any]:
        lab, presets = catalogue.blueprint(key), []
        for preset in lab.presets:
            run = self.runs.preset(lab, preset.name)
            query, src = run["query"], self._recording(run["script"])
            presets.append({"name": preset.name, "id": slug(preset.name), "src": src})
            presets[-1] |= {"query": query, "way": self.live.lab(query)}
        about = {"lab": lab, "presets": presets, "picture": static(f"{key}.svg").strip()}
        lesson = catalogue.LESSONS[lab.lesson]
        page = _render("lab.md", **about, lesson=lesson, manual=manual.of_lab(key))
        self._save(f"labs/{key}.md", page)
        return about

    def _notebook(self, name: str) -> None:
        notebook = nbformat.from_dict(self.runs.notebook(ROOT / "notebooks" / name))
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = with_site_links(cell.source)
            elif cell.cell_type == "code":
                cell.metadata["tags"] = [*cell.metadata.get("tags", []), *_hiding(cell)]
                for output in cell.outputs:
                    if "text/html" in output.get("data", {}):
                        output.data["text/html"] = self._output(output)
        title, _, rest = notebook.cells[0].source.partition("\n")
        button = _render("live.html", way=self.live.notebook(name), notebook=name)
        notebook.cells[0].source = f"{title}\n\n```{{raw}} html\n{button}\n```\n{rest}"
        self._save(f"notebooks/{name}", nbformat.writes(notebook))

    def _output(self, output: nbformat.NotebookNode) -> str:
        """Its data move to a file of their own, which loads when the reader comes near."""
        html = re.sub(
            r'data-packed="([^"]*)"',
            lambda found: f'data-src="../{self._recording(embedding.sidecar(found[1]))}"',
            output.data["text/html"],
        )
        if query := output.metadata.get("workbench", {}).get("query"):
            button = _render("live.html", way=self.live.lab(query), notebook="")
            return f'<div class="site-lab">{button}{html}</div>'
        return html

    def _recording(self, script: str) -> str:
        """Its name follows its content, so that no browser shows an old one from its cache."""
        name = f"_static/recordings/{hashlib.sha256(script.encode()).hexdigest()[:16]}.js"
        self._save(name, script)
        return name

    def _save(self, name: str | Path, text: str) -> None:
        self._place(name).write_text(text, encoding="utf-8")

    def _place(self, name: str | Path) -> Path:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name


def _hiding(cell: nbformat.NotebookNode) -> list[str]:
    """MyST-NB's tags. As in the app, code is on show only where the lesson asks for that."""
    if "show-code" in cell.metadata.get("tags", []):
        # All that a check can say of an unanswered exercise is that it is not right yet.
        return ["remove-output"] if "# your code" in cell.source else []
    is_prose = cell.outputs and all(
        "text/markdown" in each.get("data", {}) for each in cell.outputs
    )
    return ["remove-input" if is_prose else "hide-input"]


def _render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.j2").render(values)
