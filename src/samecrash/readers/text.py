"""Plain text."""

from collections.abc import Iterator

from samecrash.model import Report
from samecrash.readers.entry import Entry, Found, Options, Place
from samecrash.readers.identity import Trail
from samecrash.readers.source import Source


def recognises(source: Source, options: Options) -> bool:
    return True


def entries(source: Source, options: Options) -> Iterator[Entry]:
    text = source.whole()
    yield Found(Place(source.name), Report(text, id=Trail().id(text.rstrip())))
