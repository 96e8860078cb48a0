"""Telling which of two releases is the older."""

import re

from samecrash.storage.ledger import Ledger

# A name, numbers, and whatever follows them other than the rest of a commit hash.
_VERSION = re.compile(r"(?:.*@|\D*[-_/ ])?v?(\d{1,18}(?:[-._]\d{1,18})+|\d{1,18}(?!\w))(.*)", re.DOTALL)
_PRE_RELEASE = re.compile(r"[-._~ ]?(alpha|beta|rc|pre|dev|snapshot|canary|nightly|[abm]\d)")


def is_older(ledger: Ledger, release: str, fixed_in: str, resolved_at: float) -> bool:
    """By their numbers, or, for names such as commit hashes, by which sent a crash first."""
    if release == fixed_in:
        return False
    if (version := _version(release)) and (fixed_version := _version(fixed_in)):
        return version < fixed_version
    seen, fix_seen = ledger.release_first_seen(release), ledger.release_first_seen(fixed_in)
    return seen is not None and seen < (resolved_at if fix_seen is None else fix_seen)


def _version(release: str) -> tuple[list[int], bool, list[str]] | None:
    """A sort key. Only a known word marks a pre-release: in doubt, a regression must show."""
    if not (found := _VERSION.fullmatch(release.lower())):
        return None
    numbers = [int(number) for number in re.split("[-._]", found[1])]
    while numbers and not numbers[-1]:
        numbers.pop()
    if not _PRE_RELEASE.match(found[2]):
        return numbers, True, []
    return numbers, False, [part.zfill(18) for part in re.findall(r"\d+|[a-z]", found[2].partition("+")[0])]
