"""Sentry events. Only what names the crash is taken: no request, user, breadcrumb or variable."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any

from samecrash.config import LIMITS
from samecrash.errors import InputError, LimitError
from samecrash.model import Frame, Report, Thrown, Trace
from samecrash.parsing import parse
from samecrash.readers.dates import Dates
from samecrash.readers.json_values import integer, items, mapping, objects, string
from samecrash.readers.source import too_deep

_LANGUAGES = {
    **dict.fromkeys(("java", "groovy", "android"), "java"),
    **dict.fromkeys(("javascript", "node"), "javascript"),
    **dict.fromkeys(("native", "c", "cocoa", "objc"), "native"),
    **{name: name for name in ("python", "go", "ruby", "php")},
    "csharp": "dotnet",
}
_EVENT_ID = re.compile(r"[0-9a-f]{32}")
_DOTNET_METHOD = re.compile(r"([^\s()]+)(?:\(|$)")
_JAVASCRIPT_PREFIX = re.compile(r"^(?:async )?(?:new )?")

Json = dict[str, Any]


def matches(record: Json) -> bool:
    if "eventID" in record and "entries" in record:
        return True
    exception = record.get("exception")
    if "values" in mapping(exception) or any("stacktrace" in value for value in objects(exception)):
        return True
    is_event = bool(_EVENT_ID.fullmatch(str(record.get("event_id"))))
    return is_event and not any(string(record.get(key)) for key in ("stacktrace", "stack_trace", "exception"))


def convert(record: Json) -> Report | None:
    """Also takes an event as Sentry's web API gives it."""
    if "eventID" in record:
        parts = {str(entry.get("type")): entry.get("data") for entry in objects(record.get("entries"))}
        record = record | parts
        record |= {"event_id": record["eventID"], "timestamp": record.get("dateCreated")}
        record["release"] = mapping(record.get("release")).get("version")
    return event_report(record)


def event_report(event: Json) -> Report | None:
    """The crash or message in an event, or None if it has neither. Parts of a wrong type are ignored."""
    if event.get("type") in ("transaction", "feedback"):
        return None
    is_rust = mapping(event.get("sdk")).get("name") == "sentry.rust"
    language = "rust" if is_rust else _LANGUAGES.get(str(event.get("platform")).strip().lower(), "other")
    message = _message(event)
    trace = _crash(event, language, message)
    is_pasted = message is not None and (trace is None or not trace.exceptions[0].type) and parse(message)
    if trace is None and message:
        trace = Trace(language, (Thrown(message=message),))
    if trace is None:
        return None
    fingerprint = [
        str(part) for part in items(event.get("fingerprint")) if isinstance(part, str | int | float)
    ]
    return Report(
        message if is_pasted else None,
        traces=None if is_pasted else (trace,),
        id=(string(event.get("event_id")) or "").replace("-", "").lower() or None,
        created=_time(event.get("timestamp")),
        severity=string(event.get("level")),
        release=string(event.get("release")),
        fingerprint=fingerprint or None,
    )


def _message(event: Json) -> str | None:
    entry = event.get("logentry") or event.get("message")
    if text := string(entry) or string(mapping(entry).get("formatted")):
        return text
    # The template is not run: a width such as %999999999s would fill the memory.
    template, values = string(mapping(entry).get("message")), iter(items(mapping(entry).get("params")))
    return template and re.sub(r"%[sdrf]", lambda slot: str(next(values, slot[0])), template)


def _time(timestamp: object) -> datetime | None:
    with suppress(InputError):
        return Dates().read(timestamp)
    return None


def _values(interface: object) -> list[Json]:
    return objects(mapping(interface).get("values", interface))


def _crash(event: Json, language: str, message: str | None) -> Trace | None:
    values, threads = _values(event.get("exception")), _values(event.get("threads"))
    if len(values) > LIMITS.chain_depth:
        raise LimitError(f"An event has more exceptions than the limit of {LIMITS.chain_depth:,}.")
    thread = _crashed_thread(threads, values[-1].get("thread_id") if values else None)
    stack = thread.get("stacktrace") or event.get("stacktrace")
    if not values:
        values = [{"value": message}] if _frames(stack) else []
    if values and not _frames(values[-1].get("stacktrace")):
        values = [*values[:-1], values[-1] | {"stacktrace": stack}]
    if sum(len(_frames(value.get("stacktrace"))) for value in values) > LIMITS.frames:
        raise LimitError(f"An event has more frames than the limit of {LIMITS.frames:,}.")
    chain = _Tree(values, language).chain() if values else ()
    if not any(thrown.type or thrown.message or thrown.frames for thrown in chain):
        return None
    return Trace(language, chain, string(thread.get("name")))


