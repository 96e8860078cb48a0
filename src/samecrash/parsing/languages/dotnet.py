""".NET Framework, .NET, Mono and Unity, in the languages that the runtime is translated to."""

import re
from collections.abc import Iterator

from samecrash.model import Frame
from samecrash.parsing.gaps import (
    MESSAGE_LINES,
    find_header,
    has_record,
    indent_at,
    is_near,
    message_in,
    rest_of_line,
)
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

_AT = (
    "at",
    "bei",
    "à",
    "kohteessa",
    "konum:",
    "helyen:",
    "в",
    "σε",
    "عند",
    "ב-",
    "在",
    "於",
    "場所",
    "위치:",
)
_AT_LIKE_PROSE = ("en", "em", "in", "a", "w", "v", "bij", "op", "vid", "ved")
_KEYWORD = (
    rf"(?:{'|'.join(_AT)}|(?:(?<=[\n\t])|(?<=[\s).\d]\s))(?:{'|'.join(_AT_LIKE_PROSE)})(?!\sObject\.wait))"
)
_JAVA_STYLE = (
    r"[a-z][^\s(]{0,600}\.(?:[a-z][^\s(._]*+|<init>)\s?\("
    r"|[^\s(]{1,600}+\s?\((?:Unknown|Native\s|[\w$]++\s?\.\s?j)"
)
_NAME = (
    rf"(?!{_JAVA_STYLE}|[^\s(]{{1,600}}?::)(?:(?=[^\s(]{{1,600}}?[.:][^\s(])(?=[^\W\d]|<)"
    r"|(?=lambda_method))(?>[^\s(]{1,1000}+(?:(?<=,)\s)?){1,20}+"
)
_PARAMETERS = r"\s?\((?>[^():]|\([^():]{0,300}+\)){0,3000}+\)"
_FILE = r"(?:[A-Za-z]:)?[^\n:]{1,400}+"
_PLACE = (
    r"(?: (?:\[0x\w++\]|<0x\w++ \+ 0x\w++>))?"
    rf"(?: (?:\w{{1,9}}|위치:|파일) (?=[A-Za-z]:[\\/]|[/\\<]|\S{{1,400}}\.[cfv][sb]:)(?P<file>{_FILE}):"
    r"(?:[^\W\d]{1,9} )?(?P<line>\d{1,9})\.?)?"
)
_TYPE = r"(?P<type>(?>[^\W\d]\w{0,99}+[.+]){0,30}+[^\W\d]\w{0,200}+(?:`\d\[[^\]\n]{1,400}\])?)"
_CODE = r"(?: \((?:0x)?[0-9A-Fa-f]{1,8}\))?"
_MARKS = kinds(
    frame=rf"(?<![\w.$/-]){_KEYWORD} (?:\(wrapper [\w-]++\) )?"
    rf"(?P<function>{_NAME}){_PARAMETERS}{_PLACE}",
    # Unity and the error page of ASP.NET print no keyword.
    bare=rf"^[\t\x20]*+(?=[A-Z])(?P<method>{_NAME}){_PARAMETERS}\x20"
    rf"(?:\+\d++$|(?:\(at|in) (?P<asset>{_FILE}):(?P<asset_line>\d{{1,9}})\)?)",
    inner=rf"---> (?P<member>\([^\n()#]{{1,60}}#\d++\) )?{_TYPE}{_CODE}(?::|$)",
    divider=r"---(?<!----) (?P<words>[^\W\d](?>(?!---)[^\n]|\n(?!\s)){5,200}+)---(?![->])",
)
_FAMILIAR = r"(?=[\w.+]{0,400}?(?:Exception|Error)\b)"
_LEADING = pattern(rf"\s*+(?:{_FAMILIAR}|(?=[A-Z]\w*+\.[\w.+]++:\x20)){_TYPE}{_CODE}(?::|\s*+$)")
_EMBEDDED = pattern(rf"(?<![\w.+])(?=\w++\.|\w+Exception){_FAMILIAR}{_TYPE}{_CODE}(?::|\s*+$)")
_ANY_TYPE = pattern(rf"Unhandled [Ee]xception[.:] {_TYPE}{_CODE}:")
# Windows' event log prints each exception whole, the innermost first.
_EVENT_LOG_OUTER = pattern(" Exception Info: ")
_ENDS_INNER = re.compile(
    r"inner|intern|inre|indre|sisä|wewn|vnitř|belső|iç |внутренн|εσωτερ|内部|內部|내부", re.I
)


def _frame(mark: Mark) -> Frame:
    file, line = mark["file"] or mark["asset"], number(mark["line"] or mark["asset_line"])
    is_known = file and not file.startswith("<")
    name = mark["function"] or mark["method"]
    return Frame(name, None, one_line(file), line) if is_known else Frame(name)


def _opening(text: str, start: int, end: int) -> Found | None:
    if match := _ANY_TYPE.search(text, max(start, end - 2000), end):
        return Found([Draft(match["type"], message_in(text, match.end(), end))], match.start(), end)
    header = find_header(text, start, end, _LEADING, _EMBEDDED)
    return header and Found([Draft(header.type, header.message)], header.start, end)


def _read(text: str, marks: list[Mark]) -> Iterator[Found]:
    """All the headers of a chain come first, outermost first; then the frames, of the innermost first."""
    traces: list[Found] = []
    chain: list[Draft] = []
    level = end = 0
    aggregate = None
    in_headers = False
    for mark, following in zip(marks, [*marks[1:], None], strict=True):
        kind, start = mark.lastgroup, mark.start()
        # An inner exception may print its data between its last frame and the divider.
        is_long = in_headers or (kind == "divider" and level > 0)
        near = bool(chain) and is_near(text, end, start, MESSAGE_LINES if is_long else 3)
        near = near and bool(chain[0].type or not has_record(text, end, start))
        if near and in_headers:
            chain[-1].message = message_in(text, end, start).removesuffix("<---").rstrip()
        if kind == "divider":
            if not near:
                chain = []
                continue
            level = max(level - bool(_ENDS_INNER.search(mark["words"])), 0)
        elif mark["member"] and near:
            outermost = traces[-1].chain
            aggregate = aggregate or next(
                (d for d in outermost if "Aggregate" in (d.type or "")), outermost[0]
            )
            aggregate.members.append(chain := [])
        elif not (near and in_headers):
            opening = _opening(text, end, start)
            if opening and near and _EVENT_LOG_OUTER.fullmatch(text, end, opening.start):
                add_to_chain(chain, opening.chain[0], outermost=True)
            elif opening or not near or kind == "inner":
                traces.append(opening or Found([] if kind == "inner" else [Draft()], start, start))
                chain, level, aggregate = traces[-1].chain, 0, None
        end = mark.end()
        if in_headers := kind == "inner":
            chain.append(
                Draft(mark["type"], rest_of_line(text, end, following.start() if following else len(text)))
            )
            level = len(chain) - 1
        elif kind != "divider":
            chain[level].frames.append(_frame(mark))
        traces[-1].end = end
    for found in traces:
        first = found.chain[0]
        # Prose and source code say "in Cart.Load()" too, but not on lines of their own.
        if first.type or (len(first.frames) > 1 and indent_at(text, found.start) is not None):
            yield found


LANGUAGE = Language(
    "dotnet",
    (
        "  at ",
        "\tat ",
        "\nat ",
        ") at ",
        ".cs:",
        "System.",
        "   bei ",
        "   в ",
        "   在 ",
        "   à ",
        "   en ",
        "---> ",
    ),
    _MARKS,
    _read,
)
