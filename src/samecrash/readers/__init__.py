"""Files to reports: text and logs, JSON, CSV, XML and the exports of trackers."""

from samecrash.readers.entry import Blank, Entry, Exported, Found, Place, Problem
from samecrash.readers.files import entries, read, read_one
from samecrash.readers.records import from_record, to_record

__all__ = [
    "Blank",
    "Entry",
    "Exported",
    "Found",
    "Place",
    "Problem",
    "entries",
    "from_record",
    "read",
    "read_one",
    "to_record",
]
