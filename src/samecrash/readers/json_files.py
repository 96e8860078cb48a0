"""JSON Lines."""

from collections.abc import Iterator

import orjson

from samecrash.readers.columns import Columns
from samecrash.readers.entry import Entry, Exported, Found, Options, Place, Problem
from samecrash.readers.identity import Trail
from samecrash.readers.source import Source


def recognises(source: Source, options: Options) -> bool:
    return source.head.startswith('{"')


def entries(source: Source, options: Options) -> Iterator[Entry]:
    columns, trail = Columns(options), Trail()
    for number, line in enumerate(iter(source.readline, ""), 1):
        if line.strip():
            trail.add(line.strip())
            place = Place(source.name, number)
            try:
                record = orjson.loads(line)
                if "samecrash" in record:
                    yield Exported(place, record)
                else:
                    yield Found(place, columns.report(columns.layout(record), [*record.values()], trail.id()))
            except ValueError as error:
                yield Problem(place, str(error))
