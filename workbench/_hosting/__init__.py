"""What the ``workbench`` command runs: the app's server, and JupyterLab on the lessons."""

from workbench._common.kernel_sources import PACKAGE

# A wheel carries the notebooks inside the package; a clone has them beside it.
NOTEBOOKS = (PACKAGE if (PACKAGE / "notebooks").is_dir() else PACKAGE.parent) / "notebooks"
APP = "app.ipynb"
