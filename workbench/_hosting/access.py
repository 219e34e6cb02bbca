"""Who may reach the app, at which address, and for how long."""

import errno
import ipaddress
import math
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import urlencode

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8866
SHARED_IDLE_MINUTES = 60
SPARE_KERNELS = 2

# Windows reserves ports in blocks of a hundred, often several in a row.
_PORTS_TO_TRY = 1000
_WSAEACCES = 10013
_EVERY_ADDRESS = ("", "0.0.0.0", "::")


@dataclass(frozen=True)
class Access:
    """An empty ``token`` lets anyone in. With no ``idle_minutes``, an open tab never expires."""

    host: str
    token: str
    idle_minutes: float | None

    @classmethod
    def choose(cls, host: str, token: str | None, idle_minutes: float | None) -> "Access":
        """Fill in what was not given. Anything but loopback gets a token."""
        if idle_minutes is not None and not 0 < idle_minutes < math.inf:
            raise ValueError(f"--idle-minutes must be a positive number, not {idle_minutes:g}.")
        if not _is_loopback(host):
            if token is None:
                token = secrets.token_hex(16)
            elif not token.strip():
                raise ValueError(
                    f"Other machines can reach {host!r}, so a token is required and cannot be "
                    "empty. Choose one, or leave out --token and WORKBENCH_TOKEN to get a new one."
                )
        if token and idle_minutes is None:
            idle_minutes = SHARED_IDLE_MINUTES
        return cls(host, token or "", idle_minutes)

    def url(self, port: int, path: str) -> str:
        host = socket.gethostname() if self.host in _EVERY_ADDRESS else self.host
        query = "?" + urlencode({"token": self.token}) if self.token else ""
        return f"http://{f'[{host}]' if ':' in host else host}:{port}{path}{query}"

    def notice(self) -> str:
        """What whoever starts the server should know about its visitors."""
        if _is_loopback(self.host):
            return "Only this machine can reach it."
        return (
            "Other machines can reach this address, so a token is required. It is in the URL "
            "above: give that to your visitors. The connection is not encrypted."
        )


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def bind(host: str, port: int | None) -> list[socket.socket]:
    """Listening sockets on ``port``, or on the first free one from the default."""
    from tornado.netutil import bind_sockets

    ports = range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TO_TRY) if port is None else [port]
    for candidate in ports:
        try:
            return bind_sockets(candidate, host)
        except OSError as error:
            reserved = port is None and error.errno in (errno.EACCES, _WSAEACCES)
            if error.errno != errno.EADDRINUSE and not reserved:
                raise ValueError(
                    f"Cannot listen on {host}, port {candidate}: {error.strerror}. "
                    "Check --host and --port."
                ) from error
    raise ValueError(f"Port {ports[0]} is in use. Choose another with --port, or 0 for any.")
