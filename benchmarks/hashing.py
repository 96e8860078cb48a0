"""The figures of docs/deeplsh-results.md. Prints Markdown.

python benchmarks/hashing.py paper recall eclipse runtime scale
"""

import argparse
import difflib
import gzip
import json
import re
from collections import Counter

import numpy as np
from hashing_paper import PUBLISHED_SECONDS, label, paper_tables
from search import SHARED, grown, once, real_traces

from samecrash import DeepLSH, Index, Measure
from samecrash.evaluation.lsh import PAPER_MEASURES, evaluate, sample
from samecrash.evaluation.lsh.metrics import neighbour_recall
from samecrash.evaluation.lsh.protocols import FAMILIES
from samecrash.evaluation.output import Table
from samecrash.hashing import MinHash
from samecrash.measures import NAMES, Scorer
from samecrash.search.lsh_tables import Layout, Tables

K = 5
ECLIPSE_QUERIES = 400


def class_blocks(query, stored):
    """difflib's ratio of the sequences of classes."""
    classes = ([name.rpartition(".")[0] for name in trace] for trace in (query, stored))
    return difflib.SequenceMatcher(None, *classes, autojunk=False).ratio()


def outer_methods(query, stored):
    """The share of the query's method names that the stored trace has, the outermost counting most."""
    held = {name.rpartition(".")[2] for name in stored}
    weights = [0.8**height for height in range(len(query))]
    found = (name.rpartition(".")[2] in held for name in reversed(query))
    return sum(weight for weight, hit in zip(weights, found, strict=True) if hit) / sum(weights)


def top_spelling(query, stored):
    """The Jaccard index of the letter trigrams of the top two frames."""
    ours, theirs = (
        {name[at : at + 3] for name in trace[:2] for at in range(len(name) - 2)} for trace in (query, stored)
    )
    return len(ours & theirs) / len(ours | theirs)


def recall_and_calls(index, queries, scores):
    """Counts the pairs that reach the measure during the search."""
    lists, calls = index.scorer.lists, Counter()

    def counting(asked, rows, edges):
        calls.update(np.diff(edges).tolist())
        return lists(asked, rows, edges)

    index.scorer.lists = counting
    return neighbour_recall(scores, index.search(queries, K)[1], K), max(calls)


def recall_table(title, measures, splits):
    rows = []
    for measure in map(Measure, measures):
        results = []
        for seed, known, queries in splits:
            scores = Scorer.over(known, measure).matrix(queries)
            index = Index(known, measure, "deeplsh", seed=seed)
            found, calls = recall_and_calls(index, queries, scores)
            unranked = index._hashed.family
            unranked.ranker = None
            others = (Index(known, family=f, budget=calls) for f in (unranked, MinHash(measure, seed=seed)))
            codes, minhash = (recall_and_calls(other, queries, scores)[0] for other in others)
            results.append([found, codes, minhash, calls])
        found, codes, minhash, calls = np.mean(results, 0).tolist()
        misses = (1 - found) / (1 - minhash) if minhash < 1 else None
        rows.append([measure.name, found, min(results)[0], round(calls), codes, minhash, misses])
    headers = ["Measure", "Recall@5", "Worst seed", "Calls", "Without the ranker"]
    return [Table(title, [*headers, "MinHash", "Misses against MinHash"], rows)]


def paper(options):
    traces, measures = sample(real_traces("deeplsh"), 1000), list(map(Measure, PAPER_MEASURES))
    return paper_tables(list(evaluate(traces, measures, options.families, seeds=options.seeds)))


def recall(options):
    traces, splits = sample(real_traces("deeplsh"), 1000), []
    for seed in options.seeds:
        shuffled = [traces[row] for row in np.random.default_rng(seed).permutation(len(traces))]
        splits.append((seed, shuffled[300:], shuffled[:300]))
    measures = [*NAMES, class_blocks, outer_methods, top_spelling]
    return recall_table("Search for 300 unseen traces", measures, splits)


def eclipse(options):
    before, after = {}, {}
    with gzip.open(SHARED / "data/eclipse.jsonl.gz") as file:
        for report in map(json.loads, file):
            if frames := tuple(re.findall(r"(?m)^\s*at ([^\s(]+)", report["text"])):
                (before if report["created"] < "2010" else after)[frames] = None
    new, splits = [trace for trace in after if trace not in before], []
    for seed in options.seeds:
        rows = np.random.default_rng(seed).permutation(len(new))[:ECLIPSE_QUERIES]
        splits.append((seed, list(before), [new[row] for row in rows]))
    return recall_table(f"Eclipse: {len(before):,} traces before 2010, queries from after", NAMES, splits)


def fresh(traces):
    """Strings whose hashes Python has not cached."""
    return json.loads(json.dumps(traces))


def runtime(options):
    known, queries, rows = real_traces("deeplsh"), grown("deeplsh", 100_000)[0], []
    Index(known[:100], "pdm", "deeplsh", budget=10)
    for name, published in PUBLISHED_SECONDS.items():
        fitting, family = once(DeepLSH(name).fit, known)
        tables = Tables(Layout.fixed(16, 4), family.functions)
        tables.add(family.encode(known))
        encoding, codes = once(family.encode, fresh(queries))
        looking_up, _ = once(tables.nearest, codes, len(known), 16 * len(known), 1)
        rows.append([label(name), fitting, round(len(queries) / encoding), encoding + looking_up, *published])
    headers = ["Measure", "Fit on 1,000, s", "Traces encoded a second", "Candidates for 100,000, s"]
    return [Table("Runtime", [*headers, "The paper's scan, s", "The paper's DeepLSH, s"], rows)]


def scale(options):
    rows = []
    for encoder, corpus, known in (
        ("weighted", "deeplsh, grown", grown("deeplsh", 100_000)[0]),
        ("weighted", "Eclipse, grown", grown("eclipse", 100_000)[0]),
        ("cnn", "deeplsh", real_traces("deeplsh")),
    ):
        fitting, family = once(DeepLSH("tracesim", encoder).fit, known)
        encoding, _ = once(family.encode, fresh(known))
        depth = round(np.mean(list(map(len, known))))
        rows.append([encoder, corpus, len(known), depth, fitting, round(len(known) / encoding)])
    headers = ["Encoder", "Corpus", "Traces", "Frames a trace", "Fit, s", "Traces encoded a second"]
    return [Table("Training for tracesim", headers, rows)]


def main():
    parts = {part.__name__: part for part in (paper, recall, eclipse, runtime, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--families", nargs="+", choices=list(FAMILIES), default=list(FAMILIES))
    options = parser.parse_args()
    for name in options.parts:
        for table in parts[name](options):
            print(f"### {table.title}\n\n{table.markdown()}", flush=True)


if __name__ == "__main__":
    main()