def _crashed_thread(threads: list[Json], thread_id: object) -> Json:
    def rank(thread: Json) -> tuple[bool, ...]:
        is_named = thread_id is not None and thread.get("id") == thread_id
        return is_named, bool(thread.get("crashed")), bool(thread.get("current"))

    best = max(threads, key=rank, default={})
    return best if len(threads) == 1 or any(rank(best)) else {}


class _Tree:
    """An event's exceptions: a chain from the root cause outwards, or a tree by `parent_id`."""

    def __init__(self, values: list[Json], language: str) -> None:
        self._values, self._language = values[::-1], language
        mechanisms = [mapping(value.get("mechanism")) for value in self._values]
        places = {integer(mechanism.get("exception_id")): at for at, mechanism in enumerate(mechanisms)}
        parents = [integer(mechanism.get("parent_id")) for mechanism in mechanisms]
        is_tree = any(parent is not None for parent in parents)
        self._root = parents.index(None) if None in parents else 0
        self._children: dict[tuple[int, str], list[int]] = defaultdict(list)
        for at, (mechanism, parent) in enumerate(zip(mechanisms, parents, strict=True)):
            if at != self._root:
                above = places.get(parent, self._root) if is_tree and parent is not None else at - 1
                self._children[above, _relation(mechanism)].append(at)

    def chain(self, at: int | None = None, depth: int = 0) -> tuple[Thrown, ...]:
        if depth > LIMITS.nesting:
            raise too_deep()
        chain, queue = [], [self._root if at is None else at]
        while queue:
            at = queue.pop()
            suppressed, members = (self._traces(at, relation, depth) for relation in ("suppressed", "member"))
            value = self._values[at]
            frames = tuple(
                _frame(frame, self._language) for frame in reversed(_frames(value.get("stacktrace")))
            )
            chain.append(
                Thrown(
                    _type(value, self._language), string(value.get("value")), frames, 0, suppressed, members
                )
            )
            queue += self._children[at, "cause"]
        return tuple(chain)

    def _traces(self, at: int, relation: str, depth: int) -> tuple[Trace, ...]:
        return tuple(
            [Trace(self._language, self.chain(child, depth + 1)) for child in self._children[at, relation]]
        )


def _relation(mechanism: Json) -> str:
    if mechanism.get("type") == "suppressed":
        return "suppressed"
    return "member" if str(mechanism.get("source")).endswith("]") else "cause"


def _frames(stacktrace: object) -> list[Json]:
    return objects(mapping(stacktrace).get("frames"))


def _type(value: Json, language: str) -> str | None:
    """The type as the runtime prints it."""
    name, module = string(value.get("type")), string(value.get("module"))
    if mapping(value.get("mechanism")).get("synthetic"):
        return None
    is_printed = language == "java" or (language == "python" and module not in ("builtins", "__main__"))
    if name and module and is_printed and not name.startswith(f"{module}."):
        return f"{module}.{name}"
    return name


def _frame(frame: Json, language: str) -> Frame:
    """The frame as the runtime prints it, so that an event and a paste of one crash agree."""
    function, module = string(frame.get("function")), string(frame.get("module"))
    path, name = string(frame.get("abs_path", frame.get("absPath"))), string(frame.get("filename"))
    file, library = path or name, None
    if language == "java":
        file = name
    elif language == "native":
        library = string(frame.get("package"))
    elif language == "javascript" and function:
        function = _JAVASCRIPT_PREFIX.sub("", function)
        function = None if function in ("?", "<anonymous>") else re.sub(r"\.\?$", ".<anonymous>", function)
    elif language == "dotnet" and function:
        function = method[1] if (method := _DOTNET_METHOD.search(function[:1000])) else function
    if function and module and language in ("java", "dotnet", "go") and not function.startswith(f"{module}."):
        function = f"{module}.{function}"
    in_app = frame.get("in_app", frame.get("inApp"))
    line = integer(frame.get("lineno", frame.get("lineNo")))
    return Frame(function, library, file, line, in_app if isinstance(in_app, bool) else None)
