"""Giving the token once, in a browser."""

from fastapi import APIRouter, Request, Response

from samecrash.server.access import COOKIE
from samecrash.server.context import TheAccess
from samecrash.server.pages.forms import Form, go_back
from samecrash.server.pages.rendering import render

_SESSION_SECONDS = 30 * 86_400

router = APIRouter()


@router.get("/login")
def ask(back: str = "/") -> Response:
    return render("login.html", back=back, is_wrong=False)


@router.post("/login")
def log_in(request: Request, access: TheAccess, form: Form) -> Response:
    if not access.is_token(form.get("token", "").strip()):
        return render("login.html", 403, back=form.get("back", "/"), is_wrong=True)
    response = go_back(form, "/")
    is_secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, access.session, _SESSION_SECONDS, secure=is_secure, httponly=True)
    return response
