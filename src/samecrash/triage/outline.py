"""What the shape of two crashes says with no statistics at all, and so from a store's first day."""

from enum import Enum
from functools import lru_cache
from itertools import compress
from struct import Struct
from typing import NamedTuple

from samecrash.normalize.crash import Crash, Stack
from samecrash.triage.tokens import CACHED_NAMES, short_name, simple_type, token, words

PATH_FRAMES = 10
"""How many of the application's frames an outline keeps."""
DECISIVE_FRAMES = 6
"""Paths that part within this many frames may share no more than a helper."""
ENOUGH_FRAMES = 3

_REPORTING_WORDS = frozenset(
    """abort assert assertion asserts bail bug capture check checks crash crashed die ensure err error errors
    exception exceptions expect fail failed failure fatal guard invariant log logger logging must panic
    precondition preconditions raise recover report reporter require rethrow telemetry throw unreachable
    verify warn warning""".split()  # noqa: SIM905
)
LAYOUT = Struct(f"<{6 + PATH_FRAMES}I")


class Verdict(Enum):
    SAME = "the same exception on the same path through the application"
    OPEN = "nothing decisive"
    TOO_LITTLE = "too few telling frames to be sure"
    OTHER_TYPE = "a different root exception"
    OTHER_PLACE = "fails in a different place"
    OTHER_CALLER = "reached from different code"
    OTHER_TRACES = "its further traces differ"


class Outline(NamedTuple):
    """Tokens, each 0 where the crash has no such part."""

    alone: int
    """1 when only its fingerprint may place it."""
    type: int
    call: int
    """The library function that the application called."""
    message: int
    wrapper: int
    """The application's own exception around the root cause."""
    others: int
    """Where and how the report's further traces failed."""
    path: tuple[int, ...]
    """The application's frames, from where it failed outwards."""


def pack_outline(crash: Crash) -> bytes:
    first, *further = crash.chains or ((Stack(None, "", (), (), ()),),)
    root = first[-1]
    path = [*map(token, _path(first)), *[0] * PATH_FRAMES][:PATH_FRAMES]
    own_at = root.in_app.index(True) if True in root.in_app else 0
    wrappers = [f"{simple_type(s.type)} {s.frames[0]}" for s in first[:-1] if s.frames and s.in_app[0]]
    others = sorted({f"{simple_type(chain[-1].type)} {_path(chain)[:2]}" for chain in further})
    return LAYOUT.pack(
        crash.weak or crash.keyed,
        token(simple_type(root.type)),
        token(root.frames[own_at - 1]) if own_at else 0,
        token(root.message),
        token(wrappers[-1]) if wrappers else 0,
        token("".join(others)),
        *path,
    )


def outline_of(profile: bytes) -> Outline:
    alone, kind, call, message, wrapper, others, *path = LAYOUT.unpack_from(profile)
    return Outline(alone, kind, call, message, wrapper, others, tuple(filter(None, path)))


def _path(chain: tuple[Stack, ...]) -> list[str]:
    """The root cause's own frames, and its wrappers' while there are few. Reporting helpers are skipped."""
    frames: list[str] = []
    for stack in reversed(chain):
        if len(frames) < ENOUGH_FRAMES:
            frames += compress(stack.frames, stack.in_app)
    frames = frames or [frame for stack in reversed(chain) for frame in stack.frames]
    return list(dict.fromkeys(frames[: 4 * PATH_FRAMES]))


@lru_cache(CACHED_NAMES)
def is_reporter(frame: str) -> bool:
    return not _REPORTING_WORDS.isdisjoint(words(short_name(frame)))


def judge(a: Outline, b: Outline) -> Verdict:
    if a.alone or b.alone or not (a.path and b.path):
        return Verdict.TOO_LITTLE
    if a.path[0] != b.path[0]:
        return Verdict.OTHER_PLACE
    if _differ(a.type, b.type):
        return Verdict.OTHER_TYPE
    if _differ(a.others, b.others):
        return Verdict.OTHER_TRACES
    only_a = [at for at, frame in enumerate(a.path[:DECISIVE_FRAMES]) if frame not in b.path]
    only_b = [at for at, frame in enumerate(b.path[:DECISIVE_FRAMES]) if frame not in a.path]
    if only_a and only_b:
        return Verdict.OTHER_CALLER
    if _differ(a.wrapper, b.wrapper) or a.others != b.others or (a.call != b.call and a.message != b.message):
        return Verdict.OPEN
    shared = sum(frame in b.path for frame in a.path)
    if a.path == b.path or shared >= ENOUGH_FRAMES:
        return Verdict.SAME
    return Verdict.OPEN


def _differ(a: int, b: int) -> bool:
    return bool(a and b and a != b)
