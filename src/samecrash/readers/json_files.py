"""JSON Lines, JSON arrays and single JSON documents."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from samecrash.errors import InputError
from samecrash.model import Report
from samecrash.readers import github, jira_api, json_logs, json_values, research, sentry
from samecrash.readers.columns import Row, check_present, has_body, layout_of, row_of
from samecrash.readers.entry import Blank, Entry, Exported, Found, Options, Place, Problem
from samecrash.readers.identity import Trail
from samecrash.readers.rows import Pending, finished, is_tracker
from samecrash.readers.source import Source
from samecrash.readers.spread import gathered


class Shape(Protocol):
    """One kind of JSON object."""

    def matches(self, record: dict[str, Any]) -> bool: ...
    def convert(self, record: dict[str, Any]) -> Row | Report | None: ...


SHAPES: tuple[Shape, ...] = (sentry, research, github, jira_api, json_logs)

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_DOCUMENT = re.compile(r'\s*(\[\s*(\{\s*"|\]\s*$)|\{[ \t]*\n\s*")')
_OBJECT_OVER_LINES = re.compile(r'\s*\{\s*"[^\n]*[,\[{][ \t]*\n\s*"|\s*\{\s*"[^\n]*[\[{][ \t]*\n')
_WRAPPERS = {"issues", "bugs", "events", "reports", "crashes", "items", "results", "records", "data", "logs"}
_OWN_KEYS = {"text", "frames", "traces"}


def recognises(source: Source, options: Options) -> bool:
    """JSON Lines logs are left to the log reader, which also finds traces between their records."""
    if _is_document(source):
        return source.suffix in _SUFFIXES or _is_all_json(source)
    if source.suffix not in _SUFFIXES and not source.head.lstrip().startswith("{"):
        return False
    for line in source.head.lstrip().split("\n", 20)[:20]:
        with suppress(InputError):
            if isinstance(record := json_values.loads(line), dict):
                if _wrapped(record, options) is not None:
                    return True
                shape = _shape(record, options)
                if shape is None and source.suffix not in _SUFFIXES:
                    has_trace = any(json_logs.trace_texts(record))
                    return has_trace or "samecrash" in record or has_body(layout_of(record, options.columns))
                return shape is not json_logs
    return source.suffix in _SUFFIXES or (not source.is_small and "\n" not in source.head)


def entries(source: Source, options: Options) -> Iterator[Entry]:
    values = json_values.stream(source) if _is_document(source) else json_values.lines(source)
    return finished(gathered(_records(values, options)), options)


def _is_document(source: Source) -> bool:
    if source.suffix == ".json" and source.head.lstrip().startswith("["):
        return True
    # In JSON Lines, a first line that is left open is one bad record.
    is_open = source.suffix not in (".jsonl", ".ndjson") and _OBJECT_OVER_LINES.match(source.head)
    return bool(is_open or _DOCUMENT.match(source.head))


def _is_all_json(source: Source) -> bool:
    """False for a paste or log that merely opens with some JSON."""
    text = source.head.strip()
    try:
        _, end = json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError):
        return not source.is_small
    return text[end:].lstrip()[:1] in ("", "{", "[")


def _shape(record: dict[str, Any], options: Options) -> Shape | None:
    if options.columns or record.keys() & _OWN_KEYS or "samecrash" in record:
        return None
    return next((shape for shape in SHAPES if shape.matches(record)), None)


def _records(values: Iterable[tuple[Place, Any] | Problem], options: Options) -> Iterator[Pending | Entry]:
    trail = Trail()
    for placed in values:
        if isinstance(placed, Problem):
            yield placed
            continue
        place, value = placed
        wrapped = _wrapped(value, options)
        for record in [value] if wrapped is None else wrapped:
            try:
                yield _record(place, record, trail, options)
            except InputError as error:
                yield Problem(place, str(error))


def _wrapped(value: Any, options: Options) -> list[Any] | None:
    """The records in an API's answer such as `{"issues": [...]}`."""
    if hits := json_values.mapping(json_values.mapping(value).get("hits")):  # Elasticsearch
        return [hit.get("_source") for hit in json_values.objects(hits.get("hits"))]
    for key, inner in json_values.mapping(value).items():
        if key.lower() in _WRAPPERS and isinstance(inner, list) and "samecrash" not in value:
            fields = layout_of(value, options.columns)
            return None if has_body(fields) or "severity" in fields else inner
    return None


def _record(place: Place, record: Any, trail: Trail, options: Options) -> Pending | Entry:
    if not isinstance(record, dict):
        raise InputError('A record must be a JSON object, such as {"text": "..."}.')
    if "samecrash" in record:
        return Exported(place, record)
    derived_id = trail.next_id(json.dumps(record, sort_keys=True))
    shape = _shape(record, options)
    converted = shape.convert(record) if shape else _row(record, options)
    if converted is None:
        return Blank(place)
    if isinstance(converted, Report):
        keeps_id = converted.id or not options.derives_ids
        return Found(place, converted if keeps_id else replace(converted, id=derived_id))
    return Pending(place, converted, derived_id, is_logged=shape is json_logs)


def _row(record: dict[str, Any], options: Options) -> Row:
    cells = dict(record)
    for name in options.columns.values():
        if name not in cells and (value := _at_path(record, name)) is not None:
            cells[name] = value
    layout = layout_of(cells, options.columns)
    row = row_of(layout, list(cells.values()))
    if has_body(row):
        return row
    check_present(options.columns, list(cells))
    texts = list(json_logs.trace_texts(record))
    if not texts and not is_tracker(row):
        raise InputError("This record has no text or frames. Name their key with --column text=NAME.")
    return {**row, "text": texts}


def _at_path(value: object, path: str) -> object:
    for key in path.split("."):
        value = json_values.mapping(value).get(key)
    return value
