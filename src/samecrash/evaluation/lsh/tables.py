"""Runs as tables, with each figure a mean over the seeds."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from samecrash.evaluation.lsh.metrics import mean
from samecrash.evaluation.lsh.protocols import CHOICES, FUNCTIONS, Run
from samecrash.evaluation.output import Table

Column = Callable[[Run], float]


def shape(key_length: int) -> str:
    return f"({FUNCTIONS // key_length}, {key_length})"


def figure(name: str) -> Column:
    return lambda run: run.figures[name]


def retrieved(name: str, key_length: int | None = None) -> Column:
    """A figure of one (L, K), by default the one chosen on the validation queries."""
    return lambda run: float(getattr(run.tables[key_length or run.chosen], name))


def grouped(runs: Sequence[Run]) -> dict[tuple[str, str, str], list[Run]]:
    """The seeds' runs of each protocol, measure and family."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.protocol, run.measure, run.family].append(run)
    return groups


def means(runs: Sequence[Run], *columns: Column) -> list[float]:
    return [mean([column(run) for run in runs]) for column in columns]


def chosen(runs: Sequence[Run]) -> str:
    return " ".join(map(shape, sorted({run.chosen for run in runs})))


def _retrieval(key_length: int | None = None) -> dict[str, Column]:
    names = {"Precision": "precision", "Recall": "recall", "F-score": "f_score", "Rank-ratio MRR": "mrr"}
    return {
        title: retrieved(name, key_length) for title, name in (names | {"Candidates": "candidates"}).items()
    }


def summary(runs: Sequence[Run]) -> Table:
    columns = {
        "τ": figure("tau"),
        "τ, continuous": figure("continuous tau"),
        "Neighbour RR@1": figure("RR@1"),
        "Neighbour RR@5": figure("RR@5"),
        "Rank-ratio MRR": retrieved("mrr"),
        "F-score": retrieved("f_score"),
    }
    rows = [
        [*key, *means([run for run in runs if (run.protocol, run.family) == key], *columns.values())]
        for key in dict.fromkeys((run.protocol, run.family) for run in runs)
    ]
    return Table("Means over the measures", ["Protocol", "Family", *columns], rows)


def tables(runs: Sequence[Run]) -> dict[str, Table]:
    groups, keys = grouped(runs), ["Protocol", "Measure", "Family"]

    def table(title: str, columns: dict[str, Column], only: str | None = None) -> Table:
        rows = [
            [*key, *means(some, *columns.values())] for key, some in groups.items() if only in (None, key[0])
        ]
        return Table(title, [*keys, *columns], rows)

    correlation = {
        "τ, binary codes": figure("tau"),
        "τ, continuous": figure("continuous tau"),
        "Error of g on scores from 0.5": figure("error"),
    }
    neighbours = {
        "Neighbour RR@1": figure("RR@1"),
        "Candidates for RR@1": figure("RR@1 candidates"),
        "Neighbour RR@5": figure("RR@5"),
        "Candidates for RR@5": figure("RR@5 candidates"),
    }
    times = {
        "Fit, s": figure("fit"),
        "Scan, ms a query": figure("scan"),
        "Exact, ms a query": figure("exact"),
        "Hashed, ms a query": figure("hashed"),
        "Recall@5 with 25 calls": figure("search recall"),
    }
    headers = [*keys, "(L, K)", *_retrieval()]
    at_chosen = [[*key, chosen(some), *means(some, *_retrieval().values())] for key, some in groups.items()]
    at_each = [
        [*key, shape(length), *means(some, *_retrieval(length).values())]
        for key, some in groups.items()
        for length in CHOICES
    ]
    return {
        "summary": summary(runs),
        "rq1-correlation": table("RQ1: Kendall's τ between collision rate and score", correlation),
        "rq2-neighbours": table("RQ2: the share of true nearest neighbours retrieved", neighbours),
        "rq3-chosen": Table(
            "RQ3: equation 2, at the (L, K) chosen on validation queries", headers, at_chosen
        ),
        "rq3-all": Table("RQ3: equation 2, at each (L, K)", headers, at_each),
        "rq4-time": table("RQ4: time to fit and to search for unseen traces", times, only="unseen"),
    }
