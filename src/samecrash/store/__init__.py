"""`Store`: the one front that the command and the service call."""

from samecrash.store.front import Store
from samecrash.store.grouping import Group, Grouping, group

__all__ = ["Group", "Grouping", "Store", "group"]
