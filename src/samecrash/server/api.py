"""The JSON API."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from samecrash.model import Bucket, Event, Filed, Order, Report, StatusFilter, Suggestion, Variant
from samecrash.readers import read_bytes
from samecrash.server import schemas
from samecrash.server.bodies import decoded
from samecrash.server.context import RawBody, TheStore, TheWriter
from samecrash.server.ingest import dsn
from samecrash.server.refusals import Json

Limit = Annotated[int, Query(ge=1, le=1_000)]
Offset = Annotated[int, Query(ge=0)]

_REFUSED: dict[str, Any] = {"model": schemas.Refusal}
_A_REPORT = {
    "requestBody": {
        "required": True,
        "description": "One crash as text, as a JSON record or as a Sentry event. The content tells which.",
        "content": {
            "text/plain": {"schema": {"type": "string"}},
            "application/json": {"schema": {"$ref": "#/components/schemas/Report"}},
        },
    }
}

router = APIRouter(
    prefix="/api",
    responses={
        "4XX": _REFUSED | {"description": "The request is refused; `detail` says why."},
        503: _REFUSED | {"description": "Overload, or no database. Try again after `Retry-After` seconds."},
    },
    generate_unique_id_function=lambda route: route.name,
)


def _with(report: Report, **given: Any) -> Report:
    return replace(report, **{name: value for name, value in given.items() if value})


@router.post("/reports", openapi_extra=_A_REPORT, response_model=Filed)
async def add_report(
    writer: TheWriter,
    body: RawBody,
    project: str | None = None,
    id: str | None = None,
    release: str | None = None,
    component: str | None = None,
    ticket: str | None = None,
) -> Filed:
    """Store a report and give it its bucket. The answer comes once it is committed."""
    report = await decoded(read_bytes, body)
    [filed] = await writer.add(
        [_with(report, project=project, id=id, release=release, component=component, ticket=ticket)]
    )
    return filed


@router.post("/similar", openapi_extra=_A_REPORT)
def similar(
    store: TheStore, body: RawBody, project: str | None = None, k: Annotated[int, Query(ge=1, le=100)] = 10
) -> list[schemas.Similar]:
    """The nearest buckets, best first. Stores nothing."""
    matches = store.similar(_with(read_bytes(body), project=project), k)
    buckets = store.buckets_by_id([match.bucket for match in matches])
    return [
        schemas.Similar(buckets[match.bucket], match.report_id, match.score, schemas.reasons(match.evidence))
        for match in matches
        if match.bucket in buckets
    ]


@router.get("/reports/{report_id:path}", response_model=schemas.StoredReport)
def get_report(store: TheStore, report_id: str, project: str | None = None) -> Response:
    return Json(schemas.stored_record(store.report(report_id, project)))


@router.delete("/reports/{report_id:path}")
def delete_report(store: TheStore, report_id: str, project: str | None = None) -> schemas.Deleted:
    """Erase a report for good, and its bucket if that is then empty."""
    return schemas.Deleted(store.delete_reports([report_id], project))


@router.get("/buckets")
def list_buckets(
    store: TheStore,
    project: str | None = None,
    status: StatusFilter | None = None,
    search: str = "",
    order: Order = "count",
    limit: Limit = 50,
    offset: Offset = 0,
) -> schemas.BucketPage:
    """`search` wants each of its words in the title, culprit or tickets."""
    return schemas.BucketPage(
        store.buckets(project, status=status, search=search, order=order, limit=limit, offset=offset),
        store.count_buckets(project, status=status, search=search),
    )


@router.get("/buckets/{bucket}")
def get_bucket(store: TheStore, bucket: int) -> Bucket:
    """A merged bucket's id leads to its successor, in every request but a deletion."""
    return store.bucket(bucket)


@router.delete("/buckets/{bucket}")
def delete_bucket(store: TheStore, bucket: int) -> schemas.Deleted:
    """Erase a bucket and its reports for good."""
    return schemas.Deleted(store.delete_bucket(bucket))


@router.get("/buckets/{bucket}/reports", response_model=list[schemas.StoredReport])
def list_reports(store: TheStore, bucket: int, limit: Limit = 20, offset: Offset = 0) -> Response:
    """Newest first."""
    return Json([schemas.stored_record(stored) for stored in store.reports(bucket, limit, offset)])


@router.get("/buckets/{bucket}/variants")
def list_variants(store: TheStore, bucket: int, limit: Limit = 50) -> list[Variant]:
    """The bucket's distinct crashes, most frequent first."""
    return store.variants(bucket, limit)


@router.get("/buckets/{bucket}/history")
def history(store: TheStore, bucket: int, limit: Limit = 50) -> list[Event]:
    """Newest first."""
    return store.history(bucket, limit)


@router.post("/buckets/{bucket}/merge")
def merge(store: TheStore, bucket: int, body: schemas.Merge) -> Bucket:
    """Move the reports and tickets of `others` into this bucket."""
    return store.merge(bucket, *body.others)


@router.post("/buckets/{bucket}/split")
def split(store: TheStore, bucket: int, body: schemas.Split) -> Bucket:
    """Move reports to a new bucket, which is the answer."""
    return store.split(bucket, body.reports, alike=body.alike)


@router.post("/buckets/{bucket}/reject", status_code=204)
def reject(store: TheStore, bucket: int, body: schemas.Reject) -> None:
    """Say that two buckets are different bugs."""
    store.reject(bucket, body.other)


@router.post("/buckets/{bucket}/link")
def link(store: TheStore, bucket: int, body: schemas.Ticket) -> Bucket:
    return store.link(bucket, body.ticket)


@router.post("/buckets/{bucket}/unlink")
def unlink(store: TheStore, bucket: int, body: schemas.Ticket) -> Bucket:
    return store.unlink(bucket, body.ticket)


@router.post("/buckets/{bucket}/resolve")
def resolve(store: TheStore, bucket: int, body: schemas.Resolve | None = None) -> Bucket:
    return store.resolve(bucket, body.in_release if body else None)


@router.post("/buckets/{bucket}/mute")
def mute(store: TheStore, bucket: int) -> Bucket:
    return store.mute(bucket)


@router.post("/buckets/{bucket}/reopen")
def reopen(store: TheStore, bucket: int) -> Bucket:
    return store.reopen(bucket)


@router.post("/buckets/{bucket}/undo")
def undo(store: TheStore, bucket: int) -> Event:
    """Take back the last change to this bucket, which is the answer."""
    return store.undo(bucket)


@router.get("/suggestions")
def list_suggestions(
    store: TheStore, project: str | None = None, limit: Limit = 50, offset: Offset = 0
) -> list[Suggestion]:
    """Merges that wait for an answer, likeliest first. Answer with merge or reject."""
    return store.suggestions(project, limit=limit, offset=offset)


@router.post("/fit")
def fit(store: TheStore) -> schemas.Fitted:
    """Learn the ranking from imported links and people's decisions, and keep it if it does better."""
    result = store.fit()
    return schemas.Fitted(result.kept, result.message)


@router.get("/projects")
def list_projects(store: TheStore, request: Request) -> list[schemas.ProjectKeys]:
    return [schemas.ProjectKeys(it.id, it.name, dsn(str(request.base_url), it)) for it in store.projects()]


@router.post("/projects")
def add_project(store: TheStore, request: Request, body: schemas.NewProject) -> schemas.ProjectKeys:
    project = store.add_project(body.name)
    return schemas.ProjectKeys(project.id, project.name, dsn(str(request.base_url), project))
