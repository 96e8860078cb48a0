"""A report to its Crash, and the fingerprint that says two reports are surely the same."""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from itertools import chain as concatenated
from pathlib import Path

from samecrash.config import Settings
from samecrash.errors import NoTraceError
from samecrash.model import DEFAULT_PROJECT, Report, Trace
from samecrash.normalize.crash import Crash, Stack
from samecrash.normalize.naming import Origin
from samecrash.normalize.reports import traces_of, with_members
from samecrash.normalize.stacks import Reduced, naming_of, own_origin, reduce
from samecrash.normalize.text import printable, unquoted

_ENOUGH_FRAMES = 3
_TITLE_LENGTH = 200
_SOURCE_FRAMES = 24
_LAMBDA_NUMBER = re.compile(r"(?:[$-]|func|[bm]__|closure#?)(\d+(?:[._]\d+)*)")
_DEFAULT_KEY = re.compile(r"\{\{\s*default\s*\}\}")


def normalize(report: Report, settings: Settings) -> Crash:
    traces = with_members(traces_of(report))
    if not traces:
        raise NoTraceError("No stack trace was found in the report.")
    chains = [reduce(trace, naming_of(trace, settings)) for trace in traces]
    weak = _is_weak(chains)
    distinct: dict[str, tuple[Stack, ...]] = {}
    details = [_detail(chain[-1], trace.language, weak) for trace, chain in zip(traces, chains, strict=True)]
    for chain, detail in zip(chains, details, strict=True):
        own = own_origin(chain)
        distinct.setdefault(_identity(chain, detail, weak), tuple([reduced.stack(own) for reduced in chain]))
    keys = sorted(distinct)
    if all(chain[-1].blind for chain in chains):
        keys.append(_as_received(report, traces))
    chosen = [None if _DEFAULT_KEY.fullmatch(key) else key for key in report.fingerprint or ()]
    if keyed := any(key is not None for key in chosen):
        default = _digest(keys).hex()
        keys = ["", *(default if key is None else key for key in chosen)]
    root_first = [stack for stacks in distinct.values() for stack in reversed(stacks)]
    culprit = _culprit(root_first)
    return Crash(
        language=printable(traces[0].language),
        chains=tuple(distinct.values()),
        frames=_merged(root_first),
        fingerprint=_digest([report.project or DEFAULT_PROJECT, *keys]),
        weak=weak,
        keyed=keyed,
        title=(printable(report.title or "") or _title(traces[0], root_first[0], culprit))[:_TITLE_LENGTH],
        culprit=culprit,
        detail=details[0],
        sources=_sources(traces[0]),
    )


def rules_version(settings: Settings) -> str:
    """Changes with the settings that name frames, and with any change to the parsers, rules or lists."""
    return _digest([_source_digest(), *sorted(settings.ignore_frames), "", *sorted(settings.in_app)]).hex()


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[1]
    patterns = ("parsing/**/*.py", "normalize/*.py", "normalize/frames/*.txt")
    files = [file for pattern in patterns for file in sorted(package.glob(pattern))]
    return _digest([file.read_text("utf-8") for file in files]).hex()


def _digest(parts: Sequence[str]) -> bytes:
    text = "".join([f"{len(part)}:{part}" for part in parts])
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).digest()


def _is_weak(chains: Sequence[Sequence[Reduced]]) -> bool:
    names = set()
    for chain in chains:
        for reduced in chain:
            for call in reduced.calls:
                if not call.vague:
                    names.add(call.name)
                    if len(names) == _ENOUGH_FRAMES:
                        return False
    return True


def _detail(root: Reduced, language: str, weak: bool) -> str:
    """As much of the message as it takes to tell bugs apart where their type and frames may not."""
    site = _site(root)
    if weak or site is None or root.calls[site].vague:
        return root.message
    # These name no class, so with no caller of the application's, one `views.get` is like the next.
    if language in ("python", "ruby") and [call.origin for call in root.calls].count(Origin.OWN) < 2:
        return root.message
    # A panic or signal has no type: its kind is in the message.
    return "" if root.type else unquoted(root.message)


def _site(root: Reduced) -> int | None:
    """The application's innermost frame. Neither settings nor sender move it."""
    installed = None
    for at, call in enumerate(root.calls):
        if call.origin is Origin.OWN:
            return at
        if installed is None and call.origin is Origin.INSTALLED:
            installed = at
    return installed


def _as_received(report: Report, traces: Sequence[Trace]) -> str:
    """Without symbols only addresses tell crashes apart. An SDK's traces keep none, so its id stands in."""
    if not report.traces:
        return repr(report.frames or report.text)
    return repr(
        (report.id, [f[:4] for trace in traces for thrown in trace.exceptions for f in thrown.frames])
    )


def _identity(chain: Sequence[Reduced], detail: str, weak: bool) -> str:
    """All that a fingerprint covers of one chain. No part holds a tab or a line break."""
    lines = [detail, _which_lambda(chain[-1])]
    for reduced in chain:
        message = reduced.message if weak or not reduced.names else ""
        lines.append("\t".join((reduced.type or "", message, *reduced.names)))
    return "\n".join(lines)


def _which_lambda(root: Reduced) -> str:
    """For a crash in a function with no name of its own: its number, or else its line."""
    site = _site(root)
    if site is None or not root.calls[site].vague or root.frames[site].function == "<module>":
        return ""
    numbers = _LAMBDA_NUMBER.findall(printable(root.frames[site].function or ""))
    return numbers[-1] if numbers else str(root.frames[site].line)


def _merged(stacks: Sequence[Stack]) -> tuple[str, ...]:
    if len(stacks) == 1:
        return stacks[0].frames
    return tuple(dict.fromkeys(concatenated.from_iterable([stack.frames for stack in stacks])))


def _sources(trace: Trace) -> tuple[str, ...]:
    frames = trace.exceptions[-1].frames[:_SOURCE_FRAMES] if trace.language == "native" else ()
    return tuple(dict.fromkeys(filter(None, [frame.module or frame.file for frame in frames])))


def _culprit(root_first: Sequence[Stack]) -> str:
    for stack in root_first:
        if True in stack.in_app:
            return stack.frames[stack.in_app.index(True)]
    return next((stack.frames[0] for stack in root_first if stack.frames), "")


def _title(trace: Trace, root: Stack, culprit: str) -> str:
    message = printable((trace.exceptions[-1].message or "").strip().partition("\n")[0])
    return ": ".join(filter(None, (root.type, message))) or culprit or "Crash with no symbols"
