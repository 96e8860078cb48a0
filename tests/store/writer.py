"""Work for a child process that the tests kill. It prints a line for each change that was acknowledged."""

import sys

from crashes import crash

import samecrash as sc
from samecrash.store import matchers, upkeep

REPORTS = [crash(number % 40, number % 7, id=f"r{number}") for number in range(600)]


def work(location, acknowledge):
    with sc.Store(location) as store:
        for start in range(0, len(REPORTS), 50):
            for filed in store.add_many(REPORTS[start : start + 50]):
                acknowledge(f"added {filed.report_id}")
            first, second = store.buckets(limit=2)
            store.merge(first.id, second.id)
            acknowledge(f"merged {second.id}")
            latest = store.reports(first.id, 1)[0].report.id
            acknowledge(f"split {store.split(first.id, [latest]).id}")
            store.maintain()


if __name__ == "__main__":
    matchers.WORTH_SAVING = upkeep.WORTH_SAVING = 1
    try:
        work(sys.argv[1], lambda line: print(line, flush=True))
    except sc.SamecrashError as error:
        sys.exit(f"refused: {error}")
