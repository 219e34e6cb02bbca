"""``workbench homework``. What needs nbgrader is in ``tests/homework``."""

import nbformat
import pytest

from workbench import exercises
from workbench.cli import main
from workbench.homework.assignments import assignment
from workbench.homework.namesakes import moodle_ids


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_second_run_overwrites_nothing_and_another_course_has_another_seed(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    assert main(["homework", str(one)]) == main(["homework", str(two)]) == 0
    assert (one / "marking-seed.txt").read_text() != (two / "marking-seed.txt").read_text()
    (one / "source/week1/week1.ipynb").write_text("edited")
    before = contents(one)
    (one / "source/week2/week2.ipynb").unlink()
    assert main(["homework", str(one)]) == 0
    assert contents(one) == before


def test_the_weeks_set_every_exercise_once_and_each_has_a_hand_in(tmp_path):
    main(["homework", str(tmp_path)])
    tasks, totals = [], []
    for path in sorted(tmp_path.glob("source/*/*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        marks = [cell.metadata.nbgrader for cell in notebook.cells if cell.metadata.nbgrader.grade]
        tasks += [each.grade_id for each in marks if not each.solution]
        assert {"hand-in-code", "hand-in-answer"} <= {m.grade_id for m in marks if m.solution}
        totals.append(sum(each.points for each in marks))
    assert sorted(tasks) == sorted(exercises.names())
    assert totals == [11, 10, 12, 9]


def test_a_hand_in_runs_with_the_placeholder_until_its_data_are_asked_for():
    for week, call in (
        ("week2", "score('ec')"),
        ("week3", "timed(0, 9)"),
        ("week4", "my_data('series')"),
    ):
        (cell,) = (cell for cell in assignment(week).cells if cell.id == "hand-in-code")
        exec(cell.source, scope := {"exercises": exercises})
        with pytest.raises(ValueError, match="your own name"):
            exec(call, scope)


def test_a_file_or_a_spoilt_seed_is_refused_and_left_alone(tmp_path, capsys):
    (seed := tmp_path / "marking-seed.txt").write_text("secret")
    assert main(["homework", str(seed)]) == 1
    assert "is a file" in capsys.readouterr().err
    assert main(["homework", str(tmp_path)]) == 1
    assert "one whole number" in capsys.readouterr().err
    assert seed.read_text() == "secret"


def test_moodles_namesakes_never_share_an_id_and_others_keep_theirs(tmp_path):
    def ids(week, senders):
        return list(moodle_ids(tmp_path / "register", week, senders).values())

    assert ids("week1", {"20": "Ada", "21": "Wei Li"}) == ["Ada", "Wei Li"]
    assert ids("week1", {"22": "Wei Li"}) == ["Wei Li-week1-22"]  # a download of late work
    assert ids("week1", {"22": "Wei Li", "21": "Wei Li"}) == ["Wei Li-week1-22", "Wei Li"]
    assert ids("week2", {"21": "Ada", "22": "Wei Li"}) == ["Ada", "Wei Li-week2-22"]
    assert ids("week3", {"1": "Bo Yu", "2": "BO YU"}) == ["Bo Yu-week3-1", "BO YU-week3-2"]
