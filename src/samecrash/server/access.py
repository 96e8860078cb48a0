"""Who may read and triage. DSN keys, which only write, are checked in `ingest`."""

import hmac
import ipaddress
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request

COOKIE = "samecrash"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def bearer(request: Request) -> str:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    return value.strip() if scheme.lower() == "bearer" else ""


@dataclass(frozen=True)
class Access:
    token: str
    """Empty only on loopback, where being on the machine is the permission."""

    @property
    def session(self) -> str:
        """The cookie of a browser that has given the token."""
        return hmac.new(self.token.encode(), b"session", "sha256").hexdigest()

    def is_token(self, given: str) -> bool:
        return bool(self.token) and _same(given, self.token)

    def check(self, request: Request) -> None:
        check_origin(request)
        if not self.token:
            _check_local(request)
        elif not (self.is_token(bearer(request)) or _same(request.cookies.get(COOKIE, ""), self.session)):
            raise HTTPException(
                401,
                "Send the service's token as Authorization: Bearer TOKEN.",
                {"WWW-Authenticate": "Bearer"},
            )


def check_origin(request: Request) -> None:
    """Refuse what another site makes a browser send. Following a link from there is fine."""
    headers = request.headers
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site == "same-origin":
        return
    is_foreign = origin is not None and origin.lower().partition("://")[2] != headers.get("host", "").lower()
    is_link = request.method == "GET" and headers.get("sec-fetch-mode") == "navigate"
    if is_foreign or (site in ("cross-site", "same-site") and not is_link):
        raise HTTPException(403, "This request came from another site.")


def check_form(request: Request) -> None:
    """A browser says where a form came from, and `check_origin` has judged that."""
    if "origin" not in request.headers and "sec-fetch-site" not in request.headers:
        raise HTTPException(403, "Forms are for the service's own pages. Programs use /api.")


def _check_local(request: Request) -> None:
    # Any other name may be a stranger's, rebound to this machine. A proxy brings strangers too.
    host = request.headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name) or any(key in request.headers for key in ("forwarded", "x-forwarded-for")):
        raise HTTPException(
            403,
            "Without a token, this service answers only on localhost. "
            "To use another name or a proxy, set SAMECRASH_TOKEN.",
        )
