"""A crash's path through the application, and how much of it two crashes must share to be one bug."""

import re
from itertools import compress

from samecrash.normalize.crash import Stack
from samecrash.normalize.memo import Memo
from samecrash.triage.tokens import owner, parts, words

PATH_FRAMES = 16
ENOUGH_FRAMES = 3
CAUTIOUS_FRAMES = 6

_REPORTING_WORDS = frozenset(
    """abort alert assert assertion assertions bail check checks crash crashes crashlytics diagnostics die
    ensure error errors exception exceptions expect fail failed failure fatal guard invariant log logger
    logging monitoring must panic preconditions raise recover reporter reporting require rethrow telemetry
    throw unreachable verify warn warning""".split()  # noqa: SIM905
)
# What a runtime raises by itself, at the faulty line: by type, or by message where there are no types.
_FAULT = re.compile(
    r"Null(Pointer|Reference)|Index|Cast|Arithmetic|Zero|ConcurrentModification|KeyNotFound"
    r"|^(Type|Attribute|Key|Name|UnboundLocal|Reference|Range|NoMethod)Error"
    r"|SEGV|SIGFPE|out of (bounds|range)|nil (pointer|map)|by zero|unwrap\(\)"
)
# What a helper makes to carry someone else's complaint.
_GENERIC_TYPES = frozenset(
    {None, "Throwable", "Exception", "Error", "RuntimeException", "RuntimeError", "StandardError"}
)


def _reports_errors(frame: str) -> bool:
    return not _REPORTING_WORDS.isdisjoint(words(" ".join(parts(frame)[-3:])))


_REPORTS_ERRORS = Memo(_reports_errors)
_OWNERS = Memo(owner)


def first_own(stack: Stack) -> int:
    """Where the application's frames start, or 0 if there are none."""
    return stack.in_app.index(True) if True in stack.in_app else 0


def is_deep_in_libraries(root: Stack) -> bool:
    """Such a crash may have little to do with the code that called them. A signal's may well not."""
    return first_own(root) > (4 if root.type else 2)


def path_of(chain: tuple[Stack, ...]) -> list[str]:
    """The root cause's own frames, innermost first, and then its wrappers' while there are few."""
    frames: list[str] = []
    for stack in reversed(chain):
        # Where a library did the wrapping, the wrapper's frames only say who waited for the result.
        if len(frames) < (ENOUGH_FRAMES if any(stack.in_app[:1]) else ENOUGH_FRAMES - 1):
            frames += compress(stack.frames, stack.in_app)
    root = chain[-1]
    if not frames:
        frames = [frame for stack in reversed(chain) for frame in stack.frames]
    elif is_deep_in_libraries(root) and (root.type is None or root.in_app.count(True) == 1):
        # The application only ran a main loop, or a signal came from deep inside a library.
        frames[:0] = root.frames[: first_own(root)]
    return list(dict.fromkeys(frames[: 2 * PATH_FRAMES]))[:PATH_FRAMES]


def count_helpers(path: list[str]) -> int:
    """How many frames on top only report errors. Some have plain names, so gaps are allowed."""
    helpers = 0
    for depth, frame in enumerate(path[:-1], 1):
        if depth > max(helpers + ENOUGH_FRAMES, CAUTIOUS_FRAMES - 1):
            break
        if _REPORTS_ERRORS[frame]:
            helpers = depth
    return helpers


def telling_depth(path: list[str], helpers: int, root: Stack) -> int:
    """Paths that part above this depth may share no more than a utility. Below it, only callers differ."""
    if True in root.in_app:
        if _FAULT.search(root.type or root.message):
            return helpers + ENOUGH_FRAMES
        if root.type not in _GENERIC_TYPES:
            owners = set()
            for depth, frame in enumerate(path[helpers : helpers + CAUTIOUS_FRAMES], helpers + 1):
                owners.add(_OWNERS[frame])
                if len(owners) == ENOUGH_FRAMES:
                    return depth
    return helpers + CAUTIOUS_FRAMES
