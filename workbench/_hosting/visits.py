"""A visitor's request for a page, and the kernel that it gets, if there is room for one."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.base.handlers import JupyterHandler
from nbformat import NotebookNode
from tornado.web import Finish, HTTPError

from workbench._hosting.channels import TabConnection
from workbench._hosting.handlers import message_page
from workbench._hosting.spares import SpareKernels

# Longer than the page of a full server waits between its tries.
HOLD_SECONDS = 15
_STARTUP_SECONDS = 30
_WATCH_SECONDS = 0.5


class Visit:
    """Follows one request while Voila runs its notebook."""

    def __init__(self, handler: JupyterHandler, notebook: NotebookNode) -> None:
        self.handler = handler
        self.visitor: str = handler.current_user.username
        # A tab that had a kernel gives its name when it tries again: see full.js.
        self.tab = handler.get_query_argument("tab", "") or secrets.token_hex(8)
        self._notebook = notebook
        self.past_start = asyncio.Event()
        self.abandoned: asyncio.Future[None] = asyncio.Future()
        connection: Any = handler.request.connection
        # Tornado calls back only if the browser leaves before it has the whole page.
        connection.set_close_callback(self.abandon)
        if connection.stream.closed():
            raise Finish

    def introduce(self, kernel_id: str) -> None:
        """For lifetime.js. Voila itself names the kernel only once it has answered."""
        names = {"tab": self.tab, "kernel": kernel_id, "base": self.handler.base_url}
        self._notebook.metadata["visit"] = names

    def abandon(self) -> None:
        """No more cells are run, and the kernel is ended once it has started."""
        if not self.abandoned.done():
            self.abandoned.set_result(None)

    def give_up(self) -> None:
        """The same, without waiting for the start."""
        self.abandon()
        self.past_start.set()


current_visit: ContextVar[Visit | None] = ContextVar("current_visit", default=None)


def before_cell(cell: NotebookNode, **_: Any) -> None:
    """Voila goes on to a notebook's end though nobody waits for it. It skips empty cells."""
    if visit := current_visit.get():
        visit.past_start.set()
        if visit.abandoned.done():
            cell.source = ""


def _is_news(record: logging.LogRecord) -> bool:
    """Voila would log a traceback for the kernel that died, or was ended, under it."""
    if record.exc_info and str(record.exc_info[1]).startswith("Kernel died"):
        return False
    visit = current_visit.get()
    return not (visit and visit.abandoned.done() and record.levelno == logging.ERROR)


class VisitorKernels(SpareKernels):
    """Refuses kernels past the limit, and ends those that died or whose page was left.

    A tab gives up its kernel only when the next page arrives. So on a full server a reload is at
    first refused. That page tries again, and the place that came free is held for its tab.
    """

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        for log in self.log, logging.getLogger("asyncio"):
            log.addFilter(_is_news)
        # A kernel that was not started for a page, as in JupyterLab, has no visit.
        self._visits: dict[str, Visit | None] = {}
        self._watching: set[asyncio.Task[None]] = set()
        self._starting = 0
        self._held_until: dict[str, float] = {}
        self._ending: dict[str, asyncio.Task[None]] = {}

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        if options.get("kernel_id", "") in self:
            return options["kernel_id"]
        visit = current_visit.get()
        tab = visit.tab if visit else None
        if self._is_full(tab) and self._ending:
            await asyncio.wait(self._ending.values())
        if self._is_full(tab):
            raise self._refusal(visit)
        self._held_until.pop(tab or "", None)
        self._starting += 1
        try:
            kernel_id = await super().start_kernel(**options)
        finally:
            self._starting -= 1
        self._visits[kernel_id] = visit
        if visit:
            visit.introduce(kernel_id)
            visit.abandoned.add_done_callback(lambda _: self._end(kernel_id))
            self._watching.add(watch := asyncio.create_task(self._watch(kernel_id, visit)))
            watch.add_done_callback(self._watching.discard)
        return kernel_id

    def _is_full(self, tab: str | None) -> bool:
        """Spares do not count here, for they give way."""
        now = time.monotonic()
        self._held_until = {name: end for name, end in self._held_until.items() if end > now}
        held = len(self._held_until.keys() - {tab})
        return len(self._visits) + self._starting + held >= self.limit

    def _refusal(self, visit: Visit | None) -> Exception:
        if visit is None:
            advice = f"The server is full, with {self.limit} kernels. Shut one down, and try again."
            return HTTPError(503, advice)
        visit.handler.set_status(503)
        return Finish(message_page(visit.handler, "full"))

    async def _watch(self, kernel_id: str, visit: Visit) -> None:
        """End a kernel that has died. Jupyter would start an empty one, of no use to the page."""
        kernel = self.get_kernel(kernel_id)
        kernel.stop_restarter()
        while await ensure_async(kernel.is_alive()):
            await asyncio.sleep(_WATCH_SECONDS)
        if kernel_id in self and kernel_id not in self._ending:
            self.log.error("A page's kernel has died, perhaps for lack of memory.")
            TabConnection.report_death_of(kernel_id)
            visit.give_up()

    async def end_kernels_of(self, visitor: str) -> None:
        own = {key: each for key, each in self._visits.items() if each and each.visitor == visitor}
        await self._give_up(own)
        for visit in own.values():
            self._held_until.pop(visit.tab, None)

    async def shutdown_all(self, now: bool = False) -> None:  # type: ignore[override]
        await self._give_up({key: each for key, each in self._visits.items() if each})
        await super().shutdown_all(now)

    async def _give_up(self, visits: dict[str, Visit]) -> None:
        for visit in visits.values():
            visit.give_up()
        await asyncio.gather(*map(self.shutdown_kernel, visits))

    async def shutdown_kernel(  # type: ignore[override]
        self, kernel_id: str, now: bool = False, restart: bool = False
    ) -> None:
        """A page that is left can ask more than once."""
        if visit := self._visits.get(kernel_id):
            visit.abandon()
        if ending := self._end(kernel_id, now, restart):
            await ending

    def _end(
        self, kernel_id: str, now: bool = False, restart: bool = False
    ) -> "asyncio.Task[None] | None":
        if kernel_id in self and kernel_id not in self._ending:
            self._ending[kernel_id] = asyncio.create_task(self._shut_down(kernel_id, now, restart))
        return self._ending.get(kernel_id)

    async def _shut_down(self, kernel_id: str, now: bool, restart: bool) -> None:
        try:
            if visit := self._visits.get(kernel_id):
                # If a kernel dies as it starts, Voila never finishes the request.
                with suppress(TimeoutError):
                    await asyncio.wait_for(visit.past_start.wait(), _STARTUP_SECONDS)
                # Asked to stop in the middle of a cell, ipykernel would print a traceback.
                now = True
            await super().shutdown_kernel(kernel_id, now, restart)
        finally:
            del self._ending[kernel_id]

    def remove_kernel(self, kernel_id: str) -> Any:
        """Every kernel ends here, also one that has died."""
        was_full = self._is_full(None)
        if (visit := self._visits.pop(kernel_id, None)) and was_full:
            self._held_until[visit.tab] = time.monotonic() + HOLD_SECONDS
        return super().remove_kernel(kernel_id)
