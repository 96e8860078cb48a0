"""Measuring a hash model's recall again as the store outgrows what it was trained on."""

import logging
import zlib

from samecrash.model import Project
from samecrash.storage import catalog
from samecrash.storage.ledger import Ledger
from samecrash.store.core import Core
from samecrash.store.models import retraining_command

_GROWTH = 1.25

log = logging.getLogger("samecrash")


def recheck(core: Core, project: Project, *, only_if_grown: bool) -> str | None:
    """What was measured, as a sentence. A drop is also logged, with the command that mends it."""
    with core.searching() as connection:
        if not core.matchers.model or not (family := core.matchers.family()) or not family.guarantee:
            return None
        ledger = Ledger(connection, project)
        cursor = f"recall/{project.id}/{zlib.crc32(core.matchers.model)}"
        checked_at = catalog.cursor(connection, cursor) or family.guarantee.traces
        if only_if_grown and ledger.variant_count < _GROWTH * checked_at:
            return None
        now = core.matchers.current(ledger).check_recall()
    with core.writing() as connection:
        catalog.advance_cursor(connection, cursor, ledger.variant_count)
    if now and now.dropped_from(family.guarantee):
        log.warning(
            "Hashed search now misses more in project %s. %s Run `%s`.",
            project.name,
            now,
            retraining_command(family),
        )
    return now and f"{project.name}: {now}"
