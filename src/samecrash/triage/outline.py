"""What the shape of two crashes says with no statistics at all, and so from a store's first day."""

from enum import Enum
from itertools import compress
from struct import Struct
from typing import NamedTuple

from samecrash.normalize.crash import Crash, Stack
from samecrash.normalize.memo import Memo
from samecrash.triage.tokens import exception_token, short_name, token, words

PATH_FRAMES = 16
COMPARED_FRAMES = 12
"""Fewer than a path keeps, so that a few extra frames on one side do not push a match off its end."""
DECISIVE_FRAMES = 6
"""Paths that part within this many frames may share no more than a helper."""
ENOUGH_FRAMES = 3
LAYOUT = Struct(f"<{PATH_FRAMES + 9}I")

_REPORTING_WORDS = frozenset(
    """abort assert assertion assertions bail capture check checks crash die ensure error errors exception
    exceptions expect fail failed failure fatal guard invariant log logger logging must panic preconditions
    raise recover reporter require rethrow telemetry throw unreachable verify warn warning""".split()  # noqa: SIM905
)
_REPORTS_ERRORS = Memo[str, bool](lambda frame: not _REPORTING_WORDS.isdisjoint(words(short_name(frame))))
_NO_PATH = (0,) * PATH_FRAMES


class Verdict(Enum):
    """The values are shown to users."""

    IDENTICAL = "the same trace"
    SAME = "the same exception on the same path through the application"
    OPEN = "nothing decisive"
    TOO_LITTLE = "too few telling frames to be sure"
    KEYED = "the sender's own fingerprint differs"
    OTHER_PLACE = "fails in a different place"
    OTHER_KIND = "a different root error"
    OTHER_CALLER = "reached from different code"
    OTHER_TRACES = "its further traces differ"


class _Outline(NamedTuple):
    """Of a report's first trace. Tokens are 0 where it has no such part."""

    path: tuple[int, ...]
    """The application's frames, from where it failed outwards."""
    helpers: int
    """How many of them only report errors, such as a logger or an assertion."""
    root: int
    """All frames of the root cause."""
    type: int
    detail: int
    """What normalisation tells apart beyond type and frames."""
    call: int
    """The library function that the application called."""
    message: int
    wrapper: int
    """The application's own exception around the root cause."""
    others: int
    """Where and how the report's further traces failed."""
    alone: int
    """1 when it has little evidence, 2 when its sender chose its fingerprint."""


def pack_outline(crash: Crash) -> bytes:
    first, *further = crash.chains
    root = first[-1]
    path = _path(first)
    own_at = root.in_app.index(True) if True in root.in_app else 0
    wrappers = [f"{it.type} {it.frames[0]}" for it in first[:-1] if it.frames and it.in_app[0]]
    others = sorted({f"{chain[-1].type} {_path(chain)[:ENOUGH_FRAMES]}" for chain in further})
    return LAYOUT.pack(
        *map(token, path),
        *_NO_PATH[len(path) :],
        _count_helpers(path),
        token("\n".join(root.frames)),
        exception_token(root.type),
        token(crash.detail),
        token(root.frames[own_at - 1]) if own_at else 0,
        token(root.message),
        token(wrappers[-1]) if wrappers else 0,
        token("\n".join(others)),
        2 if crash.keyed else crash.weak,
    )


def _path(chain: tuple[Stack, ...]) -> list[str]:
    """The root cause's own frames, then its wrappers' while there are few."""
    frames: list[str] = []
    for stack in reversed(chain):
        if len(frames) < ENOUGH_FRAMES:
            frames += compress(stack.frames, stack.in_app)
    frames = frames or [frame for stack in reversed(chain) for frame in stack.frames]
    return list(dict.fromkeys(frames[: 2 * PATH_FRAMES]))[:PATH_FRAMES]


def _count_helpers(path: list[str]) -> int:
    """A helper's own inner frames may have any name, so up to two such frames are stepped over."""
    helpers = 0
    for depth, frame in enumerate(path[:-1], 1):
        if depth > helpers + ENOUGH_FRAMES:
            break
        if _REPORTS_ERRORS[frame]:
            helpers = depth
    return helpers


def _unpack(profile: bytes) -> _Outline:
    fields = LAYOUT.unpack_from(profile)
    return _Outline(tuple(filter(None, fields[:PATH_FRAMES])), *fields[PATH_FRAMES:])


def judge(profile: bytes, other: bytes) -> Verdict:
    """Compare two crashes whose fingerprints differ. The order of the two does not matter."""
    if profile[:4] != other[:4]:
        return Verdict.OTHER_PLACE
    a, b = _unpack(profile), _unpack(other)
    if a.alone or b.alone or not a.path:
        return Verdict.KEYED if 2 in (a.alone, b.alone) else Verdict.TOO_LITTLE
    if _differ(a.type, b.type) or _differ(a.detail, b.detail):
        return Verdict.OTHER_KIND
    if _differ(a.others, b.others):
        return Verdict.OTHER_TRACES
    if a.call != b.call and a.message != b.message:
        return Verdict.OTHER_PLACE
    helpers = max(a.helpers, b.helpers)
    only_a, only_b = _unshared(a, b), _unshared(b, a)
    if only_a and only_b:
        parts_at = min(only_a[0], only_b[0])
        return Verdict.OTHER_CALLER if parts_at < helpers + DECISIVE_FRAMES else Verdict.OPEN
    extra, shorter = only_a or only_b, min(len(a.path), len(b.path))
    if extra and extra[0] <= helpers and a.root != b.root:
        return Verdict.OTHER_CALLER
    if _differ(a.wrapper, b.wrapper) or _differ(a.call, b.call) or a.others != b.others:
        return Verdict.OPEN
    # Frames past the end of the shorter path are a trace cut short; those within it were inlined or added.
    inserted = sum(at - before < shorter for before, at in enumerate(extra))
    shared = shorter - helpers
    if a.root == b.root or a.path == b.path or (shared >= ENOUGH_FRAMES and inserted <= 1 + shared // 4):
        return Verdict.SAME
    return Verdict.OPEN if shared >= ENOUGH_FRAMES else Verdict.TOO_LITTLE


def _unshared(a: _Outline, b: _Outline) -> list[int]:
    return [at for at, frame in enumerate(a.path[:COMPARED_FRAMES]) if frame not in b.path]


def _differ(a: int, b: int) -> bool:
    return bool(a and b and a != b)
