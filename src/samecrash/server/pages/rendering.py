"""Templates, and what every page shows around its content."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse

from samecrash.errors import NotFoundError
from samecrash.model import DEFAULT_PROJECT, Event
from samecrash.server.context import TheStore
from samecrash.store import Store
from samecrash.store.undoing import can_undo

_MOST_SUGGESTIONS = 99
# Control codes, direction overrides and lone surrogates.
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))


@dataclass(frozen=True)
class Site:
    """The project that a page is about."""

    store: Store
    project: str
    projects: list[str]

    def link(self, path: str, **query: object) -> str:
        project = self.project if len(self.projects) > 1 else None
        given = {key: value for key, value in {"project": project, **query}.items() if value}
        return f"{path}?{urlencode(given)}" if given else path

    def page(self, template: str, changed: int | None = None, **values: Any) -> HTMLResponse:
        """`changed` is a bucket whose last change the page should offer to undo."""
        waiting = self.store.count_suggestions(self.project, _MOST_SUGGESTIONS + 1)
        badge = f"{_MOST_SUGGESTIONS}+" if waiting > _MOST_SUGGESTIONS else waiting
        return render(template, site=self, to_review=badge, change=self._last_change(changed), **values)

    def _last_change(self, bucket: int | None) -> Event | None:
        try:
            return _undoable(self.store.history(bucket, 20)) if bucket else None
        except NotFoundError:
            return None


def site_of(store: TheStore, project: str | None = None) -> Site:
    """With no project named: the default one, unless only another has crashes."""
    names = [it.name for it in store.projects()] or [store.add_project().name]
    names.sort(key=lambda name: (name != DEFAULT_PROJECT, name))
    if not project and len(names) > 1:
        project = next((name for name in names if store.buckets(name, limit=1)), None)
    return Site(store, project or names[0], names)


TheSite = Annotated[Site, Depends(site_of)]


def render(template: str, status_code: int = 200, **values: Any) -> HTMLResponse:
    html = _TEMPLATES.get_template(template).render({"site": None, "change": None} | values)
    return HTMLResponse(html, status_code)


def error_page(refused: HTTPException) -> HTMLResponse:
    response = render("error.html", refused.status_code, detail=refused.detail)
    response.headers.update(refused.headers or {})
    return response


def _visible(value: object) -> object:
    """For all that templates print. A form's field opts out with `| e`, to be posted back unchanged."""
    if type(value) is not str or value.isprintable():
        return value
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], value)


def _percent(probability: float) -> str:
    return f"{probability:.0%}" if not 0.99 < probability < 1 else "99%"


def _undoable(history: list[Event]) -> Event | None:
    return next(filter(can_undo, history), None)


def _ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if not -60 < seconds < 30 * 86_400:
        return f"{moment.day} {moment:%b %Y}"
    return next((f"{seconds // size:.0f} {unit} ago" for unit, size in _UNITS if seconds >= size), "just now")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


_TEMPLATES = Environment(
    loader=PackageLoader("samecrash.server.pages"),
    autoescape=True,
    finalize=_visible,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "ago": _ago,
    "undoable": _undoable,
    "counted": _counted,
    "number": "{:,}".format,
    "percent": _percent,
    "day": lambda day: f"{day.day} {day:%b}",
}
# Compiled now, so that no page's first visitor waits for it.
for _name in _TEMPLATES.list_templates():
    _TEMPLATES.get_template(_name)
