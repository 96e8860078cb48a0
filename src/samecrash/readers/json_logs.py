"""Records of structured logs, whatever the logger calls its keys."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from samecrash.errors import InputError
from samecrash.readers.columns import Row, has_body, layout_of, plain
from samecrash.readers.hints import has_hint
from samecrash.readers.json_values import items, loads, mapping, string

# Names in lower case without punctuation, best first.
_MESSAGES = ("message", "msg", "log", "textpayload", "renderedmessage", "m", "mt", "event", "body", "line")
_TIMES = (
    "timestamp",
    "time",
    "ts",
    "t",
    "asctime",
    "datetime",
    "date",
    "timemillis",
    "instant",
    "realtimetimestamp",
    "created",
)
_LEVELS = ("level", "levelname", "loglevel", "severity", "severitytext", "l")
_TYPES = ("type", "class", "exceptionclass", "classname", "kind", "name")
_ONLY_IN_LOGS = {"levelname", "loglevel", "logger", "loggername", "msg", "stream", "textpayload"}


class Logged(NamedTuple):
    text: str
    """The message, and every other value that may hold a trace."""
    time: object
    level: str | None
    is_whole: bool
    """Its trace has a key of its own, so no other record holds a part of it."""


def matches(record: dict[str, Any]) -> bool:
    fields, names = layout_of(record, {}).keys(), set(map(plain, record))
    if names & _ONLY_IN_LOGS or "@timestamp" in record or names >= {"level", "message"}:
        return True
    if fields & {"id", "key", "ticket", "bucket", "duplicate_of", "title"}:
        return False
    if has_body(fields):
        return bool(names & {"message", "log"})
    return bool(names.intersection(_TIMES)) or any(trace_texts(record))


def convert(record: dict[str, Any]) -> Row:
    logged = _logged(record)
    return {"text": [logged.text], "created": [logged.time], "severity": [logged.level]}


def logged_in(line: str) -> Logged | None:
    """The record on a line of a log, if it is one."""
    if line.startswith("{"):
        with suppress(InputError):
            return _logged(loads(line))
    return None


def _logged(record: dict[str, Any]) -> Logged:
    values = _by_plain_name(record)
    message = _first_text(values, _MESSAGES) or ""
    texts = dict.fromkeys(text.removesuffix("\n") for text in (message, *trace_texts(record)))
    text = "\n".join(texts).replace("\r\n", "\n").removesuffix("\r")
    is_whole = any("\n" in other for other in list(texts)[1:])
    return Logged(text, _time(values), _first_text(values, _LEVELS), is_whole)


def _time(values: dict[str, Any]) -> object:
    """Some loggers write an object that starts with the time, such as `{"epochSecond": ...}`."""
    times = (values[name] for name in _TIMES if name in values)
    times = (next(iter(mapping(time).values()), time) for time in times)
    return next((time for time in times if isinstance(time, str | int | float)), None)


def trace_texts(record: dict[str, Any]) -> Iterator[str]:
    """The values at any depth that may hold a trace."""
    header = None
    for key, value in record.items():
        lines = items(value)
        text = "\n".join(lines) if lines and all(isinstance(line, str) for line in lines) else string(value)
        if text and has_hint(text):
            # Some loggers keep the type and message apart from frames that then start the text.
            if header is None and plain(key) not in _MESSAGES and text.lstrip().startswith(("at ", "#0 ")):
                header = _header(record)
                text = header + text
            yield text
        for inner in lines or [value]:
            if isinstance(inner, dict):
                yield from trace_texts(inner)


def _header(record: dict[str, Any]) -> str:
    values = _by_plain_name(record)
    kind = _first_text(values, ("errortype", "exceptiontype", *_TYPES))
    message = _first_text(values, ("errormessage", "exceptionmessage", "message"))
    return f"{kind}: {message or ''}\n" if kind else ""


def _by_plain_name(record: dict[str, Any]) -> dict[str, Any]:
    return {plain(key): value for key, value in record.items()}


def _first_text(values: dict[str, Any], names: tuple[str, ...]) -> str | None:
    return next((text for name in names if (text := string(values.get(name)))), None)
