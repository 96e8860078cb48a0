"""Lines that a terminal or a form broke in the middle of a word."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from samecrash.parsing.gaps import RECORD
from samecrash.parsing.wrapping.page import Origin, Page, find_marks, start_of

_BREAK = re.compile(r"\n\n?(?=\x20?\S)(?!>\x20)")
_NARROWEST = 30
_WIDEST = 400


class _Joint(NamedTuple):
    """A line break that may not have been printed."""

    start: int
    end: int
    width: int
    """Of the line above."""
    ends_mark: bool
    starts_mark: bool


def _gaps(page: Page) -> Iterator[tuple[int, int, list[_Joint]]]:
    """The stretches between marks that have joints."""
    text = page.text
    start = 0
    for end, following in [*page.spans, (len(text), 0)]:
        joints = []
        for found in _BREAK.finditer(text, start, end + 2):
            above, below = found.span()
            line_start = text.rfind("\n", max(above - _WIDEST, 0), above) + 1
            if not line_start or above - line_start < _NARROWEST or below > end or RECORD.match(text, below):
                continue
            ends_mark, starts_mark = above == start, below == end
            has_same_prefix = text.startswith(text[line_start : line_start + 6], below)
            if not (ends_mark and starts_mark) and not has_same_prefix:
                joints.append(_Joint(above, below, above - line_start, ends_mark, starts_mark))
        if joints:
            yield start, end, joints
        start = following


def _mending(text: str, start: int, end: int, joints: list[_Joint]) -> list[_Joint]:
    """The joints in `text[start:end]` that split a mark."""
    pieces, places = [], []
    length = 0
    for joint in joints:
        pieces.append(text[start : joint.start])
        length += joint.start - start
        places.append(length)
        start = joint.end
    joined = "".join(pieces) + text[start:end]
    mending = []
    for _, marks in find_marks(joined):
        for mark in marks:
            first = start_of(mark)
            for joint in joints[bisect_left(places, first + 1) : bisect_left(places, mark.end())]:
                # A mark that was whole before could also grow by a word of the next or the previous line.
                if joint.ends_mark and (joined[mark.end() :][:1].strip("\n") or text[joint.end].isupper()):
                    continue
                if not joint.starts_mark or not joined[max(first - 1, 0) : first].strip("\n\t"):
                    mending.append(joint)
    return mending


def _is_widest(page: Page, width: int) -> bool:
    text = page.text
    for start, end in page.spans:
        stop = text.find("\n", end, end + width + 1)
        lines = text[
            text.rfind("\n", max(start - width - 1, 0), start) + 1 or max(start - width - 1, 0) : stop
            if stop >= 0
            else end + width + 1
        ]
        if max(map(len, lines.split("\n"))) > width:
            return False
    return True


def _at_full_width(page: Page, joints: list[_Joint], mended: list[_Joint]) -> list[_Joint]:
    """Every joint after a full line, if the text proves to have been cut at one width."""
    counts = Counter(joint.width for joint in mended or joints)
    for width in dict.fromkeys((max(counts, key=lambda width: (counts[width], width)), max(counts))):
        if not _is_widest(page, width):
            continue
        full = [joint for joint in joints if joint.width == width]
        starts = {joint.start for joint in full}
        runs_on = 2 * len(full) > len(joints) and any(joint.end + width in starts for joint in full)
        splitting = _mending(page.text, 0, len(page.text), full)
        if mended or runs_on or splitting:
            return splitting + [j for j in full if not j.starts_mark or _is_in_word(page.text, j)]
    return []


def _is_in_word(text: str, joint: _Joint) -> bool:
    """Whether the line above is the start of the name below: a name alone on its line."""
    return " " not in text[joint.start - _NARROWEST : joint.start]


def rejoin(page: Page) -> Page:
    joints, mended = [], []
    for start, end, found in _gaps(page):
        joints += found
        if loose := [joint for joint in found if not joint.ends_mark and not joint.starts_mark]:
            mended += _mending(page.text, start, end, loose)
    if not joints or not (mended := mended + _at_full_width(page, joints, mended)):
        return page
    continuing = set()
    for joint in sorted(set(mended)):
        continuing.update(range(page.line_at(joint.start) + 1, page.line_at(joint.end) + 1))
    lines: list[tuple[list[str], Origin]] = []
    for index, (line, origin) in enumerate(page.lines()):
        if index in continuing:
            pieces, (first, _) = lines.pop()
            pieces.append(line)
            lines.append((pieces, (first, origin[1])))
        else:
            lines.append(([line], origin))
    return Page.from_lines(("".join(pieces), origin) for pieces, origin in lines)
