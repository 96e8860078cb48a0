"""Have we seen this?"""

from dataclasses import replace

from fastapi import APIRouter, Response
from starlette.responses import RedirectResponse

from samecrash.errors import InputError
from samecrash.model import Report
from samecrash.readers import read_bytes
from samecrash.server.pages import traces
from samecrash.server.pages.forms import Form
from samecrash.server.pages.rendering import Site, TheSite
from samecrash.triage.decision import JOIN, SUGGEST, WORTH_SHOWING

_MATCHES = 5

router = APIRouter()


@router.get("/similar")
def ask(site: TheSite) -> Response:
    return site.page("similar.html", text="", matches=None, problem=None)


@router.post("/similar")
def answer(site: TheSite, form: Form) -> Response:
    text = form.get("text", "").replace("\r\n", "\n")
    try:
        report = replace(read_bytes(text.encode()), project=site.project)
        if form.get("action") == "add":
            filed = site.store.add(report)
            return RedirectResponse(site.link(f"/buckets/{filed.bucket}", report=filed.report_id), 303)
        return _matches(site, text, report)
    except InputError as error:
        return site.page("similar.html", text=text, matches=None, problem=str(error))


def _matches(site: Site, text: str, report: Report) -> Response:
    store = site.store
    nearest = store.similar(report, _MATCHES)
    found = nearest[:1] + [match for match in nearest[1:] if match.score >= WORTH_SHOWING]
    buckets = store.buckets_by_id([match.bucket for match in found])
    pasted = traces.side_of(report, store.settings)
    matches = []
    for match in found:
        known = traces.side_of(store.report(match.report_id, site.project).report, store.settings)
        matches.append((match, buckets[match.bucket], traces.compare(pasted, known)))
    best = found[0].score if found else 0
    verdict = "yes" if best >= JOIN else "perhaps" if best >= SUGGEST else "no"
    return site.page("similar.html", text=text, matches=matches, verdict=verdict, problem=None)
