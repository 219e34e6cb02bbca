"""Hand out the notebooks, and open JupyterLab on them."""

from pathlib import Path

from workbench._hosting import NOTEBOOKS
from workbench._hosting.access import LOOPBACK, bind
from workbench._hosting.first_start import compiling_in_background
from workbench._hosting.kernels import ThisPython, set_kernel_environment

# Left alone, JupyterLab asks the network for news, updates and a list of extensions.
_OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def copy_notebooks(folder: Path) -> str:
    """Copy those that ``folder`` lacks, and say what was done."""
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


def hand_out(folder: Path, port: int | None, open_browser: bool) -> None:
    """Copy the notebooks, then run JupyterLab in their folder until Ctrl-C."""
    from jupyterlab.labapp import LabApp

    sockets = bind(LOOPBACK, port)
    port = sockets[0].getsockname()[1]
    for listening in sockets:
        listening.close()
    print(copy_notebooks(folder), flush=True)
    set_kernel_environment()
    settings = {
        "ip": LOOPBACK,
        "port": port,
        "root_dir": folder.resolve(),
        "kernel_spec_manager_class": f"{ThisPython.__module__}.{ThisPython.__name__}",
        "answer_yes": True,
        "allow_root": True,
    }
    arguments = [f"--ServerApp.{name}={value}" for name, value in settings.items()] + _OFFLINE
    with compiling_in_background():
        LabApp.launch_instance([*arguments, *([] if open_browser else ["--no-browser"])])
