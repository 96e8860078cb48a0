"""The queue of suggested merges."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from samecrash.errors import NotFoundError
from samecrash.model import Bucket
from samecrash.server.pages import traces
from samecrash.server.pages.forms import Form
from samecrash.server.pages.rendering import Site, TheSite

_UP_NEXT = 5

router = APIRouter()


@router.get("/review")
def review(
    site: TheSite,
    skip: Annotated[int, Query(ge=0)] = 0,
    bucket: int | None = None,
    changed: int | None = None,
) -> Response:
    """`bucket` narrows the queue to the suggestions about one bucket."""
    return _queue(site, skip, bucket and site.store.bucket(bucket).id, changed)


@router.post("/review")
def learn(site: TheSite, _: Form) -> Response:
    return _queue(site, 0, None, None, site.store.fit().message)


def _queue(site: Site, skip: int, about: int | None, changed: int | None, learned: str = "") -> Response:
    queue = site.store.suggestions(site.project, bucket=about, limit=_UP_NEXT + 1, offset=skip)
    comparison = None
    if queue:
        first = queue[0]
        comparison = traces.compare(
            _side(site, first.bucket, first.report_id), _side(site, first.other, first.other_report_id)
        )
    return site.page(
        "review.html", changed, queue=queue, comparison=comparison, skip=skip, about=about, learned=learned
    )


def _side(site: Site, bucket: Bucket, report_id: str) -> traces.Side:
    """The report that looked alike, or another of its bucket if that one has been moved or deleted since."""
    store = site.store
    try:
        stored = store.report(report_id, site.project)
    except NotFoundError:
        stored = None
    if stored is None or stored.bucket != bucket.id:
        [stored] = store.reports(bucket.id, 1)
    return traces.side_of(stored.report, store.settings)
