"""Text to traces."""

import re
from typing import NamedTuple

from samecrash.model import Frame, Thrown, Trace

HINTS: tuple[bytes, ...] = (b"\tat ", b"  at ", b".java:", b'File "', b"#0 ")

_JAVA = re.compile(r"\bat (?:\S+/)?([\w$.<>]+)\(([^():]*)(?::(\d{1,9}))?\)")
_JAVA_HEADER = re.compile(r"(Caused by: )?\b((?:\w+\.)+[A-Z][\w$]*)(?:: (.*)|\s*$)")
_PYTHON = re.compile(r'File "([^"]+)", line (\d{1,9}), in (\S+)')
_GDB = re.compile(r"#(\d+) +(?:0x\w+ in )?(.+?) ?\(")


class Located(NamedTuple):
    """A trace and the lines `text.split("\\n")[start:stop]` that it came from."""

    trace: Trace
    start: int
    stop: int


def parse(text: str) -> list[Trace]:
    """Every stack trace in `text`, in order."""
    return [found.trace for found in locate(text)]


def locate(text: str) -> list[Located]:
    """Every stack trace in `text` with its lines."""
    lines = text.split("\n")
    found: list[Located] = []
    index = 0
    while index < len(lines):
        start = index
        frames = []
        while index < len(lines) and (match := _JAVA.search(lines[index])):
            frames.append(Frame(match[1], None, match[2], int(match[3]) if match[3] else None))
            index += 1
        if frames:
            header = _JAVA_HEADER.search(lines[start - 1]) if start else None
            thrown = Thrown(header and header[2], header and header[3], tuple(frames))
            if header and header[1] and found:
                outer = found.pop()
                found.append(Located(Trace("java", (*outer.trace.exceptions, thrown)), outer.start, index))
            else:
                found.append(Located(Trace("java", (thrown,)), start - bool(header), index))
        elif _PYTHON.search(lines[index]):
            while (index < len(lines) and lines[index].startswith(" ")) or index == start:
                if match := _PYTHON.search(lines[index]):
                    frames.append(Frame(match[3], None, match[1], int(match[2])))
                index += 1
            kind, _, message = "".join(lines[index : index + 1]).partition(": ")
            thrown = Thrown(kind or None, message or None, tuple(frames[::-1]))
            found.append(Located(Trace("python", (thrown,)), max(start - 1, 0), index + 1))
        elif lines[index].startswith("#0 "):
            while index < len(lines) and (index == start or not lines[index].startswith("#0 ")):
                if match := _GDB.match(lines[index]):
                    frames.append(Frame(None if match[2] == "??" else match[2]))
                index += 1
            if frames:
                found.append(Located(Trace("native", (Thrown(frames=tuple(frames)),)), start, index))
        else:
            index += 1
    return found
