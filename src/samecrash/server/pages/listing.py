"""The list of buckets, and how to send the first crash."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from samecrash.model import Order, StatusFilter
from samecrash.server.context import TheAccess
from samecrash.server.ingest import dsn
from samecrash.server.pages import charts
from samecrash.server.pages.rendering import Site, TheSite

_PAGE_SIZE = 50

router = APIRouter()


def last_day(site: Site) -> date | None:
    """Where charts end: at the project's newest report, so that an imported history has a shape too."""
    newest = site.store.buckets(site.project, order="recent", limit=1)
    return newest[0].last_seen.date() if newest else None


@router.get("/")
def buckets(
    site: TheSite,
    request: Request,
    access: TheAccess,
    status: StatusFilter | Literal["all"] | None = None,
    search: str = "",
    order: Order = "count",
    page: Annotated[int, Query(ge=1)] = 1,
    changed: int | None = None,
) -> Response:
    if (end := last_day(site)) is None:
        return _setup(site, request, access, is_empty=True)
    # Whoever searches wants to know whether a crash was ever seen.
    chosen = status or ("all" if search else "open")
    offset = (page - 1) * _PAGE_SIZE
    found = site.store.buckets(
        site.project,
        status=None if chosen == "all" else chosen,
        search=search,
        order=order,
        limit=_PAGE_SIZE + 1,
        offset=offset,
    )
    shown = found[:_PAGE_SIZE]
    daily = site.store.daily_counts([it.id for it in shown], charts.days_before(end, charts.TREND_DAYS))
    return site.page(
        "buckets.html",
        changed,
        buckets=shown,
        trends={bucket: charts.trend(counts, end) for bucket, counts in daily.items()},
        trend_days=charts.TREND_DAYS,
        end=end,
        totals=site.store.count_by_status(site.project),
        chosen=chosen,
        query={"status": status, "search": search, "order": None if order == "count" else order},
        order=order,
        page=page,
        offset=offset,
        has_more=len(found) > _PAGE_SIZE,
    )


@router.get("/setup")
def setup(site: TheSite, request: Request, access: TheAccess) -> Response:
    return _setup(site, request, access, is_empty=last_day(site) is None)


def _setup(site: Site, request: Request, access: TheAccess, is_empty: bool) -> Response:
    project = site.store.project(site.project)
    address = str(request.base_url).rstrip("/")
    return site.page(
        "setup.html",
        is_empty=is_empty,
        project=project,
        address=address,
        dsn=dsn(address, project),
        needs_token=bool(access.token),
    )
