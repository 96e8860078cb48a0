"""The hash model that a store searches with.

A model for a user's function names that function, and importing it runs code. A database or an export may
come from anywhere, so only the note that `remember` left in this user's own folder allows the import.
"""

import hashlib
import io
import json
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from samecrash.errors import InputError
from samecrash.store.cache import user_folder

if TYPE_CHECKING:
    from samecrash.hashing import DeepLSH, HashFamily

log = logging.getLogger("samecrash")


def pack(family: "HashFamily") -> bytes:
    family.save(file := io.BytesIO())
    return file.getvalue()


def unpack(model: bytes) -> "DeepLSH":
    from samecrash.hashing import DeepLSH

    return DeepLSH.load(io.BytesIO(model))


def remember(family: "HashFamily", model: bytes) -> None:
    if (function := family.measure.function) is None:
        return
    name = getattr(function, "__module__", "")
    file = getattr(sys.modules.get(name), "__file__", None)
    if name == "__main__" or "<" in family.measure_name or not file:
        raise InputError("A store needs a measure that it can import later: a named function in a module.")
    path = Path(file).absolute()
    folder = path.parents[name.count(".") + (path.stem == "__init__")]
    _note(model).parent.mkdir(parents=True, exist_ok=True)
    _note(model).write_text(json.dumps(str(folder)))


def usable(model: bytes | None) -> "DeepLSH | None":
    """The model, ready to search. None where there is none or it cannot be used, which means exact search."""
    if model is None:
        return None
    from samecrash.hashing import measure_named

    try:
        family = unpack(model)
        if ":" in family.measure_name:
            if not _note(model).exists():
                raise InputError(f"Its measure, {family.measure_name}, was not trained by this user here.")
            family.measure = measure_named(family.measure_name, Path(json.loads(_note(model).read_text())))
    except ValueError as error:
        log.warning(
            "Searching exactly, without the store's hash model. %s Run `samecrash train` again.", error
        )
        return None
    return family


def retraining_command(family: "HashFamily") -> str:
    words = ["samecrash train --measure", family.measure_name]
    if goal := family.guarantee:
        words += [f"-k {goal.k}" if goal.k else f"--threshold {goal.threshold:g}"]
        words += [f"--recall {goal.wanted:g}"] if goal.wanted else []
    return " ".join(words)


def _note(model: bytes) -> Path:
    return user_folder() / "measures" / hashlib.sha256(model).hexdigest()
