"""What keeps an app for the user's own browser: a secret in its address, and its own origin."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "strict-origin",  # A tile server must not learn the token.
    "X-Content-Type-Options": "nosniff",
}


class OwnPage:
    """Serves `app` below `/TOKEN/`, and refuses all else.

    Other users can read a browser's command line. So the browser is started with `/TICKET`,
    which leads to the token just once.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.token, self.ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app if scope["type"] == "lifespan" else self._route(scope)
        await app({**scope, "root_path": f"/{self.token}"}, receive, send_guarded)

    def _route(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        own = f"http://{headers.get('host')}"
        is_own_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if headers.get("origin", own) != own or not is_own_site:
            return _refusal("only the review page itself may ask")
        secret, slash, _ = scope["path"].removeprefix("/").partition("/")
        if _is_same(secret, self.ticket):
            self.ticket = secrets.token_urlsafe(24)
            return RedirectResponse(f"/{self.token}/")
        if _is_same(secret, self.token):
            return self._app if slash else RedirectResponse(f"/{self.token}/")
        return _refusal("open the address that `placer review` printed: each start has its own")


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(detail: str) -> Response:
    return JSONResponse({"detail": detail}, 403)
