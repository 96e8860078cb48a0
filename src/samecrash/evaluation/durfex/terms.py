"""What DURFEX and its two baselines read from a report."""

import re

from samecrash.config import Settings
from samecrash.model import Frame, Report
from samecrash.normalize import frame_names, package_of, traces_of
from samecrash.parsing import locate

_WORD = re.compile(r"[^\W\d_]{2,}")


def calls(report: Report, settings: Settings) -> list[tuple[str, str]]:
    """The function and package of each printed frame, without native and unknown-source frames."""
    return [
        (name, package_of(name, trace.language))
        for trace in traces_of(report)
        for thrown, named in zip(trace.exceptions, frame_names(trace, settings), strict=True)
        for frame, (name, _) in zip(thrown.frames, named, strict=True)
        if name and not (trace.language == "java" and _has_no_source(frame))
    ]


def _has_no_source(frame: Frame) -> bool:
    """A bare name has no file at all. `Native Method` and `Unknown Source` stand as files with no line."""
    return frame.file is not None and not frame.line


def description_words(report: Report) -> list[str]:
    """The words of the title and of the text around the traces."""
    lines = (report.text or "").split("\n")
    for _, start, stop in locate(report.text or ""):
        lines[start:stop] = [""] * len(lines[start:stop])
    return _WORD.findall(" ".join([report.title or "", *lines]).lower())
