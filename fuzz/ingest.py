"""Fuzz what reads a request, from its bytes to a normalised crash. Only an InputError may come out.

python fuzz/ingest.py [envelope|event|otlp] -max_total_time=60
"""

import copy
import json
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["samecrash.server", "samecrash.readers.sentry"]):
    from samecrash.config import Settings
    from samecrash.errors import InputError
    from samecrash.server.envelope import read_envelope
    from samecrash.server.otlp import JSON, PROTOBUF, Export
    from samecrash.server.pages.traces import exceptions_of
    from samecrash.storage.rows import pack_body
    from samecrash.store.reading import Reader

READER = Reader(Settings())
FRAME = {"function": "pay", "module": "shop.Till", "abs_path": "/shop/till.py", "lineno": 7, "in_app": True}
THROWN = {"type": "KeyError", "value": "tea", "thread_id": 1, "stacktrace": {"frames": [FRAME, dict(FRAME)]}}
HEADER = {"event_id": "a" * 32, "dsn": "http://key@localhost/1", "sent_at": "2024-05-01T10:00:00Z"}
EVENT = {
    "platform": "python",
    "timestamp": 1714557600.5,
    "release": "1.0",
    "fingerprint": ["{{ default }}", "a"],
    "logentry": {"message": "no %s", "params": ["tea"]},
    "threads": {"values": [{"id": 1, "crashed": True, "name": "main", "stacktrace": {"frames": [FRAME]}}]},
    "exception": {
        "values": [
            THROWN | {"mechanism": {"exception_id": n, "parent_id": n - 1, "source": "errors[0]"}}
            for n in (2, 1, 0)
        ]
    },
}
STACK = {"key": "exception.stacktrace", "value": {"stringValue": "Error: x\n    at pay (/a.js:1:2)"}}
RECORD = {"timeUnixNano": "1", "severityNumber": 17, "traceId": "ab" * 16, "attributes": [STACK]}
LOGS = {"resourceLogs": [{"resource": {"attributes": [STACK]}, "scopeLogs": [{"logRecords": [RECORD]}]}]}
VALUES = [None, True, 0, -1, 2**64, 10**400, 1e308, float("nan"), float("inf"), "", "\ud800\0", "²", "9" * 30]
VALUES += [[], {}, [[]], [None], [{}], {"values": [{}]}, "java", "csharp", "node", "native", "go"]


def changed(document, data):
    """`document` with a few of its values replaced, which random bytes would hardly reach."""
    document, choose = json.loads(json.dumps(document)), atheris.FuzzedDataProvider(data)
    for _ in range(choose.ConsumeIntInRange(1, 5)):
        places, holders = [], [document]
        for holder in holders:
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            places += [(holder, key) for key in keys]
            holders += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
        holder, key = choose.PickValueInList(places)
        is_text = choose.ConsumeBool()
        holder[key] = choose.ConsumeUnicode(24) if is_text else copy.deepcopy(choose.PickValueInList(VALUES))
    return document


def envelope(data):
    return read_envelope(data).reports + read_envelope(b'{}\n{"type":"x","length":' + data).reports


def event(data):
    lines = changed([HEADER, {"type": "event"}, EVENT], data)
    return read_envelope("\n".join(map(json.dumps, lines)).encode()).reports


def otlp(data):
    if data[:1] == b"\x0a":
        return Export("logs", PROTOBUF).reports(data) + Export("traces", PROTOBUF).reports(data)
    return Export("logs", JSON).reports(json.dumps(changed(LOGS, data)).encode())


def check(data):
    with suppress(InputError):
        for report in read(data):
            if not isinstance(report, InputError):
                pack_body(report)
                exceptions_of(report, READER.settings)
                assert READER.read(report).crash, "an accepted event must be stored"


if __name__ == "__main__":
    read = {"envelope": envelope, "event": event, "otlp": otlp}[sys.argv.pop(1)]
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
