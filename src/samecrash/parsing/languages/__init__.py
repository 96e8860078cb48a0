"""One module a language. Where marks of two languages overlap, the earlier language has them."""

from importlib import import_module

from samecrash.parsing.language import Language

_NAMES = (
    "java",
    "python",
    "php",
    "ruby",
    "rust",
    "native",
    "go",
    "javascript",
    "dotnet",
)
LANGUAGES: tuple[Language, ...] = tuple(import_module(f"{__name__}.{name}").LANGUAGE for name in _NAMES)
