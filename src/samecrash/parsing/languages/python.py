"""Python: tracebacks with chains and groups, faulthandler, IPython and pytest."""

import re
from collections.abc import Iterator
from itertools import islice

from samecrash.model import Frame
from samecrash.parsing.gaps import (
    MESSAGE_LINES,
    RECORD,
    indent_at,
    is_near,
    last_match,
    lines_below,
    rest_of_line,
)
from samecrash.parsing.language import Draft, Found, Language, Mark, kinds, number, one_line, pattern, word

_FUNCTION = r"(?:<[\w\x20]{1,80}>|[\w.]++(?><\w++>[\w.]*+)*+)"
_TEMPLATE = r"top-level\x20template\x20code|block\x20['\"]\w++['\"]"
_SCRIPT = r"(?<!\S)(?:[A-Z]:)?[^\s:]{1,400}\.py"
_MARKS = kinds(
    start=r"(?:Exception Group )?(?:Traceback|Stack) \((?:most recent call|innermost) last\):?",
    frame=rf'{word("File")} "(?P<file>[^"\n]{{1,1000}}+(?:\n[^"\n]{{1,200}}+)?)"'
    rf"(?:, line (?P<line>\d{{1,9}}|\?+|None|-1)|(?= in ))(?:,? in (?P<function>{_TEMPLATE}|{_FUNCTION}))?",
    chained=r"(?:During handling of the above exception, another exception occurred"
    r"|The above exception was the direct cause of the following exception):",
    member=r"\+(?P<first>-\+)?-{16} (?P<position>\d{1,9}|\.\.\.) -{16}",
    last_member=r"\+-{36}",
    thread=r"(?:(?P<current>Current thread)|Thread|Stack)(?: (?P<id>0x[0-9a-f]++)(?: \[[^\]\n]{0,99}\])?)?"
    r" \(most recent call first\):",
    cell=rf"(?:Cell|Input) (?P<cell_name>In\s?\[\d++\]), (?:line (?P<cell_line>\d{{1,9}}))?"
    rf"(?:(?:, )?in (?P<cell_function><cell line: \d+>|{_FUNCTION}))?",
    ipython=r"File (?P<ipython_file>(?:[A-Z]:)?[^\n:\"]{1,400}+):(?P<ipython_line>\d{1,9})"
    rf"(?:, in (?P<ipython_function>{_FUNCTION})|(?=\s++(?:-+> )?\d+\s))",
    old_ipython=rf"(?P<old_file>{_SCRIPT}c?|<ipython-input-[\w-]++>) in "
    rf"(?P<old_function>{_FUNCTION})(?=\(|$)",
    pytest=rf"(?P<test_file>{_SCRIPT}):(?P<test_line>\d{{1,9}}):"
    rf"(?: in (?P<test_function>{_FUNCTION})|\x20(?P<raised>[A-Z]\w*+)"
    r"(?=\x20*+$|\x20[_=-]{3})|(?=\x20*+$| _\x20_))",
    rich=rf"│ (?P<rich_file>{_SCRIPT}):(?P<rich_line>\d{{1,9}}) in (?P<rich_function>{_FUNCTION})",
    test=r"(?<!\S)_{3,200}+\x20(?!_)[^\n]{1,300}?\x20_{3,}+",
)
_FRAME_GROUPS = {
    "frame": ("function", "file", "line"),
    "cell": ("cell_function", "cell_name", "cell_line"),
    "ipython": ("ipython_function", "ipython_file", "ipython_line"),
    "rich": ("rich_function", "rich_file", "rich_line"),
    "pytest": ("test_function", "test_file", "test_line"),
}

_TYPE = r"(?P<type>[A-Za-z_](?>\w|\.(?:<locals>\.)?(?=\w)){0,300}+)"
_RAISED = pattern(rf"(?P<gutter>[\s|]*+)(?P<pytest>E\s++)?{_TYPE}(?::(?!\S)|\s*+$)")
_RAISED_IN_LINE = pattern(rf"(?<![\w.])(?<!raise\s)(?<!except\s){_TYPE}(?::(?!\S)|\s*+$)")
_FAMILIAR = re.compile(
    r"(?:[Ee]rror|Exception|Warning|Interrupt|Exit|Iteration|Group|[Tt]imeout|NotFound|DoesNotExist)$"
)
_CLASS = re.compile(r"(?:^|\.)_?[A-Z][A-Z0-9]*[a-z]\w*$")
_ASSERTION = pattern(r"(?<!\S)E\x20{2,}(?=assert\x20)")
_DEFINITION = pattern(r"\bdef (\w+)\(")
_FATAL = pattern(
    r"(?:Fatal Python error|Windows fatal exception): ([^\n]+?)(?=$| (?:Current t|T)hread\x200x)"
)
_THREAD = pattern(r"Exception in thread ([^\n]{1,300}):\s*+\Z")
_RAISED_ABOVE = pattern(r"\[ERROR\] (?P<type>[\w.]+(?:Error|Exception)): (?P<message>.*+) \Z")  # AWS Lambda
_GROUP_SIZE = re.compile(r"\((\d{1,9}) sub-exceptions?\)")


