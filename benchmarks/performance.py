"""Rerun the search and store benchmarks, and write their tables and plot into docs/performance.md.

It takes about 40 minutes on 2 cores. With a FOLDER, each run's output is kept there and not made again.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
PLOT = PAGE.with_name("images") / "recall.png"

RUNS = {
    "deeplsh": ["search.py", "--corpora", "deeplsh", "--plot", PLOT],
    **{
        corpus: [
            "search.py",
            "--corpora",
            corpus,
            "--sizes",
            "100000",
            "1000000",
            "--skip",
            "hashed",
            "rounds",
        ]
        for corpus in ("firefox", "eclipse")
    },
    "store": ["store.py", "--size", "1000", "--size", "100000", "--start-up"],
    "million": ["store.py", "--size", "1000000"],
}


def output(folder, name):
    if not (path := folder / f"{name}.md").exists():
        script, *arguments = RUNS[name]
        path.write_bytes(subprocess.check_output([sys.executable, HERE / script, *arguments]))
    return path.read_text()


def tables(text):
    """Each as rows of cells, without the rule under its header."""
    found = re.findall(r"(?m)(?:^\|.*\n)+", text)
    rows = [
        [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()] for table in found
    ]
    return [[header, *body] for header, _, *body in rows]


def side_by_side(columns):
    """A table from {heading: {row name: cell}}."""
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [["", *columns], ["---", *["--:"] * len(columns)]]
    rows += [[name, *(column.get(name, "") for column in columns.values())] for name in names]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def search_tables(text):
    exact, approximate = {}, {}
    for size, corpus, part in re.findall(r"(?s)### ([\d,]+) traces grown from (\w+)(.*?)(?=###|\Z)", text):
        for [kind, *_], *rows in tables(part):
            if kind == "Exact":
                builds = [float(build) for _, build, _, speed in rows if speed]
                exact[f"{corpus}, {size}"] = {
                    name: f"{time} ({speed})" if speed else time for name, _, time, speed in rows
                } | {"Our build, s": f"{min(builds):.2f}–{max(builds):.2f}"}
            elif kind == "Approximate" and size != "1,000":
                approximate[f"{size}: ms"] = {name: f"{time} ({speed})" for name, _, time, _, speed in rows}
                approximate[f"{size}: recall"] = {row[0]: row[3] for row in rows}
                approximate[f"{size}: build, s"] = {row[0]: row[1] for row in rows}
    return {"exact": side_by_side(exact), "approximate": side_by_side(approximate)}


def store_table(text):
    columns = {
        heading: {row[0]: row[at] for row in rows}
        for header, *rows in tables(text)
        for at, heading in enumerate(header[1:], 1)
    }
    return {"store": side_by_side(columns) + "\n" + re.search("`--help`.*\n", text)[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        parts = search_tables("".join(output(folder, name) for name in ("deeplsh", "firefox", "eclipse")))
        parts |= store_table(output(folder, "store") + output(folder, "million"))
    page = PAGE.read_text()
    for name, table in parts.items():
        page = re.sub(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\g<1>{table}\g<2>", page)
    PAGE.write_text(page)


if __name__ == "__main__":
    main()
