"""The exceptions in OpenTelemetry's logs and traces, to reports. No other attribute is kept."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces
from starlette.exceptions import HTTPException
from starlette.responses import Response

from samecrash.errors import InputError
from samecrash.model import Report, Thrown, Trace
from samecrash.parsing import parse
from samecrash.server.bodies import check_values, json_object

PROTOBUF, JSON = "application/x-protobuf", "application/json"

# The tags of the fields that hold a message.
_MESSAGE_TAGS = b"\x0a\x12\x1a\x2a\x32\x4a\x5a\x6a"
_SEVERITIES = (None, "trace", "debug", "info", "warning", "error", "fatal")
_ERROR = 17


@dataclass(frozen=True)
class Export:
    """One request: its signal (logs or traces), in one of the two encodings."""

    signal: str
    media_type: str

    def reports(self, body: bytes) -> list[Report | InputError]:
        is_logs = self.signal == "logs"
        request = logs.ExportLogsServiceRequest() if is_logs else traces.ExportTraceServiceRequest()
        self._fill(request, body)
        found: list[Report | InputError] = []
        equals: Counter[bytes] = Counter()
        for resource, span_id, record in _log_records(request) if is_logs else _span_events(request):
            try:
                if report := _report(resource, record, is_logs):
                    found.append(replace(report, id=_identity(resource, span_id, record, report, equals)))
            except InputError as error:
                found.append(error)
        return found

    def answer(self, rejected: list[InputError]) -> Response:
        is_logs = self.signal == "logs"
        response: Any = logs.ExportLogsServiceResponse() if is_logs else traces.ExportTraceServiceResponse()
        if rejected:
            count = "rejected_log_records" if is_logs else "rejected_spans"
            setattr(response.partial_success, count, len(rejected))
            response.partial_success.error_message = _encodable(str(rejected[0]))
        return Response(self._bytes(response), media_type=self.media_type)

    def refuse(self, refused: HTTPException) -> Response:
        status = self._bytes(Status(message=_encodable(refused.detail)))
        return Response(status, refused.status_code, refused.headers, self.media_type)

    def _fill(self, request: Message, body: bytes) -> None:
        try:
            if self.media_type == PROTOBUF:
                check_values(body, _MESSAGE_TAGS)
                request.ParseFromString(body)
            elif body:
                # Hex ids are read as base64. That keeps them distinct, which is all we need of them.
                json_format.ParseDict(json_object(body, "The request"), request, ignore_unknown_fields=True)
        except (DecodeError, json_format.ParseError) as error:
            raise InputError(f"This is no OTLP request for {self.signal}: {str(error)[:200]}") from error

    def _bytes(self, message: Message) -> bytes:
        if self.media_type == PROTOBUF:
            return message.SerializeToString()
        return json_format.MessageToJson(message, indent=None).encode()


def _log_records(request: Any) -> Iterator[tuple[Any, bytes, Any]]:
    for group in request.resource_logs:
        resource = _Resource(group.resource)
        for scope in group.scope_logs:
            for record in scope.log_records:
                yield resource, b"", record


def _span_events(request: Any) -> Iterator[tuple[Any, bytes, Any]]:
    for group in request.resource_spans:
        resource = _Resource(group.resource)
        for scope in group.scope_spans:
            for span in scope.spans:
                for event in span.events:
                    yield resource, span.trace_id + span.span_id, event


class _Resource:
    def __init__(self, message: Any) -> None:
        self.attributes = _strings(message)
        self.digest = hashlib.sha256(message.SerializeToString()).digest()


def _strings(holder: Any) -> dict[str, str]:
    return {pair.key: text for pair in holder.attributes if (text := pair.value.string_value)}


def _report(resource: _Resource, record: Any, is_log: bool) -> Report | None:
    attributes = _strings(record)
    kind, message, text = (attributes.get(f"exception.{key}") for key in ("type", "message", "stacktrace"))
    level = record.severity_number if is_log else 0
    is_exception = bool(kind or message or text)
    if not is_exception and level >= _ERROR:
        text = record.body.string_value
    printed = parse(text) if text else []
    if not (printed or is_exception):
        return None
    rebuilt = None
    if not printed:
        rebuilt = (Trace("other", (Thrown(kind, message or (None if kind else text)),)),)
    elif is_exception and not ((first := printed[0].exceptions[0]).type or first.message):
        # Go and Ruby send bare frames.
        named = replace(first, type=kind, message=message)
        rebuilt = (replace(printed[0], exceptions=(named, *printed[0].exceptions[1:])),)
    nanoseconds = record.time_unix_nano or (is_log and record.observed_time_unix_nano)
    return Report(
        text or None,
        traces=rebuilt,
        created=datetime.fromtimestamp(nanoseconds / 1e9, UTC) if nanoseconds else None,
        component=resource.attributes.get("service.name"),
        release=resource.attributes.get("service.version"),
        severity=_SEVERITIES[(level + 3) // 4] if 0 < level <= 24 else None,
    )


def _identity(
    resource: _Resource, span_id: bytes, record: Any, report: Report, equals: Counter[bytes]
) -> str | None:
    """The same for a record that is sent again. One with no time cannot be told from a new occurrence."""
    if not (report.created or span_id):
        return None
    digest = hashlib.sha256(resource.digest + span_id + record.SerializeToString()).digest()
    equals[digest] += 1
    return hashlib.sha256(b"%d %s" % (equals[digest], digest)).hexdigest()[:32]


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
