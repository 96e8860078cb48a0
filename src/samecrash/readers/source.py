"""Files, folders and standard input as streams of text."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import charset_normalizer

from samecrash.config import LIMITS, MEGABYTE
from samecrash.errors import InputError, LimitError

STANDARD_INPUT = "-"
_HEAD_SIZE = MEGABYTE
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_HIGH_BYTES = bytes(range(128, 256))


class NotTextError(InputError):
    """A binary file: an error when it is named, and passed over in a folder."""


class Source:
    """Decoded text with `\\n` line ends, to be read once. `head` is a look at its start."""

    def __init__(self, name: str, text: IO[str]) -> None:
        self.name = name
        self.head = text.read(_HEAD_SIZE).lstrip("\ufeff")
        self.is_small = len(self.head) < _HEAD_SIZE - 1
        self._parts = [io.StringIO(self.head), text]
        suffixes = [suffix for suffix in Path(name.lower()).suffixes if suffix != ".gz"]
        self.suffix = next((suffix for suffix in reversed(suffixes) if suffix[1:2].isalpha()), "")

    def read(self, size: int) -> str:
        return self._parts[0].read(size) or self._parts[1].read(size)

    def readline(self) -> str:
        """The next line, or as much of it as is needed to see that it is past the limit."""
        line = self._parts[0].readline()
        return line if line.endswith("\n") else line + self._parts[1].readline(LIMITS.report_size + 1)

    def whole(self) -> str:
        return within_limit(self._parts[0].read() + self._parts[1].read(LIMITS.report_size + 1))


def within_limit(text: str) -> str:
    if len(text) > LIMITS.report_size:
        raise too_long()
    return text


def too_long() -> LimitError:
    return LimitError(f"A record is over the limit of {LIMITS.report_size // MEGABYTE} MB.")


def files_in(folder: Path) -> Iterator[Path]:
    """Every file below `folder` that is not hidden, in order of name."""
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            if path.is_dir() and not path.is_symlink():
                yield from files_in(path)
            elif path.is_file():
                yield path


def name_of(path: str | Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


@contextmanager
def opened(path: str | Path) -> Iterator[Source]:
    """Open, decompress and decode. Whatever goes wrong with the file becomes an `InputError`."""
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(Path(path).open("rb"))
            head = file.read(_HEAD_SIZE)
            stream: io.BufferedIOBase = io.BufferedReader(_Rewound(head, file))
            if head.startswith(b"\x1f\x8b"):
                unzipped = gzip.GzipFile(fileobj=stream)
                head = unzipped.read(_HEAD_SIZE)
                stream = io.BufferedReader(_Rewound(head, unzipped))
            text = io.TextIOWrapper(stream, _encoding(head), errors="replace")
            yield Source(name_of(path), text)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError("The gzip data is damaged or cut short.") from error
    except OSError as error:
        raise InputError(f"{error.strerror or error}.") from error


def _encoding(head: bytes) -> str:
    # The sample must not end inside a character.
    sample = head.rstrip(_HIGH_BYTES)
    sample += b" " * (-len(sample) % 4)
    match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS).best()
    return match.encoding if match else "utf_8"


class _Rewound(io.RawIOBase):
    """A stream with the bytes already taken from it put back. Pipes cannot seek."""

    def __init__(self, taken: bytes, rest: IO[bytes] | gzip.GzipFile) -> None:
        self._taken, self._rest = io.BytesIO(taken), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer) -> int:
        return self._taken.readinto(buffer) or self._rest.readinto(buffer)
