"""Our runs beside the figures of Remil et al., DeepLSH (ICSE 2024), tables 1 to 3."""

from samecrash.evaluation.lsh.protocols import CHOICES
from samecrash.evaluation.lsh.tables import chosen, figure, grouped, means, retrieved, shape, summary
from samecrash.evaluation.output import Table

# RR@1, RR@5, MRR, precision, recall and F-score, in hundredths.
PUBLISHED = {
    "jaccard": {"deeplsh": "87 92 96 78 85 81", "cnnh": "71 79 85 64 78 70", "minhash": "90 92 95 76 85 80"},
    "jaccard-bigram": {
        "deeplsh": "87 91 93 76 74 75",
        "cnnh": "67 76 82 56 70 62",
        "minhash": "90 92 94 70 83 75",
    },
    "cosine": {"deeplsh": "81 90 87 72 84 78", "cnnh": "84 83 88 77 74 75", "simhash": "61 62 80 74 60 66"},
    "cosine-bigram": {
        "deeplsh": "84 93 91 74 82 78",
        "cnnh": "76 79 89 74 72 73",
        "simhash": "58 58 80 66 41 50",
    },
    "tfidf": {"deeplsh": "76 88 90 76 86 81", "cnnh": "73 75 85 85 61 71", "simhash": "55 55 73 49 62 55"},
    "edit": {"deeplsh": "88 94 95 78 88 83", "cnnh": "81 75 88 37 78 50"},
    "pdm": {"deeplsh": "84 90 93 85 86 85", "cnnh": "80 76 82 68 76 72"},
    "brodie": {"deeplsh": "84 90 93 83 86 84", "cnnh": "79 76 82 36 81 50"},
    "durfex": {"deeplsh": "83 91 91 78 79 78", "cnnh": "72 79 82 73 70 71"},
    "lerch": {"deeplsh": "78 85 88 76 76 76", "cnnh": "70 70 80 74 57 64"},
    "moroo": {"deeplsh": "80 90 93 73 82 77", "cnnh": "75 68 80 66 85 74"},
    "tracesim": {"deeplsh": "79 90 92 80 88 84", "cnnh": "81 75 84 31 84 45"},
}
# Table 3: the seconds of a linear scan, and of DeepLSH. Its scan for brodie did not end in 10 hours.
PUBLISHED_SECONDS = {
    "jaccard": (258, 26),
    "cosine": (8288, 14),
    "tfidf": (8510, 15),
    "edit": (4911, 29),
    "pdm": (10047, 16),
    "brodie": (None, 27),
    "durfex": (12160, 24),
    "lerch": (3118, 24),
    "moroo": (15253, 25),
    "tracesim": (13050, 30),
}
COLUMNS = {
    "RR@1": figure("RR@1"),
    "RR@5": figure("RR@5"),
    "MRR": retrieved("mrr"),
    "Precision": retrieved("precision"),
    "Recall": retrieved("recall"),
    "F-score": retrieved("f_score"),
}
TITLES = {
    "deeplsh": "The default encoder",
    "cnn": "The paper's CNN",
    "cnnh": "CNNH+LSH",
    "minhash": "MinHash",
    "simhash": "SimHash",
}


def label(measure):
    return f"{measure} (not comparable)" if measure == "durfex" else measure


def beside_the_paper(groups, family):
    taus = {"τ": figure("tau")} | ({"τ, continuous": figure("continuous tau")} if "cnn" in family else {})
    counts = figure("RR@1 candidates"), figure("RR@5 candidates"), retrieved("candidates")
    rows = []
    for measure, published in PUBLISHED.items():
        runs, theirs = groups.get(("paper", measure, family)), published.get(family, published["deeplsh"])
        if runs and (family in published or family == "cnn"):
            ours = means(runs, *COLUMNS.values())
            cells = [f"{our:.3f} (0.{their})" for our, their in zip(ours, theirs.split(), strict=True)]
            candidates = " / ".join(f"{count:.0f}" for count in means(runs, *counts))
            rows.append([label(measure), *means(runs, *taus.values()), *cells, candidates, chosen(runs)])
    headers = ["Measure", *taus, *COLUMNS, "Candidates: RR@1 / RR@5 / recall", "(L, K) chosen"]
    return Table(TITLES[family], headers, rows)


def each_shape(groups):
    def cell(runs, length):
        names = "mrr", "f_score", "recall", "candidates"
        return "{:.3f} / {:.3f} / {:.3f} / {:.0f}".format(
            *means(runs, *(retrieved(n, length) for n in names))
        )

    rows = [
        [measure, *(cell(runs, length) for length in CHOICES)]
        for (protocol, measure, family), runs in groups.items()
        if (protocol, family) == ("paper", "deeplsh")
    ]
    title = "The default encoder at each (L, K): MRR / F-score / recall / candidates"
    return Table(title, ["Measure", *map(shape, CHOICES)], rows)


def paper_tables(runs):
    groups = grouped(runs)
    tables = [summary(runs), *(beside_the_paper(groups, family) for family in TITLES), each_shape(groups)]
    return [table for table in tables if table.rows]
