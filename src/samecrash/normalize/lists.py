"""The commented lists in frames/: sections of patterns in which `*` stands for any text."""

import re
from functools import cache
from importlib.resources import files

_FILES = {file.name: file for file in (files(__package__) / "frames").iterdir()}


@cache
def listed(file: str, section: str) -> re.Pattern[str]:
    """A pattern whose `fullmatch` says whether a name is in that section."""
    patterns = _sections(file).get(section, [])
    return re.compile("|".join(re.escape(each).replace(r"\*", ".*") for each in patterns) or "(?!)")


@cache
def _sections(file: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    if found := _FILES.get(f"{file}.txt"):
        for line in found.read_text("utf-8").splitlines():
            if line.startswith("["):
                patterns = sections[line.strip("[]")] = []
            elif line and not line.startswith("#"):
                patterns += line.split(", ")
    return sections
