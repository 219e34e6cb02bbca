"""These install whole environments, so they run only by name: ``pytest -n 0 tests/hosting``."""

import shutil

import pytest

from tests.hosting.environments import ROOT, output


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
