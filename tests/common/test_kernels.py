"""How kernels are cached, and called."""

import ast
import os
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

from workbench._common.jit import Kernel
from workbench._common.kernel_sources import PACKAGE, kernel_sources

# `power` calls `mul`, which is in another file.
SQUARE = """
import numpy as np
from workbench.lds._linalg.doubling import power
print(power(np.array([[[2.0]], [[4.0]]]), 2)[0, 0], len(power.compiled.stats.cache_hits))
"""

PRESSES = """
import random, signal, threading, _thread
import numpy as np
from workbench import lds, oom

signal.signal(signal.SIGINT, signal.default_int_handler)
model, clock = lds.oscillators(4, 2), oom.probability_clock()
y, x = model.sample(20_000), clock.sample(200_000)

def press(work):
    try:
        threading.Timer(random.uniform(0.001, 0.01), _thread.interrupt_main).start()
        while True:
            work()
    except KeyboardInterrupt:
        pass

random.seed(0)
tracker = model.tracker()
for work in (
    lambda: lds.e_step(model, y[:400], method="asos"),
    lambda: model.smooth(y[:50]),
    lambda: tracker.update(y[0]),
    lambda: clock.log_likelihood(x[:50]),
):
    work()
    for _ in range(60):
        press(work)

for new, data, state in (
    (lambda: lds.OnlineLDS(2, n_x=4, k_lim=20), y, lambda learner: learner.predict()),
    (lambda: oom.OnlineEC(clock.alphabet, m=3, d=2), x, lambda learner: learner.operators),
):
    learner, calm = new(), new()
    new().extend(data[:2000])
    for _ in range(60):
        press(lambda: learner.step(data[learner.seen % len(data)]))
    calm.extend(np.take(data, range(learner.seen), axis=0, mode="wrap"))
    np.testing.assert_allclose(state(learner), state(calm), rtol=1e-6, atol=1e-9)
print("survived")
"""


def printed(script, **options):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.slow
def test_ctrl_c_never_crashes_a_kernel_and_leaves_a_learner_with_the_rows_it_has_seen():
    assert printed(PRESSES, timeout=600) == ["survived"]


@pytest.mark.slow
def test_the_cache_follows_the_content_of_other_files_and_not_their_times(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "workbench", ignore=lambda *_: ["__pycache__"])
    place = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}}
    assert printed(SQUARE, **place) == ["4.0", "0"]
    called = copy / "lds/_linalg/matrices.py"
    os.utime(called, (1e9, 1e9))
    assert printed(SQUARE, **place) == ["4.0", "1"]
    upgrade = "\n@kernel\ndef mul(A: Floats, B: Floats) -> Floats:\n    return zeros(1, 1)\n"
    called.write_text(called.read_text(encoding="utf-8") + upgrade, encoding="utf-8")
    assert printed(SQUARE, **place) == ["0.0", "0"]


def test_whatever_a_kernel_imports_is_among_the_sources_of_its_key():
    """numba freezes constants too, so one from any other file could go stale."""
    names = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in kernel_sources()
    }
    homes = set()
    for name, path in names.items():
        kernels = [each for each in vars(import_module(name)).values() if isinstance(each, Kernel)]
        used = {word for each in kernels for word in each.__wrapped__.__code__.co_names}
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ImportFrom) and used & {each.name for each in node.names}:
                homes.add(node.module)
    assert homes and {home for home in homes if home.startswith("workbench")} <= set(names)


def test_every_kernel_lies_where_the_key_looks():
    homes = {path for path in PACKAGE.rglob("*.py") if b"\n@kernel" in path.read_bytes()}
    assert homes <= set(kernel_sources())
