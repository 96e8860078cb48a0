"""Every figure of docs/ranking-results.md, as Markdown. About three minutes.

python benchmarks/ranking.py ../shared [--only accuracy|speed]
"""

import argparse
import json
import tempfile
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from samecrash import Report, Store
from samecrash.config import Settings
from samecrash.evaluation.output import Table
from samecrash.evaluation.ranking.baseline import Outcome, corpus_of, replay_measure, tune
from samecrash.evaluation.ranking.labelled import LabelledHistory
from samecrash.evaluation.ranking.metrics import Estimate, block_auc, mean_of, score_grouping
from samecrash.evaluation.ranking.ranker import (
    TRAIN_SHARE,
    Replayed,
    exact_hashes,
    own_buckets,
    top_signatures,
)
from samecrash.measures import Measure
from samecrash.normalize import normalize
from samecrash.readers import read
from samecrash.triage.decision import JOIN
from samecrash.triage.memory import Grouper
from samecrash.triage.profile import describe
from samecrash.triage.training import NEUTRAL, train
from samecrash.triage.weights import Weights

SETS = ("Eclipse", "Ubuntu", "Apache")
FAST, TUNED, FITTED = "fast", "fast, tuned", "Ranker, fitted"
AUTOMATIC_REPORTER = datetime(2014, 8, 1, tzinfo=UTC).timestamp()
ROLLING_SHARES = np.linspace(0.3, 1, 8)
BISECTIONS = 7


@dataclass
class Set:
    name: str
    history: LabelledHistory

    def __post_init__(self) -> None:
        self.start = int(TRAIN_SHARE * len(self.history))
        self.replayed = Replayed(self.history)
        self.lessons = self.replayed.before(self.start)
        self.fitted = train([self.lessons], Weights.default())

    def fast(self, start: int, stop: int, tuned: bool) -> Outcome:
        history, measure = self.history, Measure("fast")
        if tuned:
            measure = tune(history.traces, measure, history.groups, history.duplicates(0, start))
        return replay_measure(
            corpus_of(history.traces, measure), measure, history.groups, np.arange(start, stop)
        )


def show(title: str, headers: str, rows: list[tuple[object, ...]]) -> None:
    print(f"## {title}\n\n{Table(title, headers.split('|'), rows).markdown()}", flush=True)


def interval(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.value:{sign}.3f} ({estimate.low:{sign}.3f} to {estimate.high:{sign}.3f})"


def fewer(misses: int, baseline: int) -> str:
    return f"{1 - misses / baseline:.0%}"


def defaults_without(left_out: Set, sets: list[Set]) -> Weights:
    return train([it.lessons for it in sets if it is not left_out], NEUTRAL)


def one_split(data: Set, sets: list[Set]) -> dict[str, Outcome]:
    history, start, stop = data.history, data.start, len(data.history)
    rankers = {
        FITTED: data.fitted,
        "Default weights": Weights.default(),
        f"Defaults fitted without {data.name}": defaults_without(data, sets),
    }
    outcomes = {FAST: data.fast(start, stop, False), TUNED: data.fast(start, stop, True)}
    outcomes |= {name: data.replayed.outcome(weights, start, stop) for name, weights in rankers.items()}
    outcomes["Fitted without age and size"] = data.replayed.ageless_outcome(start, stop)
    duplicate = history.is_duplicate[start:]
    unseen, groups = duplicate & ~history.is_repeat[start:], history.groups[start:][duplicate]
    rows = []
    for name, (ranks, best) in outcomes.items():
        misses = int((ranks[duplicate] > 1).sum())
        against = fewer(misses, (outcomes[TUNED].ranks[duplicate] > 1).sum())
        recalls = (float(np.mean(ranks[duplicate] <= size)) for size in (1, 5))
        reciprocal = interval(mean_of(1 / ranks[duplicate], groups))
        first_unseen = float(np.mean(ranks[unseen] == 1))
        areas = (
            interval(block_auc(best, duplicate)),
            block_auc(best, duplicate, ~history.is_repeat[start:]).value,
        )
        rows.append((name, misses, against, *recalls, first_unseen, reciprocal, *areas))
    title = f"{data.name}: {duplicate.sum()} duplicates, {unseen.sum()} of them with an unseen trace"
    show(title, "Method|Top-1 misses|Fewer than tuned|RR@1|RR@5|RR@1, unseen|MRR|AUC|AUC, unseen", rows)
    return outcomes


def by_period(data: Set, outcomes: dict[str, Outcome]) -> None:
    duplicate = data.history.is_duplicate[data.start :]
    late = data.history.times[data.start :] >= AUTOMATIC_REPORTER
    rows = []
    for period, chosen in (("Before August 2014", duplicate & ~late), ("From August 2014", duplicate & late)):
        tuned, fitted = (int((outcomes[name].ranks[chosen] > 1).sum()) for name in (TUNED, FITTED))
        rows.append((period, int(chosen.sum()), tuned, fitted, fewer(fitted, tuned)))
    show(f"{data.name} by period", "Period|Duplicates|Misses of tuned fast|Misses of the ranker|Fewer", rows)


