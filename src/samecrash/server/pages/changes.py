"""The forms that change buckets."""

from fastapi import APIRouter, Response

from samecrash.errors import InputError
from samecrash.server.context import TheStore
from samecrash.server.pages.forms import Form, bucket_number, go_back
from samecrash.server.pages.rendering import site_of

router = APIRouter()


@router.post("/buckets")
def change_several(store: TheStore, form: Form) -> Response:
    numbers = sorted({bucket_number(typed) for typed in form.getlist("bucket")})
    action = form.get("action")
    if len(numbers) < (2 if action == "merge" else 1):
        raise InputError("Tick the buckets first: two or more for a merge.")
    if action == "merge":
        oldest = store.merge(*numbers).id
        return go_back(form, "/", oldest)
    changes = {"resolve": store.resolve, "mute": store.mute, "reopen": store.reopen}
    if action not in changes:
        raise InputError("The form names no known action.")
    for number in numbers:
        changes[action](number)
    return go_back(form, "/", numbers[0] if len(numbers) == 1 else None)


@router.post("/buckets/{number}")
def change(store: TheStore, number: int, form: Form) -> Response:
    match form.get("action"):
        case "link":
            store.link(number, form.get("ticket", ""))
        case "unlink":
            store.unlink(number, form.get("ticket", ""))
        case "resolve":
            store.resolve(number, form.get("release", "").strip() or None)
        case "mute":
            store.mute(number)
        case "reopen":
            store.reopen(number)
        case "merge":
            number = store.merge(bucket_number(form.get("other", "")), number).id
        case "reject":
            store.reject(number, bucket_number(form.get("other", "")))
        case "split":
            number = store.split(number, form.getlist("report"), alike="alike" in form).id
        case "undo":
            store.undo(number, expected=bucket_number(form.get("event", "")))
            return go_back(form, f"/buckets/{number}")
        case "delete":
            site = site_of(store, store.bucket(number).project)
            store.delete_bucket(number)
            return go_back(form, site.link("/"))
        case _:
            raise InputError("The form names no known action.")
    return go_back(form, f"/buckets/{number}", number)