def _definition(text: str, mark: Mark, previous_end: int) -> Mark | None:
    """Pytest's long form prints a function's source above its place. Later definitions are nested in it."""
    is_long_form = mark.lastgroup == "pytest" and not mark["test_function"]
    return _DEFINITION.search(text, previous_end, mark.start()) if is_long_form else None


def _start(text: str, mark: Mark, previous_end: int) -> int:
    return (_definition(text, mark, previous_end) or mark).start()


def _frame(text: str, mark: Mark, previous_end: int) -> Frame:
    if mark.lastgroup == "old_ipython":
        return Frame(mark["old_function"], None, mark["old_file"])
    function, file, line = mark.group(*_FRAME_GROUPS[mark.lastgroup or ""])
    if definition := _definition(text, mark, previous_end):
        function = definition[1]
    return Frame(function, None, one_line(file), number(line if line and line.isdecimal() else None))


def _raised(text: str, start: int, end: int, frame_indent: int | None, *, surely: bool) -> Mark | None:
    """The `Type: message` below a frame and its source. `surely`: no frame follows, so expect one."""
    unboxed = (pair for pair in lines_below(text, start, end) if not pair[1].lstrip().startswith("│"))
    lines = list(islice(unboxed, MESSAGE_LINES))
    plausible = None
    for offset, line in lines:
        match = _RAISED.match(text, offset, offset + len(line))
        if not match or RECORD.match(line) or text[offset - 1] != "\n":
            continue
        outdented = frame_indent is not None and len(match["gutter"].expandtabs()) < frame_indent
        if frame_indent and not outdented and "|" not in line:
            continue
        has_message, is_dotted = match[0].endswith(":"), "." in match["type"]
        if _FAMILIAR.search(match["type"]) or match["pytest"]:
            return plausible if plausible and plausible[0].endswith(":") else match
        if (
            surely
            and outdented
            and (is_dotted or (has_message and not plausible and _CLASS.search(match["type"])))
        ):
            return match
        if surely and not plausible and _CLASS.search(match["type"]):
            plausible = match
    if plausible or not surely:
        return plausible
    # The line breaks are lost, or the line has a prefix of its own.
    matches = [m for at, line in lines[:8] for m in _RAISED_IN_LINE.finditer(text, at, at + len(line))]
    on_frame_line = (m for m in matches if frame_indent is None and _CLASS.search(m["type"]))
    return next((m for m in matches if _FAMILIAR.search(m["type"])), None) or next(on_frame_line, None)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.traces: list[Found] = []
        self.chain: list[Draft] = []
        """Innermost first, as printed. So are the frames, until `finish` turns them."""
        self.chains: list[list[Draft]] = []
        self.groups: list[tuple[list[Draft], Draft]] = []
        """The open exception groups, each with the chain that it is part of."""
        self.draft: Draft | None = None
        """The exception that takes frames."""
        self.linked = False
        """Whether the next exception belongs to `chain`."""

    def _new_chain(self) -> None:
        self.chain = []
        self.chains.append(self.chain)

    def begin(self, start: int) -> Draft:
        if not self.linked:
            self.groups = []
            self._new_chain()
            thread = _THREAD.search(self.text, max(start - 350, 0), start)
            self.traces.append(
                Found(self.chain, thread.start() if thread else start, start, thread and thread[1])
            )
        self.draft, self.linked = Draft(), False
        self.chain.append(self.draft)
        return self.draft

    def name(self, raised: Mark, end: int) -> None:
        """Close the open exception with its last line."""
        draft = self.draft or self.begin(raised.start("type"))
        draft.type = raised["type"]
        draft.message = rest_of_line(self.text, raised.end(), end) if raised[0].endswith(":") else None
        self.traces[-1].end = raised.end()
        self.draft = None

    def member(self, mark: Mark) -> None:
        if mark["first"] and self.chain:
            self.groups.append((self.chain, self.chain[-1]))
        if self.groups:
            self._new_chain()
            self.linked, self.draft = True, None
            self.groups[-1][1].members.append(self.chain)

    def end_group(self, mark: Mark) -> None:
        # One line closes a group and all the groups whose last member it is.
        while self.groups:
            self.chain, _ = self.groups.pop()
            self.traces[-1].end = mark.end()
            outer = self.groups[-1][1] if self.groups else Draft()
            size = _GROUP_SIZE.search(outer.message or "")
            if not size or len(outer.members) < int(size[1]):
                break
        self.draft, self.linked = None, False

    def finish(self) -> list[Found]:
        for chain in self.chains:
            chain.reverse()
            for draft in chain:
                draft.frames.reverse()
                draft.members = [member for member in draft.members if member]
        return self.traces


