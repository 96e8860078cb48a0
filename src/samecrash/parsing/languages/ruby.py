"""Ruby: uncaught exceptions in either order, with causes, and backtraces in Rails, Rake and RSpec output."""

from collections.abc import Iterator
from itertools import islice

from samecrash.model import Frame
from samecrash.parsing.gaps import find_header, has_record, is_near, lines_above, message_in, rest_of_line
from samecrash.parsing.language import Draft, Found, Language, Mark, add_to_chain, kinds, one_line, pattern

_MARKS = kinds(
    frame=r"""(?<![^\s"'\[,])(?:(?P<countdown>\d++: )?(?P<caller>from ))?"""
    r"(?:(?P<gem>[\w-]{1,99}+) \(\d[\w.]{0,40}\) )?"
    r"(?P<file>(?:[A-Z]:)?/[^\n:]{1,400}+|<internal:[^\n>]{1,400}>|[^\s\"'\[,]{1,400}?):(?P<line>\d{1,9}):in "
    r"[`'](?P<function>(?>(?:block|rescue|ensure)(?: \(\d+ levels\))? in ){0,9}+"
    r"(?:<top \(required\)>|singleton class|[^\n']{1,400}+))'(?P<raised>:(?=\s))?",
)
_CONSTANT = r"(?P<type>[A-Z]\w{0,99}+(?>::[A-Z]\w{0,99}+){0,20}+)"
_FAMILIAR = r"(?=[\w:]{0,200}?(?:Error|Exception|::))"
_TYPE_AFTER = pattern(rf"\s\({_CONSTANT}\)(?:(?<=Error\))|(?=[\t\x20]*+$| Did you mean))")
_LEADING = pattern(
    rf"\s*+(?:Caused by:\s*+)?(?:{_FAMILIAR}|(?=\w+\x20\(.*\):\s*$)){_CONSTANT}(?::(?!\S)|(?=\x20\()|$)"
)
_EMBEDDED = pattern(rf"(?<![\w:.]){_FAMILIAR}{_CONSTANT}(?::(?!\S)|(?=\x20\())")
_CAUSED_BY = pattern(r"Caused by:[\s#-]*+\Z")


def _raised(text: str, start: int, end: int) -> Draft:
    """The `message (Type)` after the innermost frame."""
    if (kind := _TYPE_AFTER.search(text, start, end)) and is_near(text, start, kind.start(), 30):
        return Draft(kind["type"], message_in(text, start, kind.start()))
    return Draft(None, rest_of_line(text, start, end))


def _logged(text: str, start: int, end: int) -> tuple[Draft, int] | None:
    """The `Type (message):`, `Type: message` or `message (Type)` above a list of frames, and its offset."""
    header = find_header(text, start, end, _LEADING, _EMBEDDED)
    below = text.find("\n", header.start, end) if header else start
    for offset, line in islice(lines_above(text, end if below < 0 else below, end), 3):
        if kind := _TYPE_AFTER.search(line):
            return Draft(kind["type"], line[: kind.start()].strip()), offset
    if not header:
        return None
    message = header.message
    if message.startswith("(") and "):" in message:
        message = message[1 : message.rindex("):")]
    return Draft(header.type, message), header.start


def _read(text: str, marks: list[Mark]) -> Iterator[Found]:
    traces: list[Found] = []
    draft = Draft()
    callers: list[Frame] = []  # Ruby 2.5 to 2.7 print them first on a terminal, and causes before that.
    end = first = 0
    uncaught = False
    for mark, following in zip(marks, [*marks[1:], None], strict=True):
        start = mark.start()
        frame = Frame(one_line(mark["function"]), mark["gem"], mark["file"], int(mark["line"]))
        if not callers:
            first = start
            adjoins = bool(traces) and is_near(
                text, end, start, 3 if mark["countdown"] else int(len(draft.frames) < 2)
            )
            adjoins = adjoins and "(most recent call last)" not in text[end:start]
        if mark["countdown"]:
            callers.append(frame)
        elif mark["raised"]:
            draft = _raised(text, mark.end(), following.start() if following else len(text))
            draft.frames = [frame, *reversed(callers)]
            chain = traces[-1].chain if adjoins and uncaught else []
            # The same error again is the program's next run, not its own cause.
            if chain and draft.type and (chain[0].type, chain[0].frames[0]) != (draft.type, frame):
                add_to_chain(chain, draft, outermost=bool(callers))
            else:
                traces.append(Found([draft], first, start))
            callers, uncaught = [], True
        else:
            goes_on = bool(traces) and is_near(text, end, start, 30 if mark["caller"] else 3)
            if not (goes_on and mark["caller"]) and (logged := _logged(text, end, start)):
                draft, first = logged
                if traces and _CAUSED_BY.search(text, max(end, first - 40), first):
                    traces[-1].chain.append(draft)
                else:
                    traces.append(Found([draft], first, start))
                uncaught = False
            elif not goes_on or (not draft.type and has_record(text, end, start)):
                traces.append(Found([draft := Draft()], start, start))
                uncaught = False
            draft.frames.append(frame)
        end = mark.end()
        if traces and not callers:
            traces[-1].end = end
    # A warning or a log line names one frame and no type.
    yield from (found for found in traces if found.chain[0].type or len(found.chain[0].frames) > 1)


LANGUAGE = Language("ruby", (":in `", ":in '", ".rb:"), _MARKS, _read)
