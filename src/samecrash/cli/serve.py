"""`samecrash serve`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from samecrash.cli.console import say
from samecrash.cli.options import DEFAULT_DB, Db, open_store
from samecrash.errors import require_extra

if TYPE_CHECKING:
    from samecrash.store import Store

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000

Host = Annotated[
    str,
    typer.Option(envvar="SAMECRASH_HOST", help="The address to listen on. Any but loopback needs a token."),
]
Port = Annotated[int, typer.Option(envvar="SAMECRASH_PORT", min=0, max=65_535, help="0 takes a free one.")]


def serve(db: Db = DEFAULT_DB, host: Host = DEFAULT_HOST, port: Port = DEFAULT_PORT) -> None:
    """Take crashes from Sentry SDKs, OpenTelemetry and curl, and show them in a triage page."""
    require_server()
    with open_store(db, create=True) as store:
        serve_store(store, host, port)


def require_server() -> None:
    require_extra("server", "fastapi", "uvicorn", "jinja2", "brotli", "prometheus_client", "opentelemetry")


def serve_store(store: "Store", host: str, port: int) -> None:
    from samecrash.server.run import run

    def announce(text: str) -> None:
        say(text)
        sys.stdout.flush()

    run(store, host, port, announce)
