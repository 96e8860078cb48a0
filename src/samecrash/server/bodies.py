"""Request bodies, under limits on each and on all of them together."""

import asyncio
import gzip
import io
import sys
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import brotli
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from samecrash.config import LIMITS, MEGABYTE
from samecrash.errors import InputError, LimitError
from samecrash.readers.json_values import loads
from samecrash.server.refusals import unavailable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SMALL = MEGABYTE // 4
"""A body up to this size is decoded in the event loop. Larger ones take turns, in a thread."""
_UPLOAD_SECONDS = 120

T = TypeVar("T")


class Bodies:
    def __init__(self) -> None:
        self._held = 0
        self._large_turn = asyncio.Lock()

    @asynccontextmanager
    async def read(self, request: Request, limit: int = LIMITS.request_size) -> AsyncIterator[bytes]:
        """The decompressed body. It counts against the limits until the block ends."""
        if int(request.headers.get("content-length", 0)) > limit:
            raise _too_large(limit)
        encoding = request.headers.get("content-encoding", "").strip().lower()
        received = io.BytesIO()
        try:
            await self._receive(request, received, limit)
            body = expand(received.getvalue(), encoding, SMALL) if received.tell() <= SMALL else None
            if body is not None:
                yield body
                return
            async with self._large_turn:
                body = await asyncio.to_thread(expand, received.getvalue(), encoding, limit)
                if body is None:
                    raise _too_large(limit)
                yield body
        finally:
            self._held -= received.tell()

    async def _receive(self, request: Request, received: io.BytesIO, limit: int) -> None:
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for chunk in request.stream():
                    self._held += received.write(chunk)
                    if received.tell() > limit:
                        raise _too_large(limit)
                    if self._held > LIMITS.bytes_in_flight and received.tell() > SMALL:
                        raise unavailable("Too many large requests are waiting.")
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, f"The body did not arrive within {_UPLOAD_SECONDS} seconds.") from None


async def decoded(decode: Callable[[bytes], T], body: bytes) -> T:
    return decode(body) if len(body) <= SMALL else await asyncio.to_thread(decode, body)


def expand(data: bytes, encoding: str, limit: int) -> bytes | None:
    """Undo a Content-Encoding. None if that gives more than `limit` bytes."""
    if encoding not in _DECOMPRESSORS:
        raise HTTPException(415, "Content-Encoding must be gzip, deflate, br or zstd.")
    try:
        body = _DECOMPRESSORS[encoding](data, limit + 1) if data else data
    except (OSError, EOFError, zlib.error, brotli.error, zstd.ZstdError) as error:
        raise InputError(f"The body is not valid {encoding} data, or is cut short.") from error
    return body if len(body) <= limit else None


def check_values(data: bytes, marks: bytes = b"{[,") -> None:
    """Refuse data whose decoded form would fill the memory. Each value needs one of the `marks`."""
    if len(data) > LIMITS.request_values and sum(map(data.count, marks)) > LIMITS.request_values:
        raise LimitError(f"The request holds more than {LIMITS.request_values:,} values.")


def json_object(data: bytes, what: str) -> dict[str, Any]:
    check_values(data)
    try:
        value = loads(data.decode(errors="replace").strip())
    except InputError as error:
        raise type(error)(f"{what}: {error}") from error
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a JSON object.")
    return value


def _too_large(limit: int) -> LimitError:
    return LimitError(f"The body is over the limit of {limit / MEGABYTE:g} MB.")


def _inflate(data: bytes, most: int) -> bytes:
    stream = zlib.decompressobj()
    body = stream.decompress(data, most)
    if len(body) < most and not stream.eof:
        raise EOFError
    return body


def _unbrotli(data: bytes, most: int) -> bytes:
    stream = brotli.Decompressor()
    body: bytes = stream.process(data, output_buffer_limit=most)
    if len(body) < most and not stream.is_finished():
        raise EOFError
    return body


_DECOMPRESSORS: dict[str, Callable[[bytes, int], bytes]] = {
    "": lambda data, _: data,
    "identity": lambda data, _: data,
    "gzip": lambda data, most: gzip.GzipFile(fileobj=io.BytesIO(data)).read(most),
    "zstd": lambda data, most: zstd.ZstdFile(io.BytesIO(data)).read(most),
    "deflate": _inflate,
    "br": _unbrotli,
}
