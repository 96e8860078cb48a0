"""What stands before each line: mail quoting, and log prefixes of any format.

No format is known in advance. Whatever precedes a mark on its line is a prefix if other lines start alike.
"""

import re
from collections import Counter
from functools import cache, partial
from itertools import islice, pairwise

from samecrash.parsing.gaps import ALIKE_DIGITS, LEVEL, RECORD, lines_below
from samecrash.parsing.wrapping.page import Origin, Page

_QUOTES = re.compile(r"\n {0,3}>(?: ?>){0,30}(?!>{0,9}::) ?")
_PIECE = re.compile(r"[^\W_]+|\S")
_CALENDAR = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|[AP]M)\b"
_VARYING_WORD = re.compile(f"{_CALENDAR}|{LEVEL}")
_NOT_SOURCE = re.compile(rf"\d++(?>[-:.,/T]\d++)++Z?|\d++\s?m?s\b|{_CALENDAR}|{LEVEL}|\W")
_HEADER = re.compile(r"[\w.](?:Exception|Error)\b(?![\].])|\bError: |\bUncaught ")
_LONGEST_PREFIX = 250
_MOST_SHAPES = 64
_BLOCK = 3
_INTERLEAVING = 30
"""How many lines of other sources may come between two lines of a trace."""


def strip_quotes(page: Page) -> Page:
    return page.rewritten(_QUOTES.sub("\n", page.text)) if ">" in page.text else page


def _leads(page: Page) -> dict[str, int]:
    """What stands before each mark that has a line to itself, with its digits made alike."""
    text, spans = page.text, page.spans
    leads = []
    previous_end = 0
    for index, (start, end) in enumerate(spans, 1):
        newline = text.rfind("\n", max(previous_end, start - _LONGEST_PREFIX), start)
        previous_end = end
        if newline < 0 or not (lead := text[newline + 1 : start]).strip():
            continue
        if index == len(spans) or text.find("\n", start, spans[index][0]) >= 0:
            leads.append(lead)
    return Counter("\n".join(leads).translate(ALIKE_DIGITS).split("\n")) if leads else {}


def _shape(lead: str) -> tuple[str, ...]:
    """The pieces of a pattern for the prefixes that differ from `lead` only in time, level and ids."""
    pieces = []
    for piece in _PIECE.findall(lead):
        if "0" in piece:
            pieces.append(r"(?=[^\W\d]*+\d)[^\W_]++")
        else:
            pieces.append(
                f"(?:{_VARYING_WORD.pattern})" if _VARYING_WORD.fullmatch(piece) else re.escape(piece)
            )
    return (*pieces[:-1], pieces[-1] + (r"(?!\S)" if lead[-1].isspace() else ""))


def _starts_a_block(prefix: re.Pattern[str], text: str) -> bool:
    """Whether it starts two lines that are close. Words that only introduce each trace do not."""
    starts = (found.start() for found in prefix.finditer(text))
    return any(not any(islice(lines_below(text, *pair), _BLOCK, None)) for pair in pairwise(starts))


def _prefixes(text: str, leads: dict[str, int]) -> list[re.Pattern[str]]:
    shapes: Counter[tuple[str, ...]] = Counter()
    for lead, count in leads.items():
        if not _HEADER.search(lead):
            shapes[_shape(lead)] += count
    # The shortest first: a longer one may hold the start of a message, and has its turn in the next round.
    commonest = sorted((shape for shape, _ in shapes.most_common(_MOST_SHAPES)), key=len)
    sources = ("".join(rf"[\t ]*+{piece}" for piece in shape) for shape in commonest)
    prefixes = (re.compile(rf"\n{source} ?") for source in sources)
    return [prefix for prefix in prefixes if _starts_a_block(prefix, text)]


def strip_prefixes(page: Page) -> Page:
    """Remove prefixes, and bring together the lines of each source (process, thread, container)."""
    leads = _leads(page)
    prefixes = _prefixes(page.text, leads) if leads else None
    if not prefixes:
        return page
    runs: list[list[tuple[str, Origin]]] = []
    open_runs: dict[str, tuple[int, list[tuple[str, Origin]]]] = {}
    any_prefix = re.compile("|".join(prefix.pattern for prefix in prefixes))
    source_of = cache(partial(_NOT_SOURCE.sub, ""))
    for index, (line, origin) in enumerate(page.lines()):
        if match := any_prefix.match("\n" + line):
            source = source_of(match[0])
            seen, run = open_runs.get(source, (0, []))
            if not run or index - seen > _INTERLEAVING:
                runs.append(run := [])
            run.append((line[match.end() - 1 :], origin))
            open_runs[source] = (index, run)
        else:
            runs.append([(line, origin)])
            # Such a line may belong to the trace around it, so nothing moves past it.
            if line.strip() and not RECORD.match(line):
                open_runs.clear()
    return Page.from_lines(line for run in runs for line in run)
