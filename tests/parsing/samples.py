"""The sample texts, and short forms of a parse to compare with."""

from pathlib import Path

from samecrash import parse

FOLDER = Path(__file__).parent
CASES = sorted(FOLDER.glob("cases/*/*.txt"))
"""Model-written and model-labelled."""
RUNTIMES = sorted(FOLDER.glob("runtimes/*.txt"))
"""What small programs printed on real runtimes."""


def read(path):
    return path.read_bytes().decode()


def captured(name):
    return parse(read(FOLDER / "runtimes" / f"{name}.txt"))


def case(name):
    return parse(read(FOLDER / "cases" / f"{name}.txt"))


def chain(trace):
    return [(thrown.type, [frame.function for frame in thrown.frames]) for thrown in trace.exceptions]


def chains(text, language):
    traces = parse(text)
    assert {trace.language for trace in traces} == {language}
    return [chain(trace) for trace in traces]


def outline(traces):
    return [(trace.language, chain(trace)) for trace in traces]
