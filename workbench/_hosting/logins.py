"""The cookie that spares a visitor the token."""

import hmac
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_runtime_dir, secure_write
from jupyter_server.auth.identity import PasswordIdentityProvider, User
from tornado.httputil import parse_cookie
from tornado.web import RequestHandler

_KEY_BYTES = 32


def cookie_secret(token: str) -> bytes:
    """The same after a restart, unless the token has changed. The token alone does not give it.

    This is Jupyter Server's recipe, which Voila lacks. The key is not Jupyter's own, so that no
    cookie of ours can open a JupyterLab.
    """
    path = Path(jupyter_runtime_dir(), "workbench_cookie_secret")
    key = b""
    with suppress(OSError):
        key = path.read_bytes()
    if len(key) < _KEY_BYTES:
        key = os.urandom(_KEY_BYTES)
        with suppress(OSError):  # With nowhere to keep it, logins end with the server.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with secure_write(str(path), binary=True) as file:
                file.write(key)
    return hmac.digest(key, token.encode(), "sha256")


class Logins(PasswordIdentityProvider):
    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.logged_out: set[str] = set()

    def get_user_cookie(self, handler: RequestHandler) -> User | None:
        """Tries each cookie of our name, where Jupyter tries only the last.

        A browser keeps one for each base URL, and an outdated one must not hide the right one.
        """
        name = self.get_cookie_name(handler)
        for pair in handler.request.headers.get("Cookie", "").split(";"):
            value = parse_cookie(pair).get(name)
            if value and (signed := handler.get_signed_cookie(name, value)):
                user = self.user_from_cookie(signed.decode())
                if user and user.username not in self.logged_out:
                    return user
        return None
