"""Stable 32-bit tokens for names and words."""

import re
from zlib import crc32

_STEM = 6
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+|[^\W\dA-Za-z_]{2,}")
_SEPARATOR = re.compile(r"::|[.:/\\]")


def token(text: str | None) -> int:
    """0 stands for missing."""
    return crc32(text.encode("utf-8", "surrogatepass")) or 1 if text else 0


def words(text: str) -> list[str]:
    """The lower-case words of prose, camelCase or snake_case."""
    return list(map(str.lower, _WORD.findall(text)))


def word_tokens(text: str) -> tuple[int, ...]:
    """Words count by their first letters, so that `localize` meets `localization`."""
    return tuple([token(word[:_STEM]) for word in words(text)])


def parts(frame: str) -> list[str]:
    """A frame's packages, class and function."""
    return _SEPARATOR.split(frame)


def owner(frame: str) -> str:
    """A function's class or module. C has neither, but spells them as a prefix: `gtk_tree_view`."""
    return ".".join(parts(frame)[:-1]).partition("$")[0] or frame.strip("_").rsplit("_", 1)[0]


def short_name(frame: str) -> str:
    """A function with its class or module, but without the package."""
    return ".".join(parts(frame)[-2:])


def exception_token(kind: str | None) -> int:
    """Every Java exception is a `Throwable`, so that name says no more than none."""
    return 0 if kind == "Throwable" else token(kind)
