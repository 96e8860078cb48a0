"""The process: its socket, its background work, and an orderly end."""

import gc
import secrets
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import uvicorn

from samecrash.errors import InputError, SamecrashError
from samecrash.server.access import is_loopback
from samecrash.server.app import create_app
from samecrash.server.ingest import dsn
from samecrash.server.refusals import log
from samecrash.server.webhook import Webhook
from samecrash.store import Store

_UPKEEP_SECONDS = 900
_RETRY_SECONDS = 5
_DRAIN_SECONDS = 25
_BACKLOG = 2_048


def run(store: Store, host: str, port: int, say: Callable[[str], None]) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests under way."""
    # Uvicorn raises the signal again once it has drained, and the store must still be closed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _listen(host, port) as listener, ExitStack() as background:
        bound, port = listener.getsockname()[:2]
        name = socket.gethostname() if bound in ("0.0.0.0", "::") else host
        address = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        given = store.settings.token.strip()
        token = given or ("" if is_loopback(bound) else secrets.token_urlsafe(24))
        project = store.add_project()
        if store.settings.webhook_url:
            background.enter_context(_repeating(Webhook(store, address).step))
        store.warm_up()
        background.enter_context(_repeating(lambda: _upkeep(store)))
        config = uvicorn.Config(
            create_app(store, token),
            lifespan="off",
            ws="none",
            log_level="warning",
            access_log=False,
            server_header=False,
            backlog=_BACKLOG,
            # Longer than SDKs and proxies keep theirs: they lose an event if we close first.
            timeout_keep_alive=120,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        # A full collection would otherwise walk every module, in the middle of some request.
        gc.freeze()
        gc.set_threshold(20_000)
        lines = [f"Serving on {address}", f"DSN: {dsn(address, project)}"]
        if token != given:
            lines += [f"Token: {token}", "Pages and API ask for it. Set SAMECRASH_TOKEN to keep one."]
        say("\n".join(lines))
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host or "0.0.0.0", port), family=family, backlog=_BACKLOG)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}:{port}: {reason}. See --host and --port.") from error


def _upkeep(store: Store) -> float:
    store.expire()
    store.maintain()
    return _UPKEEP_SECONDS


@contextmanager
def _repeating(step: Callable[[], float]) -> Iterator[None]:
    """Call `step` in a thread, again after as many seconds as it returns."""
    stopped = threading.Event()

    def repeat() -> None:
        pause = 0.0
        while not stopped.wait(pause):
            try:
                pause = step()
            except SamecrashError as error:
                log.warning("%s", error)
                pause = _RETRY_SECONDS

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(_DRAIN_SECONDS)
