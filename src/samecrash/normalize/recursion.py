"""Recursion of any period, depth and phase, removed in linear time."""

import re
from collections import Counter
from collections.abc import Sequence

_OVERFLOW = re.compile(
    r"StackOverflow|RecursionError|SystemStackError|(?i:stack[ -]overflow|overflowed its stack"
    r"|maximum (?:call stack|recursion depth|function nesting)|too much recursion|goroutine stack exceeds)"
)
# Where nothing names the fault, this many turns can only be an overflow.
_ENDLESS = 1_000


def first_positions(names: Sequence[str]) -> list[int]:
    """Where each name first occurs, in order. What is left of a recursion is one turn of it."""
    return sorted(dict(zip(reversed(names), range(len(names) - 1, -1, -1), strict=True)).values())


def overflow_positions(names: Sequence[str], kind: str | None, message: str) -> list[int] | None:
    """For a stack overflow: its cycle in a fixed order, then the callers. None for any other crash.

    The stack runs out at an arbitrary point, so neither the phase nor the calls above the cycle count.
    """
    declared = _OVERFLOW.search(f"{kind} {message}")
    if kind and not declared:
        return None
    counts = Counter(names)
    most = max(counts.values())
    if not (declared or most >= _ENDLESS or min(counts.values()) >= 3):
        return None
    turns = max(min(most, 3), most // 20)
    start = next(position for position, name in enumerate(names) if counts[name] >= turns)
    end = len(names) - names[::-1].index(names[start])
    cycle = {name for name in names[start:end] if counts[name] > 1 or turns == 2}
    first = {names[start + offset]: start + offset for offset in first_positions(names[start:])}
    callers = dict.fromkeys(name for name in names[end:] if name not in cycle)
    return [first[name] for name in (*sorted(cycle), *callers)]
