"""These install whole environments, so they run only by name: ``pytest -n 0 tests/hosting``."""

import os
import shutil

import pytest

from tests.hosting.environments import ROOT, empty_environment, output


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as a git repository of its own, without caches or environments."""
    folder = tmp_path_factory.mktemp("repository")
    listing = output(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
    )
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for command in ("init",), ("add", "."), (*author, "commit", "--no-gpg-sign", "-m", "Copy"):
        output("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def image(repository):
    """What Binder builds, in an environment that already has a Jupyter setting."""
    with empty_environment() as environment:
        environment.run("pip", "install", "-r", "binder/requirements.txt", cwd=repository)
        (environment.prefix / "frozen.txt").write_text(environment.run("pip", "freeze"))
        config = environment.prefix / "etc/jupyter/jupyter_server_config.py"
        config.write_text("c.MappingKernelManager.cull_interval = 45")
        (repository / "binder/start").chmod(0o644)
        environment.run("binder/postBuild", cwd=repository)
        (repository / "binder/start").chmod(0o755)
        # An image keeps only the whole seconds of a file's time.
        for source in environment.package.rglob("*.py"):
            os.utime(source, (int(source.stat().st_mtime),) * 2)
        yield environment
