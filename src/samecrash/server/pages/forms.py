"""Reading a posted form, and going back afterwards."""

import re
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from starlette.datastructures import URL, QueryParams
from starlette.responses import RedirectResponse

from samecrash.errors import InputError, LimitError
from samecrash.server.access import check_form
from samecrash.server.context import RawBody

_MOST_FIELDS = 1_000
_BUCKET = re.compile(r"(?:#|.*/buckets/)?([0-9]{1,18})")


def _form(request: Request, body: RawBody) -> QueryParams:
    check_form(request)
    try:
        return QueryParams(parse_qsl(body.decode(errors="replace"), max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise LimitError(f"A form has at most {_MOST_FIELDS:,} fields.") from None


Form = Annotated[QueryParams, Depends(_form)]


def bucket_number(typed: str) -> int:
    """From `12`, `#12` or the address of its page."""
    if not (found := _BUCKET.fullmatch(typed.partition("?")[0].strip())):
        raise InputError(f"{typed[:40]!r} is no bucket's number.")
    return int(found[1])


def go_back(form: QueryParams, otherwise: str, changed: int | None = None) -> RedirectResponse:
    """To the form's `back` field, if that is one of our own pages."""
    back = form.get("back", "")
    url = URL(back if re.fullmatch(r"/[\w/]*(\?[!-~]*)?", back) and back[:2] != "//" else otherwise)
    return RedirectResponse(url.include_query_params(changed=changed) if changed else url, 303)
