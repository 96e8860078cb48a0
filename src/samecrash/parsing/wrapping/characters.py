"""Colour codes, line ends and look-alike characters."""

import re

from samecrash.parsing.wrapping.page import BREAK

_ESCAPE = r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e|#033|\^\[|␛|\ufffd)"
_TERMINAL_CODE = re.compile(
    rf"{_ESCAPE}\[[0-9;?]{{0,40}}[mKHJGhl]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b\(B"
)
# Pasting often drops the escape character and keeps the rest.
_BARE_COLOUR = re.compile(r"\[(?:\d{1,3}(?:;\d{1,3}){0,9})?m")
_BARE_RESET = re.compile(r"\[(?:0|39|0;39)m")
_COLOURED = re.compile(r"\[[0-9;?]{0,40}[mKHJGhl]")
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
    if "[" in text:
        text = _TERMINAL_CODE.sub("", text) if _COLOURED.search(text) else text
        text = _BARE_COLOUR.sub("", text) if _BARE_RESET.search(text) else text
    if not text.isascii():
        text = _BREAKS.sub(BREAK, _INVISIBLE.sub("", _SPACES.sub(" ", text)))
        text = _CURLY_QUOTES.sub(r'"\1"', text)
    return text
