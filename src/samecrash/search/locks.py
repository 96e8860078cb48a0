"""Locks that a forked process finds open, with whole data behind them."""

import os
from threading import RLock
from weakref import WeakSet

_registry = RLock()
_locks: "WeakSet[RLock]" = WeakSet()
_held: "list[RLock]" = []


def fork_safe_lock() -> "RLock":
    """A fork waits until no other thread holds this lock."""
    lock = RLock()
    with _registry:
        _locks.add(lock)
    return lock


def _hold_all() -> None:
    with _registry:
        locks = sorted(_locks, key=id)
    for lock in (*locks, _registry):
        lock.acquire()
    _held.extend((_registry, *locks))


def _release_all() -> None:
    held, _held[:] = _held[:], []
    for lock in held:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_release_all)
