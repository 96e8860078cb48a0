"""Coverage-guided fuzzing of the parser. Needs `pip install atheris`.

    mkdir corpus && python fuzz/parse.py corpus tests/parsing/cases tests/parsing/runtimes -max_total_time=120

Any error but a `LimitError`, a line range outside the text, or a slow input (`-timeout=2`) is a finding.
"""

import sys

import atheris

with atheris.instrument_imports(include=["samecrash"]):
    from samecrash.errors import LimitError
    from samecrash.parsing import locate


def check(data):
    text = data.decode(errors="replace")
    try:
        located = locate(text)
    except LimitError:
        return
    for trace, start, stop in located:
        assert 0 <= start < stop <= text.count("\n") + 1
        assert trace.exceptions
        repr(trace).encode()


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
