"""What the ``workbench`` command runs: the app's server, and JupyterLab on the lessons."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]

# A wheel carries the notebooks inside the package; a clone has them beside it.
NOTEBOOKS = (PACKAGE if (PACKAGE / "notebooks").is_dir() else PACKAGE.parent) / "notebooks"
APP = "app.ipynb"
