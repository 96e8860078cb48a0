"""The routes that programs send crashes to. They bypass FastAPI, which would cost more than filing does."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samecrash.errors import InputError, SamecrashError
from samecrash.model import DEFAULT_PROJECT, Project, Report
from samecrash.readers import read_bytes
from samecrash.server import otlp
from samecrash.server.access import Access, bearer
from samecrash.server.bodies import Bodies, check_values, decoded
from samecrash.server.envelope import Envelope, read_envelope, read_event
from samecrash.server.refusals import Json, as_json, refusal
from samecrash.server.writer import Writer
from samecrash.store import Store

_KEY = re.compile(r"sentry_key=\s*([^,\s]+)")
_KEYS_FRESH_SECONDS = 1
_UNWANTED = "transaction;span;session;attachment;profile;profile_chunk;replay;monitor;log_item;trace_metric"
_SENTRY_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "X-Sentry-Rate-Limits, Retry-After",
    # Tells SDKs to stop sending what we skip.
    "X-Sentry-Rate-Limits": f"3600:{_UNWANTED}:key",
}
_PREFLIGHT = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "*, Authorization",
    "Access-Control-Max-Age": "3600",
}


def dsn(address: str, project: Project) -> str:
    return f"{address.rstrip('/').replace('://', f'://{project.key}@', 1)}/{project.id}"


class Keys:
    """Projects by DSN key. Another process may add or delete one at any time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._projects: dict[str, Project] = {}
        self._read_at = -float("inf")
        self._turn = asyncio.Lock()

    async def project(self, key: str | None, project_id: str | None = None) -> Project:
        if not key:
            raise HTTPException(403, "This needs a project's key, the part of its DSN before the @.")
        wanted = time.monotonic() - (_KEYS_FRESH_SECONDS if key in self._projects else 0)
        if self._read_at < wanted:
            async with self._turn:
                if self._read_at < wanted:
                    started = time.monotonic()
                    self._projects = {it.key: it for it in await asyncio.to_thread(self._store.projects)}
                    self._read_at = started
        project = self._projects.get(key)
        if project is None or project_id not in (None, str(project.id)):
            raise HTTPException(403, "The key is not this project's. `samecrash projects` shows each DSN.")
        return project


class Ingest:
    def __init__(self, store: Store, writer: Writer, bodies: Bodies, access: Access) -> None:
        self._keys = Keys(store)
        self._writer = writer
        self._bodies = bodies
        self._access = access

    def routes(self) -> list[Route]:
        readers = {"envelope": read_envelope, "store": read_event, "text": _read_text}
        methods = ["POST", "OPTIONS"]
        return [
            *(
                Route(
                    f"/{{prefix:path}}api/{{id}}/{name}{end}",
                    partial(self._sentry, read),
                    methods=methods,
                )
                for end in ("/", "")
                for name, read in readers.items()
            ),
            *(
                Route(f"/v1/{name}", partial(self._otlp, name), methods=methods)
                for name in ("logs", "traces")
            ),
        ]

    async def _sentry(self, read: Callable[[bytes], Envelope], request: Request) -> Response:
        if request.method == "OPTIONS":
            return Response(headers=_PREFLIGHT)
        try:
            response: Response = Json({"id": await self._file_envelope(read, request)})
        except (SamecrashError, HTTPException) as error:
            response = as_json(refusal(error))
        response.headers.update(_SENTRY_HEADERS)
        return response

    async def _file_envelope(self, read: Callable[[bytes], Envelope], request: Request) -> str | None:
        key, project_id = _key_of(request), request.path_params["id"]
        # Only an envelope can bring its key in the body.
        project = await self._keys.project(key, project_id) if key or read is not read_envelope else None
        async with self._bodies.read(request) as body:
            envelope = await decoded(read, body)
            if project is None or envelope.key not in (None, key):
                project = await self._keys.project(envelope.key, project_id)
            filed = await self._writer.add([_arrived(report, project.name) for report in envelope.reports])
        return filed[0].report_id if filed else envelope.event_id

    async def _otlp(self, signal: str, request: Request) -> Response:
        if request.method == "OPTIONS":
            return Response(headers=_PREFLIGHT)
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        export = otlp.Export(signal, otlp.JSON if media_type == otlp.JSON else otlp.PROTOBUF)
        try:
            project = await self._otlp_project(request)
            if media_type != export.media_type:
                raise HTTPException(415, f"Content-Type must be {otlp.PROTOBUF} or {otlp.JSON}.")
            async with self._bodies.read(request) as body:
                found = await asyncio.to_thread(export.reports, body)
                outcomes = await self._writer.file(
                    [_arrived(it, project) for it in found if isinstance(it, Report)]
                )
            response = export.answer([it for it in (*found, *outcomes) if isinstance(it, InputError)])
        except (SamecrashError, HTTPException) as error:
            response = export.refuse(refusal(error))
        response.headers["Access-Control-Allow-Origin"] = "*"
        return response

    async def _otlp_project(self, request: Request) -> str:
        """The key's project. Whoever may use the API needs no key for the default one."""
        if (key := _key_of(request)) and not self._access.is_token(key):
            return (await self._keys.project(key)).name
        self._access.check(request)
        return DEFAULT_PROJECT


def _key_of(request: Request) -> str | None:
    headers = request.headers
    if named := _KEY.search(headers.get("x-sentry-auth") or headers.get("authorization", "")):
        return named[1]
    return request.query_params.get("sentry_key") or bearer(request) or None


def _read_text(body: bytes) -> Envelope:
    check_values(body)
    # A key may be public, so it cannot link, merge or resolve.
    return Envelope([replace(read_bytes(body), ticket=None, resolved=None, bucket=None)])


def _arrived(report: Report, project: str) -> Report:
    """A time in the future would keep its bucket at the top of the list, and pass for a regression."""
    now = datetime.now(UTC)
    return replace(report, project=project, created=min(report.created or now, now))
