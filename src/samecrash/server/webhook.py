"""Tells a team's endpoint about new buckets and regressions. The store's history is the queue."""

import hmac
import http.client
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

import orjson

from samecrash.errors import InputError, NotFoundError
from samecrash.model import Event
from samecrash.server import metrics
from samecrash.server.refusals import log
from samecrash.store import Store

_CURSOR = "webhook"
_KINDS = ("opened", "regressed")
_TIMEOUT_SECONDS = 10
_LEASE_SECONDS = 30
_POLL_SECONDS = 1
_LONGEST_PAUSE = 300
# These say that this one call is at fault, so it must not hold up the others for ever.
_BAD_CALL = (400, 409, 413, 422)
_TRIES_OF_BAD_CALL = 5


class _NoRedirects(HTTPRedirectHandler):
    """Following one would turn the POST into a GET, whose success loses the call."""

    def redirect_request(self, *_: Any) -> None:
        return None


@dataclass
class Webhook:
    store: Store
    address: str
    """The service's own, for links."""
    _failures: int = 0
    _refusals: int = 0

    def __post_init__(self) -> None:
        settings = self.store.settings
        if not settings.webhook_url.lower().startswith(("http://", "https://")):
            raise InputError("webhook_url must start with http:// or https://.")
        if not settings.webhook_secret:
            raise InputError(
                "webhook_url needs a webhook_secret (SAMECRASH_WEBHOOK_SECRET) to sign calls with."
            )
        if self.store.cursor(_CURSOR) is None:
            newest = self.store.events(limit=1, newest_first=True)
            self.store.advance_cursor(_CURSOR, newest[0].id if newest else 0)

    def step(self) -> float:
        """Make the next call that is due. Returns the seconds to wait before another step."""
        if not self._next():
            return _POLL_SECONDS
        # Servers that share a database take turns.
        with self.store.lease(_CURSOR, _LEASE_SECONDS) as is_ours:
            if not (is_ours and (event := self._next())):
                return _POLL_SECONDS
            if not self._deliver(event):
                self._failures += 1
                return float(min(2 ** (self._failures - 1), _LONGEST_PAUSE))
            self.store.advance_cursor(_CURSOR, event.id)
        self._failures = self._refusals = 0
        return 0

    def _next(self) -> Event | None:
        after = self.store.cursor(_CURSOR) or 0
        due = self.store.events(after, kinds=_KINDS, by=("samecrash", "person"), limit=1)
        return due[0] if due else None

    def _deliver(self, event: Event) -> bool:
        """Whether the event is done with."""
        try:
            with build_opener(_NoRedirects).open(self._request(event), timeout=_TIMEOUT_SECONDS):
                outcome = "delivered"
        except NotFoundError:
            return True
        except (OSError, ValueError, http.client.HTTPException) as error:
            self._refusals += isinstance(error, HTTPError) and error.code in _BAD_CALL
            outcome = "dropped" if self._refusals >= _TRIES_OF_BAD_CALL else "failed"
            then = "It is dropped." if outcome == "dropped" else "It will be tried again."
            log.warning(
                "The webhook did not take the call about bucket %s: %s. %s", event.bucket, error, then
            )
        metrics.DELIVERIES.labels(outcome).inc()
        return outcome != "failed"

    def _request(self, event: Event) -> Request:
        bucket, settings = self.store.bucket(event.bucket), self.store.settings
        body = orjson.dumps(
            {
                "id": event.id,
                "event": event.kind,
                "at": event.at,
                "sent_at": datetime.now(UTC),
                "url": f"{self.address}/buckets/{bucket.id}",
                "bucket": bucket,
            }
        )
        signature = hmac.new(settings.webhook_secret.encode(), body, "sha256").hexdigest()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "samecrash",
            "X-Samecrash-Signature": f"sha256={signature}",
        }
        return Request(settings.webhook_url, body, headers)
