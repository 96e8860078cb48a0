"""Deriving fingerprints again after the rules changed. No report changes its bucket."""

import logging
from itertools import islice

import sqlalchemy as sa

from samecrash.errors import InputError
from samecrash.model import Project, Report
from samecrash.storage import edits, queries, schema
from samecrash.storage.ledger import Ledger
from samecrash.store.filing import variant_of
from samecrash.store.reading import Reader

_BATCH = 2_000


def rederive(connection: sa.Connection, project: Project, reader: Reader) -> None:
    if count := queries.count_reports(connection, project):
        logging.getLogger("samecrash").info(
            "The rules changed. Reading %s reports again; all keep their buckets.", f"{count:,}"
        )
    stand_ins = {
        variant: queries.stand_in_body(connection, project.id, variant)
        for variant in queries.variants_with_expired_reports(connection, project.id)
    }
    edits.clear_project(connection, project.id, schema.placements, schema.variants)
    # Reports that kept their body go first, so that they become the samples.
    for expired in (False, True) if stand_ins else (False,):
        rows = (row for row in queries.reports_in(connection, project.id) if (row.body is None) == expired)
        while batch := list(islice(rows, _BATCH)):
            ledger = Ledger(connection, project)
            changes, culprits = [], {}
            for row in batch:
                arrival = reader.try_read(
                    queries.stored(connection, row, project, stand_ins.get(row.variant)).report
                )
                if isinstance(arrival, InputError):
                    arrival = reader.read(Report(""))
                variant, profile, is_new = variant_of(ledger, arrival, row.bucket)
                ledger.place(row._asdict() | {"variant": variant}, profile, is_new)
                changes.append((row.seq, variant))
                if row.opened and not row.trail and arrival.crash:
                    culprits[row.bucket] = arrival.headline[1]
            ledger.load_buckets(culprits)
            for id, culprit in culprits.items():
                if (bucket := ledger.bucket(id)).culprit != culprit:
                    bucket.culprit = culprit
                    ledger.save(bucket)
            edits.set_variants(connection, changes)
            ledger.flush()
