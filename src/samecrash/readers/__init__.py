"""Files to reports: text and logs, JSON, CSV, XML and the exports of trackers."""

from samecrash.readers.entry import Blank, Entry, Exported, Found, Place, Problem
from samecrash.readers.files import entries, read, read_bytes, read_one
from samecrash.readers.records import exported_report, from_record, to_record
from samecrash.readers.sentry import event_report

__all__ = [
    "Blank",
    "Entry",
    "Exported",
    "Found",
    "Place",
    "Problem",
    "entries",
    "event_report",
    "exported_report",
    "from_record",
    "read",
    "read_bytes",
    "read_one",
    "to_record",
]
