"""The ASGI application."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from samecrash.errors import SamecrashError
from samecrash.server import api, metrics
from samecrash.server.access import Access
from samecrash.server.bodies import Bodies
from samecrash.server.context import TheStore
from samecrash.server.gate import Gate, is_api
from samecrash.server.ingest import Ingest
from samecrash.server.pages import routers
from samecrash.server.pages.rendering import error_page
from samecrash.server.refusals import Json, as_json, refusal
from samecrash.server.writer import Writer
from samecrash.store import Store


def create_app(store: Store, token: str = "") -> ASGIApp:
    """With no token, pages and API answer only requests addressed to localhost."""
    access, bodies, writer = Access(token), Bodies(), Writer(store)
    # Swagger's and ReDoc's pages would load scripts from other hosts.
    app = FastAPI(title="samecrash", version=version("samecrash"), docs_url=None, redoc_url=None)
    app.state.store, app.state.writer, app.state.access = store, writer, access
    # This only describes the token in OpenAPI. The gate checks it.
    app.include_router(api.router, dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [])
    for router in routers:
        app.include_router(router, include_in_schema=False)
    app.add_api_route("/healthz", _health, include_in_schema=False)
    app.add_api_route("/metrics", _metrics, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("samecrash.server.pages", "static")]))
    for kind in (SamecrashError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return Gate(Ingest(store, writer, bodies, access).routes(), app, bodies, access)


def _health(store: TheStore) -> Response:
    store.projects()
    return Json({"status": "ok"})


async def _metrics() -> Response:
    return Response(generate_latest(metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)


async def _refuse(request: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5])
        error = HTTPException(422, " ".join(faults))
    refused = refusal(error)
    return as_json(refused) if is_api(request.scope["path"]) else error_page(refused)