def _tracebacks(text: str, marks: list[Mark]) -> list[Found]:
    reader = _Reader(text)
    previous_end = 0
    for mark, following in zip(marks, [*marks[1:], None], strict=True):
        kind, end = mark.lastgroup, following.start() if following else len(text)
        next_kind = following and following.lastgroup
        if kind == "start":
            draft = reader.begin(mark.start())
            if above := _RAISED_ABOVE.search(text, max(previous_end, mark.start() - 2000), mark.start()):
                draft.type, draft.message = above.group("type", "message")
                reader.traces[-1].start = min(reader.traces[-1].start, above.start())
        elif kind == "test":
            reader.draft, reader.linked = None, False
        elif kind == "last_member":
            reader.end_group(mark)
        elif kind in ("member", "chained"):
            if kind == "member":
                reader.member(mark)
            else:
                reader.draft = None
                reader.linked = bool(reader.traces) and is_near(
                    text, previous_end, mark.start(), MESSAGE_LINES
                )
            # An exception that was never raised has no traceback.
            if reader.linked and next_kind in (None, "member", "last_member", "chained"):
                if raised := _raised(text, mark.end(), end, None, surely=True):
                    reader.name(raised, end)
                reader.linked = False
        else:
            is_long_form = kind == "pytest" and not mark["test_function"]
            is_last = next_kind not in (*_FRAME_GROUPS, "old_ipython")
            if (
                reader.draft
                or mark.lastgroup != "pytest"
                or not is_last
                or mark["test_function"]
                or mark["raised"]
            ):
                draft = reader.draft or reader.begin(_start(text, mark, previous_end))
                draft.frames.append(_frame(text, mark, previous_end))
                reader.traces[-1].end = mark.end()
                if not is_long_form:
                    _close(reader, mark, end, is_last=is_last)
                elif mark["raised"]:
                    _close_long_form(reader, draft, mark, previous_end)
        previous_end = mark.end()
    return reader.finish()


def _close(reader: _Reader, mark: Mark, end: int, *, is_last: bool) -> None:
    """Name the exception if `mark` is its innermost frame."""
    text = reader.text
    failed = _ASSERTION.search(text, mark.end(), end) if mark.lastgroup == "pytest" else None
    if failed and reader.draft and not _raised(text, mark.end(), failed.start(), 0, surely=False):
        reader.draft.type, reader.draft.message = "AssertionError", rest_of_line(text, failed.end(), end)
        reader.traces[-1].end, reader.draft = failed.end(), None
        return
    indent = indent_at(text, mark.start())
    if raised := _raised(text, mark.end(), end, indent, surely=is_last):
        reader.name(raised, end)
    elif not is_near(text, mark.end(), end, MESSAGE_LINES):
        reader.draft = None


def _close_long_form(reader: _Reader, draft: Draft, mark: Mark, previous_end: int) -> None:
    """Pytest's long form prints the message above the last place, and the bare type after it."""
    text = reader.text
    draft.type = mark["raised"]
    for offset, line in lines_below(text, previous_end, mark.start()):
        if line.lstrip().startswith("E  "):
            raised = _RAISED.match(text, offset, offset + len(line))
            draft.type = raised["type"] if raised else draft.type
            draft.message = (text[raised.end() : offset + len(line)] if raised else line.lstrip()[1:]).strip()
            break
    reader.draft = None


def _dump(text: str, marks: list[Mark], previous_end: int) -> Iterator[Found]:
    """Faulthandler's threads: the crashing one after a fatal error, and otherwise all."""
    fatal = last_match(_FATAL, text, previous_end, marks[0].start())
    threads: list[Found] = []
    crashed = 0
    for mark in marks:
        if mark.lastgroup == "thread":
            crashed = len(threads) if mark["current"] else crashed
            threads.append(Found([Draft(None, fatal and fatal[1])], mark.start(), mark.end(), mark["id"]))
        else:
            threads[-1].chain[0].frames.append(_frame(text, mark, 0))
            threads[-1].end = mark.end()
    if fatal:
        yield Found(threads[crashed].chain, fatal.start(), marks[-1].end(), threads[crashed].thread)
    else:
        yield from threads


def _read(text: str, marks: list[Mark]) -> Iterator[Found]:
    others: list[Mark] = []
    dump: list[Mark] = []
    end = dump_after = 0
    for mark in marks:
        goes_on = mark.lastgroup in ("thread", "frame") and bool(dump) and is_near(text, end, mark.start())
        if dump and (not goes_on or _FATAL.search(text, end, mark.start())):
            yield from _dump(text, dump, dump_after)
            dump = []
        if not dump:
            dump_after = end
        (dump if dump or mark.lastgroup == "thread" else others).append(mark)
        end = mark.end()
    if dump:
        yield from _dump(text, dump, dump_after)
    for found in _tracebacks(text, others) if others else ():
        first = found.chain[0]
        if first.type or len(first.frames) > 1 or text.startswith("Traceback", found.start):
            yield found


LANGUAGE = Language("python", ("Traceback", '", line', ".py:", "most recent call"), _MARKS, _read)
