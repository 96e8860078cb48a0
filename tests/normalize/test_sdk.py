import json
import traceback

from sentry_sdk.utils import event_from_exception

from samecrash.config import Settings
from samecrash.model import Report
from samecrash.normalize import normalize
from samecrash.readers import event_report


class Declined(Exception):
    pass


def parse_reply(bodies):
    return [json.loads(body) for body in bodies]


def capture(order):
    try:
        parse_reply(["<html>"])
    except ValueError as error:
        raise Declined(f"order {order}\nwas declined") from error


def test_python_event_and_text_share_a_fingerprint():
    try:
        capture(7)
    except Declined as error:
        text = "".join(traceback.format_exception(error))
        event, _ = event_from_exception(error)
    event["platform"] = "python"
    sent, pasted = normalize(event_report(event), Settings()), normalize(Report(text), Settings())
    assert sent.frames == pasted.frames
    assert sent.fingerprint == pasted.fingerprint
