"""An inverted index that returns what a scan would, for every built-in measure."""

from pathlib import Path

import numpy as np

from samecrash.measures import Scorer, spread
from samecrash.measures.arrays import load_array, save_array, with_room
from samecrash.measures.corpus import Coded
from samecrash.measures.kernels import new_query
from samecrash.search.bounds import SHARES, new_ordered
from samecrash.search.postings import Postings, append, empty_postings, sort_lists
from samecrash.search.ranking import Found
from samecrash.search.walk import new_walk, search


class ExactSearch:
    """The postings of a scorer's corpus. They hold for that scorer's statistics only."""

    def __init__(self, scorer: Scorer, postings: Postings) -> None:
        self._scorer, self._postings = scorer, postings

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
        scorer, postings = self._scorer, self._postings
        stored, terms = scorer.corpus.coded, scorer.corpus.vocabulary.size
        if terms > len(postings.lists) or stop > len(postings.records):
            lists, records = with_room(postings.lists, terms), with_room(postings.records, stop)
            postings = self._postings = postings._replace(lists=lists, records=records)
        norms = scorer.norms = with_room(scorer.norms, stop)
        weights, frequencies = scorer.weights(stored.longest), scorer.statistics.frequencies
        memory = new_query(stored.longest), new_ordered(stored.longest)
        signatures = postings.records.view(np.int64)
        while needed := append(weights, frequencies, *memory, stored, stop, postings, signatures, norms):
            rows, levels = with_room(postings.rows, needed), with_room(postings.levels, needed)
            postings = self._postings = postings._replace(rows=rows, levels=levels)

    def find(self, queries: Coded, threshold: float, found: Found) -> None:
        scorer, stored = self._scorer, self._scorer.corpus.coded
        longest = max(stored.longest, queries.longest)
        tables = scorer.weights(longest), scorer.statistics.frequencies
        index = stored, scorer.norms, self._postings

        def work(first: int, stop: int) -> None:
            walk = new_walk(len(scorer.corpus), queries.longest)
            memory = new_query(longest), new_ordered(queries.longest), walk
            search(*tables, *memory, *index, queries, first, stop, threshold, found)

        spread(work, len(found.ids))

    def save(self, folder: Path) -> None:
        traces, given_out = self._postings.used
        used = {"lists": self._scorer.corpus.vocabulary.size, "records": traces}
        used |= {"rows": given_out, "levels": given_out}
        for name, array in self._postings._asdict().items():
            save_array(folder / f"postings-{name}.npy", array, used.get(name))
        save_array(folder / "norms.npy", self._scorer.norms, traces)

    @classmethod
    def load(cls, folder: Path, scorer: Scorer) -> "ExactSearch":
        scorer.norms = load_array(folder / "norms.npy")
        return cls(
            scorer, Postings(*(load_array(folder / f"postings-{name}.npy") for name in Postings._fields))
        )
