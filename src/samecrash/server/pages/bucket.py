"""One bucket."""

import json
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query, Response
from starlette.responses import PlainTextResponse, RedirectResponse

from samecrash.model import Report, Variant
from samecrash.readers import to_record
from samecrash.server.context import TheStore
from samecrash.server.pages import charts, traces
from samecrash.server.pages.listing import last_day
from samecrash.server.pages.rendering import site_of

_VARIANTS_A_PAGE = 10
_RELEASES, _EVENTS, _SUGGESTIONS, _REPORTS = 8, 20, 5, 5

router = APIRouter()


class Kind(NamedTuple):
    """A variant, and the frames that it has more and fewer than the report on show."""

    variant: Variant
    title: str
    added: list[str]
    removed: list[str]


@router.get("/buckets/{number}")
def show(
    store: TheStore,
    number: int,
    report: str | None = None,
    page: Annotated[int, Query(ge=1)] = 1,
    changed: int | None = None,
) -> Response:
    bucket = store.bucket(number)
    if bucket.id != number:
        return RedirectResponse(f"/buckets/{bucket.id}", 307)
    site = site_of(store, bucket.project)
    variants = store.variants(number, page * _VARIANTS_A_PAGE + 1)
    shown = store.report(report or variants[0].report_id, bucket.project)
    if shown.bucket != number:
        return RedirectResponse(site.link(f"/buckets/{shown.bucket}", report=report), 307)
    exceptions, is_cut = traces.exceptions_of(shown.report, store.settings)
    releases = list(store.releases(number).items())
    daily = store.daily_counts([number])[number]
    return site.page(
        "bucket.html",
        changed,
        bucket=bucket,
        shown=shown,
        exceptions=exceptions,
        is_cut=is_cut,
        kinds=_kinds(store, shown.report, variants[(page - 1) * _VARIANTS_A_PAGE :][:_VARIANTS_A_PAGE]),
        page=page,
        has_more=len(variants) > page * _VARIANTS_A_PAGE,
        timeline=charts.timeline(daily, last_day(site) or bucket.last_seen.date()),
        releases=releases[:_RELEASES],
        more_releases=len(releases[_RELEASES:]),
        history=store.history(number, _EVENTS),
        suggestions=store.suggestions(bucket.project, bucket=number, limit=_SUGGESTIONS),
        latest=store.reports(number, _REPORTS),
    )


@router.get("/buckets/{number}/raw")
def raw(store: TheStore, number: int, report: str) -> Response:
    stored = store.report(report, store.bucket(number).project).report
    text = stored.text or json.dumps(to_record(stored), indent=1)
    return PlainTextResponse(text.encode(errors="backslashreplace"))


def _kinds(store: TheStore, shown: Report, variants: list[Variant]) -> list[Kind]:
    own = traces.side_of(shown, store.settings)
    kinds = []
    for variant in variants:
        side = own
        if variant.report_id != shown.id:
            side = traces.side_of(store.report(variant.report_id, shown.project).report, store.settings)
        kinds.append(Kind(variant, side.title, _only_in(side, own), _only_in(own, side)))
    return kinds


def _only_in(side: traces.Side, other: traces.Side) -> list[str]:
    others = set(other.names)
    return [name for name in side.names if name not in others]
