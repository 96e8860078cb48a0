"""Text on its way to being unwrapped, with its marks and the lines that it came from."""

from collections.abc import Iterable, Sequence

from samecrash.parsing.language import Language, Mark
from samecrash.parsing.languages import LANGUAGES

BREAK = "\v"
"""A line break that was not one in the original text."""

Origin = tuple[int, int]
"""The first and last original line of a line."""


def find_marks(text: str) -> list[tuple[Language, list[Mark]]]:
    """Each language searches only the text that those before it left."""
    found = []
    gaps = [(0, len(text))]
    left = text
    for language in LANGUAGES:
        for hint in language.hints:
            if hint in left:
                break
        else:
            continue
        marks = []
        narrowed = []
        for start, end in gaps:
            for mark in language.marks.finditer(text, start, end):
                marks.append(mark)
                if mark.start() - start > 3:
                    narrowed.append((start, mark.start()))
                start = mark.end()
            if end - start > 3:
                narrowed.append((start, end))
        if marks:
            found.append((language, marks))
            gaps = narrowed
            left = "\0".join([text[start:end] for start, end in gaps])
    return found


def start_of(mark: Mark) -> int:
    """Where a mark starts, past any white space that its pattern needed."""
    start = mark.start()
    return mark.end() - len(mark[0].lstrip()) if mark.string[start].isspace() else start


class Page:
    """`text` starts with an empty line, so that every real line follows a newline."""

    def __init__(self, text: str, origins: list[Origin] | None) -> None:
        self.text = text
        self._origins = origins
        """None while the lines are still the original's."""
        self.marks_by_language = find_marks(text)
        self.spans = sorted([(start_of(m), m.end()) for _, marks in self.marks_by_language for m in marks])
        self._counted = (0, 0)

    @classmethod
    def of(cls, text: str) -> "Page":
        if BREAK not in text:
            return cls("\n" + text, None)
        return cls.from_lines((line, (n, n)) for n, line in enumerate(["", *text.split("\n")], -1))

    @classmethod
    def from_lines(cls, lines: Iterable[tuple[str, Origin]]) -> "Page":
        texts, origins = [], []
        for line, origin in lines:
            texts.append(line)
            origins += [origin] * (line.count(BREAK) + 1)
        return cls("\n".join(texts).replace(BREAK, "\n"), origins)

    def lines(self) -> list[tuple[str, Origin]]:
        lines = self.text.split("\n")
        origins = self._origins or [(n, n) for n in range(-1, len(lines) - 1)]
        return list(zip(lines, origins, strict=True))

    def rewritten(self, text: str) -> "Page":
        """This page with other text on the same lines."""
        if text == self.text:
            return self
        if BREAK not in text:
            return Page(text, self._origins)
        return Page.from_lines(zip(text.split("\n"), (origin for _, origin in self.lines()), strict=True))

    def joined(self, glue: dict[int, str]) -> "Page":
        """This page with each line in `glue` put at the end of the line above, after the given text."""
        if not glue:
            return self
        lines: list[tuple[list[str], Origin]] = []
        for index, (line, origin) in enumerate(self.lines()):
            if index in glue:
                pieces, (first, _) = lines.pop()
                pieces += glue[index], line
                lines.append((pieces, (first, origin[1])))
            else:
                lines.append(([line], origin))
        return Page.from_lines(("".join(pieces), origin) for pieces, origin in lines)

    def line_at(self, offset: int) -> int:
        """Counts from the offset last asked for, which is cheap because callers go in order."""
        known, line = self._counted
        line += self.text.count("\n", known, offset) - self.text.count("\n", offset, known)
        self._counted = (offset, line)
        return line

    def source_lines(self, start: int, end: int) -> Sequence[int]:
        """The original lines that `text[start:end]` came from, in order."""
        first, last = self.line_at(start), self.line_at(end)
        if self._origins is None:
            return range(max(first - 1, 0), max(last, 1))
        origins = set(self._origins[first : last + 1])
        return sorted({max(line, 0) for top, bottom in origins for line in range(top, bottom + 1)})
