"""Arrays with room to grow, in memory and on disk."""

import math
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_CACHE_LINE = 64


def with_room(array: Array, rows: int) -> Array:
    """`array` if it has that many rows; otherwise a copy, padded with zeros to leave room for more."""
    if rows <= len(array):
        return array
    shape = (rows + rows // 2, *array.shape[1:])
    size = math.prod(shape) * array.itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    larger = memory[skip : skip + size].view(array.dtype).reshape(shape)
    larger[: len(array)] = array
    return larger


def save_array(path: Path, array: Array, used: int | None = None) -> None:
    """Write a .npy file. With `used`, those rows and then room to grow, as a hole that costs no disk."""
    kept = array[:used]
    shape = (len(kept) if used is None else max(len(array), len(kept) * 5 // 4), *array.shape[1:])
    # The old file may be mapped, by this process or another, and must not change under them.
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        header = {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        size = file.tell() + math.prod(shape) * array.itemsize
        file.write(np.ascontiguousarray(kept).data)
        file.truncate(size)


def load_array(path: Path) -> Array:
    """Map a .npy file. Writing to the array copies only the pages touched, and leaves the file alone."""
    return np.asarray(np.load(path, mmap_mode="c"))
