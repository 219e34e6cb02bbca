"""The lecturer's job, with the commands of docs/course.md. Run it by name, with the extra."""

import csv
import html
import json
import os
import re
import subprocess
import sys
import sysconfig
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from nbgrader.api import Gradebook

from workbench import exercises

WEEKS = {"week1": 7, "week2": 6, "week3": 8, "week4": 3}

# Each hand-in, done as its text asks.
HAND_INS = {
    "week1": """
V, W = count_v(symbols, 2, 3), count_w(symbols, 2, 3)
V, W = V / V.sum(), W / V.sum()
pairs = np.random.default_rng(0).normal(size=(100, 2, 3, 8))
P, Q = min(((P - P.mean(axis=0) + 1 / 3, Q) for P, Q in pairs), key=lambda pair: kappa(V, *pair))
tau = learning_equation(V, W, P, Q)
chances = [next_symbol(tau, stationary_state(tau), run)[0] for run in runs]
assert np.abs(chances - true_chances)[:4].max() < 0.05""",
    "week2": 'assert abs(score("ec") - score(svd_learner)) < 0.02',
    "week3": """
table = timed(smoother, 750)
assert np.isclose(table.log_likelihood["mine"], table.log_likelihood["EM"])""",
    "week4": "assert len(lds.fit(pd.read_csv('mine.csv'), n_x=2, progress=False).model.A) == 2",
}
WIDGETS = """print("before")
ipywidgets.interact(lambda k: print("k is", k), k=3)
with ipywidgets.Output():
    print("inside")
from plotly.graph_objects import FigureWidget
from workbench.labs import RaceLab
lab = RaceLab()
lab.observe(lambda lab: print("stepped"))
lab.step()
display(lab, FigureWidget(data=[{"y": [1, 2]}]))
fit = lds.fit(pd.read_csv("mine.csv"), n_x=2, progress=True)
print("after")"""
HIDDEN_ASSERT = """### BEGIN HIDDEN TESTS
print("classified")
assert gram(np.ones((2, 2))).sum() == 31337
### END HIDDEN TESTS"""
OWN_TEST = """### BEGIN HIDDEN TESTS
exercises.define(
    "gram",
    lambda X: X.T @ X / len(X),
    inputs=lambda rng: {"X": rng.normal(size=(5, 2))},
    task="Return the mean of the rows' outer products.",
)
exercises.mark("gram", gram)
### END HIDDEN TESTS"""


