"""What the shape of two crashes says with no statistics at all, and so from a store's first day."""

from enum import Enum
from struct import Struct
from typing import NamedTuple

from samecrash.normalize.crash import Crash
from samecrash.triage.path import (
    ENOUGH_FRAMES,
    PATH_FRAMES,
    count_helpers,
    first_own,
    is_deep_in_libraries,
    path_of,
    telling_depth,
)
from samecrash.triage.tokens import exception_token, token

COMPARED_FRAMES = 12
"""Fewer than a path keeps, so that a few extra frames on one side do not push a match off its end."""
LAYOUT = Struct(f"={PATH_FRAMES + 11}I")

_NO_PATH = (0,) * PATH_FRAMES
_WEAK, _KEYED = 1, 2


class Verdict(Enum):
    """The values are shown to users."""

    IDENTICAL = "the same trace"
    SAME = "the same error at the same place, reached the same way"
    OPEN = "nothing decisive"
    TOO_LITTLE = "too few telling frames to be sure"
    KEYED = "the sender's own fingerprint differs"
    OTHER_PLACE = "fails in a different place"
    OTHER_KIND = "a different root error"
    OTHER_CALLER = "reached from different code"
    OTHER_TRACES = "its further traces differ"


SURE = (Verdict.IDENTICAL, Verdict.SAME)


class _Outline(NamedTuple):
    """Of a report's first trace. Tokens are 0 where it has no such part."""

    path: tuple[int, ...]
    """The application's frames, from where it failed outwards."""
    helpers: int
    """How many of them only report errors, such as a logger or an assertion."""
    telling: int
    """How many two crashes must share for the rest not to matter."""
    root: int
    """All frames of the root cause."""
    type: int
    detail: int
    """What normalisation tells apart beyond type and frames."""
    call: int
    """The library function that the application called."""
    deep: int
    """The library function that failed, if that is far from the call."""
    message: int
    wrapper: int
    """The application's own exception around the root cause."""
    others: int
    """Where and how the report's further traces failed."""
    alone: int
    """Why nothing but its fingerprint may place it."""


def pack_outline(crash: Crash) -> bytes:
    first, *further = crash.chains
    root = first[-1]
    path = path_of(first)
    helpers = count_helpers(path)
    own_at = first_own(root)
    wrappers = [f"{it.type} {it.frames[0]}" for it in first[:-1] if it.frames and it.in_app[0]]
    others = sorted({f"{chain[-1].type} {path_of(chain)[:ENOUGH_FRAMES]}" for chain in further})
    return LAYOUT.pack(
        *map(token, path),
        *_NO_PATH[len(path) :],
        helpers,
        telling_depth(path, helpers, root),
        token("\n".join(root.frames)),
        exception_token(root.type),
        token(crash.detail),
        token(root.frames[own_at - 1]) if own_at else 0,
        token(root.frames[0]) if is_deep_in_libraries(root) else 0,
        token(root.message),
        token(wrappers[-1]) if wrappers else 0,
        token("\n".join(others)),
        _KEYED if crash.keyed else _WEAK * (crash.weak or not any(True in stack.in_app for stack in first)),
    )


def _unpack(profile: bytes) -> _Outline:
    fields = LAYOUT.unpack_from(profile)
    return _Outline(tuple(filter(None, fields[:PATH_FRAMES])), *fields[PATH_FRAMES:])


def judge(profile: bytes, other: bytes) -> Verdict:
    """Compare two crashes whose fingerprints differ. The order of the two does not matter."""
    if profile[:4] != other[:4]:
        return Verdict.OTHER_PLACE
    a, b = _unpack(profile), _unpack(other)
    if a.alone or b.alone or not a.path:
        return Verdict.KEYED if _KEYED in (a.alone, b.alone) else Verdict.TOO_LITTLE
    if _differ(a.type, b.type) or _differ(a.detail, b.detail):
        return Verdict.OTHER_KIND
    if _differ(a.others, b.others):
        return Verdict.OTHER_TRACES
    if (a.call != b.call or _differ(a.deep, b.deep)) and not (a.message and a.message == b.message):
        return Verdict.OTHER_PLACE
    helpers = max(a.helpers, b.helpers)
    only_a, only_b = _unshared(a, b), _unshared(b, a)
    forks, extra = bool(only_a and only_b), sorted(only_a + only_b)
    parts_early = bool(extra) and extra[0] < max(a.telling, b.telling)
    if parts_early and (forks or (extra[0] <= helpers and a.root != b.root)):
        return Verdict.OTHER_CALLER
    if forks and _differ(a.message, b.message):
        # Two callers that each fail in their own words: a helper, however many frames it has.
        return Verdict.OTHER_CALLER
    if _differ(a.wrapper, b.wrapper) or _differ(a.call, b.call) or a.others != b.others:
        return Verdict.OPEN
    if a.deep and b.deep and not (a.type or b.type):
        return Verdict.OPEN
    if forks:
        return Verdict.SAME if a.message == b.message and not parts_early else Verdict.OPEN
    shorter = min(len(a.path), len(b.path))
    # Frames past the end of the shorter path are a trace cut short; those within it were inlined or added.
    inserted = sum(at - before < shorter for before, at in enumerate(extra))
    shared = shorter - helpers
    if a.root == b.root or not parts_early or (shared >= ENOUGH_FRAMES and inserted <= 1 + shared // 4):
        return Verdict.SAME
    return Verdict.OPEN if shared >= ENOUGH_FRAMES else Verdict.TOO_LITTLE


def _unshared(a: _Outline, b: _Outline) -> list[int]:
    return [at for at, frame in enumerate(a.path[:COMPARED_FRAMES]) if frame not in b.path]


def _differ(a: int, b: int) -> bool:
    return bool(a and b and a != b)
