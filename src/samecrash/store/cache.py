"""Saved matchers. They only spare a new process the rebuild, so any that is in doubt is ignored."""

import hashlib
import json
import logging
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

from samecrash.storage.database import Database

_MANIFEST = "manifest.json"
_ABANDONED_SECONDS = 3_600

log = logging.getLogger("samecrash")


def user_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "samecrash"


class Cache:
    """A folder for each project, named `PROJECT-ROWS-STAMP-KEY`."""

    def __init__(self, database: Database) -> None:
        if database.path:
            self._folder = database.path.with_name(f"{database.path.name}.cache")
        else:
            self._folder = user_folder() / _digest(str(database.name))

    def find(
        self, project: int, key: str, is_current: Callable[[int, int], bool]
    ) -> Iterator[tuple[Path, int]]:
        """Each undamaged folder under `key` whose row count and stamp are current, with that stamp."""
        for folder in self._folder.glob(f"{project}-*-*-{_digest(key)}"):
            try:
                _, rows, stamp, _ = folder.name.split("-")
                if is_current(int(rows), int(stamp)) and json.loads(
                    (folder / _MANIFEST).read_bytes()
                ) == _manifest(folder):
                    yield folder, int(stamp)
            except (OSError, ValueError):
                continue

    def save(self, project: int, key: str, rows: int, stamp: int, write: Callable[[Path], None]) -> None:
        partial = None
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            partial = Path(tempfile.mkdtemp(prefix="partial.", dir=self._folder))
            write(partial)
            (partial / _MANIFEST).write_text(json.dumps(_manifest(partial)))
            self.drop(project)
            partial.rename(self._folder / f"{project}-{rows}-{stamp}-{_digest(key)}")
            for left in self._folder.glob("partial.*"):
                if left.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    shutil.rmtree(left, ignore_errors=True)
        except OSError as error:
            log.warning("The search cache was not saved, so the next start will be slower: %s", error)
            if partial:
                shutil.rmtree(partial, ignore_errors=True)

    def drop(self, project: int) -> None:
        for folder in self._folder.glob(f"{project}-*"):
            shutil.rmtree(folder, ignore_errors=True)


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def _manifest(folder: Path) -> dict[str, object]:
    """A checksum of every file: compiled kernels trust these arrays without bounds checks."""
    sums = {}
    for path in folder.rglob("*"):
        if path.is_file() and path != folder / _MANIFEST:
            checksum = 0
            with path.open("rb", buffering=0) as file:
                while block := file.read(1 << 18):
                    checksum = zlib.crc32(block, checksum)
            sums[str(path.relative_to(folder))] = checksum
    return {"samecrash": version("samecrash"), "files": sums}
