"""PHP: uncaught and logged exceptions with their `Next` chains, Laravel's logs, and Xdebug."""

from collections.abc import Iterator

from samecrash.model import Frame
from samecrash.parsing.gaps import find_header, is_near, last_match, message_in
from samecrash.parsing.language import (
    Draft,
    Found,
    Language,
    Mark,
    add_to_chain,
    kinds,
    number,
    one_line,
    pattern,
)

_FUNCTION = r"(?>\{closure:[^\n]{1,600}?:\d+\}|[^\s(]){1,1000}+"
_MARKS = kinds(
    frame=r"#(?<![\w#]#)(?P<position>\d{1,9}) (?:(?P<main>\{main\})|"
    r"(?:\[internal function\]|(?P<file>(?!0x)[^\n#]{1,600}?"
    r"(?:\n[^\n#]{1,200}?){0,2}?)\((?P<line>\d{1,9})\)):"
    rf" (?P<function>{_FUNCTION})\()",
    # Before PHP 8, debug_print_backtrace() put the place last.
    printed=r"#(?<![\w#]#)(?P<index>\d{1,9}) (?P<callee>[^\s(]{1,600}+)\([^\n#]{0,2000}?\) called at "
    r"\[(?P<caller>[^\n\]]{1,600}):(?P<caller_line>\d{1,9})\]",
    xdebug=rf"(?<!\S)(?:PHP |\d++\.\d++ \d++ )(?P<depth>\d{{1,9}})\. (?P<called>{_FUNCTION})"
    r"\([^\n]{0,2000}?\) (?P<from_file>(?:[A-Z]:)?[^\n:()]{1,600}+):(?P<from_line>\d{1,9})",
)
_TYPE = r"\\?(?P<type>[A-Za-z_][\w\\]{0,300}+)"
_ANNOUNCED = pattern(
    r"(?:(?P<next>\bNext )|\bUncaught "
    r"|(?P<previous>\[previous exception\] )?\[object\] \(|\b(?=exception '))"
    rf"(?:exception ')?{_TYPE}(?:' with message|'|\(code: \w+\):|:|(?= in ))"
)
_LEADING = pattern(rf"\s*+(?=[\w\\]{{0,300}}?(?:Exception|Error|\\)){_TYPE}(?::|(?= in\x20))")
_EMBEDDED = pattern(rf"(?<![\w\\])(?=[\w\\]{{0,300}}?(?:Exception|Error):){_TYPE}:")
_PLACE = pattern(
    r"(?:^|\s)(?:in|at)\s(?P<file>(?:[A-Z]:)?(?:(?!\s(?:in|at)\s)[^:]){1,600}?)"
    r"(?::| on line )(?P<line>\d{1,9})"
    r"\)?(?:\s*+\Z| (?:PHP )?(?:Stack trace:|\[stacktrace\]|Call Stack:))"
)
_DIAGNOSTIC = pattern(r"\b(?:Fatal error|Warning|Notice|Deprecated): ")


def _stacks(text: str, marks: list[Mark]) -> Iterator[list[Mark]]:
    stack: list[Mark] = []
    previous = -1
    for mark in marks:
        position = int(mark["position"] or mark["index"] or mark["depth"])
        if stack and (position <= previous or not is_near(text, stack[-1].end(), mark.start(), 20)):
            yield stack
            stack = []
        stack.append(mark)
        previous = position
    yield stack


def _unescaped(name: str) -> str:
    """Laravel logs a trace as a JSON string with real line breaks, so its backslashes stay doubled."""
    return name.replace("\\\\", "\\")


def _frames(stack: list[Mark], thrown_at: Mark | None) -> list[Frame]:
    """PHP prints where each function was called from. A frame has where it was running."""
    file, line = thrown_at.group("file", "line") if thrown_at else (None, None)
    frames = []
    for mark in reversed(stack) if stack[0].lastgroup == "xdebug" else stack:
        function = mark["function"] or mark["main"] or mark["callee"] or mark["called"]
        frames.append(Frame(_unescaped(function), None, file and one_line(file), number(line)))
        file = mark["file"] or mark["caller"] or mark["from_file"]
        line = mark["line"] or mark["caller_line"] or mark["from_line"]
    return frames


def _read(text: str, marks: list[Mark]) -> Iterator[Found]:
    traces: list[Found] = []
    end = 0
    for stack in _stacks(text, marks):
        start = stack[0].start()
        draft = Draft()
        announced = last_match(_ANNOUNCED, text, end, start)
        if opening := announced or (stack[0]["depth"] and last_match(_DIAGNOSTIC, text, end, start)):
            draft = Draft(announced and _unescaped(announced["type"]), message_in(text, opening.end(), start))
            start = opening.start()
        elif header := find_header(text, end, start, _LEADING, _EMBEDDED):
            draft, start = Draft(header.type, header.message), header.start
        if thrown_at := _PLACE.search(draft.message or ""):
            draft.message = thrown_at.string[: thrown_at.start()].rstrip()
            if announced and announced[0].endswith("message"):
                draft.message = draft.message[1:-1]
        draft.frames = _frames(stack, thrown_at)
        if traces and announced and (announced["next"] or announced["previous"]):
            add_to_chain(traces[-1].chain, draft, outermost=bool(announced["next"]))
        else:
            traces.append(Found([draft], start, start))
        traces[-1].end = end = stack[-1].end()
    yield from traces


LANGUAGE = Language("php", (".php", "{main}"), _MARKS, _read)
