"""Plain text, which is either one pasted report or a log."""

import re
from collections.abc import Iterator

from samecrash.model import Report
from samecrash.readers.entry import Blank, Entry, Found, Options, Place
from samecrash.readers.identity import Trail
from samecrash.readers.logs import occurrences
from samecrash.readers.source import Source
from samecrash.readers.stamps import stamp_in

_CODE_MARKUP = re.compile(r"^[ \t>]{0,8}(?:```|~~~\w*$|\{code[:}]|\{noformat)", re.MULTILINE)


def recognises(source: Source, options: Options) -> bool:
    return True


def entries(source: Source, options: Options) -> Iterator[Entry]:
    may_be_paste = source.is_small and not source.is_named_log and not _opens_as_log(source.head)
    if may_be_paste and (source.suffix in (".md", ".eml") or _CODE_MARKUP.search(source.head)):
        yield _paste(source)
        return
    found = occurrences(source, options)
    if (first := next(found, None)) is None:
        # The parser also takes traces that a log's reader holds back as unfinished.
        yield _paste(source) if may_be_paste and source.head.strip() else Blank(Place(source.name))
        return
    is_undated = isinstance(first, Found) and first.report.created is None
    second = next(found, None) if may_be_paste and is_undated else None
    if may_be_paste and is_undated and second is None:
        yield _paste(source)
        return
    yield first
    yield from [second] if second else []
    yield from found


def _opens_as_log(text: str) -> bool:
    return bool(stamp_in(text.lstrip().partition("\n")[0]))


def _paste(source: Source) -> Found:
    # This is also the id that a log gives a trace with nothing after it, should the file grow into one.
    return Found(Place(source.name), Report(source.head, id=Trail().id(source.head.rstrip())))
