"""A report after normalisation: what fingerprints and ranking see."""

from dataclasses import dataclass
from itertools import compress


@dataclass(frozen=True, slots=True)
class Stack:
    """One exception. `frames`, `lines` and `in_app` run in step, innermost first."""

    type: str | None
    message: str
    """With ids, numbers and paths masked."""
    frames: tuple[str, ...]
    lines: tuple[int, ...]
    """0 where unknown."""
    in_app: tuple[bool, ...]


@dataclass(frozen=True, slots=True)
class Crash:
    language: str
    chains: tuple[tuple[Stack, ...], ...]
    """One for each distinct trace of the report, outermost exception first."""
    frames: tuple[str, ...]
    """All its evidence as one list for search: root cause first, each shared run of frames once."""
    fingerprint: bytes
    """16 bytes. Equal only within a project."""
    weak: bool
    """Too little evidence to match on frames, so the fingerprint covers the message too."""
    keyed: bool
    """The sender chose the fingerprint, so nothing else decides its bucket."""
    title: str
    culprit: str
    detail: str = ""
    """The first root cause's message, where its type and frames could be another bug's too."""
    sources: tuple[str, ...] = ()
    """The libraries and files near the top of a native stack, which even a nameless frame has."""

    @property
    def own_frames(self) -> set[str]:
        """The names of the application's frames."""
        return {name for chain in self.chains for it in chain for name in compress(it.frames, it.in_app)}
