"""A machine on which nothing has been compiled, or nothing can be."""

import sys

import psutil
import pytest
from playwright.sync_api import expect

from tests.chromium import offline_page
from tests.hosting.environments import ROOT, compile_kernels, output
from tests.lab_page import PATIENCE, LabPage, visit
from tests.servers import WORKBENCH, running, wait_for
from workbench._hosting import first_start
from workbench._hosting.first_start import READY
from workbench.labs.catalogue import LABS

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


def test_every_lab_runs_from_an_empty_cache_while_one_process_fills_it(browser, tmp_path):
    env = {"WORKBENCH_COMPILE_AHEAD": None, "NUMBA_CACHE_DIR": str(tmp_path)}
    with running([*WORKBENCH, "--no-browser", "--port", "0"], env=env) as server:
        with offline_page(browser) as page:
            page.goto(f"{server.url}?lab=em-race", wait_until="commit")
            expect(page.locator(".wb-compiling")).to_be_visible(timeout=PATIENCE)
            children = psutil.Process(server.process.pid).children()
            assert sum(first_start.__name__ in each.cmdline() for each in children) == 1
            LabPage(page).settle()
            expect(page.locator(".wb-compiling")).to_be_hidden()
        for key in LABS:
            with offline_page(browser) as page:
                visit(page, f"{server.url}?lab={key}").step()
        wait_for(lambda: READY in server.log.read_text(), 600)
        assert "Traceback" not in server.log.read_text()
