"""Native code: gdb, lldb, the sanitizers and Android tombstones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from samecrash.model import Frame
from samecrash.parsing.gaps import is_near, last_match
from samecrash.parsing.language import Draft, Found, Language, Mark, kinds, number, one_line, pattern

_NUMBER = r"#(?<![\w#)]#)"
# A C++ name may be wrapped only where it has a space.
_NAME = (
    r"(?:[^\n#]|#(?=\d++\})|(?:(?<=[,>*&\x20])|(?<=const)"
    r"|(?<=nymous)|(?<=signed))\n++|\n++(?=const|>)){1,4000}?"
)
_ARGUMENTS = r"\s{1,40}+\((?=\s*+(?:\)(?![>,:(]|\x20const\b)|[\w@.#]++=|\.\.\.|<error))"
_NO_ADDRESS = (
    r"operator|\(anonymous|[\w*?~](?:\S{0,600}?(?:::|<)|\S*+ (?:\(|<null>|\S{0,600}?(?:::|<)|\S++ \(\S+\+0x))"
)
_OBJECT = r"\((?P<object>[^\n()]{1,400}?)(?::\w+)?\+0x[0-9a-f]++\)"
_MARKS = kinds(
    lldb=r"frame #(?P<lldb_position>\d{1,9}): 0x[0-9a-f]++(?:\x20(?P<image>[^\n`#]{1,200})`"
    r"(?P<symbol>(?:[^\n#]|#(?=\d++\})){1,4000}?)(?: \+ \d++"
    r"| at (?P<lldb_file>[^\s:]++):(?P<lldb_line>\d{1,9})\S*|$|(?= frame #)))?",
    tombstone=rf"{_NUMBER}(?P<pc_position>\d{{2,9}}) pc [0-9a-f]++ (?P<library>\S++)"
    r"(?> \((?:deleted|offset \w++)\))*+"
    r"(?: \((?!BuildId)(?P<pc_symbol>[\w.]++(?=\))|[^\n#]{1,4000}?(?=\+\d++\)))(?:\+\d++)?\))?",
    systemd=rf"{_NUMBER}(?P<core_position>\d{{1,9}}) 0x[0-9a-f]++ (?P<core_symbol>\S++)"
    r" \((?P<core_object>\S++) \+ 0x[0-9a-f]++\)",
    frame=rf"{_NUMBER}(?P<position>\d{{1,9}}) "
    r"(?:(?P<special><(?:signal handler called|function called from gdb)>)"
    rf"|(?:(?P<address>0x[0-9a-f]++) (?:in |(?=\())|(?={_NO_ADDRESS}))"
    rf"(?:(?=\([^\s)]++\)(?!::)|\(<unknown)|(?P<function>{_NAME}))"
    rf"(?:(?P<gdb>{_ARGUMENTS})"
    r"|\s{1,40}+(?P<file>(?:/[^\n:()#]{1,400}+|(?:[A-Z]:)?[^\s:()]{1,400}+)"
    r"(?<=[^\d])):(?P<line>\d{1,9})(?::\d++)?(?: \(\S+\+0x\w++\))?"
    rf"|(?: <null>)?\s{{0,40}}+(?:{_OBJECT}|\(<unknown module>\))"
    r"|(?(address)(?<![,:<(])(?<!nymous)(?!\n++(?:const|>))"
    r"(?:\x20(?P<bare_file>[./]\S++))?\x20{0,9}$|(?!))))",
)
_GDB_PLACE = pattern(r"\) (?:at (?P<file>\S+):(?P<line>\d{1,9})|from (?P<library>\S+))(?!\S)")
_QUALIFIERS = re.compile(r"(?: const| volatile| &&?| \[clone [^\]]*\]| \[inlined\]){1,9}$")
_BRACKET = re.compile(r"[()]")

_THREAD = pattern(
    r"\bThread (\d+) \((?:Thread|LWP|process)",
    r"\bthread #(\d+)",
    r"\btid: (\d+), name:",
    r"Stack trace of thread (\d+):",
)
_CRASHED = pattern(r'Thread (\d+)(?: "[^"\n]*")? received signal|Current thread is (\d+)|\* thread #(\d+)')
_SIGNAL = pattern(
    r"(?:received|terminated with) signal (?!SIGINT|SIGSTOP|SIGTSTP)(?P<gdb>\w+, [\w\x20/-]+)",
    r"stop reason = (?!signal SIGSTOP|breakpoint)(?P<lldb>[^\n#]{1,200}?)(?=$| (?:\* )?frame)",
    r"\bsignal \d+ \((?P<android>SIG\w+)\)",
    r"of user \d+ (?P<systemd>dumped core)",
)
_SANITIZER = pattern(
    r"(?:ERROR|WARNING): (?P<report>\w+Sanitizer: (?:[A-Za-z-]++\x20?){1,6}?)(?=\bon\x20|[(:0]|$)",
    r"runtime error: (?P<undefined>[^\n]+)",
    r"(?P<leak>(?:Direct|Indirect) leak) of",
)
_ASIDE = pattern(
    r"((?:freed|previously allocated|allocated|created) by|Previous (?:atomic )?(?:write|read)"
    r"|is located in stack|Location is|Uninitialized value was|acquired here)"
)
_TERMINATE = pattern(
    r"terminate called after throwing an instance of '(?P<type>[^\n']+)'(?: what\(\): (?P<what>[^\n]+))?"
)
_DYING = {"<signal handler called>", "abort", "__GI_abort", "raise", "__GI_raise"}


@dataclass(slots=True)
class _Stack:
    lead: int
    """Where the text above it starts."""
    start: int
    end: int
    frames: list[Frame]
    is_certain: bool = False
    thread: str | None = None


def _function(printed: str | None) -> str | None:
    """A symbol without its parameter list."""
    name = _QUALIFIERS.sub("", one_line(printed or "")).removeprefix("*")
    if name.endswith(")") and not name.endswith("operator()"):
        depth = 0
        for bracket in reversed(list(_BRACKET.finditer(name))):
            depth += 1 if bracket[0] == ")" else -1
            if depth == 0:
                name = name[: bracket.start()].rstrip()
                break
    return None if name in ("", "??", "<null>", "<unknown>", "n/a") else name


def _frame(text: str, mark: Mark, end: int) -> tuple[Frame, int]:
    """A frame and where it ends."""
    if mark.lastgroup == "lldb":
        name = _function(mark["symbol"])
        return Frame(name, mark["image"], mark["lldb_file"], number(mark["lldb_line"])), mark.end()
    if mark.lastgroup == "tombstone":
        return Frame(_function(mark["pc_symbol"]), mark["library"]), mark.end()
    if mark.lastgroup == "systemd":
        return Frame(_function(mark["core_symbol"]), mark["core_object"]), mark.end()
    name = _function(mark["special"] or mark["function"])
    if mark["gdb"] and (place := _GDB_PLACE.search(text, mark.end(), end)):
        return Frame(name, place["library"], place["file"], number(place["line"])), place.end()
    return Frame(name, mark["object"], mark["file"] or mark["bare_file"], number(mark["line"])), mark.end()


def _stacks(text: str, marks: list[Mark]) -> list[_Stack]:
    stacks: list[_Stack] = []
    previous = end = 0
    for mark, following in zip(marks, [*marks[1:], None], strict=True):
        position = int(
            mark["position"] or mark["lldb_position"] or mark["pc_position"] or mark["core_position"]
        )
        goes_on = position == previous + 1 or (position > previous and is_near(text, end, mark.start(), 200))
        if not stacks or not goes_on:
            thread = last_match(_THREAD, text, end, mark.start())
            stacks.append(_Stack(end, mark.start(), end, [], thread=thread and thread[thread.lastindex or 0]))
        stack = stacks[-1]
        frame, stack.end = _frame(text, mark, following.start() if following else len(text))
        stack.frames.append(frame)
        stack.is_certain |= bool(mark["address"] or frame.module or frame.file)
        previous, end = position, stack.end
    return [stack for stack in stacks if stack.is_certain]


def _sessions(text: str, stacks: list[_Stack]) -> Iterator[list[_Stack]]:
    """The stacks that one stop of a program printed."""
    session: list[_Stack] = []
    threads: set[str | None] = set()
    for stack in stacks:
        lead = text[stack.lead : stack.start]
        if session:
            is_aside = _ASIDE.search(lead)
            is_thread = stack.thread and stack.thread not in threads
            # Opening a core file prints frame 0, and `bt full` after `bt` prints all again.
            is_repeat = session[-1].frames == stack.frames[: len(session[-1].frames)] and (
                len(session[-1].frames) == 1 or "(gdb)" in lead
            )
            if _SIGNAL.search(lead) or _SANITIZER.search(lead) or not (is_aside or is_thread or is_repeat):
                yield session
                session, threads = [], set()
            elif is_repeat and not (is_thread or is_aside):
                session[-1].frames, session[-1].end = stack.frames, stack.end
                continue
        session.append(stack)
        threads.add(stack.thread)
    if session:
        yield session


def _crashed(text: str, session: list[_Stack]) -> _Stack:
    first = session[0]
    named = [match[match.lastindex or 0] for match in _CRASHED.finditer(text, first.lead, first.start)]

    def likelihood(stack: _Stack) -> tuple[bool, ...]:
        return (
            stack.thread in named[-1:],
            not first.thread and stack.frames[: len(first.frames)] == first.frames and bool(stack.thread),
            not stack.thread,
            any(frame.function in _DYING for frame in stack.frames),
            stack.thread == "1",
        )

    return max(session, key=likelihood)


def _read(text: str, marks: list[Mark]) -> Iterator[Found]:
    for session in _sessions(text, _stacks(text, marks)):
        first, end = session[0], session[-1].end
        signal = last_match(_SIGNAL, text, first.lead, first.start)
        report = None if signal else last_match(_SANITIZER, text, first.lead, first.start)
        opening = signal or report
        if not opening and first.thread and not any(f.function in _DYING for s in session for f in s.frames):
            for stack in session:
                heading = last_match(_THREAD, text, stack.lead, stack.start)
                start = heading.start() if heading else stack.start
                yield Found([Draft(frames=stack.frames)], start, stack.end, stack.thread)
            continue
        stack = first if report else _crashed(text, session)
        draft = Draft(None, opening and one_line(opening[opening.lastgroup or 0]), stack.frames)
        start = opening.start() if opening else first.start
        for other in session[1:]:
            if aside := _ASIDE.search(text, other.lead, other.start):
                draft.suppressed.append([Draft(None, one_line(aside[1]), other.frames)])
        if thrown := _TERMINATE.search(text, max(first.lead, start - 2000), start):
            draft.type, draft.message, start = thrown["type"], thrown["what"], thrown.start()
        yield Found([draft], start, end, stack.thread)


LANGUAGE = Language(
    "native", ("#0 ", "#1 ", " in ?? ", "  0x", "#00 pc", "frame #", "Sanitizer"), _MARKS, _read
)
