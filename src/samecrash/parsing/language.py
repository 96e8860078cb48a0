"""What a language is to the parser."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from samecrash.config import LIMITS
from samecrash.errors import LimitError
from samecrash.model import Frame

Mark = re.Match[str]
"""A frame, or another unmistakable piece of a trace. `lastgroup` names its kind."""


@dataclass(slots=True)
class Draft:
    """An exception that is still being read."""

    type: str | None = None
    message: str | None = None
    frames: list[Frame] = field(default_factory=list)
    omitted: int = 0
    suppressed: list[list["Draft"]] = field(default_factory=list)
    members: list[list["Draft"]] = field(default_factory=list)


@dataclass(slots=True)
class Found:
    """A cause chain, outermost first, and the offsets of its text. One with no frames is dropped."""

    chain: list[Draft]
    start: int
    end: int
    thread: str | None = None


def check_depth(chain: list[Draft]) -> None:
    if len(chain) > LIMITS.chain_depth:
        raise LimitError(f"A cause chain may have {LIMITS.chain_depth:,} exceptions; this has more.")


def add_to_chain(chain: list[Draft], draft: Draft, *, outermost: bool) -> None:
    chain.insert(0 if outermost else len(chain), draft)
    check_depth(chain)


class Language(NamedTuple):
    name: str
    hints: tuple[str, ...]
    """Literals, of which any trace holds one. Text without them is not searched for marks."""
    marks: re.Pattern[str]
    read: Callable[[str, list[Mark]], Iterator[Found]]
    """Builds traces from the marks, and from the text between them."""


def pattern(*alternatives: str) -> re.Pattern[str]:
    r"""Compile with each space standing for any white space; `\x20` is a plain space.

    So one pattern reads a line as printed, wrapped at a word, or run together with its neighbours.
    To keep parsing linear, a repeat must be bounded or stop where the next match could start.
    Repeat a group possessively as `(?>...)*+`: with `(?:...)*+`, Python before 3.11.5 loses its place.
    """
    return re.compile("|".join(alternatives).replace(" ", r"\s++"), re.MULTILINE)


def kinds(**alternatives: str) -> re.Pattern[str]:
    """A `pattern` whose matches have the keyword of their alternative as `lastgroup`."""
    # The group comes last so that `re` still skips ahead to the alternatives' first letters.
    return pattern(*(f"{source}(?P<{kind}>)" for kind, source in alternatives.items()))


def word(literal: str) -> str:
    """A pattern for `literal` at the start of a word. Faster to search for than a leading `\\b`."""
    return rf"{literal}(?<![\w.$/-]{literal})"


def number(digits: str | None) -> int | None:
    return int(digits) if digits else None


def one_line(text: str) -> str:
    return " ".join(text.split())
