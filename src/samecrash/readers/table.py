"""CSV and its kin, such as the exports of Jira and Bugzilla."""

import csv
from collections.abc import Iterator

from samecrash.config import LIMITS
from samecrash.errors import InputError
from samecrash.readers.columns import Columns, has_body
from samecrash.readers.entry import Entry, Found, Options, Place, Problem
from samecrash.readers.identity import Trail
from samecrash.readers.source import Source


def recognises(source: Source, options: Options) -> bool:
    return source.suffix == ".csv"


def entries(source: Source, options: Options) -> Iterator[Entry]:
    csv.field_size_limit(LIMITS.report_size)
    columns, trail = Columns(options), Trail()
    rows = csv.reader(iter(source.readline, ""))
    layout = columns.layout(next(rows, []))
    if not has_body(layout):
        raise InputError("No column holds the traces.")
    for cells in rows:
        trail.add("\0".join(cells))
        place = Place(source.name, rows.line_num)
        try:
            yield Found(place, columns.report(layout, cells, trail.id()))
        except InputError as error:
            yield Problem(place, str(error))
