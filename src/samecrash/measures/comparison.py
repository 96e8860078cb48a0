"""Two traces side by side."""

from collections.abc import Sequence

from samecrash.measures.corpus import Frames
from samecrash.measures.measure import NAMES
from samecrash.measures.scorer import Scorer


def compare(query: Frames, stored: Frames, known: Sequence[Frames] = ()) -> dict[str, float]:
    """Every built-in measure's score, under the statistics of `known`.

    Without `known` all frames are equally rare. Statistics over just the two traces would give the
    least weight, in `brodie` none, to exactly the frames that they share.
    """
    scores = {}
    for name in NAMES:
        scorer = Scorer.over(known, name)
        scorer.corpus.add([stored])
        scores[name] = float(scorer.lists([query], [len(known)], [0, 1])[0])
    return scores


def aligned(query: Frames, stored: Frames) -> list[tuple[int, int]]:
    """The positions `(i, j)` of equal frames in a longest order-preserving matching."""
    holders: dict[str, int] = {}
    for j, name in enumerate(reversed(stored)):
        holders[name] = holders.get(name, 0) | 1 << j
    # Bit-parallel longest common subsequence of the reversed traces, so that the walk back
    # starts at the innermost frames and prefers them. A zero bit is a step up in length.
    everything = (1 << len(stored)) - 1
    rows = [everything]
    for name in reversed(query):
        matched = rows[-1] & holders.get(name, 0)
        rows.append((rows[-1] + matched | rows[-1] - matched) & everything)
    pairs, i, j = [], 0, 0
    while i < len(query) and j < len(stored):
        if query[i] == stored[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif rows[len(query) - i] >> (len(stored) - 1 - j) & 1:
            j += 1
        else:
            i += 1
    return pairs