def rolling(data: Set, sets: list[Set]) -> None:
    """Each tenth is scored after fitting on all before it, from defaults that never saw this set."""
    history, prior = data.history, defaults_without(data, sets)
    edges = (ROLLING_SHARES * len(history)).round().astype(int).tolist()
    tuned, fitted = [], []
    for start, stop in pairwise(edges):
        tuned.append(data.fast(start, stop, True).ranks)
        fitted.append(data.replayed.outcome(train([data.replayed.before(start)], prior), start, stop).ranks)
    duplicate = history.is_duplicate[edges[0] :]
    groups = history.groups[edges[0] :][duplicate]
    ranks = np.array([np.concatenate(tuned), np.concatenate(fitted)])[:, duplicate]
    rows = [
        (name, theirs.mean(), ours.mean(), interval(mean_of(ours - theirs, groups), "+"))
        for name, (theirs, ours) in (("RR@1", 1.0 * (ranks == 1)), ("MRR", 1 / ranks))
    ]
    show(
        f"{data.name} over rolling splits: {duplicate.sum()} duplicates",
        "Figure|Tuned fast|Ranker|Paired gain",
        rows,
    )


def buckets(data: Set) -> list[tuple[object, ...]]:
    """Ours at the default threshold, and at one that is as precise as the signature, found by bisection."""
    history, start = data.history, data.start
    signature = score_grouping(top_signatures(history), history.groups, start)
    scored = {"Exact hash": score_grouping(exact_hashes(history), history.groups, start)}
    scored["Top-5 signature"] = signature
    low, high, join, tried = 0.0, 1.0, JOIN, {}
    for _ in range(BISECTIONS):
        ours = tried[join] = score_grouping(own_buckets(history, data.fitted, join), history.groups, start)
        if ours.precision >= signature.precision and ours.recall > signature.recall:
            break
        low, high = (join, high) if ours.precision < signature.precision else (low, join)
        join = round((low + high) / 2, 3)
    precise = [join for join, ours in tried.items() if ours.precision >= signature.precision]
    for join in dict.fromkeys([JOIN, max(precise, key=lambda join: tried[join].recall, default=JOIN)]):
        scored[f"Ranker, joining at {join:g}"] = tried[join]
    return [(data.name, name, *grouping, grouping.bcubed_f1) for name, grouping in scored.items()]


def pairs_right(pairs: list[dict[str, str]], weights: Weights) -> str:
    def together(*texts: str) -> bool:
        grouper = Grouper(weights)
        seen = [describe(normalize(report, Settings()), report, 0) for report in map(Report, texts)]
        return grouper.add(seen[0], "a") == grouper.add(seen[1], "b")

    right = sum(together(it["a"], it["b"]) == together(it["b"], it["a"]) == it["same"] for it in pairs)
    return f"{right} of {len(pairs)}"


def accuracy(shared: Path) -> None:
    sets = [
        Set(name, LabelledHistory.of(read(shared / "data" / f"{name.lower()}.jsonl.gz"), Settings()))
        for name in SETS
    ]
    eclipse, _, apache = sets
    outcomes = [one_split(data, sets) for data in sets]
    by_period(eclipse, outcomes[0])
    rolling(apache, sets)
    headers = "Set|Method|Attached|Precision|Recall|B³ precision|B³ recall|B³ F1"
    show("Buckets", headers, [row for data in sets for row in buckets(data)])
    pairs = list(map(json.loads, (shared / "cases" / "pairs.jsonl").read_text("utf-8").splitlines()))
    weights = {"Default": Weights.default()} | {f"Fitted on {data.name}": data.fitted for data in sets}
    show(
        "Pairs",
        "Weights|Right in both orders",
        [(name, pairs_right(pairs, it)) for name, it in weights.items()],
    )


def speed(shared: Path) -> None:
    reports = list(read(shared / "data" / "eclipse.jsonl.gz"))
    with tempfile.TemporaryDirectory() as folder, Store(f"{folder}/eclipse.db") as store:
        store.add_many(reports)
        seconds = []
        for report in reports[::10]:
            start = time.perf_counter()
            store.similar(replace(report, id=None, bucket=None))
            seconds.append(time.perf_counter() - start)
        start = time.perf_counter()
        store.fit()
        fitting = time.perf_counter() - start
    median, slow = 1000 * np.percentile(seconds, [50, 95])
    rows = [
        ("Store.similar, median", f"{median:.1f} ms"),
        ("Store.similar, 95th percentile", f"{slow:.1f} ms"),
        ("Store.fit", f"{fitting:.0f} s"),
    ]
    show(f"Speed on the Eclipse store, {len(reports):,} reports", "Call|Time", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/ and cases/")
    parser.add_argument("--only", choices=("accuracy", "speed"))
    arguments = parser.parse_args()
    for part in (accuracy, speed):
        if arguments.only in (None, part.__name__):
            part(arguments.shared)


if __name__ == "__main__":
    main()
