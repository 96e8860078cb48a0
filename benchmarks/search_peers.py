"""Other libraries, set up to do search.py's job as well as they can, on as many threads as we use."""

import time
from collections import Counter
from functools import partial
from itertools import chain, pairwise
from zlib import crc32

import numba
import numpy as np
from datasketch import MinHash, MinHashLSH
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn
from usearch.index import Index as Graph

K = 10
THREADS = numba.config.NUMBA_NUM_THREADS
PERMUTATIONS = 64
VECTOR_BITS = 1024


def sparse_dot(known):
    vectorizer = TfidfVectorizer(analyzer=lambda trace: trace, smooth_idf=False, dtype=np.float32)
    by_term = vectorizer.fit_transform(known).T.tocsr()
    return lambda queries: sp_matmul_topn(
        vectorizer.transform(queries), by_term, K, sort=True, n_threads=THREADS
    )


def rapid_fuzz(known):
    """Common frames get the low characters, which it looks up fastest. Picking the top is not timed."""
    by_frequency = Counter(chain.from_iterable(known)).most_common()
    letters = {name: chr(rank + 1) for rank, (name, _) in enumerate(by_frequency)}
    texts = ["".join(map(letters.get, trace)) for trace in known]

    def search(queries):
        asked = sorted(("".join([letters.get(name, "\0") for name in query]) for query in queries), key=len)
        at_once = 500_000_000 // len(texts)
        for start in range(0, len(asked), at_once):
            some = asked[start : start + at_once]
            process.cdist(some, texts, scorer=Levenshtein.normalized_similarity, workers=THREADS)

    return search


def rescored(scorer, queries, candidates):
    """The best true scores among the candidates. The peers get our compiled scorer for this."""
    edges = np.cumsum([0, *map(len, candidates)])
    scores = scorer.lists(queries, np.concatenate(candidates), edges)
    best = np.zeros((len(queries), K))
    for row, (start, stop) in zip(best, pairwise(edges.tolist()), strict=True):
        top = np.sort(scores[start:stop])[: -K - 1 : -1]
        row[: len(top)] = top
    return None, best


def minhash_lsh(known, scorer):
    def sketches(traces):
        return MinHash.generator(([name.encode() for name in t] for t in traces), num_perm=PERMUTATIONS)

    def search(tables, queries):
        return rescored(scorer, queries, [np.array(tables.query(s), np.int32) for s in sketches(queries)])

    start = time.perf_counter()
    sketched = list(sketches(known))
    sketching = time.perf_counter() - start
    for bands, width in ((8, 8), (16, 4), (21, 3)):
        start, tables = time.perf_counter(), MinHashLSH(num_perm=PERMUTATIONS, params=(bands, width))
        for row, sketch in enumerate(sketched):
            tables.insert(row, sketch, check_duplication=False)
        build = sketching + time.perf_counter() - start
        yield "datasketch", f"{bands} bands of {width}", build, partial(search, tables)


def hnsw(known, scorer):
    """Each trace is a set of hashed bits, under the Tanimoto distance."""

    def vectors(traces):
        bits = np.fromiter(map(crc32, map(str.encode, chain.from_iterable(traces))), np.uint32) % VECTOR_BITS
        dense = np.zeros((len(traces), VECTOR_BITS), bool)
        dense[np.repeat(np.arange(len(traces)), list(map(len, traces))), bits] = True
        return np.packbits(dense, axis=1)

    def search(effort, queries):
        graph.expansion_search = effort
        found = graph.search(vectors(queries), min(effort, 3 * K), threads=THREADS)
        return rescored(scorer, queries, [keys[:n] for keys, n in zip(found.keys, found.counts, strict=True)])

    start, graph = time.perf_counter(), Graph(ndim=VECTOR_BITS, metric="tanimoto", dtype="b1")
    graph.add(np.arange(len(known)), vectors(known), threads=THREADS)
    build = time.perf_counter() - start
    for effort in (16, 64, 256, 1024):
        yield "USearch", f"expansion {effort}", build, partial(search, effort)
