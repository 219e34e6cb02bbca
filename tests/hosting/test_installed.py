"""The package as users install it: in an empty environment, and run from another folder."""

import re
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from playwright.sync_api import expect

from tests.hosting.environments import ROOT, empty_environment, output
from tests.lab_page import PATIENCE, visit
from tests.servers import AS_FOR_USERS, JUPYTER_URL, running, wait_for
from workbench._common.version import VERSION

QUIETLY = ("--no-browser", "--port", "0")
MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    output(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel):
    """With the dependencies that an Intel Mac would get. Binder's tests have the newest."""
    with empty_environment() as environment:
        environment.run("pip", "install", "--no-compile", wheel, f"numba{allowed('numba', **MAC)}")
        yield environment


def allowed(name, **machine):
    """The versions of a dependency that pip may choose on such a machine."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = [need for need in map(Requirement, project["dependencies"]) if need.name == name]
    needs = [need for need in needs if not need.marker or need.marker.evaluate(machine)]
    return SpecifierSet(",".join(str(need.specifier) for need in needs))


def test_the_docs_name_the_last_python_that_an_intel_macs_numba_was_built_for():
    assert "numba<0.63; sys_platform == 'darwin'" in (ROOT / "pyproject.toml").read_text("utf-8")
    for page in "README.md", "docs/hosting.md":
        assert "3.13 at most" in (ROOT / page).read_text("utf-8")


def test_only_an_intel_mac_is_held_to_the_last_numba_that_was_built_for_it():
    assert "0.62.1" in allowed("numba", **MAC)
    assert "0.63.0" not in allowed("numba", **MAC)
    assert "0.63.0" in allowed("numba", **MAC | {"platform_machine": "arm64"})
    assert "0.63.0" in allowed("numba", **MAC | {"sys_platform": "linux"})


@pytest.mark.parametrize("name", ["numba", "plotly", "voila"])
def test_a_dependency_whose_internals_we_use_stops_at_the_tested_release(name):
    pins = (ROOT / "binder/requirements.txt").read_text()
    tested = Version(re.search(f"(?m)^{name}==(.*)", pins)[1])
    assert tested in allowed(name, sys_platform="linux")
    assert f"{tested.major}.{tested.minor + 1}" not in allowed(name, sys_platform="linux")


def test_a_git_url_installs_the_same_files_as_the_wheel(wheel, repository, tmp_path):
    source = f"git+{repository.as_uri()}"
    options = "--no-deps", "--no-compile", "--target", tmp_path
    output(sys.executable, "-m", "pip", "install", *options, source)
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            assert ".dist-info/" in name or (tmp_path / name).read_bytes() == archive.read(name)
    assert (tmp_path / "bin/workbench").is_file()


def test_the_wheel_carries_the_whole_package_and_the_notebooks(wheel, repository):
    package = (repository / "workbench").rglob("*")
    expected = {path.relative_to(repository).as_posix() for path in package if path.is_file()}
    expected |= {
        f"workbench/notebooks/{path.name}" for path in repository.glob("notebooks/*.ipynb")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
    assert {"workbench/py.typed", "workbench/notebooks/app.ipynb"} <= expected


def test_the_command_opens_the_app_and_compiles_once(installed, page, tmp_path):
    assert installed.run("workbench", "--version") == f"workbench {VERSION}\n"
    env = installed.variables | AS_FOR_USERS
    with running(["workbench", *QUIETLY], cwd=tmp_path, env=env) as server:
        wait_for(lambda: "kernels are ready" in server.log.read_text(), 600)
        compiled = installed.compiled()
        visit(page, f"{server.url}?lab=online-ec").step()
        assert installed.compiled() == compiled != {}
    assert installed.run("python", "-m", "workbench._hosting.first_start") == ""
    assert not list(tmp_path.iterdir())


def test_lessons_are_copied_over_nothing_and_served(installed, repository, page, tmp_path):
    mine = tmp_path / "my class" / "app.ipynb"
    mine.parent.mkdir()
    mine.write_text("my work")
    command = ["workbench", "lessons", "my class", *QUIETLY]
    with running(command, JUPYTER_URL, cwd=tmp_path, env=installed.variables) as server:
        page.goto(server.url)
        listed = page.locator(".jp-DirListing-itemText")
        names = sorted(path.name for path in repository.glob("notebooks/*.ipynb"))
        expect(listed).to_have_count(len(names), timeout=PATIENCE)
        assert sorted(listed.all_inner_texts()) == names
    assert mine.read_text() == "my work"
