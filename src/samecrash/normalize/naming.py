"""One printed frame to its name, and what kind of code it is."""

import re
import sys
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from samecrash.normalize import paths
from samecrash.normalize.lists import listed
from samecrash.normalize.memo import Memo
from samecrash.normalize.rewrites import REWRITES
from samecrash.normalize.text import printable

Printed = tuple[str | None, str | None, str | None]
"""A frame's function, module and file."""
Cleaned = tuple[str, str, str]

# In these a function's name says little without its file.
_NAMED_BY_FILE = {"python": ".", "javascript": ":", "ruby": ":"}
_BUILT_IN = ("<anonymous>", "native", "[native code]")
_NATIVE_RUNTIME = re.compile(r"\b(?:libc|libpthread|libstdc\+\+|libgcc_s|ld-linux|linux-gate|libasan)[.-]")


class Origin(IntEnum):
    """From most to least likely to be the application's own."""

    OWN = 0
    INSTALLED = 1
    LIBRARY = 2


class Call(NamedTuple):
    name: str
    """Empty when a rule dropped the frame."""
    dropped_by: str = ""
    origin: Origin = Origin.LIBRARY
    claimed: bool = False
    """The settings call it the application's."""
    vague: bool = False
    """Its name may stand for several functions: a lambda, top-level code, a minified name."""


class Naming(NamedTuple):
    """All that a frame's name depends on, besides the frame."""

    language: str
    in_app: tuple[str, ...]
    ignore_frames: tuple[str, ...]
    script_folder: str

    def steps(self, printed: Cleaned) -> Iterator[tuple[str, str]]:
        """Each rule that applies, with the name after it. The last name is empty for a dropped frame."""
        language = self.language
        function, module, file = printed
        name = _qualified(function, module, language)
        yield "qualified-name", name
        if name or file or module:
            for rule, needle, apply in REWRITES.get(language, ()):
                if needle in name and (rewritten := apply(name)) != name:
                    yield rule, (name := rewritten)
        if separator := _NAMED_BY_FILE.get(language):
            module = paths.module_of(file, language, self.script_folder) if file else module
            if module and name and module not in _BUILT_IN:
                name = (module.replace("/", ".") if separator == "." else module) + separator + name
                yield "module-name", name
        elif file and listed(language, "by-file").fullmatch(name or "<anonymous>"):
            yield "module-name", (name := f"{paths.short_path(file)}:{name or '<anonymous>'}")
        if not name or name == "<anonymous>":
            yield "plumbing" if _NATIVE_RUNTIME.search(module or file) else "nameless", ""
        elif listed(language, "fault").fullmatch(name):
            yield "crash-handler", ""
        elif listed(language, "plumbing").fullmatch(name):
            yield "plumbing", ""
        elif self.ignore_frames and self._has_prefix(self.ignore_frames, name, printed):
            yield "ignore_frames", ""

    def call(self, raw: Printed) -> Call:
        printed = cleaned(raw)
        *_, (rule, name) = self.steps(printed)
        if not name:
            return Call("", rule)
        return Call(
            name,
            origin=self._origin(name, printed),
            claimed=bool(self.in_app) and self._has_prefix(self.in_app, name, printed),
            vague=bool(listed(self.language, "vague").fullmatch(name) or self._is_minified(name)),
        )

    def _is_minified(self, name: str) -> bool:
        return self.language == "javascript" and len(re.split("[.:]", name)[-1]) <= 2

    def _origin(self, name: str, printed: Cleaned) -> Origin:
        language = self.language
        _, module, file = printed
        place = "" if file in _BUILT_IN else file
        installed = ("/" in place or "\\" in place) and paths.is_dependency(place, language)
        if language in _NAMED_BY_FILE and place and not installed:
            builtin = listed(language, "runtime").fullmatch(name) or "<frozen " in place
            return Origin.LIBRARY if builtin else Origin.OWN
        if listed(language, "library").fullmatch(name) or (
            language in _NAMED_BY_FILE and not (place or module)
        ):
            return Origin.LIBRARY
        if language == "python" and installed and name.partition(".")[0] in sys.stdlib_module_names:
            return Origin.LIBRARY
        if language == "native" and module.startswith(("/lib", "/usr/lib")):
            return Origin.INSTALLED
        return Origin.INSTALLED if installed else Origin.OWN

    def _has_prefix(self, prefixes: tuple[str, ...], name: str, printed: Cleaned) -> bool:
        """Whether a prefix starts the name, the function as printed, the path, or a folder of the path."""
        function, _, file = printed
        if any(text.startswith(prefixes) for text in (name, function, file)):
            return True
        if self.language not in _NAMED_BY_FILE:
            return False
        dotted = "." + paths.below_install(file, self.language).rpartition(".")[0].replace("/", ".")
        return any(f".{prefix.replace('/', '.')}" in f"{dotted}.{function}" for prefix in prefixes)


def cleaned(printed: Printed) -> Cleaned:
    function, module, file = printed
    return printable(function or ""), printable(module or ""), printable(file or "")


def _qualified(function: str, module: str, language: str) -> str:
    """SDKs send the class or package apart from the function."""
    if not (function and module) or language in ("native", "rust", *_NAMED_BY_FILE):
        return function
    if language in ("java", "dotnet", "php") and re.search(r"\w(?:\.|::|->)", function):
        return function
    return function if function.startswith(module + ".") else f"{module}.{function}"


CALLS: Memo[Naming, Memo[Printed, Call]] = Memo(lambda naming: Memo(naming.call))
