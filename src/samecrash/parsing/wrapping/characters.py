"""Colour codes, line ends and look-alike characters."""

import re

from samecrash.parsing.wrapping.page import BREAK, Page

_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\(B)")
_SPELT_COLOUR = re.compile(r"(?:\\u001[bB]|\\x1[bB]|\\033|\\e|#033|\^\[|␛|\ufffd)?\[[0-9;]{0,40}m")
_RESET = re.compile(r"\[(?:00?|39|0;39)?m(?![\w\]])|\[0m")
_SPACES = re.compile("[\xa0\u2002-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff\xad]")
_BREAKS = re.compile("[\x85\u2028\u2029]")
_CURLY_QUOTES = re.compile("“([^“”\n]*+)”")


def plain_characters(text: str) -> str:
    """`text` on the same lines, as a plain terminal would show it."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", BREAK)
    if "^" in text:
        text = text.replace("^M\n", "\n")
    if "_" in text:  # A carriage return, as a workbook spells it.
        text = text.replace("_x000D_\n", "\n")
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub("", text)
    if not text.isascii():
        text = _BREAKS.sub(BREAK, _INVISIBLE.sub("", _SPACES.sub(" ", text)))
        text = _CURLY_QUOTES.sub(r'"\1"', text)
    return text


def strip_spelt_colours(page: Page) -> Page:
    """Colour codes whose escape character was spelt out, or lost in a paste."""
    if "[" in page.text and _RESET.search(page.text):
        return page.rewritten(_SPELT_COLOUR.sub("", page.text))
    return page
