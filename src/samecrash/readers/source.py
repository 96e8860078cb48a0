"""Files, folders and standard input as streams of text."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from samecrash.config import LIMITS, MEGABYTE
from samecrash.errors import InputError, LimitError

STANDARD_INPUT = "-"
_HEAD_SIZE = MEGABYTE
_MEGABYTES_SKIPPED = 128
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
_HIGH_BYTES = bytes(range(128, 256))
_LOG_NAME = re.compile(r"[._](log|out|err)(?![a-z])[^a-z]*(\.(gz|bz2|xz))?$")
_COMPRESSIONS: dict[bytes, Callable[[Any], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NOT_TEXT = {
    b"PK\x03\x04": "This is a zip archive or a workbook. Unpack it, or save it as CSV.",
    b"\xd0\xcf\x11\xe0": "This is an Office file. Save it as CSV or text.",
    b"\x28\xb5\x2f\xfd": "This is compressed with zstd. Pipe it in: zstdcat FILE | samecrash add -",
}


class NotTextError(InputError):
    """A packed file: an error when it is named, and passed over in a folder."""


class Source:
    """Decoded text with `\\n` line ends, to be read once. `head` is a look at its start."""

    def __init__(self, name: str, text: IO[str], modified: datetime) -> None:
        self.name = name
        self.modified = modified
        head = text.read(_HEAD_SIZE)
        self.is_small = len(head) < _HEAD_SIZE
        self.head = head.lstrip("\ufeff")
        self._head, self._rest = io.StringIO(self.head), text
        self.suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix
        self.is_named_log = bool(_LOG_NAME.search(name.lower()))

    def read(self, size: int) -> str:
        text = self._head.read(size)
        return text + self._rest.read(size - len(text))

    def readline(self) -> str:
        """The next line. One past the limit is passed over, and raises."""
        line = self._head.readline()
        if not line.endswith("\n"):
            line += self._rest.readline(LIMITS.report_size + 1)
        if len(line) > LIMITS.report_size:
            for _ in range(_MEGABYTES_SKIPPED):
                if not line or line.endswith("\n"):
                    raise too_long()
                line = self._rest.readline(MEGABYTE)
            self._rest = io.StringIO()
            raise LimitError(f"{too_long()} It goes on far past that, so the rest of the file was not read.")
        return line

    def whole(self) -> str:
        text = self._head.read() + self._rest.read(LIMITS.report_size + 1)
        if len(text) > LIMITS.report_size:
            raise LimitError(
                f"This is over the limit of {LIMITS.report_size // MEGABYTE} MB for one report. "
                "For a log, use `samecrash group` or `add`."
            )
        return text


def too_long() -> LimitError:
    return LimitError(f"A line or record is over the limit of {LIMITS.report_size // MEGABYTE} MB.")


def too_deep() -> LimitError:
    return LimitError(f"A record is nested deeper than the limit of {LIMITS.nesting} levels.")


def files_in(folder: Path) -> Iterator[Path]:
    """Every file below `folder` that is not hidden, in order of name."""
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        yield folder  # Opening it reports why it cannot be read.
        return
    for path in paths:
        if not path.name.startswith(".") and not belongs_to_a_store(path):
            if path.is_dir() and not path.is_symlink():
                yield from files_in(path)
            elif path.is_file():
                yield path


def belongs_to_a_store(path: Path) -> bool:
    """A database in use, its log or its cache. Merely closing such a file would drop SQLite's locks on it."""
    if path.suffix == ".cache":
        return os.path.isdir(path) and os.path.isfile(path.with_suffix(""))  # noqa: PTH112, PTH113
    return os.path.exists(re.sub(r"(-wal|-shm)?$", "-shm", str(path), count=1))  # noqa: PTH110


def name_of(path: str | Path) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


@contextmanager
def opened(path: str | Path) -> Iterator[Source]:
    """Open, decompress and decode. Whatever goes wrong with the file becomes an `InputError`."""
    try:
        with ExitStack() as stack:
            if str(path) == STANDARD_INPUT:
                file, modified = sys.stdin.buffer, datetime.now(UTC)
            elif belongs_to_a_store(Path(path)):
                raise NotTextError("This belongs to a database. To copy a store's reports, `export` them.")
            else:
                file = stack.enter_context(Path(path).open("rb"))
                modified = datetime.fromtimestamp(Path(path).stat().st_mtime, UTC)
            stream = _Peeked(file)
            for magic, decompressed in _COMPRESSIONS.items():
                if stream.head.startswith(magic):
                    stream = _Peeked(decompressed(io.BufferedReader(stream)))
            for magic, advice in _NOT_TEXT.items():
                if stream.head.startswith(magic):
                    raise NotTextError(advice)
            text = io.TextIOWrapper(io.BufferedReader(stream), _encoding(stream.head), errors="replace")
            yield Source(name_of(path), text, modified)
    except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError) as error:
        raise InputError("The compressed data is damaged or cut short.") from error
    except OSError as error:
        raise InputError(f"{error.strerror or error}.") from error


def source_of(data: bytes, name: str) -> Source:
    text = io.TextIOWrapper(io.BytesIO(data), _encoding(data[:_HEAD_SIZE]), errors="replace")
    return Source(name, text, datetime.now(UTC))


def _encoding(head: bytes) -> str:
    # The sample must not end inside a character.
    sample = head.rstrip(_HIGH_BYTES)
    sample += b" " * (-len(sample) % 4)
    # Crash text is messy, so nothing that decodes is ruled out, and what is valid UTF-8 is UTF-8.
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    )
    best = min(matches, key=lambda match: match.encoding != "utf_8" or b"\0" in head[:2], default=None)
    return best.encoding if best else "utf_8"


class _Peeked(io.RawIOBase):
    """A stream whose start can be looked at first, although pipes cannot seek."""

    def __init__(self, stream: Any) -> None:
        self.head: bytes = stream.read(_HEAD_SIZE)
        self._head = io.BytesIO(self.head)
        # Asked again after its end, a terminal would wait for another Ctrl-D.
        self._rest = stream if len(self.head) == _HEAD_SIZE else io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)
