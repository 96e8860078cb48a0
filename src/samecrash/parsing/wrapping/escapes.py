"""Traces inside one line: JSON and other string literals, and syslog's octal escapes."""

import re
from collections import Counter
from collections.abc import Iterator

from samecrash.parsing.gaps import RECORD
from samecrash.parsing.wrapping.characters import plain_characters
from samecrash.parsing.wrapping.hard_wraps import start_alike
from samecrash.parsing.wrapping.page import BREAK, Page, find_marks

_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt"'\\/]))""")
_MEANINGS = {"n": "\n", "r": "\r", "t": "\t"}
_STRING = re.compile(r'"(?<!\\")((?>[^"\\]++|\\.)*+)(?:"(\s*+:)?|\\?$)')
_JSON_OBJECT = re.compile(r'\{\s*+"[^"]{1,99}"\s*+:')
_MESSAGE_KEYS = {"log", "message", "msg", "line", "text", "textpayload", "body", "@m", "stack", "trace"}
_PLAIN_WINDOWS_PATH = re.compile(r"(?<![\w\\])[A-Za-z]:\\(?![\\\s])")
_BREAK_BESIDE_PATHS = re.compile(r"(?:\\r)?\\n(?![a-z])(\\t)?")
_OCTAL = {"#015#012": BREAK, "#012": BREAK, "#011": "\t"}
_SOFT_BREAK = re.compile(r"\\n|#012(?!\s(?:0x|pc))|<br\s?/?>")
_NESTING = 3
_WIDEST = 200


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
        text = "\n" + escaped.replace(BREAK, "\n")
        second_line = text.find("\n", 1)
        if second_line > 0 and any(marks[-1].start() >= second_line for _, marks in find_marks(text)):
            return True
        if "\\n" not in escaped:
            break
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
        prefix = line[: record.start()]
        if not prefix.strip() or RECORD.match(prefix) or line.startswith('{"log":', record.start()):
            values = _json_values(line[record.start() :])
            return prefix + BREAK * (BREAK in values) + values
    if "\\n" not in line or not _shows_trace(line):
        return line.replace("#011", "\t", 1) if "#011" in line and "#011 " not in line else line
    if _PLAIN_WINDOWS_PATH.search(line):
        return _BREAK_BESIDE_PATHS.sub(lambda found: BREAK + "\t" * bool(found[1]), line)
    if "\\n" in _STRING.sub("", line):
        return _decode(line)
    return _STRING.sub(
        lambda string: BREAK + _decode(string[1]) + BREAK if "\\n" in string[1] else string[0], line
    )


def _paragraphs(lines: list[str]) -> Iterator[range]:
    start = 0
    for index, line in enumerate([*lines, ""]):
        if not line or len(line) > _WIDEST or (start < index and start_alike(lines[start], line)):
            yield range(start, index)
            start = index if 0 < len(line) <= _WIDEST else index + 1


def rejoin_escaped(page: Page) -> Page:
    """Mend a long line with escaped breaks that was then wrapped, so that it can be decoded as a whole."""
    text = page.text
    if not ("\\" in text or ("#" in text and "#012" in text) or ("<" in text and "<br" in text)):
        return page
    lines = text.split("\n")
    glue = {}
    for paragraph in _paragraphs(lines):
        pieces = lines[paragraph.start : paragraph.stop]
        whole = " ".join(pieces)
        breaks = len(_SOFT_BREAK.findall(whole))
        if len(pieces) < 2 or breaks < max(3, len(pieces) // 4) or _PLAIN_WINDOWS_PATH.search(whole):
            continue
        width, count = Counter(map(len, pieces)).most_common(1)[0]
        is_cut = count > 1 and 2 * count >= len(pieces)
        for index in paragraph[1:]:
            if is_cut and len(lines[index - 1]) == width:
                glue[index] = ""
            elif not is_cut and not lines[index].startswith(("  ", "\t", ">")):
                glue[index] = " "
    return page.joined(glue)


def unescape(page: Page) -> Page:
    text = page.text
    if ("\\" in text and "\\n" in text) or ("#" in text and "#01" in text) or ("{" in text and '{"' in text):
        return page.rewritten("\n".join(map(_unescaped, text.split("\n"))))
    return page
