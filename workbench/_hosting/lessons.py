"""Hand out the notebooks, and open JupyterLab on them."""

import warnings
from pathlib import Path
from typing import Any

from workbench._hosting import NOTEBOOKS
from workbench._hosting.access import LOOPBACK, bind
from workbench._hosting.first_start import compiling_in_background
from workbench._hosting.kernels import ThisPython, set_kernel_environment
from workbench._hosting.pages import extension_config

_NEWS = "@jupyterlab/apputils-extension:announcements"


def copy_notebooks(folder: Path) -> str:
    """Copy those that ``folder`` lacks, and say what was done."""
    for path in folder, *folder.parents:
        if path.is_file():
            raise ValueError(
                f"{path} is a file. Name a folder for the lessons, or a new one to make."
            )
    folder.mkdir(parents=True, exist_ok=True)
    copied = kept = 0
    for source in sorted(NOTEBOOKS.glob("*.ipynb")):
        try:
            with (folder / source.name).open("xb") as copy:
                copy.write(source.read_bytes())
            copied += 1
        except FileExistsError:
            kept += 1
    return f"Notebooks in {folder}: {copied} copied, {kept} already there and left as they are."


def hand_out(folder: Path, port: int | None, open_browser: bool, limit: int | None) -> None:
    """Copy the notebooks, then run JupyterLab in their folder until Ctrl-C."""
    from jupyterlab.labapp import LabApp

    sockets = bind(LOOPBACK, port)
    port = sockets[0].getsockname()[1]
    for listening in sockets:
        listening.close()
    print(copy_notebooks(folder), flush=True)
    set_kernel_environment()
    # Voila turns these on. They are about Jupyter's own extensions, and no user can act on them.
    warnings.filterwarnings("ignore", category=DeprecationWarning, module="traitlets")
    config = extension_config()
    if limit is not None:
        config.SpareKernels.limit = limit
    config.ServerApp.update(
        ip=LOOPBACK,
        port=port,
        root_dir=str(folder.resolve()),
        kernel_spec_manager_class=ThisPython,
        answer_yes=True,
        allow_root=True,
        tornado_settings={"page_config_hook": _without_news},
    )
    # nbgrader, if it is installed, reports an error unless its folder lies within the server's.
    config.CourseDirectory.root = config.ServerApp.root_dir
    # Left alone, JupyterLab asks the network for news, updates and a list of extensions.
    config.LabApp.news_url = None
    config.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
    config.LabApp.extension_manager = "readonly"
    with compiling_in_background():
        LabApp.initialize_server([] if open_browser else ["--no-browser"], config=config).start()


def _without_news(_: object, page: dict[str, Any]) -> dict[str, Any]:
    """Even with no address for news, JupyterLab would ask whether to fetch them."""
    return page | {"disabledExtensions": [*page.get("disabledExtensions", []), _NEWS]}
