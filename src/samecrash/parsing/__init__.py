"""Text to traces: `wrapping` removes what surrounds a trace, and `languages` read what is left."""

import gc
from collections.abc import Sequence
from typing import NamedTuple

from samecrash.config import LIMITS, MEGABYTE
from samecrash.errors import LimitError
from samecrash.model import Thrown, Trace
from samecrash.parsing.language import Draft, Found, check_depth
from samecrash.parsing.languages import LANGUAGES
from samecrash.parsing.wrapping import unwrap
from samecrash.parsing.wrapping.page import Page

__all__ = ["HINTS", "Located", "locate", "parse", "trace_lines"]

HINTS = tuple(dict.fromkeys(hint.encode() for language in LANGUAGES for hint in language.hints))
"""A trace has one of these on some line, so a reader of large logs can skip the rest unparsed."""


class Located(NamedTuple):
    """A trace and the lines `text.split("\\n")[start:stop]` that it came from."""

    trace: Trace
    start: int
    stop: int


def parse(text: str) -> list[Trace]:
    """Every stack trace in `text`, in order; empty when it holds none."""
    return [trace for trace, _ in _traces(unwrap(text))]


def locate(text: str) -> list[Located]:
    """Every stack trace in `text`, in order, with its lines."""
    return [Located(trace, lines[0], lines[-1] + 1) for trace, lines in trace_lines(text)]


def trace_lines(text: str) -> list[tuple[Trace, Sequence[int]]]:
    """Like `locate`, but lists each line, less those of other sources that printed at the same time."""
    page = unwrap(text)
    return [(trace, page.source_lines(found.start, found.end)) for trace, found in _traces(page)]


def _traces(page: Page) -> list[tuple[Trace, Found]]:
    """Frames form no cycles, yet collecting them again and again would take a third of a long parse."""
    if len(page.text) < MEGABYTE or not gc.isenabled():
        return _read(page)
    gc.disable()
    try:
        return _read(page)
    finally:
        gc.enable()


def _read(page: Page) -> list[tuple[Trace, Found]]:
    traces = []
    frames = 0
    for language, marks in page.marks_by_language:
        for found in language.read(page.text, marks):
            trace, count = _freeze(language.name, found.chain, found.thread)
            frames += count
            if frames > LIMITS.frames:
                raise LimitError(f"A report may have {LIMITS.frames:,} frames; this has more.")
            if count:
                traces.append((trace, found))
    if len(traces) > 1:
        traces.sort(key=lambda pair: pair[1].start)
    return traces


def _freeze(language: str, chain: list[Draft], thread: str | None, depth: int = 0) -> tuple[Trace, int]:
    """The finished trace, and how many frames it holds in all."""
    check_depth(chain)
    if depth > LIMITS.nesting:
        raise LimitError(f"Exceptions may be nested {LIMITS.nesting} deep; these go deeper.")
    exceptions = []
    count = 0
    for draft in chain:
        count += len(draft.frames)
        nested: list[tuple[Trace, ...]] = [(), ()]
        if draft.suppressed or draft.members:
            for index, chains in enumerate((draft.suppressed, draft.members)):
                frozen = [_freeze(language, inner, None, depth + 1) for inner in chains]
                nested[index] = tuple(trace for trace, _ in frozen)
                count += sum(frames for _, frames in frozen)
        exceptions.append(
            Thrown(draft.type, draft.message or None, tuple(draft.frames), draft.omitted, *nested)
        )
    return Trace(language, tuple(exceptions), thread), count
