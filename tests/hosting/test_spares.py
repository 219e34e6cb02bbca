"""Spare kernels, when culling or stopping comes at the worst moment."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import timedelta

from tests.hosting.environments import compile_kernels
from workbench._hosting import APP
from workbench._hosting.spares import SpareKernels


def run(scene):
    """Run a coroutine in its own thread: after a browser test, Playwright's loop holds this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, asyncio.wait_for(scene, 300)).result()


@asynccontextmanager
async def overdue_spare(folder, keep_spares):
    """A manager that culls only when told to, and its spare, which has waited past the limit."""
    compile_kernels()
    kernels = SpareKernels(
        spares=1,
        keep_spares=keep_spares,
        cull_idle_timeout=600,
        cull_interval=3600,
        root_dir=str(folder),
        connection_dir=str(folder),
    )
    try:
        await kernels._refill(0)
        kernels.spares = 0
        [spare] = kernels.list_kernel_ids()
        kernel = kernels.get_kernel(spare)
        while kernel.execution_state != "idle":
            await asyncio.sleep(0.05)
        kernel.last_activity -= timedelta(hours=1)
        yield kernels, spare
    finally:
        await kernels.shutdown_all(now=True)


def open_page(kernels):
    return kernels.start_kernel(path="", env={"SCRIPT_NAME": f"/voila/render/{APP}"})


def test_a_spare_is_not_culled_while_it_is_handed_over(tmp_path):
    async def scene():
        async with overdue_spare(tmp_path, keep_spares=True) as (kernels, spare):
            given, _ = await asyncio.gather(open_page(kernels), kernels.cull_kernels())
            assert [given] == kernels.list_kernel_ids() == [spare]

    run(scene())


def test_a_spare_is_not_handed_over_while_it_is_culled(tmp_path, caplog):
    async def scene():
        async with overdue_spare(tmp_path, keep_spares=False) as (kernels, spare):
            _, given = await asyncio.gather(kernels.cull_kernels(), open_page(kernels))
            assert [given] == kernels.list_kernel_ids() != [spare]

    run(scene())
    assert "did not answer" not in caplog.text


def test_no_spare_starts_once_the_server_is_stopping(tmp_path):
    async def scene():
        kernels = SpareKernels(spares=1, connection_dir=str(tmp_path))
        await asyncio.gather(kernels._refill(0.1), kernels.shutdown_all())
        started = kernels.list_kernel_ids()
        await kernels.shutdown_all(now=True)
        return started

    assert run(scene()) == []
