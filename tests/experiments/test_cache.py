"""A sweep's cache gives a result again only if nothing that it came from has changed."""

import errno
import os
import subprocess
import sys

import pytest

from workbench.experiments import sweep

HEADER = """
import dataclasses, enum, functools, threading, typing, numba, numpy as np, pandas as pd
from workbench import lds, oom
"""
FRAME = "df = pd.DataFrame({'x': range(5)})\ncut = 1\n"
# A notebook cell that defines f(), and one that changes what f() returns.
CHANGES = {
    "code": ("f = lambda: 1", "f = lambda: 2"),
    "star": ("def g(x): return x\nf = lambda: g(1)", "def g(*x): return x"),
    "two stars": ("def g(*x): return x\nf = lambda: g()", "def g(**x): return x"),
    "name": ("def g(): pass\nf = lambda: g.__name__", "def h(): pass\ng = h"),
    "query": (FRAME + "f = lambda: len(df.query('x > @cut'))", "cut = 2"),
    "query in a global": (FRAME + "q = ['x > @cut']\nf = lambda: len(df.query(q[0]))", "cut = 2"),
    "expression": (FRAME + "f = lambda: pd.eval('2 * cut')", "cut = 2"),
    "list": ("x = [1]\nf = lambda: sum(x)", "x.append(2)"),
    "tuple for list": ("x = [1]\nf = lambda: str(x)", "x = (1,)"),
    "dict": ("x = {'a': {'b': 1}}\nf = lambda: x['a']['b']", "x['a']['b'] = 2"),
    "order of a dict": ("x = dict(a=1, b=2)\nf = lambda: [*x][0]", "x = dict(b=2, a=1)"),
    "set": ("x = set('abcdef')\nf = lambda: len(x) + ('a' in {'b', 'c', 'd'})", "x.add('g')"),
    "array": ("x = np.zeros(5000)\nf = lambda: x.sum()", "x[2500] = 1"),
    "frame": ("x = pd.DataFrame({'a': [1], 'b': 'c'})\nf = lambda: x.b.iloc[0]", "x['b'] = 'd'"),
    "lds": ("x = lds.LDS(0.5, 1, 1, 1)\nf = lambda: x.sample(3).sum()", "x = lds.LDS(0, 1, 1, 1)"),
    "hmm": ("x = oom.random_hmm(2, 2)\nf = lambda: x.probability([0])", "x = oom.random_hmm(3, 2)"),
    "learner": ("x = oom.OnlineEC('ab', m=2, d=1)\nf = lambda: x.seen", "x.extend('ab')"),
    "comprehension": ("x = 1\nf = lambda: sum(x * i for i in [x for _ in 'ab'])", "x = 2"),
    "nested function": ("x = 1\ndef f():\n def g(): return x\n return g()", "x = 2"),
    "closure": ("x = [1]\nf = (lambda y: lambda: y[0])(x)", "x[0] = 2"),
    "default": ("x = [1]\ndef f(y=x): return y[0]", "x[0] = 2"),
    "keyword default": ("x = [1]\ndef f(*, y=x): return y[0]", "x[0] = 2"),
    "attribute": ("f = lambda: f.x\nf.x = 1", "f.x = 2"),
    "partial": ("x = [1]\nf = functools.partial(sum, x)", "x[0] = 2"),
    "library function": ("g = np.sin\nf = lambda: g(1)", "g = np.cos"),
    "helper": ("g = lambda: 1\nf = lambda: g()", "g = lambda: 2"),
    "recursion": ("x = 1\ndef f(n=2): return f(n - 1) if n else x", "x = 2"),
    "decorated": ("x = 1\n@np.errstate(all='ignore')\ndef f(): return x", "x = 2"),
    "cached": ("f = functools.cache(lambda: 1)", "f = functools.cache(lambda: 2)"),
    "compiled": ("f = numba.njit(lambda: 1)", "f = numba.njit(lambda: 2)"),
    "object": ("class F:\n def __call__(s): return s.x\nf = F()\nf.x = [1]", "f.x[0] = 2"),
    "class": ("class G: x = 1\nclass F(G):\n def g(s): return s.x\nf = F().g", "G.x = 2"),
    "property": ("x = 1\nclass F:\n y = property(lambda s: x)\nf = lambda: F().y", "x = 2"),
    "dataclass": ("@dataclasses.dataclass\nclass C: a: int\nx = C(1)\nf = lambda: x.a", "x.a = 2"),
    "named tuple": ("class C(typing.NamedTuple): a: int\nx = C(1)\nf = lambda: x.a", "x = C(2)"),
    "enum": ("E = enum.Enum('E', 'a b')\nx = E.a\nf = lambda: x.value", "x = E.b"),
}
CELL = "\ndef cell(seed):\n print('ran')\n return {'value': str(f())}\n"


