import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import workbench
from workbench import exercises
from workbench._hosting import NOTEBOOKS
from workbench._hosting.kernels import ThisPython
from workbench.labs.catalogue import LABS, LESSONS, PAPERS, blueprint

TITLES = LESSONS | PAPERS
EVERY = ["app.ipynb", *TITLES]
FIGURE = "application/vnd.plotly.v1+json"
WIDGET = "application/vnd.jupyter.widget-view+json"


def read(name):
    return nbformat.read(NOTEBOOKS / name, as_version=4)


def text(name, kind):
    return "\n".join(cell.source for cell in read(name).cells if cell.cell_type == kind)


def links(markdown):
    return re.findall(r"\]\(([^)]*)\)", markdown)


def test_the_folder_holds_the_notebooks_of_the_catalogue():
    assert sorted(path.name for path in NOTEBOOKS.glob("*.ipynb")) == sorted(EVERY)


@pytest.mark.parametrize("name", EVERY)
def test_a_notebook_is_valid_and_stored_without_outputs(name):
    notebook = read(name)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    for cell in notebook.cells:
        assert not cell.get("outputs")
        assert cell.get("execution_count") is None


@pytest.mark.parametrize("name", TITLES)
def test_a_notebook_has_the_catalogues_title_and_links_only_to_its_neighbours(name):
    notebook = read(name)
    assert notebook.metadata.title == TITLES[name]
    assert notebook.cells[0].source.splitlines()[0].endswith(TITLES[name])
    targets = links(text(name, "markdown"))
    assert targets
    assert [target for target in targets if not (NOTEBOOKS / target).is_file()] == []


@pytest.mark.parametrize("name", TITLES)
def test_a_notebook_uses_only_public_names(name):
    code = text(name, "code")
    assert not re.search(r"\._|(from|import) workbench\.(?!labs import)", code)
    used = re.findall(
        r"\b(oom|lds|plots|experiments|exercises|reference)\.(\w+)", code + text(name, "markdown")
    )
    assert [pair for pair in used if pair[1] not in getattr(workbench, pair[0]).__all__] == []


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_opens_with_a_question_and_ends_with_exercises_and_the_way_on(name):
    cells, order = read(name).cells, list(LESSONS)
    assert cells[0].source.split("\n\n")[1].endswith("?**")
    assert "plots." in cells[1].source
    prose = text(name, "markdown")
    assert prose.count("<details>") == prose.count("</details>") in (2, 3)
    i = order.index(name)
    assert links(cells[-1].source) == [*order[:i][-1:], "app.ipynb", *order[i + 1 : i + 2]]


def test_every_exercise_is_set_once_with_a_stub_that_takes_its_arguments():
    code = "\n".join(text(name, "code") for name in LESSONS)
    assert sorted(re.findall(r'exercises.task\("(\w+)"', code)) == sorted(exercises.names())
    for name in exercises.names():
        head = repr(exercises.solution(name)).splitlines()[0]
        assert (
            f'{head}\n    return None  # your code\n\n\nexercises.check("{name}", {name})' in code
        )


def test_the_presets_that_the_lessons_name_are_in_the_labs():
    prose = "\n".join(text(name, "markdown") for name in LESSONS)
    pairs = re.findall(r"presets? \*\*(.+?)\*\*(?: and \*\*(.+?)\*\*)?", prose)
    named = {name for pair in pairs for name in pair if name}
    assert named
    assert named <= {preset.name for key in LABS for preset in blueprint(key).presets}


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.slow
def test_a_notebook_runs_quietly_draws_its_figures_and_leaves_no_file(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(workbench.__file__).parents[1]))
    notebook = read(name)
    client = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}})
    client.create_kernel_manager().kernel_spec_manager = ThisPython()
    client.execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.output_type == "stream"] == []
    figures = [output.data[FIGURE] for output in outputs if FIGURE in output.data]
    assert len(figures) == len(re.findall(r"(?<!FigureWidget\()plots\.", text(name, "code")))
    assert all(figure["data"] for figure in figures)
    assert any(WIDGET in output.data for output in outputs) == (name not in PAPERS)
    assert list(tmp_path.iterdir()) == []
