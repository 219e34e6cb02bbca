"""A machine on which nothing has been compiled, or nothing can be."""

import os
import sys

import psutil
import pytest
from playwright.sync_api import expect

from tests.hosting.environments import ROOT, compile_kernels, output
from tests.lab_page import PATIENCE, visit
from tests.servers import AS_FOR_USERS, WORKBENCH, running
from workbench._hosting import first_start
from workbench._hosting.first_start import READY

FITS = """
from workbench import lds, oom
y = lds.oscillators(2, 2).sample(300)
gappy = y.copy()
gappy[5, 0] = float("nan")
for data, method in (gappy, "em"), (y, "steady-state"), (y, "asos"):
    print(lds.fit(data, n_x=2, method=method, k_lim=20, max_iter=2).model.log_likelihood(data))
x = oom.probability_clock().sample(300)
for method in "ec", "hmm", "markov":
    print(oom.fit(x, method=method, m=2, d=2).model.log_likelihood(x))
"""


def numbers(code, **env):
    printed = output(sys.executable, "-W", "error::RuntimeWarning", "-c", code, cwd=ROOT, env=env)
    return list(map(float, printed.split()))


def test_without_the_compiler_fits_give_the_same_numbers():
    compile_kernels()
    assert numbers(FITS, NUMBA_DISABLE_JIT="1") == pytest.approx(numbers(FITS), rel=1e-6)


def test_while_another_process_compiles_fits_give_the_same_numbers(tmp_path):
    compile_kernels()
    first_start = {"NUMBA_CACHE_DIR": str(tmp_path), "WORKBENCH_COMPILING": str(tmp_path)}
    assert numbers(FITS, **first_start) == pytest.approx(numbers(FITS), rel=1e-6)
    assert not list(tmp_path.rglob("asos.*.nbi"))


def test_with_no_writable_cache_the_package_imports_and_compiles(tmp_path):
    # Root can write anywhere. So numba may use one folder only, and that cannot be made.
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    code = "from workbench import lds, oom; m = oom.probability_clock()\n"
    code += "print(m.log_likelihood(m.sample(9)))"
    assert numbers(code, **nowhere) == pytest.approx(numbers(code))


def test_the_open_lab_is_compiled_first_and_works_meanwhile(page, tmp_path):
    env = AS_FOR_USERS | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with running([*WORKBENCH, "--no-browser", "--port", "0"], env=env) as server:
        page.goto(f"{server.url}?lab=em-race", wait_until="commit")
        strip = page.locator(".first-start")
        expect(strip).to_contain_text("compiling")
        page.wait_for_function("document.querySelector('.first-start progress').value > 0")
        visit(page, f"{server.url}?lab=em-race").step()
        children = psutil.Process(server.process.pid).children()
        (compiler,) = (each for each in children if first_start.__name__ in each.cmdline())
        assert compiler.nice() > psutil.Process().nice() and os.getsid(compiler.pid) == compiler.pid
        assert READY not in server.log.read_text()
        expect(strip).to_contain_text("This lab is compiled", timeout=2 * PATIENCE)
        # In the catalogue, the search lab comes before the race.
        compiled = {path.name: path.stat().st_mtime for path in tmp_path.rglob("*.nbi")}
        race = min(time for name, time in compiled.items() if name.startswith("asos."))
        assert all(time > race for name, time in compiled.items() if name.startswith("search_"))
