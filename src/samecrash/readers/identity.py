"""Ids for reports that bring none."""

import hashlib


class Trail:
    """A digest of a file's content so far.

    An id taken from it stays the same when the file grows, is renamed or is compressed, and differs
    between equal reports at different places or in different files.
    """

    def __init__(self) -> None:
        self._digest = hashlib.sha256()

    def add(self, content: bytes | memoryview) -> None:
        self._digest.update(content)

    def id(self, ahead: str) -> str:
        """The id of a report that starts here with `ahead`."""
        digest = self._digest.copy()
        digest.update(ahead.encode(errors="replace"))
        return digest.hexdigest()[:24]

    def next_id(self, record: str) -> str:
        """The id of a file's next record."""
        self.add(record.encode(errors="replace"))
        return self.id("")
