"""JavaScript: V8 (Node, Chrome, Deno) with causes and aggregates, Firefox, Safari, and Chrome's console."""

from collections.abc import Iterator

from samecrash.model import Frame
from samecrash.parsing.gaps import (
    Header,
    find_header,
    has_prose,
    has_record,
    indent_at,
    is_near,
    lines_above,
    message_in,
)
from samecrash.parsing.language import Draft, Found, Language, Mark, kinds, number, one_line, pattern, word

_AT = rf"{word('at')} (?:async )?"
_SCRIPT = r"(?:\.[cm]?[jt]sx?|\.html?|\.vue|\.bundle)"
_WRAP_IN_PATH = r"(?:(?<=eval)|(?<=\sat)|(?=\n(?:\(|Files|at\x20<|[A-Z]\w*+\\)))\n"
_MARKS = kinds(
    nameless=rf"{_AT}(?:(?P<path>(?:[A-Z]:\\|/)(?>[^\n:]{{1,600}}+"
    rf"|{_WRAP_IN_PATH}){{1,5}}+|[^\s\d(][^\s(]{{0,1000}}?)"
    r":(?P<path_line>\d{1,9}):\d++(?![:\w])|<anonymous>(?!\S| \()|wasm://\S++)",
    named=rf"{_AT}(?:new )?(?P<function>[^\s(]{{1,400}}+(?> (?!at\s)[^\s(]{{1,200}}+){{0,4}}+) \("
    r"(?:<anonymous>|native|index \d++|unknown location|\[native code\]|"
    rf"(?:address at )?(?P<file>(?:(?!\)\x20at\x20)[^\n]|{_WRAP_IN_PATH}){{1,1000}}?)"
    r"(?::(?P<line>\d{1,9}):\d++|(?<=[jt]s):(?P<lone_line>\d{1,9})|:wasm-function\[\d++\]:\w++))\)",
    gecko=r"(?<![^\s\"'`])(?:(?:[\w.]++\x20)?[\w.]++\*)?"
    r"(?P<name>(?:global|module|eval) code|[^\s@\\\"'`]{0,400}+)@"
    rf"(?:\[native code\]|(?P<url>debugger eval code|(?=\S{{0,1000}}?(?:/|{_SCRIPT}))\S{{1,1000}}?"
    r"(?: line \d++ > \w++)*):(?P<url_line>\d{1,9}+)(?::\d++"
    r"|(?<!:\d)(?=\s|$)(?<![^s]:\d\d)|(?=\s|$))(?![\w/]))",
    safari=rf"^[\t\x20]*+(?:(?P<script>https?://\S{{1,1000}}?{_SCRIPT}):(?P<script_line>\d{{1,9}}):\d++"
    r"|\[native code\])\x20*+$",
    firefox_console=r"^[\t\x20]++(?P<shown>[^\s@]{1,400}+)\x20"
    r"(?P<page>https?://\S{1,1000}?):(?P<page_line>\d{1,9})$",
    vitest=rf"\u276f (?:(?P<case>[^\s:]{{1,400}}+) )?"
    rf"(?P<spec>\S{{1,400}}?{_SCRIPT}):(?P<spec_line>\d{{1,9}}):\d++",
    console=rf"(?<!\S)(?P<label>\S{{1,400}}+)[\t\x20]@[\t\x20](?P<source>\S{{1,400}}?{_SCRIPT}\S{{0,99}}?)"
    r":(?P<source_line>\d{1,9})",
)
_FRAME_GROUPS = (
    ("function", "name", "label", "shown", "case"),
    ("file", "path", "url", "script", "source", "page", "spec"),
    ("line", "lone_line", "path_line", "url_line", "script_line", "source_line", "page_line", "spec_line"),
)
_CODE = r"(?: \[[\w-]++\])?"
_FAMILIAR = rf"(?P<type>(?:[A-Z][\w$.]{{0,200}}?)?(?:Error|Exception|Warning|Rejection)\d?){_CODE}"
_LEADING = pattern(rf"\s*+(?:Uncaught (?:\(in promise\) )?)?{_FAMILIAR}(?::(?!\S)|\s*+$)")
_EMBEDDED = pattern(rf"(?<![\w$.])(?!Unhandled){_FAMILIAR}(?::(?!\S)|\s*+$)")
_ANY_TYPE = pattern(
    rf"\s*+(?:Uncaught (?:\(in promise\) )?|\[?cause\]?: )?(?P<type>[A-Z][a-z][\w$]*+|error){_CODE}:(?!\S)"
)
_LINK = pattern(r"(?:\bcause\]?|Caused by):\s*+\[?\Z", r"(?P<members>\berrors\]?: \[\s*+\Z)")
_FRAMELESS_CAUSE = pattern(rf"\[cause\]: \[{_FAMILIAR}: (?P<message>[^\n]*)\]")
_OMITTED = pattern(r"\.\.\. (\d{1,9}) lines matching cause stack trace \.\.\.")
_NAMELESS = ("", "<anonymous>", "(anonymous)")


