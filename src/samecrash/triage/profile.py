"""A crash as the ranker sees it: a bounded run of 32-bit tokens, which the store keeps as bytes.

    outline | component, severity | the end of each section | frames | marks | words | types | message | title

A frame is two tokens: its name, then 16 bits each of its class and package. Its mark holds its line, the
number of its stack, and the flags below.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, chain
from struct import pack
from typing import NamedTuple

from samecrash.model import Report
from samecrash.normalize.crash import Crash
from samecrash.triage.outline import LAYOUT, pack_outline
from samecrash.triage.tokens import CACHED_NAMES, owner, package, short_name, simple_type, token, word_tokens

PROFILE_VERSION = 1

MAX_STACKS = 8
MAX_FRAMES = 128
MAX_WORDS = 32
MAX_SEARCH_FRAMES = 256
MAX_TEXT = 300
WORDY_FRAMES = 5

COMPONENT = LAYOUT.size // 4
SEVERITY = COMPONENT + 1
ENDS = SEVERITY + 1
SECTIONS = 6
IN_APP, ROOT_CAUSE, STACK_SHIFT, LINE_SHIFT = 1, 2, 2, 8


class Sighting(NamedTuple):
    fingerprint: bytes
    frames: tuple[str, ...]
    profile: bytes
    created: float
    """Unix seconds."""


def describe(crash: Crash, report: Report, created: float) -> Sighting:
    stacks = [(s, s is trace[-1]) for trace in crash.chains for s in reversed(trace)][:MAX_STACKS]
    frames: list[str] = []
    marks: list[int] = []
    telling: list[str] = []
    for number, (stack, is_root) in enumerate(stacks):
        kept = stack.frames[: max((MAX_FRAMES - len(frames)) // (len(stacks) - number), 0)]
        flags = number << STACK_SHIFT | ROOT_CAUSE * is_root
        frames += kept
        marks += [
            (line & 0xFFFFFF) << LINE_SHIFT | flags | own
            for line, own in zip(stack.lines[: len(kept)], stack.in_app, strict=False)
        ]
        own_at = stack.in_app.index(True) if True in stack.in_app else 0
        telling += stack.frames[own_at : own_at + WORDY_FRAMES]
    sections = [
        b"".join(map(_frame_record, frames)),
        pack(f"<{len(marks)}I", *marks),
        _bag(chain.from_iterable(map(_frame_words, telling))),
        _bag(token(simple_type(stack.type)) for stack, _ in stacks),
        _bag(chain.from_iterable(word_tokens(stack.message[:MAX_TEXT]) for stack, _ in stacks)),
        _bag(word_tokens((report.title or "")[:MAX_TEXT])),
    ]
    ends = list(accumulate((len(section) // 4 for section in sections), initial=ENDS + SECTIONS))[1:]
    fields = pack(f"<{2 + SECTIONS}I", _field(report.component), _field(report.severity), *ends)
    profile = b"".join([pack_outline(crash), fields, *sections])
    return Sighting(crash.fingerprint, crash.frames[:MAX_SEARCH_FRAMES], profile, created)


@lru_cache(CACHED_NAMES)
def _frame_record(name: str) -> bytes:
    return pack("<IHH", token(name), token(owner(name).split("$")[0]) & 0xFFFF, token(package(name)) & 0xFFFF)


@lru_cache(CACHED_NAMES)
def _frame_words(name: str) -> tuple[int, ...]:
    return word_tokens(short_name(name)[:MAX_TEXT])


def _bag(tokens: Iterable[int]) -> bytes:
    kept = list(filter(None, dict.fromkeys(tokens)))[:MAX_WORDS]
    return pack(f"<{len(kept)}I", *kept)


def _field(value: str | None) -> int:
    return token((value or "").strip().casefold())
