"""Imported duplicate groups: which bucket a label means, and what a new link does to stored reports.

A report's `bucket` is a label. The report's own id names its group as well if it has no label, or if it is
a tracker's row (its id is its ticket), so that "C duplicates B, which duplicates A" makes one group.
"""

from collections.abc import Iterator
from typing import Any

from samecrash.storage import edits
from samecrash.storage.ledger import Label
from samecrash.store.actions import Actions


def names_its_group(id: str, label: str | None, ticket: str | None) -> bool:
    return label in (None, id) or id == ticket


class Groups:
    def __init__(self, actions: Actions) -> None:
        self._actions = actions
        self._ledger = actions.ledger

    def join(self, id: str, label: str | None, ticket: str | None) -> Label | None:
        """Take in a report's link. Returns the root of its group, if it has one."""
        stored = self._ledger.report(id)
        own = self._ledger.label(id) if names_its_group(id, label, ticket) else None
        if label is None:
            return self._root(id) if own and not stored else None
        if stored and stored["label"] == label:
            return None
        path = list(self._path(label))
        root = path[-1]
        if id == ticket and all(step.name != id for step in path):
            own = own or Label(id)
            if own.parent is None and own.bucket is not None:
                self._unite(own.bucket, root)
            own.parent, own.bucket = label, None
            self._ledger.save(own)
        if stored:
            self._relink(stored, label, root)
        return root

    def bucket_of(self, root: Label) -> int | None:
        return None if root.bucket is None else self._ledger.successor(root.bucket).id

    def settle(self, root: Label, bucket: int) -> None:
        if root.bucket is None:
            root.bucket = bucket
            self._ledger.save(root)

    def _root(self, name: str) -> Label:
        *_, root = self._path(name)
        return root

    def _path(self, name: str | None) -> Iterator[Label]:
        visited = set()
        while name is not None and name not in visited:
            visited.add(name)
            if (step := self._ledger.label(name)) is None:
                holder = self._ledger.report(name)
                founds = holder and names_its_group(name, holder["label"], holder["ticket"])
                step = Label(name, bucket=holder["bucket"] if holder and founds else None)
                self._ledger.save(step)
            yield step
            name = step.parent

    def _unite(self, bucket: int, root: Label) -> None:
        self.settle(root, bucket)
        source, target = self._ledger.successor(bucket).id, self.bucket_of(root)
        if target is not None and target != source and not self._actions.kept_apart(source, target):
            self._actions.merge(source, target, "import")

    def _relink(self, stored: dict[str, Any], label: str, root: Label) -> None:
        """A stored report has a link now, or another one than before."""
        id, was_linked = stored["id"], stored["label"] not in (None, stored["id"])
        self._ledger.flush()
        connection, project = self._ledger.connection, self._ledger.project.id
        edits.update_report(connection, project, id, label=label)
        stored = self._ledger.report(id) or stored
        if stored["decided_by"] == "person":
            self.settle(root, stored["bucket"])
            return
        members = edits.members(connection, stored["bucket"])
        leaving = [
            it
            for it in members
            if it.id == id or (it.label == id == stored["ticket"] and it.decided_by != "person")
        ]
        if len(leaving) == len(members) or (stored["opened"] and not was_linked):
            self._unite(stored["bucket"], root)
            self._ledger.flush()
            edits.update_report(connection, project, id, decided_by="import")
            return
        if root.bucket is None:
            bucket = (
                self._ledger.open_bucket("", "", stored["created"]).id if was_linked else stored["bucket"]
            )
            self.settle(root, bucket)
        if (target := self.bucket_of(root)) is not None and target != stored["bucket"]:
            self._actions.move(stored["bucket"], leaving, target, "import")
