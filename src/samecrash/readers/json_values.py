"""JSON text to values, within the limits, and ways into values of uncertain shape."""

import json
import re
from collections.abc import Iterator
from typing import Any

from samecrash.config import LIMITS, MEGABYTE
from samecrash.errors import InputError, LimitError
from samecrash.readers.entry import Place, Problem
from samecrash.readers.source import Source, too_deep, too_long

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
# The longest token that an error may lie in when the text is only cut short: a surrogate pair.
_LONGEST_TOKEN = 12


def loads(line: str) -> Any:
    line = line.strip("\ufeff \t\n\x1a").removesuffix(",")
    try:
        value, end = _decode(line, 0)
    except json.JSONDecodeError as error:
        raise InputError(_invalid(error)) from error
    if end < len(line):
        raise InputError(f"This is not valid JSON: more follows the value, at column {end + 1}.")
    return value


def lines(source: Source) -> Iterator[tuple[Place, Any] | Problem]:
    """The values of JSON Lines."""
    number = 0
    while True:
        number += 1
        place = Place(source.name, number)
        try:
            if not (line := source.readline()):
                return
            if line.strip("\ufeff \t\n\x1a"):
                yield place, loads(line)
        except InputError as error:
            yield Problem(place, str(error))


def stream(source: Source) -> Iterator[tuple[Place, Any] | Problem]:
    """The values of a document, or of several in a row. An array gives its items one by one."""
    text, at, counted, line, in_array = "", 0, 0, 1, False
    while True:
        at += len(gap[0]) if (gap := _BETWEEN_VALUES.match(text, at)) else 0
        line, counted = line + text.count("\n", counted, at), at
        if text[at : at + 1] == ("]" if in_array else "["):
            at, in_array = at + 1, not in_array
            continue
        try:
            value, end = _decode(text, at)
        except LimitError as error:
            yield Problem(Place(source.name, line), str(error))
            return
        except json.JSONDecodeError as error:
            may_be_cut = error.msg.startswith("Unterminated") or error.pos + _LONGEST_TOKEN >= len(text)
            if may_be_cut and len(text) - at > LIMITS.report_size:
                yield Problem(Place(source.name, line), str(too_long()))
            elif may_be_cut and (more := source.read(max(MEGABYTE, len(text) - at))):
                text, at, counted = text[at:] + more, 0, 0
                continue
            elif at < len(text) or in_array:
                place = Place(source.name, line + text.count("\n", at, error.pos))
                yield Problem(place, f"{_invalid(error)} The rest of the file was not read.")
            return
        yield Place(source.name, line), value
        at = end


def _decode(text: str, at: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, at)
    except RecursionError as error:
        raise too_deep() from error
    except json.JSONDecodeError:
        raise
    except ValueError as error:
        raise LimitError("A number has too many digits.") from error
    if end - at > LIMITS.report_size:
        raise too_long()
    if text.count("{", at, end) + text.count("[", at, end) > LIMITS.nesting:
        level, depth = [value], 0
        while level:
            if (depth := depth + 1) > LIMITS.nesting:
                raise too_deep()
            inside = (item.values() if isinstance(item, dict) else items(item) for item in level)
            level = [item for values in inside for item in values if isinstance(item, dict | list)]
    return value, end


def _invalid(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 20].partition("\n")[0]
    place = f"column {error.colno}, before {found!r}" if found else "the end of the line"
    return f"This is not valid JSON: {error.msg.removesuffix(' at').lower()} at {place}."


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: object) -> list[dict[str, Any]]:
    return [item for item in items(value) if isinstance(item, dict)]


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def string(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def integer(value: object) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 10:
        return int(value)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else None
