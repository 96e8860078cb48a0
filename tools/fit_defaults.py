"""Fit the default ranking weights, and write them into the package.

    python tools/fit_defaults.py ../shared/data

Only the first 70% of each labelled set is used, so the rest can score the result.
"""

import argparse
from pathlib import Path

from samecrash import triage
from samecrash.config import Settings
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.evaluation.ranking.ranker import TRAIN_SHARE, Replayed
from samecrash.readers import read
from samecrash.triage.training import NEUTRAL, train

SETS = ("eclipse", "ubuntu", "apache")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eclipse.jsonl.gz and the others")
    folder = parser.parse_args().data
    lessons = []
    for name in SETS:
        history = LabelledHistory.of(read(folder / f"{name}.jsonl.gz"), Settings())
        lessons.append(Replayed(history).before(int(TRAIN_SHARE * len(history))))
    target = Path(triage.__file__).with_name("default_weights.json")
    target.write_text(train(lessons, NEUTRAL).to_json() + "\n")
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
