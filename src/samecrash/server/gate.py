"""What every request passes first: the cap on concurrent requests, and for pages and API the access check."""

import time
from collections.abc import Sequence
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from samecrash.config import LIMITS
from samecrash.errors import SamecrashError
from samecrash.server import metrics
from samecrash.server.access import Access, check_origin
from samecrash.server.bodies import SMALL, Bodies, check_values
from samecrash.server.refusals import as_json, refusal, unavailable

_OPEN_PATHS = ("/healthz", "/login", "/static/")
_API_PATHS = ("/api/", "/openapi.json", "/metrics", "/healthz")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache, private",
}


def is_api(path: str) -> bool:
    return path.startswith(_API_PATHS)


class Gate:
    def __init__(self, ingest: Sequence[Route], guarded: ASGIApp, bodies: Bodies, access: Access) -> None:
        self._ingest = ingest
        self._guarded = guarded
        self._bodies = bodies
        self._access = access
        self._in_flight = 0
        metrics.IN_FLIGHT.set_function(lambda: self._in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._ingest_route(scope)
        area = "ingest" if route else "api" if is_api(scope["path"]) else "pages"
        started = time.perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                metrics.REQUESTS.labels(area, message["status"]).inc()
                metrics.SECONDS.labels(area).observe(time.perf_counter() - started)
                if not route:
                    MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        self._in_flight += 1
        try:
            if self._in_flight > LIMITS.requests_in_flight:
                await as_json(unavailable("Too many requests are waiting."))(scope, receive, counted)
            elif route:
                await route.handle(scope, receive, counted)
            else:
                await self._guard(Request(scope, receive), counted)
        finally:
            self._in_flight -= 1

    def _ingest_route(self, scope: Scope) -> Route | None:
        for route in self._ingest:
            match, found = route.matches(scope)
            if match is Match.FULL:
                scope.update(found)
                return route
        return None

    async def _guard(self, request: Request, send: Send) -> None:
        scope = request.scope
        is_open = scope["path"].startswith(_OPEN_PATHS)
        try:
            (check_origin if is_open else self._access.check)(request)
            async with self._bodies.read(request, SMALL if is_open else LIMITS.request_size) as body:
                check_values(body)
                unread = [{"type": "http.request", "body": body}]

                async def replay() -> Message:
                    return unread.pop() if unread else await request.receive()

                await self._guarded(scope, replay, send)
        except (SamecrashError, HTTPException) as error:
            await _turn_away(request, refusal(error))(scope, request.receive, send)


def _turn_away(request: Request, refused: HTTPException) -> Response:
    path, query = request.scope["path"], request.scope["query_string"]
    if refused.status_code == 401 and not is_api(path) and "text/html" in request.headers.get("accept", ""):
        wanted = quote(path).encode() + (query and b"?" + query) if request.method == "GET" else b"/"
        return RedirectResponse(f"/login?back={quote(wanted)}", 303)
    return as_json(refused)
