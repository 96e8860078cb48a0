"""Traces inside one line: JSON and other string literals, and syslog's octal escapes."""

import re

from samecrash.parsing.wrapping.characters import plain_characters
from samecrash.parsing.wrapping.page import BREAK, Page, find_marks

_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt"'\\/]))""")
_MEANINGS = {"n": "\n", "r": "\r", "t": "\t"}
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)(?:"(\s*+:)?|\\?$)')
_JSON_OBJECT = re.compile(r'\{\s*+"[^"]{1,99}"\s*+:')
_MESSAGE_KEYS = {"log", "message", "msg", "line", "text", "textpayload", "body", "@m", "@message"}
_PLAIN_WINDOWS_PATH = re.compile(r"(?<![\w\\])[A-Za-z]:\\(?!\\)")
_BREAK_BESIDE_PATHS = re.compile(r"(?:\\r)?\\n(?![a-z])(\\t)?")
_OCTAL = {"#015#012": BREAK, "#012": BREAK, "#011": "\t"}
_NESTING = 3


def _character(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        point = int(code, 16)
        return escape[0] if 0xD800 <= point <= 0xDFFF else chr(point)
    return _MEANINGS.get(escape[3], escape[3])


def _decode(escaped: str) -> str:
    return plain_characters(_ESCAPE.sub(_character, escaped)).replace("\n", BREAK)


def _shows_trace(escaped: str) -> bool:
    """Whether escaped line breaks hide a trace. In source code and Windows paths they do not."""
    for _ in range(_NESTING):
        escaped = _decode(escaped)
        if BREAK in escaped:
            text = "\n" + escaped.replace(BREAK, "\n")
            second_line = text.index("\n", 1)
            return any(marks[-1].start() >= second_line for _, marks in find_marks(text))
    return False


def _json_values(line: str) -> str:
    """The strings of a JSON log record that are, or may be a line of, a trace."""
    values = []
    key = ""
    for string in _STRING.finditer(line):
        if string[2]:
            key = string[1].lower()
        elif key in _MESSAGE_KEYS or "\\n" in string[1] or (" " in string[1] and find_marks(string[1])):
            values.append(_decode(string[1]).removesuffix(BREAK))
    return BREAK.join(values) if values else line


def _unescaped(line: str) -> str:
    if "#012" in line and not line.lstrip().startswith("#012 "):
        for octal, character in _OCTAL.items():
            line = line.replace(octal, character)
        return line
    if line.rstrip().endswith(("}", "},")) and (record := _JSON_OBJECT.search(line)):
        if not line[: record.start()].strip():
            return _json_values(line)
    if "\\n" not in line or not _shows_trace(line):
        return line.replace("#011", "\t", 1) if "#011" in line and "#011 " not in line else line
    if _PLAIN_WINDOWS_PATH.search(line):
        return _BREAK_BESIDE_PATHS.sub(lambda found: BREAK + "\t" * bool(found[1]), line)
    if "\\n" in _STRING.sub("", line):
        return _decode(line)
    return _STRING.sub(
        lambda string: BREAK + _decode(string[1]) + BREAK if "\\n" in string[1] else string[0], line
    )


def unescape(page: Page) -> Page:
    text = page.text
    if ("\\" in text and "\\n" in text) or ("#" in text and "#01" in text) or ("{" in text and '{"' in text):
        return page.rewritten("\n".join(map(_unescaped, text.split("\n"))))
    return page
