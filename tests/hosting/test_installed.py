"""The package as users install it: in an empty environment, and run from another folder."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.hosting.environments import empty_environment
from tests.lab_page import PATIENCE, visit
from tests.servers import AS_FOR_USERS, JUPYTER_URL, running, wait_for
from workbench._common.version import VERSION

QUIETLY = ("--no-browser", "--port", "0")


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    with empty_environment() as environment:
        environment.run("pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, wheel, repository):
    source = wheel if request.param == "wheel" else f"git+{repository.as_uri()}"
    with empty_environment() as environment:
        environment.run("pip", "install", "--no-compile", source)
        yield environment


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
