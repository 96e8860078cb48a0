"""Time the top 10 for 1,000 queries, from lists of strings, beside the peers. Prints Markdown.

python benchmarks/search.py --sizes 1000 100000 1000000 --corpora deeplsh eclipse firefox --plot recall.png
"""

import argparse
import csv
import gc
import gzip
import json
import re
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import search_peers as peers
from search_peers import K

from samecrash import DeepLSH, Index
from samecrash.evaluation.output import plot
from samecrash.measures import NAMES

SHARED = Path(__file__).resolve().parents[2] / "shared"
CACHE = Path(tempfile.gettempdir()) / "samecrash-grown"
QUERIES = 1000
HASHED = ("tracesim", "pdm", "fast", "jaccard")


def real_traces(corpus):
    if corpus == "deeplsh":
        with (SHARED / "data/deeplsh-frequent.csv").open(encoding="utf-8") as file:
            return [row["stackTraceCusto"].split() for row in csv.DictReader(file)]
    with gzip.open(SHARED / f"data/{corpus}.jsonl.gz") as file:
        reports = map(json.loads, file)
        return [
            r["frames"] if "frames" in r else re.findall(r"(?m)^\s*at ([^\s(]+)", r["text"]) for r in reports
        ]


def grown(corpus, size):
    """`size` known traces and the queries that follow them."""
    path = CACHE / f"{corpus}-{size}.npz"
    if not path.exists():
        sys.path.append(str(SHARED / "tools"))
        from grow import grow

        traces, numbers = grow(real_traces(corpus), size + QUERIES), {}
        frames = np.fromiter((numbers.setdefault(name, len(numbers)) for t in traces for name in t), np.int32)
        CACHE.mkdir(exist_ok=True)
        names = np.frombuffer(json.dumps(list(numbers)).encode(), np.uint8)
        np.savez(path, frames=frames, edges=np.cumsum([0, *map(len, traces)]), names=names)
    with np.load(path) as saved:
        frames = np.array(json.loads(saved["names"].tobytes()), object)[saved["frames"]].tolist()
        traces = [frames[start:stop] for start, stop in pairwise(saved["edges"].tolist())]
    return traces[:size], traces[size:]


