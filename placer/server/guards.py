"""What a request must pass before an app sees it: its Host, its key and its size."""

import ipaddress
import re
import secrets
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from placer.errors import UsageError

KEY_VARIABLE = "PLACER_SERVE_KEY"
LOOPBACK = "127.0.0.1"

_SHORTEST_KEY = 16  # Nothing limits wrong tries, so a key must be too long to guess.


def check_exposure(host: str, key: str | None) -> None:
    """Refuses to open an app to the network without a sound key."""
    if key is None and not _is_loopback(host):
        raise UsageError(f"other machines could reach {host}: set a key in {KEY_VARIABLE}")
    if key is not None and not re.fullmatch(f"[!-~]{{{_SHORTEST_KEY},}}", key):
        raise UsageError(
            f"{KEY_VARIABLE} is no sound key: use {_SHORTEST_KEY} or more ASCII characters,"
            " without spaces"
        )


def guarded(
    app: ASGIApp,
    *,
    most_bytes: int,
    host: str = LOOPBACK,
    key: str | None = None,
    open_paths: Collection[str] = (),
) -> ASGIApp:
    """The app, safe to run on `host`. Only `open_paths` answer without the key, if there is one."""
    check_exposure(host, key)
    app = RequestBodyLimitMiddleware(app, most_bytes)
    if key is not None:
        app = _with_key(app, key, open_paths)
    if _is_loopback(host):
        # A web page can point its own name at loopback, but the browser then sends that name.
        app = TrustedHostMiddleware(app, ["localhost", LOOPBACK, "[::1]", url_host(host)])
    return app


def url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _with_key(app: ASGIApp, key: str, open_paths: Collection[str]) -> ASGIApp:
    refusal = JSONResponse(
        {"detail": "the key is missing or wrong: send it as Authorization: Bearer KEY"},
        401,
        {"WWW-Authenticate": "Bearer"},
    )

    def may_pass(scope: Scope) -> bool:
        if scope["type"] == "lifespan" or scope["path"] in open_paths:
            return True
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), key.encode())

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        await (app if may_pass(scope) else refusal)(scope, receive, send)

    return checked


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
