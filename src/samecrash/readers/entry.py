"""What readers yield, and the options they are given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from samecrash.model import Report


class Place(NamedTuple):
    file: str
    number: int | None = None
    """Counted from 1. None for the file as a whole."""
    unit: str = "line"
    """`record` in XML, whose parser gives no lines."""

    def __str__(self) -> str:
        return self.file if self.number is None else f"{self.file}, {self.unit} {self.number}"


@dataclass(frozen=True, slots=True)
class Found:
    """A report. Its text may hold no trace."""

    place: Place
    report: Report


@dataclass(frozen=True, slots=True)
class Problem:
    """A record, or a file, that cannot be read. Reading goes on with the next."""

    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


@dataclass(frozen=True, slots=True)
class Blank:
    """A sound record or file with no crash in it, such as a test that passed."""

    place: Place


@dataclass(frozen=True, slots=True)
class Exported:
    """A line of a samecrash export, which the store restores."""

    place: Place
    record: dict[str, Any]


Entry = Found | Problem | Blank | Exported


@dataclass(frozen=True, slots=True)
class Options:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Report field to column name, for columns that go by no usual name."""
    day_first: bool | None = None
    """How to read 01/02/2024 in a file whose other dates do not settle it."""
    derives_ids: bool = True
