"""The oldest version of each dependency that we allow, all at once."""

import re
import shutil
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.hosting.environments import ROOT, empty_environment
from tests.lab_page import visit
from tests.servers import running


def floors():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for need in map(Requirement, project["dependencies"]):
        if not need.marker:
            (floor,) = (each.version for each in need.specifier if each.operator == ">=")
            yield f"{need.name}=={floor}"


@pytest.fixture(scope="module")
def oldest(repository):
    tools = "playwright", "psutil", "pytest", "pytest-xdist"
    with empty_environment() as environment:
        environment.run("pip", "install", "--no-compile", repository, *floors(), *tools)
        yield environment


def test_a_lab_opens_steps_and_reads_a_file(oldest, page, tmp_path):
    (symbols := tmp_path / "moves.txt").write_text("rock paper scissors rock rock paper\n" * 200)
    command = ["workbench", "--no-browser", "--port", "0"]
    with running(command, cwd=tmp_path, env=oldest.variables) as server:
        lab = visit(page, f"{server.url}?lab=online-ec")
        lab.step()
        lab.upload(symbols)
        lab.step()
        assert not lab.errors and "Traceback" not in server.log.read_text()


def test_the_readmes_example_runs(oldest):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"(?s)```python\n(.*?)```", readme)
    assert oldest.run("python", "-c", example).startswith("d\n")


def test_the_readers_pass_their_tests(oldest, repository, tmp_path):
    """Away from the clone, so that they import the installed package."""
    shutil.copytree(repository / "tests", tmp_path / "tests")
    shutil.copy(repository / "pyproject.toml", tmp_path)
    assert " passed" in oldest.run("pytest", "-q", "-n", "0", "tests/data", cwd=tmp_path)
