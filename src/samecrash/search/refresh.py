"""When an index's statistics change, and getting ready for the change in the background."""

from threading import Thread
from typing import NamedTuple

from samecrash.measures import Scorer
from samecrash.search.exact import ExactSearch

_GROWTH = 8
_DELAY = 16
_SMALL = 1024
_CATCH_UP = 8


class Edition(NamedTuple):
    """All that depends on one set of statistics."""

    scorer: Scorer
    exact: ExactSearch | None

    @property
    def counted(self) -> int:
        return self.scorer.statistics.traces

    def recounted(self, counted: int) -> "Edition":
        """Its successor, with statistics over the first `counted` traces."""
        corpus = self.scorer.corpus
        scorer = Scorer(self.scorer.measure, corpus, corpus.statistics(counted))
        return Edition(scorer, None if self.exact is None else ExactSearch.build(scorer))


def next_count(counted: int) -> int:
    """Statistics over the first `counted` traces give way to those over this many."""
    return counted + max(1, counted // _GROWTH)


def in_force_from(counted: int) -> int:
    """The size from which statistics over `counted` traces apply. The delay leaves time to build."""
    return counted + (counted // _DELAY if counted >= _SMALL else 0)


class Refresher:
    """Keeps in force the edition that the corpus's size calls for, however the traces were batched."""

    def __init__(self, edition: Edition) -> None:
        self.edition = edition
        self._builder: Thread | None = None
        self._built: list[Edition] = []

    def catch_up(self, added: int) -> None:
        size, counted = len(self.edition.scorer.corpus), self.edition.counted
        while in_force_from(next_count(counted)) <= size:
            counted = next_count(counted)
        if counted != self.edition.counted:
            if self._builder is not None:
                self._builder.join()
            # Nothing fits if one add went past several counts, or a fork left the builder behind.
            ready = [edition for edition in self._built if edition.counted == counted]
            self._builder, self._built = None, []
            self.edition = ready[0] if ready else self.edition.recounted(counted)
        if self.edition.exact is not None:
            self.edition.exact.extend(size)
        if self._builder is None and next_count(counted) <= size:
            self._builder = Thread(target=self._build_next, daemon=True)
            self._builder.start()
        elif self._built and (upcoming := self._built[0].exact) is not None:
            upcoming.extend(min(size, len(upcoming) + _CATCH_UP * added))

    def _build_next(self) -> None:
        self._built.append(self.edition.recounted(next_count(self.edition.counted)))
