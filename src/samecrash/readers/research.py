"""The JSON of the public data sets of the FaST and TraceSim papers."""

from typing import Any

from samecrash.model import Frame, Report, Thrown, Trace
from samecrash.readers.dates import Dates
from samecrash.readers.json_values import integer, objects, string


def matches(record: dict[str, Any]) -> bool:
    return "bug_id" in record and bool(_stacks(record))


def convert(record: dict[str, Any]) -> Report | None:
    traces = tuple(trace for stack in _stacks(record) if (trace := _trace(stack)))
    key, created = str(record["bug_id"]), record.get("creation_ts")
    return Report(
        None if traces else "",
        traces=traces or None,
        id=key,
        ticket=key,
        created=None if created is None else Dates().read(created),
        title=string(record.get("short_desc")),
        component=string(record.get("component")),
        severity=string(record.get("bug_severity")),
        release=string(record.get("version")),
        bucket=str(record.get("dup_id") or key),
    )


def _stacks(record: dict[str, Any]) -> list[dict[str, Any]]:
    stacks = record.get("stacktrace")
    return objects(stacks if isinstance(stacks, list) else [stacks])


def _trace(stack: dict[str, Any]) -> Trace | None:
    chain = tuple(_thrown(thrown) for thrown in (stack, *objects(stack.get("nested"))))
    if not any(thrown.frames for thrown in chain):
        return None
    # The sets hold Java traces, whose functions have a package, and gdb backtraces.
    names = [frame.function for thrown in chain for frame in thrown.frames if frame.function]
    is_java = 2 * sum("." in name for name in names) > len(names)
    return Trace("java" if is_java else "native", chain)


def _thrown(thrown: dict[str, Any]) -> Thrown:
    frames = tuple(
        Frame(
            None if frame.get("function") == "??" else string(frame.get("function")),
            string(frame.get("dylib")),
            string(frame.get("file")),
            integer(frame.get("fileline")),
        )
        for frame in objects(thrown.get("frames"))
    )
    return Thrown(string(thrown.get("exception")), string(thrown.get("message")), frames)
