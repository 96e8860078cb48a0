"""A model file: a zip of NumPy arrays and one JSON document."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from samecrash.errors import InputError
from samecrash.measures.arrays import Array

File: TypeAlias = str | os.PathLike[str] | IO[bytes]

FORMAT = 1
_FACTS = "model.json"
_LARGEST = 1 << 30


def write_model(file: File, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        # A ZipInfo has a fixed date, so equal models make equal files.
        archive.writestr(zipfile.ZipInfo(_FACTS), json.dumps({"format": FORMAT} | facts))
        for name, array in arrays.items():
            np.save(member := io.BytesIO(), array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED, 1)
    if isinstance(file, str | os.PathLike):
        try:
            Path(file).write_bytes(content.getvalue())
        except OSError as error:
            raise InputError(f"The model cannot be written: {error}") from error
    else:
        file.write(content.getvalue())


def read_model(file: File) -> tuple[dict[str, Any], dict[str, Array]]:
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST:
                raise ValueError("it is too large")
            facts = json.loads(archive.read(_FACTS))
            if (version := facts["format"]) == FORMAT:
                return facts, {
                    name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                    for name in archive.namelist()
                    if name.endswith(".npy")
                }
    except OSError as error:
        raise InputError(f"{_named(file)} cannot be read: {error.strerror or error}.") from error
    except (
        zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError
    ) as error:  # fmt: skip
        raise damaged(file, error) from error
    raise InputError(
        f"{_named(file)} has model format {version}, and this samecrash reads format {FORMAT}. "
        "Upgrade samecrash, or train the model again."
    )


def damaged(file: File, cause: object) -> InputError:
    return InputError(f"{_named(file)} is damaged, or is no samecrash model ({cause}). Train it again.")


def _named(file: File) -> str:
    return os.fspath(file) if isinstance(file, str | os.PathLike) else "The model"