def once(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def best_time(search, queries):
    """The best of up to five runs, each on strings whose hashes Python has not cached yet."""
    times = []
    while len(times) < 5 and sum(times) < 5:
        seconds, result = once(search, json.loads(json.dumps(queries)))
        times.append(seconds)
    return min(times), result


def print_table(header, rows):
    for cells in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        print("|", " | ".join(cells), "|")
    print(flush=True)


def exact(known, queries):
    """Returns the time of sparse_dot_topn, by which the other tables go too."""
    rows, times = [], {}
    for name, peer in (("sparse_dot_topn, tfidf", peers.sparse_dot), ("RapidFuzz, edit", peers.rapid_fuzz)):
        build, search = once(peer, known)
        times[peer] = best_time(search, queries)[0]
        rows.append([name, f"{build:.2f}", f"{1000 * times[peer]:,.0f}", ""])
    for name in NAMES:
        build, index = once(Index, known, name, "exact")
        seconds, (_, scores) = best_time(index.search, queries)
        scanned = -np.sort(-index.scorer.matrix(queries[:4]))[:, :K]
        assert np.array_equal(scores[:4], scanned), f"{name} differs from the scan"
        peer = peers.rapid_fuzz if name == "edit" else peers.sparse_dot
        rows.append([f"`{name}`", f"{build:.2f}", f"{1000 * seconds:,.0f}", f"{times[peer] / seconds:.1f}×"])
    print_table(["Exact", "Build, s", "Search, ms", "Speed against the peer"], rows)
    return times[peers.sparse_dot]


def recall(scores, true_scores):
    """A trace that ties with the true tenth counts as a hit."""
    wanted = true_scores > 0
    tenth = np.where(wanted, true_scores, 1).min(axis=1, keepdims=True)
    return np.minimum((scores >= tenth - 1e-9).sum(axis=1), wanted.sum(axis=1)).sum() / wanted.sum()


def searchers(known, name, exact_index, with_peers):
    """Yields the method, its setting, its time to build, and its search."""
    training, family = once(DeepLSH(name).fit, known)
    for effort in (1, 0.1, 0.2, 0.4) if name == "jaccard" else (1,):
        build, index = once(Index, known, name, "deeplsh", family=family, effort=effort)
        yield "DeepLSH", f"effort {effort}" if effort != 1 else "", training + build, index.search
    if name == "jaccard" and with_peers:
        yield from peers.minhash_lsh(known, exact_index.scorer)
        yield from peers.hnsw(known, exact_index.scorer)


def hashed(known, queries, baseline, with_peers):
    """Returns the points (recall, seconds) of each method on jaccard."""
    rows, points = [], {}
    for name in HASHED:
        build, index = once(Index, known, name, "exact")
        seconds, (_, true_scores) = best_time(index.search, queries)
        results = [("exact", "", build, seconds, 1.0)]
        for method, setting, build, search in searchers(known, name, index, with_peers):
            seconds, (_, scores) = best_time(search, queries)
            results.append((method, setting, build, seconds, recall(scores, true_scores)))
        for method, setting, build, seconds, found in results:
            label = ", ".join(filter(None, (f"`{name}`", method, setting)))
            speed = f"{baseline / seconds:.1f}×"
            rows.append([label, f"{build:.1f}", f"{1000 * seconds:,.0f}", f"{found:.3f}", speed])
            if name == "jaccard":
                points.setdefault(method, []).append((found, seconds))
    print_table(["Approximate", "Build, s", "Search, ms", "Recall@10", "Speed against sparse_dot_topn"], rows)
    return points


def rounds(known, queries):
    """What a store does: load a saved index, then search for one trace and add it, over and over."""
    with tempfile.TemporaryDirectory() as folder:
        saving, _ = once(Index(known, "fast").save, folder)
        loading, index = once(Index.load, folder)
        times = np.array(
            [once(index.search, [query], 30)[0] + once(index.add, [query])[0] for query in queries]
        )
    median, slowest = (f"{1000 * seconds:.2f}" for seconds in (np.median(times), times.max()))
    print_table(
        ["One at a time", "Save, s", "Load, s", "Rounds a second", "Median, ms", "Slowest, ms"],
        [
            [
                "`fast`, top 30, then add",
                f"{saving:.2f}",
                f"{loading:.3f}",
                f"{1 / times.mean():,.0f}",
                median,
                slowest,
            ]
        ],
    )


def draw(curves, path):
    with plot(path, "Top 10 by jaccard", len(curves), size=(5, 4)) as panels:
        for axes, (title, points) in zip(panels, curves.items(), strict=True):
            for method, results in points.items():
                found, seconds = np.transpose(sorted(results))
                axes.plot(found, QUERIES / seconds, "k*" if method == "exact" else "o-", label=method)
            axes.set(title=title, xlabel="Recall@10", ylabel="Queries a second", yscale="log")
            axes.yaxis.set_major_formatter("{x:,.0f}")
            axes.yaxis.set_minor_formatter("")
            axes.grid(alpha=0.3, which="both")
            axes.legend()


def main():
    parts = ["exact", "hashed", "peers", "rounds"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument(
        "--corpora", nargs="+", choices=["deeplsh", "eclipse", "firefox"], default=["deeplsh"]
    )
    parser.add_argument("--skip", nargs="+", choices=parts, default=[], help="peers: datasketch and USearch")
    parser.add_argument("--plot", type=Path, help="where to draw recall against speed, at the last size")
    arguments = parser.parse_args()
    Index([["compile"]]).search([["first"]])
    curves = {}
    for corpus in arguments.corpora:
        for size in arguments.sizes:
            known, queries = grown(corpus, size)
            # The collector would otherwise walk the whole corpus, at the expense of whoever is being timed.
            gc.freeze()
            title = f"{size:,} traces grown from {corpus}"
            print(f"### {title}, {np.mean(list(map(len, known))):.0f} frames deep\n", flush=True)
            if "exact" in arguments.skip:
                baseline = best_time(peers.sparse_dot(known), queries)[0]
            else:
                baseline = exact(known, queries)
            if "hashed" not in arguments.skip:
                points = hashed(known, queries, baseline, "peers" not in arguments.skip)
                if size == arguments.sizes[-1]:
                    curves[title] = points
            if "rounds" not in arguments.skip:
                rounds(known, queries)
    if arguments.plot and curves:
        draw(curves, arguments.plot)


if __name__ == "__main__":
    main()
