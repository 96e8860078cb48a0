"""Stable 32-bit tokens for names and words."""

import re
from functools import lru_cache
from zlib import crc32

CACHED_NAMES = 1 << 17
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_]+")
_SEPARATOR = re.compile(r"::|->|[.:/\\#]")


def token(text: str | None) -> int:
    """0 stands for missing."""
    return crc32(text.encode("utf-8", "surrogatepass")) or 1 if text else 0


def words(text: str) -> list[str]:
    """The lower-case words of prose, camelCase or snake_case."""
    return [word.lower() for word in _WORD.findall(text) if len(word) > 1]


@lru_cache(CACHED_NAMES)
def word_tokens(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(map(token, words(text))))


def owner(name: str) -> str:
    """The class or module of a function. C has neither, and spells them as a prefix: `gtk_tree_view`."""
    cuts = [match.start() for match in _SEPARATOR.finditer(name)]
    return name[: cuts[-1]] if cuts else name.strip("_").rsplit("_", 1)[0]


def package(name: str) -> str:
    """What holds a function's class or module."""
    return owner(owner(name)) if _SEPARATOR.search(name) else name.strip("_").split("_", 1)[0]


def short_name(name: str) -> str:
    """A function with its class or module, but without the package."""
    return ".".join(_SEPARATOR.split(name)[-2:])


def simple_type(name: str | None) -> str | None:
    """An exception's name without its package, which some senders leave out. `Throwable` names none."""
    simple = _SEPARATOR.split(name)[-1] if name else None
    return None if simple == "Throwable" else simple
