"""What keeps other sites, and oversized requests, away from the server."""

from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trash_env.support.files import parse_json

_ANSWER_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_OWN_HOSTS = ("127.0.0.1", "localhost")


class OwnPageOnly:
    """Refuses a request that names another host, as after DNS rebinding, or that another site's page sent."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ANSWER_HEADERS)
            await send(message)

        refusal = _refusal(Headers(scope=scope))
        app = JSONResponse({"error": refusal}, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)


def _refusal(headers: Headers) -> str | None:
    host = headers.get("host", "").lower()
    # Any port will do, so that the game works through `ssh -L`.
    name, _, port = host.partition(":")
    if name not in _OWN_HOSTS or not (port or "80").isdecimal():
        return "This server answers only as 127.0.0.1 or localhost."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "This server answers only its own page."
    return None


async def json_body(request: Request, limit: int) -> dict[str, Any]:
    """The body, if it is a JSON object of at most `limit` bytes."""
    return parse_json(await raw_body(request, limit, "the request"), "the request")


async def raw_body(request: Request, limit: int, what: str) -> bytes:
    # A plain form on another site cannot send this type.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, f"Send {what} as application/json.")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise HTTPException(413, f"{what.capitalize()} is larger than the limit of {limit:,} bytes.")
    except ClientDisconnect:
        raise HTTPException(400, f"{what.capitalize()} broke off.") from None
    return bytes(body)
