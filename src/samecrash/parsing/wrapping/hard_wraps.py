"""Lines that a terminal or a form broke in the middle of a word."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from samecrash.parsing.gaps import ALIKE_DIGITS, RECORD
from samecrash.parsing.wrapping.page import Page, find_marks, start_of

_BREAK = re.compile(r"\n\n?(?=\x20?\S)(?!>++\x20)")
_GROWTH = re.compile(r" ?\S++\s(?:.|(?<=\n))")
_TYPE_START = re.compile(r"[.:(]?[A-Z]\w*+$")
_TYPE_END = re.compile(r"(\w*+)(?:[:)]|$)", re.MULTILINE)
_NARROWEST = 40
_WIDEST = 400


def start_alike(line: str, other: str) -> bool:
    """Whether two lines seem to have one prefix, so that neither continues the other."""
    return line[:7].translate(ALIKE_DIGITS) == other[:7].translate(ALIKE_DIGITS) and not line[:7].isalpha()


class _Joint(NamedTuple):
    """A line break that may not have been printed."""

    start: int
    end: int
    width: int
    """Of the line above."""
    ends_mark: bool
    starts_mark: bool


class _Gap(NamedTuple):
    """The text between two marks, from the start of the one to the end of the other."""

    start: int
    end: int
    joints: list[_Joint]


def _gaps(page: Page) -> Iterator[_Gap]:
    text = page.text
    previous = start = 0
    for end, following in [*page.spans, (len(text), len(text))]:
        joints = []
        for found in _BREAK.finditer(text, start, end + 2):
            above, below = found.span()
            line_start = text.rfind("\n", max(above - _WIDEST, 0), above) + 1
            if not line_start or above - line_start < _NARROWEST or below > end:
                continue
            ends_mark, starts_mark = above == start, below == end
            if ends_mark and (starts_mark or (text[above - 1] == ")" and text[below] not in " :")):
                continue
            if not RECORD.match(text, below) and not start_alike(
                text[line_start:above], text[below : below + 7]
            ):
                joints.append(_Joint(above, below, above - line_start, ends_mark, starts_mark))
        if joints:
            yield _Gap(max(previous, start - 4 * _WIDEST), min(following, end + 4 * _WIDEST), joints)
        previous, start = end, following


def _splitting(text: str, gap: _Gap, joints: list[_Joint]) -> list[_Joint]:
    """Those of `joints` that prove to split a mark when all of them are closed."""
    if not joints:
        return []
    start = max(gap.start, text.rfind("\n", gap.start, max(joints[0].start - _WIDEST, 0)))
    pieces, places = ["\n"], []
    length = 1
    for joint in joints:
        pieces.append(text[start : joint.start])
        length += joint.start - start
        places.append(length)
        start = joint.end
    joined = "".join(pieces) + text[start : gap.end] + "\n"
    splitting = []
    for _, marks in find_marks(joined):
        for mark in marks:
            first = start_of(mark)
            for index in range(bisect_left(places, first + 1), bisect_left(places, mark.end())):
                joint = joints[index]
                # A mark that was whole could also grow by one word of the next or the previous line.
                grown = joined[places[index] : mark.end() + 1]
                if joint.ends_mark and not (_GROWTH.match(grown) and not grown[0].isupper()):
                    continue
                if (
                    not joint.starts_mark
                    or joined[first - 1] in "\n\t"
                    or " " in joined[first : places[index]]
                ):
                    splitting.append(joint)
    return splitting


def _splits_type(text: str, joint: _Joint) -> bool:
    """Whether the joint is in the name of an exception, which is often the only line that is too long."""
    above = text[joint.start - _NARROWEST : joint.start]
    below = _TYPE_END.match(text, joint.end)
    if not below or above.endswith(("Exception", "Error")) or not (name := _TYPE_START.search(above)):
        return False
    is_plausible = name[0][0] in ".:(" or not below[1][:1].isupper()
    return is_plausible and (name[0] + below[1]).endswith(("Exception", "Error"))


def _is_widest(page: Page, width: int) -> bool:
    """Whether no line of a mark is longer."""
    text = page.text
    for start, end in page.spans:
        before = text[max(start - width - 1, 0) : start].rpartition("\n")[2]
        after = text[end : end + width + 1].partition("\n")[0]
        if max(map(len, (before + text[start:end] + after).split("\n"))) > width:
            return False
    return True


def _within_marks(page: Page, width: int) -> list[_Joint]:
    """Cuts that a mark took for a space."""
    text = page.text
    return [
        _Joint(*found.span(), width, ends_mark=False, starts_mark=False)
        for start, end in page.spans
        for found in _BREAK.finditer(text, start, end)
        if text.rfind("\n", max(found.start() - _WIDEST, 0), found.start()) == found.start() - width - 1
    ]


def _at_full_width(page: Page, gaps: list[_Gap], proven: list[_Joint]) -> list[_Joint]:
    """Every joint after a full line, if the text proves to have been cut at one width."""
    text = page.text
    joints = [joint for gap in gaps for joint in gap.joints]
    counts = Counter(joint.width for joint in proven or joints)
    for width in dict.fromkeys((max(counts, key=lambda width: (counts[width], width)), max(counts))):
        if not _is_widest(page, width):
            continue
        full = [joint for joint in joints if joint.width == width]
        splitting = [
            joint
            for gap in gaps
            for joint in _splitting(text, gap, [j for j in gap.joints if j.width == width])
        ]
        if proven or splitting:
            # Before a mark, only a line without words can be the start of the name or path below it.
            between = [j for j in full if not j.starts_mark or " " not in text[j.start - 30 : j.start]]
            return splitting + between + _within_marks(page, width)
    return []


def rejoin(page: Page) -> Page:
    gaps = list(_gaps(page))
    if not gaps:
        return page
    mended = []
    for gap in gaps:
        mended += _splitting(page.text, gap, [j for j in gap.joints if not j.ends_mark and not j.starts_mark])
        mended += [joint for joint in gap.joints if _splits_type(page.text, joint)]
    mended += _at_full_width(page, gaps, mended)
    if not mended:
        return page
    glue: dict[int, str] = {}
    for joint in sorted(set(mended)):
        glue |= dict.fromkeys(range(page.line_at(joint.start) + 1, page.line_at(joint.end) + 1), "")
    return page.joined(glue)
