"""Crash deduplication: have we seen this one, and which ticket is it?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from samecrash.config import Settings
from samecrash.errors import SamecrashError
from samecrash.model import Bucket, Filed, Frame, Match, Report, Thrown, Trace

if TYPE_CHECKING:
    from samecrash.hashing import DeepLSH
    from samecrash.measures import Measure
    from samecrash.parsing import parse
    from samecrash.readers import read
    from samecrash.search import Index
    from samecrash.store import Store, group

__all__ = [
    "Bucket",
    "DeepLSH",
    "Filed",
    "Frame",
    "Index",
    "Match",
    "Measure",
    "Report",
    "SamecrashError",
    "Settings",
    "Store",
    "Thrown",
    "Trace",
    "group",
    "parse",
    "read",
]

# Loaded on first use, so that `samecrash --help` does not wait for Numba and SQLAlchemy.
_HOMES = {
    "DeepLSH": "hashing",
    "Index": "search",
    "Measure": "measures",
    "Store": "store",
    "group": "store",
    "parse": "parsing",
    "read": "readers",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'samecrash' has no attribute {name!r}")
    return getattr(import_module(f"samecrash.{_HOMES[name]}"), name)
