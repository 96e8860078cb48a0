"""A fast search for the literals that every trace holds, to keep the parser from most of a log."""

from ahocorasick_rs import BytesAhoCorasick, Implementation

from samecrash.parsing import HINTS

_SEARCH = BytesAhoCorasick(HINTS, implementation=Implementation.DFA)


def hint_offsets(data: bytes) -> list[int]:
    return [start for _, start, _ in _SEARCH.find_matches_as_indexes(data)]


def has_hint(text: str) -> bool:
    return bool(_SEARCH.find_matches_as_indexes(text.encode(errors="replace")))
