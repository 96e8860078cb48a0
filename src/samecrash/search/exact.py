"""An inverted index that returns what a scan would, for every built-in measure."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from samecrash.measures import Frames, Scorer, spread
from samecrash.measures.arrays import Array, load_array, save_array, with_room
from samecrash.measures.query import Query, new_query
from samecrash.measures.spares import Spares
from samecrash.search.bounds import SHARES
from samecrash.search.masses import Ordered, new_ordered
from samecrash.search.postings import (
    PLACED,
    Postings,
    append,
    empty_postings,
    sort_lists,
)
from samecrash.search.ranking import Found
from samecrash.search.sieves import Sieves, new_sieves
from samecrash.search.walk import search


class ExactSearch:
    """The postings of a scorer's corpus. They hold for that scorer's statistics only."""

    def __init__(self, scorer: Scorer, postings: Postings) -> None:
        self._scorer, self._postings = scorer, postings
        self._memory = Spares(_new_memory)

    def __len__(self) -> int:
        return int(self._postings.used[0])

    @classmethod
    def build(cls, scorer: Scorer) -> "ExactSearch":
        """List the traces that the statistics cover. Safe while another thread adds to the corpus."""
        traces, frequencies = scorer.statistics
        built = cls(scorer, empty_postings(frequencies))
        built.extend(traces)
        sort_lists(built._postings, np.empty(len(SHARES), np.int64), np.empty(traces, np.int32))
        return built

    def extend(self, stop: int) -> None:
        """List the corpus's traces up to `stop`."""
        postings, stored = self._postings, self._scorer.corpus.coded
        weights, frequencies = self._scorer.weights(stored.longest), self._scorer.statistics.frequencies
        if stored.span > len(postings.lists) or stop > len(postings.records):
            postings = self._postings = postings._replace(
                lists=with_room(postings.lists, stored.span),
                records=with_room(postings.records, stop),
                placed=with_room(postings.placed, stop if weights.formula in PLACED else 0),
            )
        with self._memory.borrow(stored.span, stored.longest, stop) as (query, ordered, _, _):
            while needed := append(weights, frequencies, query, ordered, stored, stop, postings):
                rows, levels = with_room(postings.rows, needed), with_room(postings.levels, needed)
                postings = self._postings = postings._replace(rows=rows, levels=levels)

    def find(self, queries: Sequence[Frames], threshold: float, found: Found) -> None:
        scorer, stored = self._scorer, self._scorer.corpus.coded

        def work(first: int, stop: int) -> None:
            # Coding holds the GIL, so it is done here, while the other threads search.
            coded = scorer.corpus.code(queries[first:stop])
            longest = max(stored.longest, coded.longest)
            weights, frequencies = scorer.weights(longest), scorer.statistics.frequencies
            own = Found(found.ids[first:stop], found.scores[first:stop])
            with self._memory.borrow(coded.span, longest, len(self)) as memory:
                search(weights, frequencies, *memory, stored, self._postings, coded, threshold, own)

        spread(work, len(queries))

    def save(self, folder: Path) -> None:
        traces, given_out = self._postings.used
        used = {"rows": given_out, "levels": given_out, "records": traces, "placed": traces}
        used["lists"] = self._scorer.corpus.coded.span
        for name, array in self._postings._asdict().items():
            save_array(folder / f"postings-{name}.npy", array, used.get(name))

    @classmethod
    def load(cls, folder: Path, scorer: Scorer) -> "ExactSearch":
        arrays = (load_array(folder / f"postings-{name}.npy") for name in Postings._fields)
        return cls(scorer, Postings(*arrays))


def _new_memory(span: int, longest: int, traces: int) -> tuple[Query, Ordered, Sieves, Array]:
    seen = np.empty(traces // 64 + 1, np.int64)
    return new_query(span, longest), new_ordered(longest), new_sieves(longest), seen