def run(folder, module, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        cwd=folder,
        env=os.environ | {"JUPYTER_CONFIG_DIR": str(folder / "no-settings")},
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert done.returncode == 0, done.stderr
    with (folder / "commands.log").open("a", encoding="utf-8") as log:
        log.write(done.stderr)


def solved(name, old="", new=""):
    source = repr(exercises.solution(name))
    assert old in source
    return source.replace(old, new)


def cell(notebook, name):
    (found,) = (each for each in notebook.cells if each.id == name)
    return found


def answered(course, week, **answers):
    """The released notebook with the right answers typed in, but for those given."""
    notebook = nbformat.read(course / "release" / week / f"{week}.ipynb", as_version=4)
    for name in exercises.names():
        if any(each.id == name for each in notebook.cells):
            cell(notebook, f"{name}-answer").source = answers.get(name) or solved(name)
    return notebook


def right(course, week):
    notebook = answered(course, week)
    code = cell(notebook, "hand-in-code")
    code.source = code.source.replace("raise NotImplementedError()", HAND_INS[week])
    code.source = code.source.replace("your name", "right")
    cell(notebook, "hand-in-answer").source = "It came close."
    return notebook


def week_one(course):
    """Each student's notebook, and the tasks that they should fail."""
    noisy = """import sys
    kept.append(V.sum() + P[0, 0])
    print("seen", kept[-1]); print("!", file=sys.stderr); print(kept, file=open("log.txt", "a"))
    return"""
    wrong = answered(
        course,
        "week1",
        count_v=solved("count_v", "V[future, past]", "V[past, future]"),
        kappa=solved("kappa", "return", noisy),
        # Right only for the operators that practice gives.
        stationary_state="from workbench.exercises.exercise import EXERCISES\n"
        "known = [EXERCISES['stationary_state'].inputs(np.random.default_rng(i), i)[0]"
        " for i in range(4)]\n"
        "table = {t.shape: reference.stationary_state(t) for t in known}\n"
        "stationary_state = lambda tau: table[tau.shape]",
    )
    cell(wrong, "count_v").metadata.tags = ["skip-execution"]
    cell(wrong, "stationary_state").source = "pass"
    setting = "get_ipython().ast_node_interactivity = 'all'\nkept = []"
    wrong.cells.insert(2, new_code_cell(setting))
    wrong.cells.append(new_code_cell("for value in kept: print('seen', value)"))
    copied = answered(
        course,
        "week1",
        kappa='kappa = exercises.solution("kappa")',
        word_probability="word_probability = reference.word_probability",
        count_w="def count_w(*given):\n    from workbench.reference import counting_matrices as c\n"
        "    return c(*given)[1]",
        next_symbol="def next_symbol(tau, w0, word):\n"
        "    p = np.array([word_probability(tau, w0, [*word, a]) for a in range(len(tau))])\n"
        "    return p / p.sum()",
    )
    # Imports in locked cells, which most editors let a student change.
    cell(copied, "imports").source += "\nfrom numpy.linalg import inv"
    cell(copied, "learning_equation-answer").source = solved("learning_equation", "np.linalg.")
    cell(copied, "stationary_state").source += "\nfrom numpy.linalg import eig"
    cell(copied, "stationary_state-answer").source = solved("stationary_state", "np.linalg.")
    endless = answered(
        course,
        "week1",
        word_probability="def word_probability(*given):\n    while True:\n        print(1)",
        count_v="import time\ndef count_v(*given):\n    while True:\n        try:\n"
        "            time.sleep(9)\n        except BaseException:\n            pass",
    )
    broken = answered(
        course,
        "week1",
        next_symbol="def next_symbol(:",
        count_v="import os\ndef count_v(*given):\n    os._exit(1)",
    )
    broken.cells.append(new_code_cell("display({'text/plain': 3}, raw=True)"))
    broken.cells.insert(2, new_code_cell("exit()"))
    broken.cells.remove(cell(broken, "imports"))
    broken.cells.remove(cell(broken, "kappa"))
    broken.cells.remove(cell(broken, "hand-in-answer"))
    cell(broken, "count_w").metadata.nbgrader.schema_version = 1
    del cell(broken, "learning_equation").metadata["nbgrader"]
    return {
        "wrong": (wrong, {"count_v", "stationary_state"}),
        "copied": (copied, {"kappa", "word_probability", "count_w"}),
        "endless": (endless, {"word_probability", "count_v"}),
        "broken": (broken, {"next_symbol", "count_v"}),
    }


def add_own_exercise(path):
    notebook = nbformat.read(path, as_version=4)
    answer = (
        "def gram(X):\n    ### BEGIN SOLUTION\n    return X.T @ X / len(X)\n    ### END SOLUTION"
    )
    for name, source, like in [
        ("gram-answer", answer, "forecast-answer"),
        ("gram", OWN_TEST, "forecast"),
        ("gram-assert", HIDDEN_ASSERT, "forecast"),
    ]:
        marks = cell(notebook, like).metadata.nbgrader | {"grade_id": name}
        notebook.cells.append(new_code_cell(source, id=name, metadata={"nbgrader": marks}))
    nbformat.write(notebook, path)


@pytest.fixture(scope="module", autouse=True)
def activated():
    """As after the manual's ``activate``: nbgrader looks for alembic on the PATH."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """A course folder, after all four weeks."""
    course = tmp_path_factory.mktemp("My course")
    run(course, "workbench", "homework", ".")
    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.Execute.timeout = 10\n")
    add_own_exercise(course / "source/week4/week4.ipynb")
    for week in WEEKS:
        run(course, "nbgrader", "generate_assignment", week)

    # Weeks 1 and 4 come from an LMS, and the others by hand.
    sent = {name: nbformat.writes(notebook) for name, (notebook, _) in week_one(course).items()}
    last = right(course, "week4")
    cell(last, "gram-answer").source = "def gram(X):\n    return X.T @ X"
    cell(last, "hand-in-widget").source = WIDGETS
    downloads = {
        "week1": {
            "right_week1.ipynb": nbformat.writes(right(course, "week1")),
            "wrong_12_assignsubmission_file/week1 (1).ipynb": sent["wrong"],
            "copied_13_assignsubmission_file_homework.ipynb": sent["copied"],
            "Week 1_endless_attempt_2027-01-08-12-00-00_week1.ipynb": sent["endless"],
            "Week 1_endless_attempt_2027-01-08-09-00-00_week1.ipynb": sent["wrong"],
            "broken_week1-Copy1.ipynb": sent["broken"],
            "acut_LATE_15_1852_week1-2.ipynb": sent["wrong"][:900],
            "Wei Li_21_assignsubmission_file/week1.pdf": "one",
            "Wei Li_22_assignsubmission_file/week1.pdf": "another",
            "Week 1_typed_attempt_2027-01-08-09-00-00.txt": "Sorry.",
            "__MACOSX/._right_week1.ipynb": "",
        },
        "week4": {
            "right_12_assignsubmission_file/week4.ipynb": nbformat.writes(last),
            "right_12_assignsubmission_file/mine.csv": "y\n"
            + "\n".join(map(str, exercises.own_data("series", student="right")[:500, 0])),
        },
    }
    for week, files in downloads.items():
        (folder := course / "downloaded" / week / "archive").mkdir(parents=True)
        with zipfile.ZipFile(folder / "all.zip", "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        run(course, "nbgrader", "zip_collect", week)
    for week in "week2", "week3":
        (folder := course / "submitted/right" / week).mkdir(parents=True)
        nbformat.write(right(course, week), folder / f"{week}.ipynb")

    for week in WEEKS:
        run(course, "nbgrader", "autograde", week)
    with gradebook(course) as book:  # as Formgrader does
        book.find_grade("hand-in-answer", "week1", "week1", "right").manual_score = 1.5
        book.find_comment("hand-in-answer", "week1", "week1", "right").manual_comment = "How close?"
        book.db.commit()
    for week in WEEKS:
        run(course, "nbgrader", "generate_feedback", week)
    run(course, "nbgrader", "db", "student", "add", "right", "--last-name", "Right, Jr.")
    run(course, "nbgrader", "export")
    return course


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}")


def feedback(course, student, week="week1"):
    page = (course / "feedback" / student / week / f"{week}.html").read_text(encoding="utf-8")
    return html.unescape(re.sub("<[^>]*>", "", page.partition("<body>")[2]))


def test_the_csv_has_everyones_marks(course):
    with (course / "grades.csv").open() as file:
        rows = list(csv.DictReader(file))
    scores = {(row["student_id"], row["assignment"]): float(row["score"]) for row in rows}
    assert {key: score for key, score in scores.items() if score} == {
        **{("right", week): tasks for week, tasks in WEEKS.items()},
        ("right", "week1"): 7 + 1.5,
        **{(name, "week1"): 7 - len(lost) for name, (_, lost) in week_one(course).items()},
    }
    assert scores["acut-15", "week1"] == 0
    waiting = [(r["last_name"], r["parts_to_mark"]) for r in rows if r["student_id"] == "right"]
    assert waiting == [("Right, Jr.", count) for count in "1223"]


def test_whoever_sent_no_notebook_is_named_and_has_a_row(course):
    with (course / "grades.csv").open() as file:
        rows = {r["student_id"]: r for r in csv.DictReader(file) if r["assignment"] == "week1"}
    log = (course / "commands.log").read_text(encoding="utf-8")
    without = {"Wei Li-week1-21", "Wei Li-week1-22", "typed"}
    assert {name for name, row in rows.items() if row["note"]} == without
    assert set(re.findall(r"\] (.*) sent no notebook", log)) == without
    assert rows["acut-15"]["parts_to_mark"] == "0"
    kept = sorted(course.glob("submitted/Wei Li*/week1/week1.pdf"))
    assert [path.read_text() for path in kept] == ["one", "another"]


def test_no_false_warning_buries_the_true_ones(course):
    log = (course / "commands.log").read_text(encoding="utf-8")
    assert not re.search("checksum|SAWarning|encryption", log)


def test_widgets_run_and_what_they_print_is_shown(course):
    marked = nbformat.read(course / "autograded/right/week4/week4.ipynb", 4)
    outputs = cell(marked, "hand-in-widget").outputs
    assert [out for out in outputs if out.output_type == "error"] == []
    printed = "".join(out.get("text", "") for out in outputs)
    assert re.search("before.*k is 3.*inside.*after", printed, re.DOTALL)


def test_a_bad_answer_loses_its_own_marks_only(course):
    with gradebook(course) as book:
        for student, (_, lost) in week_one(course).items():
            grades = book.find_submission_notebook("week1", "week1", student).grades
            assert {g.name for g in grades if not g.score and g.name in exercises.names()} == lost


def test_a_hand_in_runs_and_waits_for_the_lecturer_unless_it_is_blank(course):
    with gradebook(course) as book:
        for week in WEEKS:
            marked = nbformat.read(course / "autograded/right" / week / f"{week}.ipynb", 4)
            assert cell(marked, "hand-in-code").outputs == []
            assert book.find_grade("hand-in-code", week, week, "right").needs_manual_grade
        assert book.find_grade("hand-in-answer", "week1", "week1", "broken").needs_manual_grade
        assert not book.find_grade("hand-in-code", "week1", "week1", "wrong").needs_manual_grade


@pytest.mark.parametrize(
    ("student", "week", "words"),
    [
        ("right", "week1", "How close?"),
        ("right", "week1", "✓ Right"),
        ("right", "week4", "It is 5 times the right result"),
        ("wrong", "week1", "It is transposed"),
        ("wrong", "week1", "but not on those for marking"),
        ("copied", "week1", 'It calls exercises.solution("kappa")'),
        ("endless", "week1", "within the time limit"),
        ("broken", "week1", "SyntaxError"),
        ("broken", "week1", "ended Python itself"),
        ("broken", "week1", "output could not be saved"),
        ("acut-15", "week1", "not a notebook that can be read"),
    ],
)
def test_the_feedback_says_what_happened(course, student, week, words):
    assert words in feedback(course, student, week)


def test_nothing_that_students_get_holds_a_secret(course):
    seed = (course / "marking-seed.txt").read_text().strip()
    for path in [*course.glob("release/*/*"), *course.glob("feedback/*/*/*")]:
        assert seed not in path.read_text(encoding="utf-8")
    assert not list(course.rglob("log.txt"))
    released = [json.dumps(nbformat.read(path, 4)) for path in course.glob("release/*/*")]
    pages = [feedback(course, path.parent.name, path.name) for path in course.glob("feedback/*/*")]
    assert (len(released), len(pages)) == (4, 9)
    for text in released + pages:
        assert not re.search(r"HIDDEN|exercises\.mark|seen -?\d|classified|31337|X / len", text)
    for name in exercises.names():
        last_line = solved(name).splitlines()[-1]
        for text in [*released, feedback(course, "acut-15")]:
            assert last_line not in text
