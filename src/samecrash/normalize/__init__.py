"""Traces without their noise: named rules, and the fingerprint of what is left."""

from samecrash.normalize.crash import Crash, Stack
from samecrash.normalize.display import Named, explain, frame_names
from samecrash.normalize.fingerprint import normalize, rules_version
from samecrash.normalize.packages import package_of
from samecrash.normalize.reports import traces_of
from samecrash.normalize.stacks import Change

__all__ = [
    "Change",
    "Crash",
    "Named",
    "Stack",
    "explain",
    "frame_names",
    "normalize",
    "package_of",
    "rules_version",
    "traces_of",
]
