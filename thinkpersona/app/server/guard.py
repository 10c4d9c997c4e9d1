"""Who may reach the server. Any web page can make a browser call loopback, so that isn't enough."""

import hmac
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from thinkpersona.app.server.faults import described

MIN_TOKEN = 16
_LOOPBACK = re.compile(r"(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?", re.IGNORECASE)
_COOKIE = "thinkpersona"
_MAX_BODY = 4_000_000  # Uploads have limits of their own.
_HEADERS = {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",  # What is forgotten must not linger in the browser.
}


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    token: str | None
    local: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request, size = Request(scope), 0

        async def bounded() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > _MAX_BODY and not scope["path"].startswith("/api/uploads/"):
                raise HTTPException(413, "The request is over 4 MB. Send fewer messages.")
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._intercept(request) or self.app)(scope, bounded, marked)

    def _intercept(self, request: Request) -> ASGIApp | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # A site can point its own name at loopback, but it can't know a strong token.
        if self.local and not _LOOPBACK.fullmatch(host) and len(self.token or "") < MIN_TOKEN:
            return _refusal(
                403,
                "This server only answers to localhost. For another name, such as Docker's, start "
                f"it with a THINKPERSONA_TOKEN of {MIN_TOKEN} characters or more.",
            )
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return _refusal(403, "Other websites may not use this server. Open the app itself.")
        if not self.token:
            return None
        if request.scope["path"] == "/" and self._is_token(request.query_params.get("token", "")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(_COOKIE, quote(self.token), httponly=True, samesite="strict")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(unquote(request.cookies.get(_COOKIE, ""))):
            return None
        return _refusal(401, "Give the token as the API key, or open /?token=YOUR_TOKEN.")

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), (self.token or "").encode())


def _refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse(described(HTTPException(status, message))[1], status)