def notebook(source):
    scope = {"__name__": "notebook"}
    exec(HEADER + source + CELL, scope)
    return scope


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CHANGES)
def test_a_result_is_reused_until_something_that_it_uses_changes(case, tmp_path, capsys):
    source, change = CHANGES[case]
    scope = notebook(source)
    first, again = (sweep(scope["cell"], {}, cache=tmp_path)["value"][0] for _ in range(2))
    assert capsys.readouterr().out == "ran\n"
    exec(change, scope)
    assert (
        sweep(scope["cell"], {}, cache=tmp_path)["value"][0] == str(scope["f"]()) != first == again
    )


@pytest.mark.slow
def test_a_new_process_resumes_all_of_them(tmp_path):
    sources = [HEADER + source + CELL for source, _ in CHANGES.values()]
    call = "from workbench.experiments import sweep\nsweep(cell, {}, cache='cache')\n"
    (tmp_path / "script.py").write_text("".join(source + call for source in sources))
    runs = [
        subprocess.check_output(
            [sys.executable, "script.py"], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}
        ).count(b"ran")
        for seed in "12"
    ]
    assert runs == [len(CHANGES), 0]


@pytest.mark.parametrize(
    "source", ["import own\nf = lambda: own.g()", "def f():\n from own import g\n return g()"]
)
def test_a_change_in_the_users_own_module_is_noticed(source, tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text("x = [1]\ndef g(): return x[0]")
    monkeypatch.syspath_prepend(tmp_path)
    cell = notebook(source)["cell"]
    assert sweep(cell, {}, cache=tmp_path)["value"][0] == "1"
    sys.modules["own"].x[0] = 2
    assert sweep(cell, {}, cache=tmp_path)["value"][0] == "2"
    del sys.modules["own"]


def test_a_changed_value_in_the_grid_runs_only_its_own_cell(tmp_path, capsys):
    def cell(g, seed):
        print(g(), end="")
        return {}

    x = [1]
    for x[0] in 1, 2:
        sweep(cell, {"g": [lambda: 0, lambda: x[0]]}, cache=tmp_path)
    assert capsys.readouterr().out == "012"


def test_a_global_that_only_shares_an_attributes_name_is_ignored(tmp_path, capsys):
    scope = notebook("f = lambda: (1).real")
    for scope["real"] in 1, 2:
        sweep(scope["cell"], {}, cache=tmp_path)
    assert capsys.readouterr().out == "ran\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = [threading.Lock()]\nf = lambda: len(x)", "lock"),
        ("x = (i for i in range(9))\nf = lambda: next(x)", "generator"),
        ("x = 1\nf = lambda: globals()['x']", "globals"),
        (FRAME + "n = 'cut'\nf = lambda: len(df.query(f'x > @{n}'))", "after an @"),
        ("import importlib\nf = lambda: importlib.import_module('math').e", "import_module"),
    ],
)
def test_nothing_is_reused_if_an_input_cannot_be_hashed(source, cause, tmp_path, capsys):
    cell = notebook(source)["cell"]
    for _ in range(2):
        with pytest.warns(UserWarning, match=f"cache is not used.*{cause}"):
            assert sweep(cell, {}, cache=tmp_path)["error"].isna().all()
    assert capsys.readouterr().out == "ran\nran\n"


def test_a_global_that_a_query_in_the_grid_names_is_noticed(tmp_path):
    scope = notebook(FRAME + "def count(q, seed): return {'n': len(df.query(q))}")
    grid = {"q": ["x > @cut", "x > 0"]}
    sweep(scope["count"], grid, cache=tmp_path)
    scope["cut"] = 3
    table = sweep(scope["count"], grid, cache=tmp_path)
    assert table["n"].tolist() == [1, 4] and table.attrs["reused"] == 1


def test_a_global_that_only_shares_a_word_with_a_text_is_ignored(tmp_path):
    scope = notebook(FRAME + "f = lambda: (len(df.query('x > 1')), 'a table')")
    for scope["x"] in 1, 2:
        scope["table"] = sweep(scope["cell"], {}, cache=tmp_path)
    assert scope["table"].attrs["reused"] == 1


def test_a_sweep_says_how_many_cells_it_reused(tmp_path, capsys):
    for count in 2, 3:
        sweep(lambda a, seed: {}, {"a": range(count)}, cache=tmp_path)
    assert capsys.readouterr().err == f"Reused 2 of 3 cells from {tmp_path}.\n"


def test_a_full_disk_loses_no_row(tmp_path, monkeypatch):
    def full(_):
        if any(tmp_path.glob("*.pkl")):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.warns(UserWarning, match="2 of 3 cells could not be stored.*No space"):
        table = sweep(lambda a, seed: {"b": 2 * a}, {"a": [1, 2, 3]}, cache=tmp_path)
    assert table["b"].tolist() == [2, 4, 6] and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("path", ["'x.csv'", "own"])
def test_a_change_in_a_file_that_the_function_names_is_noticed(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = f"import pathlib\nown = pathlib.Path('x.csv')\nf = lambda: len(pd.read_csv({path}))"
    cell = notebook(source)["cell"]
    for rows in 1, 2:
        (tmp_path / "x.csv").write_text("x\n" + "0\n" * rows)
        assert sweep(cell, {}, cache="cache")["value"][0] == str(rows)
    assert sweep(cell, {}, cache="cache").attrs["reused"] == 1
