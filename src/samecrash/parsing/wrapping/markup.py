"""Markdown, Jira and HTML."""

import html
import re

from samecrash.parsing.wrapping.page import BREAK, Page

_BLOCK = re.compile(r"```++\w*+(?=\s|$)|```|\{(?:code|noformat|quote|panel)(?::[^{}\n]{0,200})?\}")
_JIRA_COLOUR = re.compile(r"\{color(?::[#\w]{1,20})?\}")
_STYLED_LINE = re.compile(r"\n([\t ]*+)(?:\{\{(.*)\}\}|`([^`\n]*+)`|\*\*?([^*\n]++)\*\*?)[\t ]*+(?=\n|\Z)")
_ESCAPED_SIGN = re.compile(r"\\([_$<>*\[\]])")
_LINK = re.compile(r"\[([^\[\]|\n]{1,300}+)(?:\|https?://[^\]\s]{1,999}+\]|\]\(https?://[^)\s]{1,999}+\))")
_HTML = re.compile(r"<(?:br ?/?|/(?:b|p|pre|code|div|span|font|li|td|a|i|em|strong))>", re.IGNORECASE)
_ATTRIBUTES = r"(?: [\w-]++=[^<>\n]{0,400}+)?"
_BLOCK_TAG = re.compile(rf"<br ?/?>|</?(?:p|pre|code|div|li|td|tr){_ATTRIBUTES}>", re.IGNORECASE)
_INLINE_TAG = re.compile(rf"</?(?:b|i|em|strong|span|font|a){_ATTRIBUTES}>")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|nbsp|#\d{1,6}|#x[0-9a-fA-F]{1,5});")


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]).replace("\n", BREAK).replace("\r", "").replace("\xa0", " ")


def strip_markup(page: Page) -> Page:
    text = page.text
    if "{" in text or "`" in text:
        text = _BLOCK.sub(BREAK, _JIRA_COLOUR.sub("", text))
    if "{" in text or "`" in text or "*" in text:
        text = _STYLED_LINE.sub(r"\n\1\2\3\4", text)
    # Any other backslash shows that these belong to paths or code.
    if "\\" in text and "\\" not in (unescaped := _ESCAPED_SIGN.sub(r"\1", text)):
        text = unescaped
    if "[" in text:
        text = _LINK.sub(r"\1", text)
    if "<" in text and _HTML.search(text):
        text = _INLINE_TAG.sub("", _BLOCK_TAG.sub(BREAK, text))
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    return page.rewritten(text)
