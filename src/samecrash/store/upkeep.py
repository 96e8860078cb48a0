"""What a growing store needs now and then: a saved search cache, and its hash model's recall measured."""

import logging
import zlib

from samecrash.model import Project
from samecrash.storage import catalog
from samecrash.storage.ledger import Ledger
from samecrash.store.core import Core
from samecrash.store.hash_model import retraining_command
from samecrash.store.matchers import WORTH_SAVING

_GROWTH_BETWEEN_CHECKS = 1.25

log = logging.getLogger("samecrash")


def maintain(core: Core, *, apart: bool) -> None:
    unsaved = core.matchers.unsaved() | {id for id, rows in core.grown.copy().items() if rows >= WORTH_SAVING}
    rechecked = set(core.grown) if core.matchers.model else set()
    if not unsaved and not rechecked:
        return
    with core.database.read() as connection:
        projects = catalog.all_projects(connection)
    for project in projects:
        if project.id in unsaved:
            _save_cache(core, project, apart)
        if project.id in rechecked:
            check_recall(core, project, _GROWTH_BETWEEN_CHECKS, apart)


def _save_cache(core: Core, project: Project, apart: bool) -> None:
    core.grown.pop(project.id, None)
    with core.matching(apart) as (connection, matchers):
        matchers.save(Ledger(connection, project))
    core.matchers.mark_saved(project.id)
    with core.database.read() as connection:
        if catalog.state(connection).erasures != matchers.erasures:
            matchers.erase_cache(project.id)


def check_recall(core: Core, project: Project, growth: float = 0, apart: bool = False) -> str | None:
    """What was measured, if the project has grown by that factor. A drop is logged with its remedy."""
    with core.matching(apart) as (connection, matchers):
        if not matchers.model or not (family := matchers.family()) or not family.guarantee:
            return None
        ledger = Ledger(connection, project)
        cursor = f"recall/{project.id}/{zlib.crc32(matchers.model)}"
        if ledger.variant_count < growth * (catalog.cursor(connection, cursor) or family.guarantee.traces):
            return None
        now = matchers.current(ledger).check_recall()
    with core.writing() as connection:
        catalog.advance_cursor(connection, cursor, ledger.variant_count)
    if now is None:
        return None
    if now.dropped_from(family.guarantee):
        remedy = retraining_command(family)
        log.warning("Hashed search now misses more in project %s. %s Run `%s`.", project.name, now, remedy)
    return f"{project.name}: {now}"
