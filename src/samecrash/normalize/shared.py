"""Frames that a runtime left out because another exception of the chain prints them."""

from collections.abc import Sequence

from samecrash.config import LIMITS
from samecrash.model import Frame, Trace


def whole_stacks(trace: Trace) -> list[Sequence[Frame]]:
    """Each exception's frames as an SDK would send them."""
    stacks: list[Sequence[Frame]] = [thrown.frames for thrown in trace.exceptions]
    # Node shortens an exception against its cause, Java a cause against its exception.
    if trace.language == "javascript":
        restore, pairs = _with_middle, [(at - 1, at) for at in range(len(stacks) - 1, 0, -1)]
    else:
        restore, pairs = _with_end, [(at, at - 1) for at in range(1, len(stacks))]
    # A long chain could otherwise copy a long stack once for each of its links.
    allowance = LIMITS.frames
    for short, whole in pairs:
        omitted = trace.exceptions[short].omitted
        if 0 < omitted <= min(len(stacks[whole]), allowance):
            allowance -= omitted
            stacks[short] = restore(stacks[short], stacks[whole], omitted)
    return stacks


def _with_end(frames: Sequence[Frame], whole: Sequence[Frame], omitted: int) -> Sequence[Frame]:
    return (*frames, *whole[-omitted:])


def _with_middle(frames: Sequence[Frame], whole: Sequence[Frame], omitted: int) -> Sequence[Frame]:
    """The first and last frames of the shared run are printed, and so mark the gap."""
    gaps = {ends: at + 1 for at, ends in enumerate(zip(whole, whole[omitted + 1 :], strict=False))}
    for at in range(1, len(frames)):
        if start := gaps.get((frames[at - 1], frames[at])):
            return (*frames[:at], *whole[start : start + omitted], *frames[at:])
    return frames
