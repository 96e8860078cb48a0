"""Rust: panics and backtraces, short and full, in the forms before and since 1.73."""

from collections.abc import Iterator

from samecrash.model import Frame
from samecrash.parsing.gaps import MESSAGE_LINES, is_near, last_match, message_in, rest_of_line
from samecrash.parsing.language import Draft, Found, Language, Mark, kinds, number, one_line, pattern


def _bracketed(depth: int) -> str:
    """Angle brackets, the only place where a name has spaces, and so the only one where it may be wrapped."""
    wrap = r"(?:(?<=[,+>])|(?<=\sas)|(?<=for|dyn|mut)|(?<=impl))\x20?\n++|\n++(?=as\s|for\s|[+-])"
    inner = f"|{_bracketed(depth - 1)}" if depth else ""
    return rf"<(?>->|{wrap}|[^<>\n]{inner}){{0,1000}}+>"


_NAME = rf"(?:[+-]\[\S++ [^\s\]]++\]|(?=[A-Za-z_<])(?>[^\s<]++|{_bracketed(7)})++)"
_PLACE = r"(?:[A-Z]:)?[^\n:]{1,400}+"
_MARKS = kinds(
    panic=r"thread '(?P<thread>[^\n']{0,300})'(?: \(\d++\))? panicked at"
    rf"(?: (?!')(?P<panic_file>{_PLACE}):(?P<panic_line>\d{{1,9}}):\d++:)?",
    frame=r"(?<!\S)(?P<position>\d{1,6}): (?:0x[0-9a-f]++ - "
    r"|(?=<|[+-]\[|\S{1,200}?::|[\w$@.]++(?:\x20*+$| (?:at|\d+:|note:)\s)))"
    rf"(?P<function>{_NAME})(?: \(0x[0-9a-f]++\))?",
    place=rf"at(?<!\Sat) (?P<file>{_PLACE}(?:(?<=\.rs)|(?<=\.[cS]))):(?P<line>\d{{1,9}})(?::\d++)?",
)
_QUOTED = pattern(r"\s*+'(?P<message>[\s\S]*?)', (?P<file>[^\n']{1,400}?):(?P<line>\d{1,9})")
_MESSAGE_END = pattern(r"[Ss]tack backtrace:|note: [Rr]un with")
_ERROR = pattern(r"^\s*+Error: (.+)")
_INLINED = pattern(rf"\s++(?=\S*::)({_NAME})\s++\Z")


def _panic(text: str, mark: Mark, end: int) -> tuple[Found, Frame | None]:
    """A panic, and the place that stands in for its frames if no backtrace follows."""
    closing = _MESSAGE_END.search(text, mark.end(), end)
    closing = closing if closing and is_near(text, mark.end(), closing.start(), MESSAGE_LINES) else None
    file, line = mark.group("panic_file", "panic_line")
    if not file and (quoted := _QUOTED.match(text, mark.end(), end)):
        message, file, line = message_in(text, *quoted.span("message")), quoted["file"], quoted["line"]
    elif closing:
        message = message_in(text, mark.end(), closing.start())
    else:
        message = rest_of_line(text, mark.end(), end)
    stop = closing.end() if closing else min(text.find(message[:40], mark.end(), end) + 1 or mark.end(), end)
    place = Frame(None, None, file, number(line)) if file else None
    return Found([Draft(None, message)], mark.start(), stop, mark["thread"]), place


def _read(text: str, marks: list[Mark]) -> Iterator[Found]:
    traces: list[tuple[Found, Frame | None]] = []
    frames: list[Frame] = []
    end, previous = 0, -1
    near = False
    for mark, following in zip(marks, [*marks[1:], None], strict=True):
        near = near and is_near(text, max(end, traces[-1][0].end), mark.start(), 6)
        if mark.lastgroup == "panic":
            traces.append(_panic(text, mark, following.start() if following else len(text)))
            frames, previous = traces[-1][0].chain[0].frames, -1
        elif mark.lastgroup == "frame":
            if not near or int(mark["position"]) <= previous:
                error = last_match(_ERROR, text, end, mark.start())
                draft = Draft(None, error and error[1].strip())
                traces.append((Found([draft], error.start(1) if error else mark.start(), end), None))
                frames = draft.frames
            name = one_line(mark["function"])
            frames.append(Frame(None if name == "<unknown>" else name))
            previous, traces[-1][0].end = int(mark["position"]), mark.end()
        elif near and frames:
            if inlined := _INLINED.match(text, end, mark.start()):
                frames.append(Frame(inlined[1]))
            if not frames[-1].file:
                frames[-1] = frames[-1]._replace(file=mark["file"], line=int(mark["line"]))
            traces[-1][0].end = mark.end()
        end = mark.end()
        near = near or mark.lastgroup != "place"
    for found, place in traces:
        frames = found.chain[0].frames
        if place and not frames:
            frames.append(place)
        # Without a panic, a numbered list must prove that it is a backtrace.
        if found.thread is not None or (frames[1:] and any("::" in (f.function or "") for f in frames)):
            yield found


LANGUAGE = Language("rust", ("panicked", "backtrace:", ".rs:"), _MARKS, _read)
