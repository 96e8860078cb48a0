"""The part of `Store` that learns: the ranking, and a hash model."""

import sys
from typing import TYPE_CHECKING, Any

from samecrash.storage import catalog, queries
from samecrash.storage.rows import unpack_frames
from samecrash.store import hash_model, upkeep
from samecrash.store.browsing import Browsing
from samecrash.store.core import MODEL, WEIGHTS

if TYPE_CHECKING:
    from samecrash.hashing import HashFamily
    from samecrash.measures import MeasureLike
    from samecrash.triage.learning import Fit

_TRAINED_ON = 100_000


class Learning(Browsing):
    def fit(self) -> "Fit":
        """Learn the ranking from imported links and people's decisions. Keeps it only if it does better."""
        from samecrash.store.lessons import lessons
        from samecrash.triage.learning import fit

        with self._core.searching():
            reader, current = self._core.reader, self._core.matchers.weights()
        with self._core.database.read() as connection:
            histories, different = lessons(connection, reader)
        result = fit(histories, different, current)
        if result.kept:
            with self._core.writing() as connection:
                catalog.put_document(connection, WEIGHTS, result.weights.to_json().encode())
        return result

    def train(self, measure: "MeasureLike" = "fast", **options: Any) -> "HashFamily":
        """Learn a DeepLSH on the newest distinct traces, and find candidates through it from now on.

        The options are those of `Index(method="deeplsh")`, such as `encoder`, `k`, `threshold` and `recall`.
        """
        from samecrash.search import lsh

        with self._core.searching() as connection:
            packed = queries.newest_frames(connection, _TRAINED_ON)
        known = dict.fromkeys(tuple(map(sys.intern, unpack_frames(frames))) for frames in packed)
        family = lsh.train(filter(None, known), measure, **options)
        hash_model.remember(family, model := hash_model.pack(family))
        with self._core.writing() as connection:
            catalog.put_document(connection, MODEL, model)
        self._core.grown |= {project.id: len(known) for project in self.projects()}
        return family

    def forget_model(self) -> None:
        """Go back to exact search."""
        with self._core.writing() as connection:
            catalog.put_document(connection, MODEL, None)

    def check_recall(self) -> list[str]:
        """The hash model's recall on each project's newest traces, a sentence each. None without a model."""
        with self._core.database.read() as connection:
            projects = catalog.all_projects(connection) if catalog.document(connection, MODEL) else []
        return list(filter(None, (upkeep.check_recall(self._core, it) for it in projects)))
