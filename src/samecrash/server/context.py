"""What routes ask for by type."""

from typing import Annotated, Any

from fastapi import Depends, Request

from samecrash.server.access import Access
from samecrash.server.writer import Writer
from samecrash.store import Store


def _shared(name: str) -> Any:
    async def value(request: Request) -> Any:
        return getattr(request.app.state, name)

    return Depends(value)


async def _body(request: Request) -> bytes:
    return await request.body()


TheStore = Annotated[Store, _shared("store")]
TheWriter = Annotated[Writer, _shared("writer")]
TheAccess = Annotated[Access, _shared("access")]
RawBody = Annotated[bytes, Depends(_body)]
