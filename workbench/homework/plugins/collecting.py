"""Finding whose file it is, in the names that learning management systems give to downloads."""

import re
from pathlib import Path

from nbgrader.plugins import FileNameCollectorPlugin

_NAMES = [
    # Moodle: Ada Lovelace_1815_assignsubmission_file_week1.ipynb, or that as a folder and a file
    r"(?P<student_id>[^/]+?)_\d+_assignsubmission_file_?/?(?P<file_id>[^/]+)",
    # Blackboard: Week 1_s01_attempt_2027-01-08-12-00-00_week1.ipynb
    r"[^/]*?_(?P<student_id>[^/]+?)_attempt_(?P<timestamp>\d{4}(-\d\d){5})_(?P<file_id>[^/]+)",
    # Canvas: lovelaceada_LATE_1815_1852_week1.ipynb
    r"(?P<name>[^/_]+)_(LATE_|late_)?(?P<number>\d+)_\d+_(?P<file_id>[^/]+)",
    # Your own: s01_week1.ipynb
    r"(?P<student_id>[^/]+)_(?P<file_id>{assignment}[^/]*)",
]


class LMSCollector(FileNameCollectorPlugin):
    """Collects data files too, and gives a renamed notebook its name back."""

    def collect(self, submitted_file: str) -> dict[str, str] | None:
        """The student and the file's proper name, or None if the name is of no known form."""
        course, path = self.parent.coursedir, Path(submitted_file)
        if path.name.startswith(".") or ".ipynb_checkpoints" in path.parts:
            return None
        known = (name.replace("{assignment}", re.escape(course.assignment_id)) for name in _NAMES)
        patterns = [self.named_regexp] if self.named_regexp else [f".*/{name}$" for name in known]
        match = next(filter(None, (re.match(each, path.as_posix()) for each in patterns)), None)
        if not match:
            return None
        found = {key: value for key, value in match.groupdict().items() if value}
        if "number" in found:  # Canvas's names alone can be the same for two students.
            found.setdefault("student_id", f"{found.get('name')}-{found['number']}")
        if stamp := re.fullmatch(r"(.{10})-(\d\d)-(\d\d)-(\d\d)", found.get("timestamp", "")):
            found["timestamp"] = "{} {}:{}:{}".format(*stamp.groups())
        release = Path(course.format_path(course.release_directory, ".", course.assignment_id))
        if path.suffix == ".ipynb" and len(released := list(release.glob("*.ipynb"))) == 1:
            found["file_id"] = released[0].name
        return found
