"""Reading the text between marks: headers, messages, and other programs' lines."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|CRITICAL|FATAL)\b"
RECORD = re.compile(
    rf"""[ \t]{{0,8}}(?:
        \[?(?: \d{{2,4}}[-/.:]\d\d[-/.:\ ]\d | \d\d[-/][A-Z][a-z]{{2}}[-/]\d | {LEVEL}
             | (?:[A-Z][a-z]{{2}}\ +){{1,2}}\d\d?,?\ \d\d )
      | \[(?:debug|info|warn|error)\] | (?:dbug|info|warn|fail|crit):\  | [\w.-]{{1,60}}\ +\|\  | \{{"
      | (?:time|ts|level)= | [VDIWEF](?:/\w|\d{{4}}\ |,\ \[) | !(?:ENTRY|MESSAGE|STACK)
    )""",
    re.VERBOSE,
)
"""The start of a log record."""

ALIKE_DIGITS = str.maketrans("123456789", "0" * 9)
MESSAGE_LINES = 60
"""How far from its frames a header is looked for."""
_STRAY_LINES = 3
_STRAY_RECORDS = 20
_PROSE = re.compile(r"\n\n(?!at |Driver stack)[^\W\d]++(?>[,']? ?[^\W\d]++){1,60}+[.:]?[\t ]*+\n")
_LEADS_ON = re.compile(r"(?:(?:Exception|Error):|^is|exception is:?)\s*$")


class Header(NamedTuple):
    type: str
    message: str
    start: int
    """The offset of the type."""


def lines_below(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """The lines of `text[start:end]` that are not blank, each with its offset."""
    while start < end:
        stop = text.find("\n", start, end)
        stop = end if stop < 0 else stop
        if (line := text[start:stop]).strip():
            yield start, line
        start = stop + 1


def lines_above(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """The same lines, last first."""
    while start < end:
        begin = text.rfind("\n", start, end) + 1 or start
        if (line := text[begin:end]).strip():
            yield begin, line
        end = begin - 1


def is_near(text: str, start: int, end: int, strays: int = _STRAY_LINES) -> bool:
    """Whether so little lies between two offsets that one trace may run across it."""
    records = _STRAY_RECORDS
    for _, line in lines_below(text, start, end):
        if RECORD.match(line):
            records -= 1
        else:
            strays -= 1
        if strays < 0 or records < 0:
            return False
    return True


def has_record(text: str, start: int, end: int) -> bool:
    """Whether a log record lies between two frames. It is all that parts two stacks with no header."""
    return any(RECORD.match(line) for _, line in lines_below(text, start, end))


def has_prose(text: str, start: int, end: int) -> bool:
    """Whether someone wrote a paragraph between two frames."""
    return _PROSE.search(text, start, end) is not None


def indent_at(text: str, offset: int) -> int | None:
    """The width of the white space before `offset`, or None if it is not first on its line."""
    newline = text.rfind("\n", max(offset - 1000, 0), offset)
    lead = text[newline + 1 : offset] if newline >= 0 else None
    return None if lead is None or lead.strip() else len(lead.expandtabs())


def message_in(text: str, start: int, end: int) -> str:
    """A message that fills `text[start:end]`, less blank lines and other programs' log records."""
    first, _, rest = text[start:end].partition("\n")
    if not rest or rest.isspace():
        return first.strip()
    lines = (line.strip() for line in rest.split("\n") if not RECORD.match(line))
    return "\n".join(filter(None, (first.strip(), *lines)))


def rest_of_line(text: str, start: int, end: int) -> str:
    """A message that nothing closes, so that only its first line is surely part of it."""
    return next(lines_below(text, start, end), (0, ""))[1].strip()


def last_match(wanted: re.Pattern[str], text: str, start: int, end: int) -> re.Match[str] | None:
    """The first match on the last line that has one, no further up than a header may be."""
    if text.count("\n", start, end) > MESSAGE_LINES:
        start = min(
            (offset for offset, _ in islice(lines_above(text, start, end), MESSAGE_LINES)), default=end
        )
    found = None
    for match in wanted.finditer(text, start, end):
        if not found or text.find("\n", start, match.start()) >= 0:
            found = match
        start = match.start()
    return found


def find_header(
    text: str, start: int, end: int, leading: re.Pattern[str], embedded: re.Pattern[str]
) -> Header | None:
    """The exception whose frames begin at `end`.

    Both patterns have the group `type` and end where the message starts. A type that leads its line is
    preferred, because one further along may be part of a message of several lines.
    """
    best = None
    leads = False
    patience = MESSAGE_LINES
    for offset, line in lines_above(text, start, end):
        stop = offset + len(line)
        if leads and not _LEADS_ON.search(line[-40:]):
            # Only a header that announces a list, as in "2 tasks failed:", owns the types below it.
            if not leading.match(text, offset, stop):
                break
            if not line.rstrip().endswith(":"):
                continue
        is_record = RECORD.match(line)
        if match := leading.match(text, offset, stop):
            best, leads = match, True
        elif (leads or not best) and (match := embedded.search(text, offset, stop)):
            best, leads, patience = match, False, 0 if is_record else min(patience, 10)
        elif best and is_record:
            break
        elif leads:
            leads, patience = False, min(patience, 10)
        patience -= 10 if is_record else 1
        if patience <= 0:
            break
    return best and Header(best["type"], message_in(text, best.end(), end), best.start("type"))
