"""The measures written straight from their definitions, slowly."""

import math
from collections import Counter
from itertools import pairwise


def ratio(top, bottom):
    return top / bottom if bottom else 0.0


def align(q, d, gain):
    best = [0.0] * (len(d) + 1)
    for i in range(len(q)):
        above, best = best, [0.0]
        for j in range(len(d)):
            best.append(max(best[j], above[j + 1], above[j] + gain(i, j) if q[i] == d[j] else 0))
    return best[-1]


def cosine(q, d, weight=lambda term: 1):
    a, b = ({term: count * weight(term) for term, count in Counter(terms).items()} for terms in (q, d))
    return ratio(
        sum(a[term] * b.get(term, 0) for term in a), math.hypot(*a.values()) * math.hypot(*b.values())
    )


def jaccard(q, d):
    return ratio(len(set(q) & set(d)), len(set(q) | set(d)))


def levenshtein(q, d):
    row = list(range(len(d) + 1))
    for i, frame in enumerate(q, 1):
        above, row = row, [i]
        for j, other in enumerate(d):
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (frame != other)))
    return row[-1]


class Naive:
    def __init__(self, known):
        self.known, self.size = known, max(len(known), 1)
        self.df = Counter(frame for trace in known for frame in set(trace))

    def score(self, name, q, d, **parameters):
        return 1.0 if q == d else getattr(self, name.replace("-", "_"))(q, d, **parameters)

    def idf(self, frame):
        return 1 + math.log(self.size / max(self.df[frame], 1))

    def jaccard(self, q, d):
        return jaccard(q, d)

    def jaccard_bigram(self, q, d):
        return jaccard(list(pairwise(q)), list(pairwise(d)))

    def cosine(self, q, d):
        return cosine(q, d)

    def cosine_bigram(self, q, d):
        return cosine(pairwise(q), pairwise(d))

    def tfidf(self, q, d):
        return cosine(q, d, self.idf)

    def edit(self, q, d):
        return 1 - levenshtein(q, d) / max(len(q), len(d))

    def pdm(self, q, d, c=0.1, o=0.1):
        gain = align(q, d, lambda i, j: math.exp(-c * min(i, j) - o * abs(i - j)))
        return gain / sum(math.exp(-c * k) for k in range(min(len(q), len(d)) + 1))

    def brodie(self, q, d):
        a, b = ([(1 - self.df[f] / self.size) * (1 - i / len(t)) for i, f in enumerate(t)] for t in (q, d))
        return ratio(align(q, d, lambda i, j: a[i] * math.exp(-abs(i - j) / 2)), max(sum(a), sum(b)))

    def durfex(self, q, d, n=2):
        def grams(trace):
            packages = tuple(name.rsplit(".", 2)[0] for name in trace)
            return [packages[i : i + size] for size in range(1, n + 1) for i in range(len(trace) - size + 1)]

        df = Counter(gram for trace in self.known for gram in set(grams(trace)))
        return cosine(grams(q), grams(d), lambda gram: self.size / max(df[gram], 1))

    def lerch(self, q, d):
        found = sum(math.sqrt(d.count(f)) * self.idf(f) ** 2 for f in q)
        unfound = sum(math.sqrt(q.count(f)) * self.idf(f) ** 2 for f in q if f not in d)
        return ratio(found, found + unfound)

    def moroo(self, q, d, alpha=0.5, c=0.1, o=0.1):
        lerch, pdm = self.lerch(q, d), self.pdm(q, d, c, o)
        return ratio(lerch * pdm, alpha * pdm + (1 - alpha) * lerch)

    def tracesim(self, q, d, alpha=0.5, beta=0.5, gamma=0.0):
        a, b = (
            [(1 + i) ** -alpha / (1 + math.exp(-beta * (self.idf(f) - gamma))) for i, f in enumerate(t)]
            for t in (q, d)
        )
        return ratio(align(q, d, lambda i, j: a[i] + b[j]), sum(a) + sum(b))

    def fast(self, q, d, alpha=1.0, beta=1.0, gamma=1.0):
        a, b = (
            [(1 + i) ** -alpha * math.exp(-beta * self.df[f] / self.size) for i, f in enumerate(t)]
            for t in (q, d)
        )
        gain = 0.0
        for frame in set(q):
            places = ([i for i, other in enumerate(trace) if other == frame] for trace in (q, d))
            for i, j in zip(*places, strict=False):
                gain += (a[i] + b[j]) * (1 + math.exp(-gamma * abs(i - j)))
        return ratio(gain, 2 * (sum(a) + sum(b)))
