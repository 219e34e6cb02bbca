"""The websocket between a tab and its kernel."""

from contextlib import suppress
from typing import Any, ClassVar
from weakref import WeakSet

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from tornado.web import Finish
from tornado.websocket import WebSocketClosedError


class TabConnection(ZMQChannelsWebsocketConnection):
    _all: ClassVar["WeakSet[TabConnection]"] = WeakSet()

    @classmethod
    def close_those_of(cls, visitor: str) -> None:
        """A websocket is checked only as it opens, so it would outlast its login."""
        for connection in list(cls._all):
            if connection.websocket_handler.current_user.username == visitor:
                connection.websocket_handler.close()

    @classmethod
    def report_death_of(cls, kernel_id: str) -> None:
        """Send the status that the kernel no longer can."""
        for connection in list(cls._all):
            if connection.kernel_id == kernel_id and "iopub" in connection.channels:
                status = connection.session.msg("status", {"execution_state": "dead"})
                connection.handle_outgoing_message("iopub", connection.session.serialize(status))

    async def prepare(self) -> None:
        """A tab may close while this waits for its kernel. Jupyter would go on, and fail."""
        connection: Any = self.websocket_handler.request.connection
        try:
            await super().prepare()
        finally:
            if connection.stream.closed():
                raise Finish

    def connect(self) -> Any:
        self._all.add(self)
        # By default TCP holds a small message back for up to 40 ms.
        self.websocket_handler.set_nodelay(True)
        return super().connect()

    def write_message(self, *message: Any, **options: Any) -> None:
        """A tab may close while its kernel still sends. That is no error to log."""
        with suppress(WebSocketClosedError):
            sent = self.websocket_handler.write_message(*message, **options)
            sent.add_done_callback(lambda done: done.cancelled() or done.exception())
