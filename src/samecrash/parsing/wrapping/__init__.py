"""Removing what mail, loggers, terminals and trackers do to a trace, for every language at once.

Word wraps, collapsed newlines and double spacing need no step here: marks match across any white space.
"""

from samecrash.config import LIMITS
from samecrash.errors import LimitError
from samecrash.parsing.wrapping.characters import plain_characters, strip_spelt_colours
from samecrash.parsing.wrapping.escapes import rejoin_escaped, unescape
from samecrash.parsing.wrapping.hard_wraps import rejoin
from samecrash.parsing.wrapping.markup import strip_markup
from samecrash.parsing.wrapping.page import Page
from samecrash.parsing.wrapping.prefixes import strip_prefixes, strip_quotes

_LAYERS = (rejoin_escaped, rejoin, strip_quotes, unescape, strip_markup, strip_spelt_colours, strip_prefixes)
_ROUNDS = 4


def unwrap(text: str) -> Page:
    """Peel layers off in whatever order they were put on."""
    if len(text) > LIMITS.report_size:
        raise LimitError(f"A report may have {LIMITS.report_size:,} characters; this has {len(text):,}.")
    page = Page.of(plain_characters(text))
    for _ in range(_ROUNDS):
        before = page
        for layer in _LAYERS:
            page = layer(page)
        if page is before:
            break
    return page
