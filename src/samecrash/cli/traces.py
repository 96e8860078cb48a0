"""Traces as text for a terminal."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from samecrash.cli.console import cell, counted
from samecrash.model import Frame, Report, Thrown, Trace

_LAST_TWO_PARTS = re.compile(r"[^./:\\]+[./:\\]+[^./:\\]+$")
_SHARED_RUN_SHOWN = 4
_ALIGNED_LINES = 40


def trace_lines(trace: Trace, frames_shown: int | None = None, indent: str = "") -> Iterator[str]:
    for depth, thrown in enumerate(trace.exceptions):
        heading = (
            ": ".join(cell(part) for part in (thrown.type, thrown.message) if part) or "(no exception named)"
        )
        yield f"{indent}{'Caused by ' if depth else ''}{heading}"
        for frame in thrown.frames[:frames_shown]:
            yield f"{indent}    {_frame_line(frame)}"
        if hidden := len(thrown.frames) - len(thrown.frames[:frames_shown]) + thrown.omitted:
            yield f"{indent}    … {hidden:,} more"
        for label, nested in (("Member", thrown.members), ("Suppressed", thrown.suppressed)):
            for other in nested:
                yield f"{indent}  {label}:"
                yield from trace_lines(other, frames_shown, indent + "    ")


def headline(report: Report) -> str:
    """The root cause and its line, in which reports with one fingerprint may differ."""
    from samecrash.normalize import traces_of

    root = next((trace.exceptions[-1] for trace in traces_of(report) if trace.exceptions), Thrown())
    line = next((f"line {frame.line}" for frame in root.frames[:1] if frame.line), None)
    return ": ".join(filter(None, (root.type, line, (root.message or "")[:200])))


def short_frame(name: str) -> str:
    """A frame's class or module and its function, for a narrow column."""
    return found[0] if (found := _LAST_TWO_PARTS.search(name[-200:])) else name


def _frame_line(frame: Frame) -> str:
    where = ":".join(str(part) for part in (frame.file or frame.module, frame.line) if part)
    return cell(frame.function or "?") + (f"  ({cell(where)})" if where else "")


def aligned_lines(first: Sequence[str], second: Sequence[str], *, whole: bool = False) -> Iterator[str]:
    """Frames in both marked `=`, only in the first `<`, and only in the second `>`."""
    from samecrash.measures import aligned

    marked: list[tuple[str, str]] = []
    next_first = next_second = 0
    for i, j in [*aligned(first, second), (len(first), len(second))]:
        marked += [("<", frame) for frame in first[next_first:i]]
        marked += [(">", frame) for frame in second[next_second:j]]
        marked += [("=", frame) for frame in first[i : i + 1]]
        next_first, next_second = i + 1, j + 1
    lines = []
    for mark, run in groupby(marked, lambda item: item[0]):
        frames = [frame for _, frame in run]
        shown = frames if whole or len(frames) <= _SHARED_RUN_SHOWN + 1 else frames[:_SHARED_RUN_SHOWN]
        lines += [f"  {mark} {frame}" for frame in shown]
        if len(shown) < len(frames):
            lines.append(f"  {mark} … {counted(len(frames) - len(shown), 'more frame')}")
    yield from islice(lines, None if whole else _ALIGNED_LINES)
    if not whole and len(lines) > _ALIGNED_LINES:
        yield "  …"