def _frame(mark: Mark) -> Frame:
    function, file, line = (next(filter(None, mark.group(*groups)), None) for groups in _FRAME_GROUPS)
    name = one_line(function or "")
    if file and file.startswith("eval at "):
        file = file.rpartition("(")[2]
    return Frame(None if name in _NAMELESS else name, None, file, number(line))


def _header(text: str, start: int, end: int, *, is_open: bool) -> Header | None:
    if header := find_header(text, start, end, _LEADING, _EMBEDDED):
        return header
    offset, line = next(lines_above(text, start, end), (end, ""))
    match = _ANY_TYPE.match(text, offset, offset + len(line))
    if match and (not is_open or "cause" in match[0] or (indent_at(text, end) or 0) > 0):
        return Header(match["type"], message_in(text, match.end(), end), match.start("type"))
    return None


def _is_in_message(text: str, mark: Mark, following: Mark | None) -> bool:
    """As in `Error: bad token at app.js:3:9`, above frames that each have a line."""
    return (
        mark.lastgroup == "nameless"
        and following is not None
        and indent_at(text, mark.start()) is None
        and bool(indent_at(text, following.start()))
        and "Error" in text[max(mark.start() - 300, 0) : mark.start()].rpartition("\n")[2]
    )


def _read(text: str, marks: list[Mark]) -> Iterator[Found]:
    traces: list[Found] = []
    draft = Draft()
    chains: list[tuple[int, list[Draft], Draft | None]] = []
    """The open chains, each with the indent of its first header and the aggregate that holds it."""
    end = 0
    for mark, following in zip(marks, [*marks[1:], None], strict=True):
        start = mark.start()
        if _is_in_message(text, mark, following):
            continue
        near = bool(traces) and is_near(text, end, start)
        if omitted := near and _OMITTED.search(text, end, start):
            draft.omitted = int(omitted[1])
        if header := _header(text, end, start, is_open=near):
            outer, draft = draft, Draft(header.type, header.message)
            link = _LINK.search(text, max(end, header.start - 60), header.start) if traces else None
            lead = text[max(end, header.start - 200) : header.start].rpartition("\n")[2]
            indent = len(lead) - len(lead.lstrip()) if "\n" in text[end : header.start] else 0
            while len(chains) > 1 and chains[-1][0] > indent:
                chains.pop()
            if link and link["members"]:
                outer.members.append(chain := [draft])
                chains.append((indent, chain, outer))
            elif link:
                chains[-1][1].append(draft)
            elif chains and (group := chains[-1][2]) and text[end : header.start].rstrip().endswith(","):
                group.members.append(chain := [draft])
                chains[-1] = (indent, chain, group)
            else:
                traces.append(Found([draft], header.start, end))
                chains = [(indent, traces[-1].chain, None)]
        elif not near or has_prose(text, end, start) or (not draft.type and has_record(text, end, start)):
            traces.append(Found([draft := Draft()], mark.end() - len(mark[0].lstrip()), end))
            chains = [(0, traces[-1].chain, None)]
        draft.frames.append(_frame(mark))
        traces[-1].end = end = mark.end()
        if text.startswith(" {", end):
            stop = min(following.start() if following else len(text), end + 2000)
            if cause := _FRAMELESS_CAUSE.search(text, end, stop):
                chains[-1][1].append(Draft(cause["type"], cause["message"]))
                traces[-1].end = end = cause.end()
    for found in traces:
        first = found.chain[0]
        is_printed = (
            text.startswith("at ", found.start) and indent_at(text, found.start) and first.frames[0].line
        )
        if first.type or len(first.frames) > 1 or (is_printed and first.frames[0].function):
            yield found


LANGUAGE = Language(
    "javascript",
    (
        "  at ",
        "\tat ",
        "js:",
        ".ts:",
        "sx:",
        "@http",
        "node:",
        "<anonymous>",
        "[native code]",
        "\nat ",
        ") at ",
        ".html:",
        "@file:",
    ),
    _MARKS,
    _read,
)
