"""The bucket decision's thresholds, and the part of it that needs no ranking."""

from typing import NamedTuple

from samecrash.model import Match
from samecrash.triage.history import History

JOIN = 0.8
"""A match at least this probable takes the report."""
SUGGEST = 0.2
WORTH_SHOWING = 0.01
MAX_SUGGESTIONS = 3


class Decision(NamedTuple):
    bucket: int | None
    """None opens a new one."""
    score: float
    suggestions: tuple[Match, ...] = ()


def recognise(fingerprint: bytes, keyed: bool, history: History) -> int | None:
    """The bucket of a known fingerprint. None if it is new, or spread over buckets whose reports differ."""
    row = history.row_of(fingerprint)
    holders = [] if row is None else history.at_rows([row])
    if len({known.profile for known in holders}) == 1 or (holders and keyed):
        return max(holders, key=lambda known: (known.repeats, known.bucket)).bucket
    return None
