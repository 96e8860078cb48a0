"""Fits the two linear models to replayed questions, each drawn towards prior weights."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from samecrash.measures.arrays import Array
from samecrash.triage.features import AGAINST, CIRCUMSTANCES, FEATURES, Comparison, columns
from samecrash.triage.outline import Verdict
from samecrash.triage.replay import DIFFERENT, LINKED, UNKNOWN, Question
from samecrash.triage.scoring import Model
from samecrash.triage.weights import Weights

Bounds = list[tuple[float, float]]

_ORDER_PULL = 0.3
_ODDS_PULL = 0.5
"""How strongly each model is drawn towards the prior, against one labelled report."""
_SCALE_PULL = 10.0
_BIAS_PULL = 0.02
_UNEXPLAINED = 0.02
"""Some duplicates look nothing like their bug's other reports. This caps their say in the order."""
_CERTAIN = 4.0
"""What a person's "different" counts, against a missing link."""
_ROUNDS = 2
_MOST = 20.0

_ALIKE = {name: 0.0 if name in (*CIRCUMSTANCES, *AGAINST) else 1.0 for name in FEATURES}
NEUTRAL = Weights(_ALIKE, {name: weight / 2 for name, weight in _ALIKE.items()} | {"unproven": -4.0}, -5.0)
"""A prior that has seen no data. Labelled histories are rarely young, so they say little of `unproven`."""


def train(histories: Sequence[Sequence[Question]], prior: Weights, without: Collection[str] = ()) -> Weights:
    """Fit to the questions of one or more histories. The features in `without` get no weight."""
    bounds = [
        (0.0, 0.0) if name in without else (-_MOST, 0.0) if name in AGAINST else (0.0, _MOST)
        for name in FEATURES
    ]
    start = Model(prior)
    # A report that resembles nothing, such as one without symbols, would teach that likeness is needless.
    (closest,) = columns("closest")
    histories = [[it for it in history if it.comparison.values[0, closest] > 0] for history in histories]
    order = _fit_order([question for history in histories for question in history], start.order, bounds)
    ordered = Model(Weights(_named(order), prior.odds, prior.bias))
    odds, bias = _fit_odds(histories, ordered, bounds)
    return Weights(_named(order), _named(odds), round(bias, 3))


def link_rate(questions: Sequence[Question]) -> float:
    """The share of true duplicates that get linked, going by traces that came twice.

    It starts from a few linked ones, so that a handful of unlinked repeats cannot inflate every score.
    """
    linked = [1] * 5
    for question in questions:
        identical = [verdict is Verdict.IDENTICAL for verdict in question.comparison.verdicts]
        if (labels := set(question.labels[identical].tolist())) - {DIFFERENT}:
            linked.append(LINKED in labels)
    return float(np.mean(linked))


def best_known(question: Question, model: Model) -> int | None:
    """The first-ranked candidate of which the labels say anything."""
    values, buckets, verdicts = question.comparison
    known = np.flatnonzero(question.labels != UNKNOWN)
    comparison = Comparison(values[known], buckets[known], [verdicts[at] for at in known])
    return next((int(known[at]) for at in model.rank(comparison, 1).candidates), None)


def _fit_order(questions: Sequence[Question], prior: Array, bounds: Bounds) -> Array:
    """Make the linked bucket the likeliest under a softmax, each bucket standing as its best candidate."""
    answered = [question for question in questions if LINKED in question.labels]
    if not answered:
        return prior
    labels = np.concatenate([question.labels for question in answered])
    known = labels != UNKNOWN
    values = np.concatenate([question.comparison.values for question in answered])[known].astype(float)
    buckets = np.concatenate([question.comparison.buckets for question in answered])[known]
    asker = np.repeat(np.arange(len(answered)), [len(question.labels) for question in answered])[known]
    weights = prior
    for _ in range(_ROUNDS):
        ordered = np.lexsort((-values @ weights, buckets, asker))
        changes = np.diff(buckets[ordered], prepend=-1) | np.diff(asker[ordered], prepend=-1)
        best = ordered[changes != 0]
        loss = _softmax_loss(values[best], asker[best], labels[known][best] == LINKED)
        weights = _minimise(loss, prior, np.full(len(prior), _ORDER_PULL), bounds)
    return weights


def _softmax_loss(values: Array, asker: Array, linked: Array) -> Callable[[Array], tuple[float, Array]]:
    starts = np.flatnonzero(np.diff(asker, prepend=-1))

    def loss(weights: Array) -> tuple[float, Array]:
        scores = values @ weights
        shares = np.exp(scores - np.maximum.reduceat(scores, starts)[asker])
        shares /= np.add.reduceat(shares, starts)[asker]
        right = shares[linked]
        slopes = (shares - linked) * (right / (right + _UNEXPLAINED))[asker]
        return float(-np.log(right + _UNEXPLAINED).sum()), slopes @ values

    return loss


def _fit_odds(histories: Sequence[Sequence[Question]], model: Model, bounds: Bounds) -> tuple[Array, float]:
    """Learn from each question's first bucket whether the report is a duplicate, then calibrate the result
    on whether it is a duplicate of that very bucket.

    The odds of a link are taken as the odds of the same bug times the link rate, which is then left out.
    """
    firsts = [
        (question.comparison.values[at], question.labels[at], question.is_duplicate, number)
        for number, history in enumerate(histories)
        for question in history
        if (at := best_known(question, model)) is not None
    ]
    if not firsts:
        return model.odds, model.weights.bias
    values, labels, is_duplicate, owner = map(np.array, zip(*firsts, strict=True))
    parted = labels == DIFFERENT
    importance = np.where(parted, _CERTAIN, 1.0)
    offsets = np.log([link_rate(history) for history in histories])[owner] * ~parted
    biases = np.full(len(histories), model.weights.bias)

    def regress(inputs: Array, outcomes: Array, prior: Array, pull: float, limits: Bounds) -> list[Array]:
        """Logistic regression with a bias for each history, since their rates of duplicates differ."""

        def loss(weights: Array) -> tuple[float, Array]:
            logits = inputs @ weights[: len(prior)] + weights[len(prior) :][owner] + offsets
            slopes = importance * (expit(logits) - outcomes)
            total = importance @ (np.logaddexp(0, logits) - outcomes * logits)
            return float(total), np.append(slopes @ inputs, np.bincount(owner, slopes, len(biases)))

        pulls = np.repeat([pull, _BIAS_PULL], [len(prior), len(biases)])
        fitted = _minimise(loss, np.append(prior, biases), pulls, limits + [(-np.inf, np.inf)] * len(biases))
        return np.split(fitted, [len(prior)])

    odds, _ = regress(values.astype(float), is_duplicate & ~parted, model.odds, _ODDS_PULL, bounds)
    scale, calibrated = regress(
        (values @ odds)[:, None], labels == LINKED, np.ones(1), _SCALE_PULL, [(0.1, 10)]
    )
    return scale * odds, float(calibrated[owner].mean())


def _minimise(
    loss: Callable[[Array], tuple[float, Array]],
    prior: Array,
    pulls: Array,
    bounds: Bounds,
) -> Array:
    def pulled(weights: Array) -> tuple[float, Array]:
        value, slopes = loss(weights)
        return value + float(pulls @ (weights - prior) ** 2) / 2, slopes + pulls * (weights - prior)

    return np.asarray(minimize(pulled, prior, jac=True, method="L-BFGS-B", bounds=bounds).x)


def _named(weights: Array) -> dict[str, float]:
    return dict(zip(FEATURES, weights.round(3).tolist(), strict=True))
