"""Finding whose file it is, in the names that learning management systems give to downloads."""

import re
from functools import cached_property
from pathlib import Path

from nbgrader.plugins import FileNameCollectorPlugin

from workbench.homework.namesakes import REGISTER, moodle_ids

_NAMES = [
    # Moodle: Ada Lovelace_1815_assignsubmission_file_week1.ipynb, or that as a folder and a file
    r"(?P<student_id>[^/]+?)_(?P<moodle>\d+)_assignsubmission_[a-z]+_?/?(?P<file_id>[^/]+)",
    # Blackboard: Week 1_s01_attempt_2027-01-08-12-00-00_week1.ipynb, or …-00.txt for typed text
    r"[^/]*?_(?P<student_id>[^/]+?)_(?=attempt_(?P<timestamp>\d{4}(-\d\d){5}))"
    r"(attempt_[\d-]+_)?(?P<file_id>[^/]+)",
    # Canvas: lovelaceada_LATE_1815_1852_week1.ipynb
    r"(?P<name>[^/_]+)_(LATE_|late_)?(?P<number>\d+)_\d+_(?P<file_id>[^/]+)",
    # Your own: s01_week1.ipynb
    r"(?P<student_id>[^/]+)_(?P<file_id>{assignment}[^/]*)",
]


class LMSCollector(FileNameCollectorPlugin):
    """Collects data files too, and gives a renamed notebook its name back."""

    def collect(self, submitted_file: str) -> dict[str, str] | None:
        """The student and the file's proper name, or None if the name is of no known form."""
        return self._download.get(Path(submitted_file))

    @cached_property
    def _download(self) -> dict[Path, dict[str, str]]:
        """All the files at once, as a student's ID can depend on who else is there."""
        app, course = self.parent, self.parent.coursedir
        extracted = app.collect_directory_structure.format(
            downloaded=app.downloaded_directory,
            assignment_id=course.assignment_id,
            collect_step=app.extracted_directory,
        )
        paths = filter(Path.is_file, Path(course.root, extracted).rglob("*"))
        files = {path: found for path in paths if (found := self._parsed(path))}
        if moodle := [found for found in files.values() if "moodle" in found]:
            senders = {found["moodle"]: found["student_id"] for found in moodle}
            ids = moodle_ids(Path(course.root, REGISTER), course.assignment_id, senders)
            for found in moodle:
                found["student_id"] = ids[found["moodle"]]
            for number, name in sorted(senders.items()):
                if ids[number] != name:
                    self.log.warning("Students share the name %s. One is %s.", name, ids[number])
        ready = {
            found.get("student_id") for path, found in files.items() if path.suffix == ".ipynb"
        }
        for student in sorted({found.get("student_id", "") for found in files.values()} - ready):
            self.log.warning("%s sent no notebook, so their files cannot be marked.", student)
        return files

    def _parsed(self, path: Path) -> dict[str, str] | None:
        course = self.parent.coursedir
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
