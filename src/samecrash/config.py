"""Settings and limits, from samecrash.toml and the environment."""

import os
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from samecrash.errors import InputError

MEGABYTE = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    """Input past any of these is refused with a `LimitError`."""

    report_size: int = 32 * MEGABYTE
    """Characters in one report, or in one record of a file."""
    frames: int = 500_000
    """Frames in one report."""
    chain_depth: int = 1_000
    """Exceptions in one cause chain."""
    nesting: int = 200
    """Levels of JSON, XML, or exceptions inside exceptions."""
    request_size: int = 64 * MEGABYTE
    """Bytes in a request body, before and after decompression."""
    request_values: int = 5_000_000
    """JSON values or Protobuf messages in a request."""
    envelope_items: int = 1_000
    """Items in a Sentry envelope."""
    requests_in_flight: int = 1_000
    """Requests under way at once. The service answers any more with a 503."""
    bytes_in_flight: int = 256 * MEGABYTE
    """Bytes of their bodies, past which a large request gets a 503."""
    name_size: int = 500
    """Characters in an id, project, ticket, release or group label."""


LIMITS = Limits()


@dataclass(frozen=True)
class Settings:
    """Each field is a key of samecrash.toml, and `SAMECRASH_<KEY>` in the environment overrides it."""

    in_app: tuple[str, ...] = ()
    """Prefixes of frames that are the application's own."""
    ignore_frames: tuple[str, ...] = ()
    """Prefixes of frames that say nothing about a crash."""
    ticket_url: str = ""
    """Where a ticket lives, with `{ticket}` for its key."""
    retention_days: int = 0
    """Drop the bodies of reports older than this. 0 keeps them all."""
    token: str = ""
    """What the service asks of pages and API."""
    webhook_url: str = ""
    webhook_secret: str = ""

    @classmethod
    def load(cls, **unless_given: Any) -> "Settings":
        """Read the file that `SAMECRASH_CONFIG` names, or samecrash.toml in the working folder."""
        named = os.environ.get("SAMECRASH_CONFIG")
        path = Path(named or "samecrash.toml")
        try:
            given = tomllib.loads(path.read_text("utf-8-sig")) if named or path.exists() else {}
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: {error}") from error
        defaults = {field.name: field.default for field in fields(cls)}
        values = {}
        for written, value in given.items():
            key = written.lower().replace("-", "_")
            if key not in defaults:
                raise InputError(f"{path}: unknown setting {written!r}. Known: {', '.join(defaults)}.")
            values[key] = _like(defaults[key], value, f"{path}: {written}")
        for key, default in defaults.items():
            if (value := os.environ.get(variable := f"SAMECRASH_{key.upper()}")) is not None:
                values[key] = _like(default, value, variable)
        return cls(**unless_given | values)


def _like(default: object, value: object, origin: str) -> Any:
    """`value` as the type of `default`."""
    if isinstance(default, tuple):
        items = value.split(",") if isinstance(value, str) else value
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            return tuple(item.strip() for item in items if item.strip())
        raise InputError(f"{origin} must be a list of prefixes.")
    if isinstance(default, int):
        if str(value).isdecimal():
            return int(str(value))
        raise InputError(f"{origin} must be a whole number, 0 or more.")
    if isinstance(value, str):
        return value
    raise InputError(f"{origin} must be text in quotes.")
