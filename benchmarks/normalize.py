"""Time normalisation alone, on traces already parsed, and print the table of docs/normalisation.md."""

import argparse
import gc
import gzip
import json
import time
from pathlib import Path

from samecrash.config import Settings
from samecrash.model import Report
from samecrash.normalize import normalize, traces_of


def parsed(path: Path) -> list[Report]:
    with gzip.open(path) as lines:
        reports = (
            Report(record.get("text"), frames=record.get("frames")) for record in map(json.loads, lines)
        )
        return [Report(traces=traces) for report in reports if (traces := traces_of(report))]


def seconds(reports: list[Report]) -> float:
    settings, start = Settings(), time.process_time()
    for report in reports:
        normalize(report, settings)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path(__file__).parents[2] / "shared" / "data")
    folder = parser.parse_args().data
    print("| Reports | Frames a report | Reports a second, first pass | Second pass |\n|---|--:|--:|--:|")
    for name in ("eclipse", "apache", "ubuntu", "firefox"):
        reports = parsed(folder / f"{name}.jsonl.gz")
        frames = sum(
            len(each.frames) for r in reports for trace in r.traces or () for each in trace.exceptions
        )
        gc.freeze()  # Or the collector's time would grow with the data set, which a stream never holds.
        first, second = (len(reports) / seconds(reports) for _ in range(2))
        print(f"| {name.title()} | {frames / len(reports):.0f} | {first:,.0f} | {second:,.0f} |")
    for count in (100_000, 400_000):
        deep = Report(frames=[f"app.Rule{number % 997}.apply" for number in range(count)])
        print(f"\nA recursion of {count:,} frames with period 997: {seconds([deep]):.2f} s")


if __name__ == "__main__":
    main()
