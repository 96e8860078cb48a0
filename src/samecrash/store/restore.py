"""Reading an export back. What the store has already stays as it is, so a second run changes nothing."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields
from datetime import datetime
from itertools import islice
from typing import Any, get_args

import sqlalchemy as sa

from samecrash.errors import InputError, SamecrashError, StoreError
from samecrash.model import Decider, Filed, Report, Status
from samecrash.readers import from_record
from samecrash.storage import catalog, queries, schema
from samecrash.storage.ledger import Label, Ledger
from samecrash.store.core import MODEL, WEIGHTS, Core
from samecrash.store.export import FORMAT, KIND, Line
from samecrash.store.filing import enter
from samecrash.store.hash_model import unpack
from samecrash.store.intake import Outcome
from samecrash.store.reading import checked_name, ticket_name

_BATCH = 1_000
_ADVICE = "To get all as it was exported, add the export to a new store."
_DETAILS: dict[str, dict[str, type]] = {
    "merged": {"same": list, "tickets": list, "last": str},
    "split": {"same": list, "different": str, "tickets": list},
    "rejected": {"same": list, "different": str},
    "linked": {"ticket": str},
    "unlinked": {"ticket": str},
}
_REPORT_KEYS = {field.name for field in fields(Report)} - {"bucket"}


def _field(line: Line, name: str, kind: Any, *, optional: bool = False) -> Any:
    """A value of the type `kind`, or one of the tuple `kind`."""
    value = line.get(name)
    if value is None and optional:
        return None
    if not (value in kind if isinstance(kind, tuple) else isinstance(value, kind)):
        raise InputError(f"This export line has no usable {name!r}.")
    if isinstance(value, int) and not 0 <= value < schema.LARGEST // 2:
        raise InputError(f"This export line's {name!r} is out of range.")
    return value


def _time(line: Line, name: str, *, optional: bool = False) -> Any:
    text = _field(line, name, str, optional=optional)
    try:
        return text and datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise InputError(f"This export line's {name!r} is no time.") from None


class Restorer:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._numbers: dict[tuple[str, int], int] = {}
        """Each exported bucket's number in this store."""
        self._differing: set[int] = set()
        """Buckets that this store has otherwise than the export, whose history is therefore not theirs."""
        self._awaits_end = False

    def restore(self, lines: Iterable[Line]) -> Iterator[Outcome | None]:
        """An outcome for each line: None for one that is no report."""
        remaining = iter(lines)
        while batch := list(islice(remaining, _BATCH)):
            outcomes: list[Outcome | None] = []
            with self._core.writing() as connection:
                ledgers: dict[str, Ledger] = {}
                for line in batch:
                    try:
                        outcomes.append(self._take(connection, ledgers, line))
                    except StoreError:
                        raise
                    except SamecrashError as error:
                        outcomes.append(InputError(str(error)))
                for ledger in ledgers.values():
                    ledger.flush()
                    self._core.grown[ledger.project.id] = ledger.variant_count
            yield from outcomes
        if self._awaits_end:
            raise InputError("The export is cut short. What it holds is stored; add a whole one to finish.")

    def _take(self, connection: sa.Connection, ledgers: dict[str, Ledger], line: Line) -> Filed | None:
        kind = line.get(KIND)
        if kind == "export":
            if _field(line, "format", int) > FORMAT:
                raise StoreError("This export was written by a newer samecrash. Upgrade to read it.")
            self._awaits_end = True
            return None
        if kind == "end":
            self._awaits_end = False
            for ledger in ledgers.values():
                ledger.flush()
            catalog.reserve_buckets(connection, _field(line, "last_bucket", int))
            return None
        if kind == "learned":
            _learned(connection, line)
            return None
        name = checked_name("project", _field(line, "project", str))
        if kind == "project":
            catalog.ensure_project(connection, name, _field(line, "number", int), _field(line, "key", str))
            return None
        if name not in ledgers:
            ledgers[name] = Ledger(connection, catalog.ensure_project(connection, name))
        takers = {
            "bucket": self._bucket,
            "report": self._report,
            "merged": self._merged,
            "label": self._label,
            "suggestion": self._suggestion,
            "event": self._event,
        }
        filed: Filed | None = takers[_field(line, KIND, tuple(takers))](ledgers[name], line)
        return filed

    def _number(self, ledger: Ledger, line: Line, name: str, *, optional: bool = False) -> Any:
        if (exported := _field(line, name, int, optional=optional)) is None:
            return None
        if (number := self._numbers.get((ledger.project.name, exported))) is None:
            raise InputError(f"The export's line for bucket {exported} is missing, or comes after this one.")
        return number

    def _bucket(self, ledger: Ledger, line: Line) -> None:
        exported, uid = _field(line, "bucket", int), _field(line, "uid", int)
        kept = {
            "uid": uid,
            "status": _field(line, "status", get_args(Status)),
            "regressed": _field(line, "regressed", bool),
            "resolved_at": _time(line, "resolved_at", optional=True),
            "resolved_in": _field(line, "resolved_in", str, optional=True),
            "tickets": [ticket_name(str(ticket)) for ticket in _field(line, "tickets", list)],
        }
        if (number := queries.bucket_with_uid(ledger.connection, ledger.project.id, uid)) is None:
            title, culprit = _field(line, "title", str), _field(line, "culprit", str)
            bucket = ledger.open_bucket(title, culprit, _time(line, "first_seen"), exported)
            vars(bucket).update(kept)
            number = bucket.id
        self._numbers[ledger.project.name, exported] = number
        if any(getattr(ledger.bucket(number), name) != kept[name] for name in ("status", "tickets")):
            self._differing.add(number)
            raise InputError(
                f"Bucket {number} has another status or other tickets here, and keeps them. {_ADVICE}"
            )

    def _report(self, ledger: Ledger, line: Line) -> Filed:
        record = {key: value for key, value in line.items() if key in _REPORT_KEYS}
        arrival = self._core.reader.read(
            from_record(record | {"bucket": _field(line, "label", str, optional=True)})
        )
        bucket = ledger.successor(self._number(ledger, line, "bucket"))
        if stored := ledger.report(arrival.id):
            if stored["bucket"] != bucket.id:
                self._differing |= {stored["bucket"], bucket.id}
                raise InputError(f"Report {arrival.id} is in another bucket here, and stays there. {_ADVICE}")
            return Filed(stored["bucket"], arrival.id, False, 1.0, already_stored=True)
        by = _field(line, "decided_by", get_args(Decider))
        steps = re.findall(r"/(\d{1,18}):([a-z]+:[a-z]+)", _field(line, "trail", str, optional=True) or "")
        trail = "".join(
            f"/{self._numbers.get((ledger.project.name, int(old)), 0)}:{how}" for old, how in steps
        )
        is_new = not bucket.count
        row = enter(ledger, arrival, bucket.id, by, bool(line.get("opened")), trail)
        # It is a stand-in's body. Keep it only where no other report shows this crash.
        if line.get("expired") and all(
            placed.sample != arrival.id for placed in ledger.placements(row["variant"])
        ):
            row["body"] = None
        return Filed(bucket.id, arrival.id, is_new, 1.0)

    def _merged(self, ledger: Ledger, line: Line) -> None:
        bucket, target = (
            ledger.bucket(self._number(ledger, line, "bucket")),
            self._number(ledger, line, "into"),
        )
        if not bucket.count and bucket.merged_into is None and ledger.successor(target).id != bucket.id:
            bucket.merged_into = target
            ledger.save(bucket)

    def _label(self, ledger: Ledger, line: Line) -> None:
        name, parent = (
            checked_name("label", _field(line, "name", str)),
            _field(line, "parent", str, optional=True),
        )
        bucket = self._number(ledger, line, "bucket", optional=True)
        if ledger.label(name) is None:
            ledger.save(Label(name, parent, None if bucket in self._differing else bucket))

    def _suggestion(self, ledger: Ledger, line: Line) -> None:
        ledger.suggest(
            self._number(ledger, line, "bucket"),
            _field(line, "report", str),
            self._number(ledger, line, "other"),
            _field(line, "other_report", str),
            _field(line, "score", float),
        )

    def _event(self, ledger: Ledger, line: Line) -> None:
        bucket, other = (
            self._number(ledger, line, "bucket"),
            self._number(ledger, line, "other", optional=True),
        )
        kind, at, by = _field(line, "kind", str), _time(line, "at"), _field(line, "by", get_args(Decider))
        detail = _field(line, "detail", dict)
        for name, type_ in _DETAILS.get(kind, {}).items():
            _field(detail, name, type_)
        if not {bucket, other} & self._differing and not queries.has_event(
            ledger.connection, bucket, other, kind, at
        ):
            ledger.record(kind, bucket, by, other, at=at, undone=_field(line, "undone", bool), detail=detail)


def _learned(connection: sa.Connection, line: Line) -> None:
    name = _field(line, "name", (WEIGHTS, MODEL))
    if catalog.document(connection, name) is None:
        try:
            value = base64.b64decode(_field(line, "base64", str), validate=True)
            if name == MODEL:
                unpack(value)
            else:
                json.loads(value.decode())
        except ValueError as error:
            raise InputError(f"The export's {name} cannot be read: {error}") from error
        catalog.put_document(connection, name, value)
