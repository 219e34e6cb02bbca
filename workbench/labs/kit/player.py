"""The worker thread that runs a lab's commands and its job, paced by the page."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from numba.core.event import install_listener

from workbench._common import background
from workbench._common.cancelling import Cancelled, cancellable
from workbench._common.threads import prompt_threads
from workbench.labs.kit.compiling import CompilerWatch

# A closed tab acknowledges nothing, and a busy kernel is never culled: so give up by ourselves.
PATIENCE = 15.0
_SHORTEST_FRAME = 0.025
# With two frames on their way, the time that an acknowledgement takes does not set the pace.
_MOST_UNSEEN = 2
# A Step that ends within this time is drawn once, at its end.
_SHORT_STEP = 0.12
_POLL = 0.003
_IDLE = 2.0


class Player:
    """Runs commands in order, and between them slices of one job at a time.

    While a job runs, a frame is drawn only while the page keeps acknowledging them, so
    at most two wait and Pause takes effect at once. The thread ends when there is no work.
    """

    def __init__(
        self,
        draw: Callable[[], None],
        report: Callable[[str], None],
        compiling: Callable[[bool], None] = lambda _: None,
    ) -> None:
        self.compiler = CompilerWatch(compiling)
        self.lock = threading.RLock()
        self.frame_number = 0
        self._draw = draw
        self._report = report
        self._commands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._starting = threading.Lock()
        self._thread: threading.Thread | None = None
        self._jobs: deque[Iterator[float | None]] = deque()
        self._queued = False
        self._hold: float | None = None
        self._stale = False
        self._seen = 0
        self._drawn_at = 0.0
        self._quiet_until = 0.0
        self._outdated = threading.Event()
        self._latest_restart: object = None

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, command: Callable[[], None]) -> None:
        """Run ``command`` on the worker, then draw."""
        with self._starting:
            self._commands.put(command)
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    def submit_restart(self, command: Callable[[], None]) -> None:
        """Submit a command that replaces the run. It cancels any earlier one that is not done."""
        self._latest_restart = command

        def unless_outdated() -> None:
            with cancellable(lambda: self._latest_restart is not command):
                command()

        self.submit(unless_outdated)

    def start(self, job: Iterable[float | None], queued: bool = False) -> None:
        """Replace the job. But ``queued`` jobs wait for each other, so that no press is lost."""
        if not (queued and self._queued):
            self.stop()
        self._queued = queued
        self._jobs.append(iter(job))
        if len(self._jobs) == 1:
            self._quiet_until = time.monotonic() + _SHORT_STEP * queued
            self._advance()

    def stop(self) -> None:
        self._jobs.clear()

    def cancel(self) -> None:
        """Stop, and also end the work in the background: its run is being replaced."""
        self.stop()
        self._outdated.set()
        self._outdated = threading.Event()
        if threading.current_thread() is self._thread:
            background.outdated.set(self._outdated)

    def acknowledge(self, frame_number: int) -> None:
        """The page has this frame. It needs no earlier one, even if that never reached it."""
        self._seen = max(self._seen, frame_number)

    @property
    def _acknowledged(self) -> bool:
        return self.frame_number - self._seen < _MOST_UNSEEN

    def _work(self) -> None:
        with prompt_threads, install_listener("numba:compile", self.compiler):
            self._serve()

    def _serve(self) -> None:
        while True:
            wait = 0.0 if self._may_advance() else _POLL if self.busy else _IDLE
            try:
                command = self._commands.get(timeout=wait)
            except queue.Empty:
                if wait == _IDLE and self._retire():
                    return
                command = None
            with self.lock:
                background.outdated.set(self._outdated)
                self._turn(command)

    def _retire(self) -> bool:
        with self._starting:
            if self._commands.empty():
                self._thread = None
            return self._thread is None

    def _turn(self, command: Callable[[], None] | None) -> None:
        if command is not None:
            self._guard(command)
            self._stale = True
        elif self.busy and not self._acknowledged and self._age() > PATIENCE:
            self.stop()
            self._stale = True
        elif self._may_advance():
            self._guard(self._advance)
        if self.busy and time.monotonic() < self._quiet_until:
            return
        due = self._acknowledged and self._age() >= _SHORTEST_FRAME
        if self._stale and self._commands.empty() and (command or due or not self.busy):
            self._stale, self._drawn_at = False, time.monotonic()
            self.frame_number += 1
            self._guard(self._draw)

    def _age(self) -> float:
        return time.monotonic() - self._drawn_at

    def _may_advance(self) -> bool:
        """A paced job works one frame ahead of the page."""
        return self.busy and (self._hold is None or (not self._stale and self._age() >= self._hold))

    def _advance(self) -> None:
        self._stale = True
        try:
            self._hold = next(self._jobs[0])
        except StopIteration:
            self._hold = None
            self._jobs.popleft()

    def _guard(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Cancelled:
            self.stop()
        except Exception as error:
            self.stop()
            self._stale = self._stale or work != self._draw
            self._report(explain(error))


def explain(error: Exception) -> str:
    """A sentence for the page. A ValueError already is one; anything else is a bug to log."""
    if isinstance(error, ValueError):
        return str(error)
    logging.getLogger("workbench").error("A lab failed.", exc_info=error)
    return f"Something went wrong ({type(error).__name__}: {error}). Press Reset to start again."
