"""The commented lists in frames/: sections of patterns in which `*` stands for any text."""

import re
from functools import cache
from importlib.resources import files

LANGUAGES = ("dotnet", "go", "java", "javascript", "native", "php", "python", "ruby", "rust")


@cache
def listed(file: str, section: str) -> re.Pattern[str]:
    """A pattern whose `fullmatch` says whether a name is in that section."""
    patterns = _sections(file).get(section, [])
    return re.compile("|".join(re.escape(each).replace(r"\*", ".*") for each in patterns) or "(?!)")


@cache
def _sections(file: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    if file in (*LANGUAGES, "folders"):
        for line in (files(__package__) / "frames" / f"{file}.txt").read_text("utf-8").splitlines():
            if line.startswith("["):
                patterns = sections[line.strip("[]")] = []
            elif line and not line.startswith("#"):
                patterns += line.split(", ")
    return sections
