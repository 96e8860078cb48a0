"""Writing a file that appears only once it is complete."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from samecrash.errors import InputError


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """An empty file to fill, which then becomes `path`. It replaces none, and only its owner can read it."""
    if path.exists():
        raise InputError(f"{path} exists already.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    descriptor, name = tempfile.mkstemp(".partial", f".{path.name}.", path.parent)
    try:
        yield Path(name)
        os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        os.close(descriptor)
        Path(name).unlink(missing_ok=True)
