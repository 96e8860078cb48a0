"""The JSON Lines form of a report, which loses nothing."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime
from typing import Any

from samecrash.errors import InputError
from samecrash.model import Frame, Report, Thrown, Trace
from samecrash.readers.dates import Dates

_KEYS = tuple(field.name for field in fields(Report))


def to_record(report: Report) -> dict[str, Any]:
    """The report as JSON values, without its empty fields."""
    record = {key: value for key in _KEYS if (value := getattr(report, key)) is not None}
    for key, value in record.items():
        if isinstance(value, datetime):
            record[key] = value.isoformat()
        elif key == "traces":
            record[key] = [_trace_record(trace) for trace in value]
        elif isinstance(value, tuple):
            record[key] = list(value)
    return record


def from_record(record: Mapping[str, Any]) -> Report:
    """The inverse of `to_record`. Other keys are ignored."""
    values = {key: value for key in _KEYS if (value := record.get(key)) is not None}
    for key in ("created", "resolved"):
        if isinstance(values.get(key), str):
            values[key] = Dates().read(values[key])
    if "traces" in values:
        values["traces"] = traces_from(values["traces"])
    return Report(**values)


def exported_report(record: Mapping[str, Any]) -> Report | None:
    """The report in a line of an export, if it has one, with its bucket only where people decided it."""
    if record["samecrash"] != "report" or not record.keys() & {"text", "frames", "traces"}:
        return None
    # In words, because a bare number could be taken for a report's id.
    is_label = record.get("bucket") is not None and record.get("decided_by") != "samecrash"
    label = f"bucket {record['bucket']}" if is_label else None
    return from_record({**record, "bucket": label})


def traces_from(records: object) -> tuple[Trace, ...]:
    try:
        return tuple(_trace(record) for record in _typed(records, list))
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise InputError("A report's traces must be in the form that samecrash exports.") from error


def _trace_record(trace: Trace) -> dict[str, Any]:
    exceptions = [_thrown_record(thrown) for thrown in trace.exceptions]
    return _present(language=trace.language, thread=trace.thread, exceptions=exceptions)


def _thrown_record(thrown: Thrown) -> dict[str, Any]:
    return _present(
        type=thrown.type,
        message=thrown.message,
        frames=[list(frame) for frame in thrown.frames],
        omitted=thrown.omitted or None,
        suppressed=[_trace_record(trace) for trace in thrown.suppressed] or None,
        members=[_trace_record(trace) for trace in thrown.members] or None,
    )


def _present(**values: object) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _trace(record: Mapping[str, Any]) -> Trace:
    exceptions = tuple(_thrown(thrown) for thrown in record["exceptions"])
    return Trace(_typed(record["language"], str), exceptions, _typed(record.get("thread"), _TEXT))


def _thrown(record: Mapping[str, Any]) -> Thrown:
    return Thrown(
        _typed(record.get("type"), _TEXT),
        _typed(record.get("message"), _TEXT),
        tuple(_frame(frame) for frame in record.get("frames", ())),
        _typed(record.get("omitted", 0), int),
        tuple(_trace(trace) for trace in record.get("suppressed", ())),
        tuple(_trace(trace) for trace in record.get("members", ())),
    )


_TEXT = (str, type(None))
_FRAME_TYPES = (_TEXT, _TEXT, _TEXT, (int, type(None)), (bool, type(None)))


def _frame(values: list[Any]) -> Frame:
    if not all(map(isinstance, _typed(values, list), _FRAME_TYPES)):
        raise TypeError(values)
    return Frame(*values)


def _typed(value: object, kind: type | tuple[type, ...]) -> Any:
    if not isinstance(value, kind):
        raise TypeError(value)
    return value
