"""The CSV of marks. nbgrader's own does not quote, so a comma in a name would shift its row."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

import pandas as pd
from nbgrader.api import Assignment, Gradebook, Student
from nbgrader.plugins import ExportPlugin

from workbench.data.downloads import to_csv

_NOT_MARKED = "Handed in, but no notebook was marked. Look in submitted/."


class MarksTable(ExportPlugin):
    """nbgrader's columns, and two that tell a 0 from work that waits for its marker."""

    def export(self, gradebook: Gradebook) -> None:
        """Write a row for each assignment and student, or for those that were asked for."""
        handed_in = {each.name: self._handed_in(each.name) for each in gradebook.assignments}
        # nbgrader knows only those who have sent a notebook.
        students = {name: Student(id=name) for names in handed_in.values() for name in names}
        students |= {student.id: student for student in gradebook.students}
        rows = [
            _row(assignment, students[name], name in handed_in[assignment.name])
            for assignment in gradebook.assignments
            if not self.assignment or assignment.name in map(str, self.assignment)
            for name in sorted(students)
            if not self.student or name in map(str, self.student)
        ]
        for row in rows:
            if row["note"]:
                self.log.warning("%(student_id)s, %(assignment)s: %(note)s", row)
        marked = to_csv(pd.DataFrame(rows))
        # Excel needs the mark for accents. Without any, the file is as nbgrader's users expect.
        plain, path = marked.removeprefix(BOM_UTF8), Path(self.to or "grades.csv")
        path.write_bytes(plain if plain.isascii() else marked)
        self.log.info("Wrote %s", path)

    def _handed_in(self, assignment: str) -> set[str]:
        """The students who have sent any file."""
        course = self.parent.coursedir
        return {
            student.name
            for student in Path(course.root, course.submitted_directory).glob("*")
            if any((student / assignment).glob("*"))
        }


def _row(assignment: Assignment, student: Student, handed_in: bool) -> dict[str, Any]:
    sent = next((each for each in student.submissions if each.assignment is assignment), None)
    score, penalty = (sent.score, sent.late_submission_penalty) if sent else (0.0, 0.0)
    grades = [grade for notebook in sent.notebooks for grade in notebook.grades] if sent else []
    marked = any(grade.auto_score is not None for grade in grades)
    return {
        "assignment": assignment.name,
        "duedate": assignment.duedate,
        "timestamp": sent and sent.timestamp,
        "student_id": student.id,
        "last_name": student.last_name,
        "first_name": student.first_name,
        "email": student.email,
        "raw_score": score,
        "late_submission_penalty": penalty,
        "score": max(0.0, score - penalty),
        "max_score": assignment.max_score,
        "parts_to_mark": sum(g.auto_score is None and g.manual_score is None for g in grades),
        "note": _NOT_MARKED if handed_in and not marked else "",
    }
