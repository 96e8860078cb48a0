"""The HTTP answer to each error."""

import json
import logging
import time
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from samecrash.errors import InputError, LimitError, NotFoundError, NoTraceError, SamecrashError

_STATUSES = ((LimitError, 413), (NoTraceError, 422), (InputError, 400), (NotFoundError, 404))
_QUIET_SECONDS = 10

log = logging.getLogger("samecrash")
_last_logged = {"at": -float("inf")}


class Json(JSONResponse):
    """In ASCII, because reports may hold lone surrogates, which UTF-8 cannot carry."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def unavailable(reason: str) -> HTTPException:
    # Not 429, on which Sentry's SDKs discard events for a while.
    return HTTPException(503, f"{reason} Try again shortly.", {"Retry-After": "5"})


def refusal(error: SamecrashError | HTTPException) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    for kind, status in _STATUSES:
        if isinstance(error, kind):
            return HTTPException(status, str(error))
    # The message names the database, which is not every client's business.
    if time.monotonic() - _last_logged["at"] > _QUIET_SECONDS:
        _last_logged["at"] = time.monotonic()
        log.error("%s", error)
    return unavailable("The store cannot be used just now; the service's log says why.")


def as_json(refused: HTTPException) -> Json:
    return Json({"detail": refused.detail}, refused.status_code, refused.headers)
