"""Imported duplicate groups: which bucket a label means, and what a new link does to stored reports.

A report's `bucket` is a label. The report's own id names its group as well if it has no label, or if it is
a tracker's row (its id is its ticket), so that "C duplicates B, which duplicates A" makes one group.
"""

from collections.abc import Iterator
from typing import Any

from samecrash.storage import edits
from samecrash.storage.ledger import Label
from samecrash.store.actions import Actions
from samecrash.store.reading import Arrival

Chain = list[Label]
"""A label, what that duplicates, and so on up to the root of the group."""


def names_its_group(id: str, label: str | None, ticket: str | None) -> bool:
    return label in (None, id) or id == ticket


class Links:
    def __init__(self, actions: Actions) -> None:
        self._actions = actions
        self._ledger = actions.ledger

    def take(self, arrival: Arrival) -> Chain:
        """Take in a report's link. Returns the chain that a new report has to follow, if any."""
        id, label, ticket = arrival.id, arrival.label, arrival.ticket
        stored = self._ledger.report(id)
        own = self._ledger.label(id) if names_its_group(id, label, ticket) else None
        if label is None:
            return list(self._chain(id)) if own and not stored else []
        if stored and stored["label"] == label:
            return []
        chain = list(self._chain(label))
        if id == ticket and len(chain) == 2 and chain[1].name == id and arrival.report.resolved is None:
            # Two tickets name each other, and this is the one that was closed as the duplicate.
            self._ledger.save(Label(id, parent=label))
            self._ledger.save(root := Label(label, bucket=chain[1].bucket))
            chain = [root]
        elif id == ticket and all(step.name != id for step in chain):
            if own and own.parent is None and own.bucket is not None and not stored:
                self._unite(own.bucket, chain)
            self._ledger.save(Label(id, parent=label))
        if stored:
            self._relink(stored, chain, has_duplicates=own is not None and id == ticket)
        return chain

    def bucket_of(self, chain: Chain) -> int | None:
        """Where the nearest stored report of the chain is now, so that links follow what people did."""
        for step in chain:
            if (bucket := self._holder(step.name)) is not None:
                return bucket
        root = chain[-1]
        return None if root.bucket is None else self._ledger.successor(root.bucket).id

    def settle(self, chain: Chain, bucket: int) -> None:
        if chain[-1].bucket is None:
            chain[-1].bucket = bucket
            self._ledger.save(chain[-1])

    def _holder(self, name: str) -> int | None:
        report = self._ledger.report(name)
        return (
            report["bucket"] if report and names_its_group(name, report["label"], report["ticket"]) else None
        )

    def _chain(self, name: str | None) -> Iterator[Label]:
        visited = set()
        while name is not None and name not in visited:
            visited.add(name)
            if (step := self._ledger.label(name)) is None:
                self._ledger.save(step := Label(name, bucket=self._holder(name)))
            yield step
            name = step.parent

    def _unite(self, bucket: int, chain: Chain) -> None:
        source = self._ledger.successor(bucket).id
        if (target := self.bucket_of(chain)) is None:
            self.settle(chain, source)
        elif target != source and target not in self._actions.kept_apart_from(source):
            self._actions.merge(source, target, "import")

    def _relink(self, stored: dict[str, Any], chain: Chain, has_duplicates: bool) -> None:
        """A stored report has a link now, or another one than before."""
        id, source, target = stored["id"], stored["bucket"], self.bucket_of(chain)
        was_linked = stored["label"] not in (None, id)
        by = "person" if stored["decided_by"] == "person" else "import"
        self._ledger.flush()
        connection = self._ledger.connection
        edits.update_report(connection, self._ledger.project.id, id, label=chain[0].name, decided_by=by)
        if by == "person" or target == source or (target is None and not was_linked):
            self.settle(chain, source)
            return
        if self._ledger.bucket(source).count == 1 or (stored["opened"] and not was_linked):
            self._unite(source, chain)
            return
        leaving = edits.members(connection, source, stored["seq"], id if has_duplicates else None)
        leaving = [member for member in leaving if member.decided_by != "person"]
        if len(leaving) == self._ledger.bucket(source).count:
            self._unite(source, chain)
            return
        if target is None:
            self.settle(chain, target := self._ledger.open_bucket("", "", stored["created"]).id)
        self._actions.move(source, leaving, target, "import")
