"""Kernels that are started before their visitors come, so that a lab opens at once.

Voila's own preheating works only in its standalone server, and so not on Binder.
"""

import asyncio
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from queue import Empty
from typing import Any
from uuid import uuid4

import zmq
from jupyter_core.utils import ensure_async
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from traitlets import Bool, Int, default

from workbench._hosting import APP, NOTEBOOKS
from workbench._hosting.capacity import kernels_that_fit, memory_limit, raise_file_limit
from workbench._hosting.first_start import is_compiled

# A new spare waits this long, so as not to slow the page that took the last one.
_REFILL_SECONDS = 4.0
_PATIENCE_SECONDS = 300

_IMPORT = "import workbench.labs.preheating as _preheating; _steps = _preheating.steps({compiled})"
_STEP = "next(_steps)"
_HAND_OVER = "import json, os; os.environ.update(json.loads({variables!r})); os.chdir({folder!r})"


@dataclass
class _Spare:
    kernel_id: str
    taken: bool = False
    heating: "asyncio.Task[None]" = field(init=False)


class SpareKernels(AsyncMappingKernelManager):
    """Gives each page of the app a spare kernel, if there is one. None is ever handed out twice.

    Spares use only the room that visitors leave under the limit.
    """

    limit = Int(min=1, config=True, help="The most kernels at once, with the spares.")
    spares = Int(0, config=True, help="How many kernels to keep waiting.")
    keep_spares = Bool(False, config=True, help="Whether they are kept up while nobody comes.")

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self._waiting: list[_Spare] = []
        self._refilling: asyncio.Task[None] | None = None
        self._launching = asyncio.Lock()
        self._open_files = raise_file_limit()
        # ZeroMQ has a limit of its own, of about a thousand sockets.
        self.context.set(zmq.MAX_SOCKETS, self.context.get(zmq.SOCKET_LIMIT))

    @default("limit")
    def _default_limit(self) -> int:
        return kernels_that_fit(memory_limit(), self._open_files)

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        # Voila describes the request in the kernel's environment.
        env = options.get("env") or {}
        if not env.get("SCRIPT_NAME", "").endswith(f"/{APP}"):
            return await self._launch(**options)
        try:
            while self._waiting:
                spare = self._waiting.pop(0)
                if await self._hand_over(spare, env, self.cwd_for_path(options["path"])):
                    return spare.kernel_id
            return await self._launch(**options)
        finally:
            self.refill(_REFILL_SECONDS)

    async def _launch(self, **options: Any) -> str:
        async with self._launching:
            if len(self) >= self.limit and self._waiting:
                await self.shutdown_kernel(self._waiting.pop().kernel_id, now=True)
            return await super().start_kernel(**options)

    def refill(self, delay: float = 0.0) -> None:
        if self._refilling is None or self._refilling.done():
            self._refilling = asyncio.create_task(self._refill(delay))

    async def _refill(self, delay: float) -> None:
        """One at a time, to leave the other cores to the visitors."""
        while len(self._waiting) < self.spares:
            await asyncio.sleep(delay)
            async with self._launching:
                if not self.spares or len(self) >= self.limit:  # It is stopping, or full.
                    return
                # Not in the server's root. On Binder that holds a clone, which would be imported
                # in place of the installed package, and compiled again.
                spare = _Spare(await super().start_kernel(cwd=str(NOTEBOOKS)))
                spare.heating = asyncio.create_task(self._heat(spare))
                self._waiting.append(spare)
            await spare.heating
            delay = _REFILL_SECONDS if spare.taken else 0.0

    async def _heat(self, spare: _Spare) -> None:
        """In short steps, so that a visitor who comes early waits for one of them at most."""
        code = _IMPORT.format(compiled=is_compiled())
        while await self._execute(spare.kernel_id, code) and not spare.taken:
            code = _STEP

    async def _hand_over(self, spare: _Spare, env: dict[str, str], folder: str) -> bool:
        spare.taken = True
        if spare.kernel_id in self:
            # Its wait is not its visitor's idle time. If it counted, it could be culled right now.
            kernel: Any = self.get_kernel(spare.kernel_id)
            kernel.last_activity = datetime.now(UTC)
        await spare.heating
        variables = {name: value for name, value in env.items() if os.environ.get(name) != value}
        code = _HAND_OVER.format(variables=json.dumps(variables), folder=str(folder))
        if await self._execute(spare.kernel_id, code):
            return True
        self.log.warning("A spare kernel did not answer, so this page waits for another.")
        if spare.kernel_id in self:
            await self.shutdown_kernel(spare.kernel_id, now=True)
        return False

    async def _execute(self, kernel_id: str, code: str) -> bool:
        """Whether the code ran without an error. The kernel may have been culled or killed."""
        if kernel_id not in self:
            return False
        kernel = self.get_kernel(kernel_id)
        # Clients that share a session's name would get each other's replies.
        client: Any = kernel.client(session=_own_session(kernel.session))
        try:
            client.execute(code, silent=True, allow_stdin=False, stop_on_error=False)
            for _ in range(_PATIENCE_SECONDS):
                with suppress(Empty):
                    return bool(
                        (await client.get_shell_msg(timeout=1))["content"]["status"] == "ok"
                    )
                if not await ensure_async(kernel.is_alive()):
                    break
            return False
        finally:
            client.shell_channel.stop()

    async def cull_kernel_if_idle(self, kernel_id: str) -> None:
        if not (self.keep_spares and any(each.kernel_id == kernel_id for each in self._waiting)):
            await super().cull_kernel_if_idle(kernel_id)
        self._waiting = [each for each in self._waiting if each.kernel_id in self]

    async def shutdown_kernel(  # type: ignore[override]
        self, kernel_id: str, now: bool = False, restart: bool = False
    ) -> None:
        # A kernel that is shutting down may still answer, so no page must be offered it.
        self._waiting = [each for each in self._waiting if each.kernel_id != kernel_id]
        await super().shutdown_kernel(kernel_id, now, restart)
        if self.keep_spares:
            self.refill(_REFILL_SECONDS)

    async def shutdown_all(self, now: bool = False) -> None:  # type: ignore[override]
        self.spares = 0
        await asyncio.gather(*(self.shutdown_kernel(s.kernel_id, now=True) for s in self._waiting))
        await super().shutdown_all(now)


def _own_session(session: Any) -> Any:
    twin = session.clone()
    twin.session = str(uuid4())
    return twin
