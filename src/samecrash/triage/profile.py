"""A crash as the ranker sees it: a bounded run of 32-bit tokens, which the store keeps as bytes.

    outline | type, component | section ends | frames | marks | words | types | message | sources | title

A frame is two tokens: its name, then 16 bits each of its class and package. Its mark holds its line and
the flags below.
"""

from array import array
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, chain
from struct import pack
from typing import NamedTuple

from samecrash.model import Report
from samecrash.normalize import package_of
from samecrash.normalize.crash import Crash
from samecrash.normalize.memo import Memo
from samecrash.triage.outline import LAYOUT, pack_outline
from samecrash.triage.path import first_own
from samecrash.triage.tokens import exception_token, owner, short_name, token, word_tokens

PROFILE_VERSION = 6

MAX_STACKS = 8
MAX_FRAMES = 160
MAX_WORDS = 64
MAX_SEARCH_FRAMES = 256
MAX_TEXT = 200
WORDY_FRAMES = 3

ROOT_TYPE = LAYOUT.size // 4
COMPONENT = ROOT_TYPE + 1
ENDS = COMPONENT + 1
SECTIONS = 7
IN_APP, ROOT_CAUSE, TOP_OF_STACK, LINE_SHIFT = 1, 2, 4, 8

_TEXT_WORDS = Memo(word_tokens)
_FRAME_WORDS = Memo[str, tuple[int, ...]](lambda frame: word_tokens(short_name(frame)[:MAX_TEXT]))


class Sighting(NamedTuple):
    """What triage knows of one report."""

    fingerprint: bytes
    frames: tuple[str, ...]
    profile: bytes
    created: float
    """Unix seconds."""


def describe(crash: Crash, report: Report, created: float) -> Sighting:
    stacks = [stack for trace in crash.chains[:MAX_STACKS] for stack in reversed(trace)][:MAX_STACKS]
    depth = _depth([len(stack.frames) for stack in stacks])
    frames: list[str] = []
    marks = array("I")
    title = word_tokens(report.title[:MAX_TEXT]) if report.title else ()
    vocabulary = [title]
    messages = []
    for stack in stacks:
        if stack.frames:
            flags = ROOT_CAUSE if stack is stacks[0] else 0
            pairs = zip(stack.lines[:depth], stack.in_app, strict=False)
            marks.extend([(line & 0xFFFFFF) << LINE_SHIFT | flags | own for line, own in pairs])
            marks[len(frames)] |= TOP_OF_STACK
            frames += stack.frames[:depth]
        own_at = first_own(stack)
        messages.append(_TEXT_WORDS[stack.message[:MAX_TEXT]])
        vocabulary += map(_FRAME_WORDS.__getitem__, stack.frames[own_at : own_at + WORDY_FRAMES])
        vocabulary += _TEXT_WORDS[(stack.type or "")[:MAX_TEXT]], messages[-1]
    types = [exception_token(stack.type) for stack in stacks]
    sections = [
        b"".join(map(_records(crash.language).__getitem__, frames)),
        marks.tobytes(),
        _bag(chain.from_iterable(vocabulary)),
        _bag(filter(None, types)),
        _bag(chain.from_iterable(messages)),
        _bag(map(token, crash.sources)),
        _bag(title),
    ]
    _, *ends = accumulate([len(section) // 4 for section in sections], initial=ENDS + SECTIONS)
    fields = array("I", [types[0], token((report.component or "").strip().casefold()), *ends])
    profile = b"".join([pack_outline(crash), fields, *sections])
    return Sighting(crash.fingerprint, crash.frames[:MAX_SEARCH_FRAMES], profile, created)


def search_words(profile: bytes) -> list[str]:
    """What a report with a title is found by, beside its frames. Other reports have none."""
    tokens = memoryview(profile).cast("I")
    if not tokens or tokens[ENDS + SECTIONS - 2] == len(tokens):
        return []
    return list(map(str, tokens[tokens[ENDS + 1] : tokens[ENDS + 2]]))


def _depth(lengths: list[int]) -> int:
    """How many frames each stack may keep. Short stacks leave their share to the long ones."""
    room = MAX_FRAMES
    for shorter, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - shorter)):
            return share
        room -= length
    return MAX_FRAMES


@lru_cache(32)
def _records(language: str) -> Memo[str, bytes]:
    def record(frame: str) -> bytes:
        home = token(owner(frame)) & 0xFFFF, token(package_of(frame, language)) & 0xFFFF
        return pack("=IHH", token(frame), *home)

    return Memo(record)


def _bag(tokens: Iterable[int]) -> bytes:
    return array("I", dict.fromkeys(tokens))[:MAX_WORDS].tobytes()
