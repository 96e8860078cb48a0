"""`Store`: the one front that the command and the service call."""

from samecrash.store.front import Store

__all__ = ["Store"]
