"""Homework, set and marked with nbgrader. ``workbench homework DIR`` lays out the folder.

The modules in ``plugins/`` need the extra ``homework``. Only nbgrader imports them.
"""

import warnings
from pathlib import Path

from traitlets.config import Config

__all__ = ["configure"]

_PLUGINS = "workbench.homework.plugins"


def configure(c: Config, folder: str | Path) -> None:
    """Set nbgrader up for a course. Its ``nbgrader_config.py`` calls this, and may change the rest.

    Parameters
    ----------
    c : traitlets.config.Config
        nbgrader's settings, which are changed in place.
    folder : str or Path
        The course folder.
    """
    # SQLAlchemy says this of each submission, which nbgrader adds to the session a moment later.
    warnings.filterwarnings(
        "ignore", "Object of type <Submitted.* not in session", module="nbgrader"
    )
    c.CourseDirectory.root = str(Path(folder).resolve())
    c.ZipCollectApp.collector_plugin = f"{_PLUGINS}.collecting.LMSCollector"
    c.Autograde.exporter_class = f"{_PLUGINS}.submissions.SubmissionReader"
    c.Autograde.sanitize_preprocessors = [
        f"{_PLUGINS}.submissions.RebuildSubmission",
        f"{_PLUGINS}.submissions.RestoreHiddenTests",
        *_nbgraders("OverwriteKernelspec", "CheckCellMetadata"),
    ]
    c.Autograde.autograde_preprocessors = [
        f"{_PLUGINS}.executing.ExecuteSubmission",
        *_nbgraders("LimitOutput", "SaveAutoGrades", "AssignLatePenalties", "CheckCellMetadata"),
    ]
    c.ExportApp.plugin_class = f"{_PLUGINS}.marks_table.MarksTable"
    c.GenerateFeedback.preprocessors = [
        *_nbgraders("GetGrades"),
        f"{_PLUGINS}.feedback.HideTests",
        "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
    ]


def _nbgraders(*names: str) -> list[str]:
    return [f"nbgrader.preprocessors.{name}" for name in names]
