"""A visitor's request for a page, and the kernel that it gets, if there is room for one."""

import asyncio
import logging
import time
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from jupyter_server.base.handlers import JupyterHandler
from nbformat import NotebookNode
from tornado.web import Finish, HTTPError

from workbench._hosting.handlers import message_page
from workbench._hosting.spares import SpareKernels

# Longer than the page of a full server waits between its tries.
HOLD_SECONDS = 15
_STARTUP_SECONDS = 30


class Visit:
    """Follows one request while Voila runs its notebook."""

    def __init__(self, handler: JupyterHandler) -> None:
        self.handler = handler
        self.visitor: str = handler.current_user.username
        self.running = asyncio.Event()
        # Tornado calls back only if the browser leaves before it has the whole page.
        self.abandoned: asyncio.Future[None] = asyncio.Future()
        connection: Any = handler.request.connection
        connection.set_close_callback(lambda: self.abandoned.set_result(None))
        if connection.stream.closed():
            raise Finish


current_visit: ContextVar[Visit | None] = ContextVar("current_visit", default=None)


def before_cell(cell: NotebookNode, **_: Any) -> None:
    """Voila goes on to a notebook's end though nobody waits for it. It skips empty cells."""
    if visit := current_visit.get():
        visit.running.set()
        if visit.abandoned.done():
            cell.source = ""


def _is_news(record: logging.LogRecord) -> bool:
    """Voila would log a traceback for the kernel that was ended under it."""
    visit = current_visit.get()
    return not (visit and visit.abandoned.done() and record.levelno == logging.ERROR)


class VisitorKernels(SpareKernels):
    """Refuses kernels past the limit, and ends those whose page was left while it loaded.

    A tab gives up its kernel only when the next page arrives. So on a full server a reload is at
    first refused. That page tries again, and the place that came free is held for it.
    """

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.log.addFilter(_is_news)
        # A kernel that was not started for a page, as in JupyterLab, has no visitor.
        self._visitors: dict[str, str | None] = {}
        self._starting = 0
        self._held_until: dict[str, float] = {}
        self._ending: dict[str, asyncio.Task[None]] = {}

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        if options.get("kernel_id", "") in self:
            return options["kernel_id"]
        visit = current_visit.get()
        visitor = visit.visitor if visit else None
        if self._is_full(visitor) and self._ending:
            await asyncio.wait(self._ending.values())
        if self._is_full(visitor):
            raise self._refusal(visit)
        self._held_until.pop(visitor or "", None)
        self._starting += 1
        try:
            kernel_id = await super().start_kernel(**options)
        finally:
            self._starting -= 1
        self._visitors[kernel_id] = visitor
        if visit:
            visit.abandoned.add_done_callback(
                lambda _: self._end(kernel_id, visit.running, now=True)
            )
        return kernel_id

    def _is_full(self, visitor: str | None) -> bool:
        """Spares do not count here, for they give way."""
        now = time.monotonic()
        self._held_until = {who: end for who, end in self._held_until.items() if end > now}
        held = len(self._held_until.keys() - {visitor})
        return len(self._visitors) + self._starting + held >= self.limit

    def _refusal(self, visit: Visit | None) -> Exception:
        if visit is None:
            advice = f"The server is full, with {self.limit} kernels. Shut one down, and try again."
            return HTTPError(503, advice)
        visit.handler.set_status(503)
        return Finish(message_page(visit.handler, "full"))

    async def end_kernels_of(self, visitor: str) -> None:
        own = [kernel_id for kernel_id, who in self._visitors.items() if who == visitor]
        await asyncio.gather(*map(self.shutdown_kernel, own))
        self._held_until.pop(visitor, None)

    async def shutdown_kernel(  # type: ignore[override]
        self, kernel_id: str, now: bool = False, restart: bool = False
    ) -> None:
        """A page that is left can ask more than once."""
        if ending := self._end(kernel_id, now=now, restart=restart):
            await ending

    def _end(
        self, kernel_id: str, started: asyncio.Event | None = None, **how: bool
    ) -> "asyncio.Task[None] | None":
        if kernel_id in self and kernel_id not in self._ending:
            self._ending[kernel_id] = asyncio.create_task(
                self._shut_down(kernel_id, started, **how)
            )
        return self._ending.get(kernel_id)

    async def _shut_down(self, kernel_id: str, started: asyncio.Event | None, **how: bool) -> None:
        try:
            if started:  # If a kernel dies as it starts, Voila never finishes the request.
                with suppress(TimeoutError):
                    await asyncio.wait_for(started.wait(), _STARTUP_SECONDS)
            await super().shutdown_kernel(kernel_id, **how)
        finally:
            del self._ending[kernel_id]

    def remove_kernel(self, kernel_id: str) -> Any:
        """Every kernel ends here, also one that has died."""
        was_full = self._is_full(None)
        if (visitor := self._visitors.pop(kernel_id, None)) and was_full:
            self._held_until[visitor] = time.monotonic() + HOLD_SECONDS
        return super().remove_kernel(kernel_id)
