"""The JVM: Java, Kotlin, Scala, Groovy, Clojure and Android. Exceptions and thread dumps."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import repeat

from samecrash.model import Frame
from samecrash.parsing.gaps import (
    LEVEL,
    MESSAGE_LINES,
    RECORD,
    Header,
    find_header,
    has_prose,
    indent_at,
    is_near,
    last_match,
    lines_above,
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
    word,
)

_NAME = r"(?=[^\s(]{0,600}?\.)[^\s()]{3,1000}+"
_DESCRIPTOR = r"\([\w./;\[$]{0,600}+\)\[*+(?:[VZBCSIJFD]|L[\w./$]++;)"  # JRockit prints one.
_SOURCE = r"[^\s():]{1,300}\.(?:java|kts?|scala|groovy|gradle|clj[cs]?|aj|jsp)"
_KNOWN_PLACE = (
    rf"{_SOURCE}(?::\s?-?\d{{1,9}}|:|\([\w\x20()]{{1,40}}\))?"
    r"|(?:[^\s()/]{1,100}/)?(?:Native [Mm]ethod|Unknown [Ss]ource(?::\d{1,9})?)"
)
_PLACE = (
    rf"{_KNOWN_PLACE}|(?:[^():\s]{{0,200}}+|[^():\n]{{1,200}}\.\w++|[\w.]++:[\w.@-]++):-?\d{{1,9}}"
    r"|:[\w.]++@\d++@[\w.]++ \([\w-]++\):\d{1,9}"  # A module of Google Play services.
    r"|<generated>|SourceFile|Compiled Code|[Uu]nknown|null|\w{1,200}_groovy"
)
# Nearly all frames are plain. A run of them is one mark, and is read without a step of Python for each.
_PLAIN = (
    r"[a-zA-Z0-9_$.<>/@+-]{3,1000}+"
    r"\((?:[a-zA-Z0-9_$./@-]{1,300}+:-?[0-9]{1,9}+|Native\x20Method|Unknown\x20Source)\)"
)
_MORE_PLAIN = rf"(?>(?:\n|\x20?~?\[[^\n\]]*+\]\n)[\t\x20]*+at\x20{_PLAIN})*+"
_OTHER_CALLS = (
    rf"{_NAME}(?:{_DESCRIPTOR})?\((?:{_PLACE})\)",
    rf"{_NAME}\s{{1,9}}\((?:{_KNOWN_PLACE}|[\w$-]{{0,99}}:\d{{1,9}})\)",
    # Kotlin and Groovy allow spaces in the name of a test.
    rf"{_NAME}(?>\x20(?!at\x20\w++\.)[^\s(]{{1,60}}+){{1,30}}+\(\w{{1,200}}\.(?:kt|groovy):\d{{1,9}}\)",
    # With no place to go by, the lower case tells it from .NET.
    r"(?:[\w.@-]{1,99}+/)?[a-z]{2,9}\.[\w$./]{1,300}\.[a-z][A-Za-z0-9]{0,99}\((?:\w{1,99}\$[\w$]{1,99})?\)",
)
_BARE_CALL = rf"[a-zA-Z][\w$./@<>-]{{3,600}}+\((?:{_KNOWN_PLACE})\)"
_MARKS = kinds(
    plain=rf"{word('at')}\x20(?=[^.(\n]{{1,300}}+\.){_PLAIN}{_MORE_PLAIN}",
    frame=rf"{word('at')} (?P<call>{'|'.join(_OTHER_CALLS)})",
    # Error pages, JUnit and jconsole print no "at".
    bare=rf"\n[\t\x20]*+(?P<calls>{_BARE_CALL}(?>[\t\x20]++{_BARE_CALL})*+)",
    # As Arrays.toString(e.getStackTrace()) prints them.
    array=rf"\[{_BARE_CALL}(?>, {_BARE_CALL})++",
)
_PLAIN_FRAME = re.compile(
    r"at (?:(j(?:ava|dk)\.[a-z0-9.]++)(?:/|@[^/(]++/)|app//|)([^(]++)\(([^):]++):?([0-9]*+)[^\n]*+"
)
_BARE = pattern(_BARE_CALL)
_SLASHED_PACKAGE = re.compile(r"\w+(?:/\w+)*")  # JRockit and OpenJ9 print java/lang/Object.wait
_CALL = re.compile(rf"([^(]++)(?:{_DESCRIPTOR})?\(([^():]*+)(?::[\w.-]++@[^:]*+)?:? ?(\d{{0,9}}+)")

_QUALIFIED = r"(?!java\.lang\.Thread\.State)(?:[a-zA-Z_][\w$]{0,99}+\.){1,30}"
_FAMILIAR = r"(?=[\w$]{0,200}?(?:Exception|Error|Throwable|Failure|Fault))[A-Z][\w$]{0,200}+"
_TYPE_END = r"(?:[\t\x20]?:|[\t\x20]*+$|(?=\())"
_IN_THREAD = r'Exception in thread "(?P<thread>[^\n]{0,300}?)"'
_LEADING = pattern(
    rf"[\t\x20]*+(?P<announced>(?:{_IN_THREAD}|(?:Fatal|Non-fatal) Exception:) )?"
    r"(?P<type>(?(announced)[\w$.]++|"
    rf"(?:{_QUALIFIED}(?:{_FAMILIAR}|[A-Z][\w$]*+(?!\()|[a-z]\w*Exception"
    r"|[a-z]{1,3}(?:\$\w+)?(?=:\x20))|[A-Z]\w*(?:Exception|Error)(?=[:(]|$))))" + _TYPE_END
)
_EMBEDDED = pattern(
    rf"(?<![\w$.])(?:{_IN_THREAD} )?(?P<type>(?(thread)[\w$.]++|{_QUALIFIED}"
    r"(?=[\w$]{0,200}?(?:Exception|Error|Throwable|Failure)(?![a-zA-Z]))[A-Z][\w$]*+))"
    rf"(?:{_TYPE_END}|(?=[\t\x20]*+[(\[]|\x20\d)|(?(thread)|(?!)))"
)
_ANY_TYPE = pattern(rf"(?<![\w$.])(?P<type>{_QUALIFIED}[A-Z][\w$]*+)(?::\x20|[\t\x20]*+$)")
_BEFORE_LOGGER = pattern(rf"(?:{LEVEL}|\]):? \Z")
_LINK = kinds(
    circular=r"(?:Caused by|Suppressed): \[CIRCULAR REFERENCE:[^\n]*+",
    link=r"(?P<word>Caused [Bb]y|Suppressed|Wrapped by):? (?P<type>"
    rf"{_QUALIFIED}[\w$]++(?={_TYPE_END}| (?:Caused|\.\.\.))|(?:{_QUALIFIED})?{_FAMILIAR}"
    rf"|(?:[A-Z][\w$]*+(?=:|$)|(?<=:\x20))(?=[^\n]{{0,2000}}+\n++[\t\x20]++(?:\Z|\.\.\.\x20\d))):?",
    omitted=r"\.\.\.\s*+(?P<count>\d{1,9}) (?:more|common frames omitted)",
)
_PLAIN_HEADER = re.compile(
    r"(?:\n\t\.\.\. (?P<count>[0-9]{1,9}) more)?\n++(?P<cause>Caused by: )?"
    r"(?P<type>(?>[a-z0-9_]++\.)++[A-Z][a-zA-Z0-9_$]*+)(?:: (?P<message>[^\n]*+))?\n[\t ]++"
)
_THREAD = pattern(
    r'"(?P<quoted>[^"\n]{0,300})"'
    r"(?: (?:#\d|daemon|(?:os_)?prio=|[Tt]?[Ii]d=|-\x20Thread|virtual|[A-Z_]{7})|:?\s*+$)",
    r"Thread \d+ \((?P<numbered>[^\n]{0,300})\):",
    r"Thread \[(?P<debugged>[^\n]{0,300})\] \(",
    r"^Name: (?P<console>[^\n]{1,300})",
)
_CRASHED_THREAD = pattern(_IN_THREAD, r"FATAL EXCEPTION: (?P<android>[^\n]{1,300})")
# With these, `map` builds frames at a third of the cost of calling Frame(...).
_new = tuple.__new__
_FRAME_CLASS, _NONE = repeat(Frame), repeat(None)
_line_number = lru_cache(maxsize=1 << 14)(number)
_OUTERMOST = ("java.lang.Thread.run", ".main")
_REFLECTION = pattern(r"at \S{0,200}?\.reflect\.")  # Launchers call a `main` by it.


def _less_origin(frame: Frame) -> Frame:
    """A frame without the `loader/module@version/` that may stand before its name or its file."""
    name, file = frame.function or "", frame.file or ""
    origin, _, function = name.rpartition("/")
    if function[:1].isdigit():  # The address of a hidden class, as in Cart$$Lambda$1/0x0800.run
        origin, _, hidden = origin.rpartition("/")
        function = f"{hidden}/{function}"
    elif function[:1].isupper() and _SLASHED_PACKAGE.fullmatch(origin):
        origin, function = "", name.replace("/", ".")
    if "/" in file and ("@" in file or file.startswith(("java.", "jdk."))):
        origin, _, file = file.rpartition("/")
    module = origin.rpartition("/")[2].partition("@")[0]
    return _new(Frame, (function or None, module or frame.module, file or None, frame.line, None))


def _call(call: str) -> Frame:
    name, file, line = _CALL.findall(one_line(call))[0]
    return _less_origin(Frame(name.rstrip(), None, file, number(line)))


def _frames(mark: Mark) -> Iterable[Frame]:
    if mark.lastgroup in ("bare", "array"):
        return map(_call, _BARE.findall(mark[0]))
    if mark.lastgroup == "frame":
        return [_call(mark["call"])]
    parts = _PLAIN_FRAME.split(mark[0])
    modules, names, files, lines = parts[1::5], parts[2::5], parts[3::5], map(_line_number, parts[4::5])
    frames = map(_new, _FRAME_CLASS, zip(names, modules, files, lines, _NONE, strict=False))
    if "/" in "".join(names) or "/" in "".join(files):
        return [_less_origin(frame) if "/" in f"{frame[0]}{frame[2]}" else frame for frame in frames]
    return frames


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.traces: list[Found] = []
        self.chains: list[tuple[int, list[Draft]]] = []
        """The open trace's chain, then those of the suppressed exceptions in it, each with its indent."""
        self.draft = Draft()
        self.awaits_message = False

    def read_gap(self, start: int, end: int, *, before_frames: bool) -> None:
        plain = before_frames and _PLAIN_HEADER.fullmatch(self.text, start, end)
        if plain and "Caused by" not in (plain["message"] or ""):
            self._read_plain(plain)
            return
        for link in _LINK.finditer(self.text, start, end):
            if link.lastgroup == "link":
                self._lead_up(start, link.start())
                self._link(link)
            elif link.lastgroup == "circular":
                self._close_message(message_in(self.text, start, link.start()))
            elif self.chains and is_near(self.text, start, link.start(), self._patience()):
                self._close_message(message_in(self.text, start, link.start()))
                self.draft.omitted = int(link["count"])
                self.traces[-1].end = link.end()
            else:
                self._close_message(self._first_line(start, link.start()))
                self.chains = []
                continue
            start = link.end()
        if not before_frames:
            self._close_message(self._first_line(start, end))
            return
        had_lines = self.text[start:end].strip()
        self._lead_up(start, end)
        frames = self.draft.frames
        is_over = had_lines and frames and (frames[-1].function or "").endswith(_OUTERMOST)
        is_over = is_over and not _REFLECTION.match(self.text, end)
        if not self.chains or self.draft.omitted or is_over:
            self._open(Draft(), end)

    def _read_plain(self, header: Mark) -> None:
        """The usual gap, which needs no search: a header of one line, directly above its frames."""
        if header["count"] and self.chains:
            self.draft.omitted, self.traces[-1].end = int(header["count"]), header.end("count")
        draft = Draft(header["type"], (header["message"] or "").strip())
        if header["cause"] and self.chains:
            del self.chains[1:]
            self.chains[0][1].append(draft)
            self.draft = draft
        else:
            self._open(draft, header.start("type"))

    def _patience(self) -> int:
        return MESSAGE_LINES if self.awaits_message else 4

    def _first_line(self, start: int, end: int) -> str:
        return "" if self.text.startswith("\n", start) else rest_of_line(self.text, start, end)

    def _close_message(self, message: str) -> None:
        if self.awaits_message:
            self.draft.message, self.awaits_message = message, False

    def _lead_up(self, start: int, end: int) -> None:
        """Read the text before frames or a cause: a message, a new header, or stray lines."""
        text = self.text
        header = find_header(text, start, end, _LEADING, _EMBEDDED)
        near = header is None and is_near(text, start, end, self._patience())
        if self.awaits_message and (near or (header and not self._stands_apart(start, header))):
            self._close_message(message_in(text, start, end))
            return
        self._close_message(self._first_line(start, end))
        above = header.start if header else start
        thread = None
        if not header or indent_at(text, above) is None:
            thread = last_match(_THREAD, text, above, end)
        if thread and not (header and is_near(text, above, thread.start(), 1)):
            self._open(Draft(), thread.start(), thread[thread.lastgroup or 0])
        elif header := header or self._unfamiliar_header(start, end, near=near):
            crashed = last_match(_CRASHED_THREAD, text, max(start, header.start - 400), header.start)
            draft = Draft(header.type, header.message)
            if crashed and is_near(text, crashed.end(), header.start, 2):
                self._open(draft, crashed.start(), crashed[crashed.lastgroup or 0].strip())
            else:
                self._open(draft, header.start)
        elif not near or (self.draft.frames and has_prose(text, start, end)):
            self.chains = []

    def _unfamiliar_header(self, start: int, end: int, *, near: bool) -> Header | None:
        """A type that is not named like an exception, after other words on the line above its frames."""
        offset, line = next(lines_above(self.text, start, end), (end, ""))
        if self.chains and near and not RECORD.match(line):
            return None
        for match in _ANY_TYPE.finditer(self.text, offset, offset + len(line)):
            if not _BEFORE_LOGGER.search(self.text, max(offset, match.start() - 20), match.start()):
                return Header(match["type"], message_in(self.text, match.end(), end), match.start())
        return None

    def _stands_apart(self, start: int, header: Header) -> bool:
        """Whether a header after a cause without frames starts a trace, or is part of its message."""
        lines = self.text[start : header.start].split("\n")[1:]
        return any(RECORD.match(line) or "Exception in thread" in line for line in lines) or any(
            not line.strip() for line in lines[:-1]
        )

    def _open(self, draft: Draft, start: int, thread: str | None = None) -> None:
        self.draft = draft
        self.traces.append(Found([draft], start, start, thread))
        self.chains = [(indent_at(self.text, start) or 0, self.traces[-1].chain)]

    def _link(self, link: Mark) -> None:
        draft = Draft(link["type"] or None)
        indent = indent_at(self.text, link.start()) or 0
        chains = self.chains
        if not chains:
            self._open(draft, link.start())
        elif link["word"] == "Suppressed":
            indent = max(indent, chains[0][0] + 1)
            while chains[-1][0] >= indent:
                chains.pop()
            chains[-1][1][-1].suppressed.append(chain := [draft])
            chains.append((indent, chain))
        else:
            while len(chains) > 1 and chains[-1][0] > indent:
                chains.pop()
            add_to_chain(chains[-1][1], draft, outermost=link["word"].startswith("Wrapped"))
        self.draft, self.awaits_message = draft, True
        self.traces[-1].end = link.end()


def _read(text: str, marks: list[Mark]) -> Iterator[Found]:
    reader = _Reader(text)
    end = 0
    for mark in marks:
        start = mark.start("calls") if mark.lastgroup == "bare" else mark.start()
        if not end or reader.draft.omitted or text[end:start].strip():
            reader.read_gap(end, start, before_frames=True)
        reader.draft.frames += _frames(mark)
        reader.traces[-1].end = end = mark.end()
    reader.read_gap(end, len(text), before_frames=False)
    for found in reader.traces:
        first = found.chain[0]
        # One frame in the middle of a sentence is a mention, not a trace.
        is_more = first.type or found.thread or len(first.frames) > 1
        if is_more or indent_at(text, found.start) is not None or text.startswith("\n", found.end):
            yield found


LANGUAGE = Language(
    "java",
    (
        "\tat ",
        "  at ",
        ".java",
        ".kt:",
        ".scala:",
        ") at ",
        "\nat ",
        "Exception",
        "(Unknown",
        "(Native",
        "(SourceFile",
    ),
    _MARKS,
    _read,
)
