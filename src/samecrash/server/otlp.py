"""The exceptions in OpenTelemetry's logs and traces, to reports. No other attribute is kept."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces
from starlette.exceptions import HTTPException
from starlette.responses import Response

from samecrash.config import LIMITS
from samecrash.errors import InputError
from samecrash.model import Report, Thrown, Trace
from samecrash.parsing import parse
from samecrash.readers.json_values import integer, mapping, string
from samecrash.server.bodies import check_values, json_object

PROTOBUF, JSON = "application/x-protobuf", "application/json"

# The tags of the fields that hold a message.
_MESSAGE_TAGS = b"\x0a\x12\x1a\x2a\x32\x4a\x5a\x6a"
_SEVERITIES = ("trace", "debug", "info", "warning", "error", "fatal")
_ERROR = 17

Strings = dict[str, str]


class Record(NamedTuple):
    """A log record or a span's event."""

    attributes: Strings
    nanoseconds: int
    span: str = ""
    level: int = 0
    body: str = ""


Resources = Iterator[tuple[Strings, Iterator[Record]]]


@dataclass(frozen=True)
class Export:
    """One request: logs or traces, in one of the two encodings."""

    signal: str
    media_type: str

    def reports(self, body: bytes) -> list[Report | InputError]:
        found: list[Report | InputError] = []
        equals: Counter[str] = Counter()
        read = _from_json if self.media_type == JSON else _from_protobuf
        for resource, records in read(body, self.signal):
            source = _digest(resource)
            for record in records:
                try:
                    report = _report(resource, record)
                except InputError as error:
                    found.append(error)
                    continue
                # A record has no id. One that is sent again is known by its time, sender and content.
                if report and (record.nanoseconds or record.span):
                    equals[digest := _digest(source, record)] += 1
                    report = replace(report, id=_digest(digest, equals[digest]))
                found += [report] if report else []
        return found

    def answer(self, rejected: list[InputError]) -> Response:
        is_logs = self.signal == "logs"
        response: Any = logs.ExportLogsServiceResponse() if is_logs else traces.ExportTraceServiceResponse()
        if rejected:
            count = "rejected_log_records" if is_logs else "rejected_spans"
            setattr(response.partial_success, count, len(rejected))
            response.partial_success.error_message = str(rejected[0])
        return Response(self._encoded(response), media_type=self.media_type)

    def refuse(self, refused: HTTPException) -> Response:
        status = self._encoded(Status(message=refused.detail))
        return Response(status, refused.status_code, refused.headers, self.media_type)

    def _encoded(self, message: Any) -> Any:
        return MessageToJson(message, indent=None) if self.media_type == JSON else message.SerializeToString()


def _from_protobuf(body: bytes, signal: str) -> Resources:
    def strings(holder: Any) -> Strings:
        return {pair.key: text for pair in holder.attributes if (text := pair.value.string_value)}

    def logged(it: Any) -> Record:
        time = it.time_unix_nano or it.observed_time_unix_nano
        return Record(strings(it), time, it.span_id.hex(), it.severity_number, it.body.string_value)

    def events(span: Any) -> list[Record]:
        return [Record(strings(it), it.time_unix_nano, span.span_id[:8].hex()) for it in span.events]

    check_values(body, _MESSAGE_TAGS)
    try:
        if signal == "logs":
            for group in logs.ExportLogsServiceRequest.FromString(body).resource_logs:
                records = (logged(it) for scope in group.scope_logs for it in scope.log_records)
                yield strings(group.resource), records
        else:
            for holder in traces.ExportTraceServiceRequest.FromString(body).resource_spans:
                records = (it for scope in holder.scope_spans for span in scope.spans for it in events(span))
                yield strings(holder.resource), records
    except DecodeError as error:
        raise InputError(f"This is no OTLP request for {signal}: {error}") from error


def _from_json(body: bytes, signal: str) -> Resources:
    """Protobuf's own JSON reader is slow, and drops a whole batch for one lone surrogate."""

    def inside(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
        values = holder.get(key) or []
        if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
            raise InputError(f"This is no OTLP request for {signal}: {key} must be a list of objects.")
        return values

    def text(value: object) -> str:
        return string(mapping(value).get("stringValue")) or ""

    def strings(holder: dict[str, Any]) -> Strings:
        return {str(pair.get("key")): text(pair.get("value")) for pair in inside(holder, "attributes")}

    def record(it: dict[str, Any], span: dict[str, Any]) -> Record:
        time = _nanoseconds(it.get("timeUnixNano")) or _nanoseconds(it.get("observedTimeUnixNano"))
        span_id, level = (string(span.get("spanId")) or "")[:16], integer(it.get("severityNumber")) or 0
        return Record(strings(it), time, span_id, level, text(it.get("body")))

    request = json_object(body or b"{}", "The request")
    for group in inside(request, "resourceLogs" if signal == "logs" else "resourceSpans"):
        logged = (it for scope in inside(group, "scopeLogs") for it in inside(scope, "logRecords"))
        spans = (span for scope in inside(group, "scopeSpans") for span in inside(scope, "spans"))
        events = (record(it, span) for span in spans for it in inside(span, "events"))
        yield strings(mapping(group.get("resource"))), chain((record(it, it) for it in logged), events)


def _nanoseconds(value: object) -> int:
    digits = str(value)
    return int(digits) if digits.isdecimal() and len(digits) < 20 else 0


def _report(resource: Strings, record: Record) -> Report | None:
    kind, message, text = (
        record.attributes.get(f"exception.{key}") or None for key in ("type", "message", "stacktrace")
    )
    is_exception = bool(kind or message or text)
    if not is_exception and record.level >= _ERROR:
        text = record.body
    printed = parse(text) if text else []
    if not (printed or is_exception):
        return None
    rebuilt = None
    if not printed:
        rebuilt = (Trace("other", (Thrown(kind, message or (None if kind else text)),)),)
    elif is_exception and not ((first := printed[0].exceptions[0]).type or first.message):
        # Go sends bare frames.
        named = replace(first, type=kind, message=message)
        rebuilt = (replace(printed[0], exceptions=(named, *printed[0].exceptions[1:])),)
    return Report(
        text,
        traces=rebuilt,
        created=datetime.fromtimestamp(record.nanoseconds / 1e9, UTC) if record.nanoseconds else None,
        component=resource.get("service.name", "")[: LIMITS.name_size] or None,
        release=resource.get("service.version") or None,
        severity=_SEVERITIES[(record.level - 1) // 4] if 0 < record.level <= 24 else None,
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
