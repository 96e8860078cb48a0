"""Fits the two linear models to replayed questions, each drawn towards prior weights."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from samecrash.measures.arrays import Array
from samecrash.triage.features import AGAINST, CIRCUMSTANCES, FEATURES, Comparison
from samecrash.triage.outline import Verdict
from samecrash.triage.replay import DIFFERENT, LINKED, UNKNOWN, Question
from samecrash.triage.scoring import Model
from samecrash.triage.weights import Weights

ORDER_PULL = 0.3
ODDS_PULL = 0.5
"""How strongly each model is drawn towards the prior, against one labelled report."""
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
    closest = list(FEATURES).index("closest")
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
    if not len(known):
        return None
    comparison = Comparison(values[known], buckets[known], [verdicts[at] for at in known])
    return int(known[model.rank(comparison, 1).candidates[0]])


def _fit_order(questions: Sequence[Question], prior: Array, bounds: list[tuple[float, float]]) -> Array:
    """Make the linked bucket the likeliest under a softmax, each bucket standing as its best candidate."""
    answered = [question for question in questions if LINKED in question.labels]
    if not answered:
        return np.clip(prior, *np.transpose(bounds))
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
        weights = _minimise(loss, prior, np.full(len(prior), ORDER_PULL), bounds)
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


def _fit_odds(
    histories: Sequence[Sequence[Question]], model: Model, bounds: list[tuple[float, float]]
) -> tuple[Array, float]:
    """Logistic regression of "is linked" on each question's first bucket, with a bias for each history.

    The odds of a link are taken as the odds of the same bug times the link rate, which is then left out.
    """
    rows, outcomes, owners = [], [], []
    for number, history in enumerate(histories):
        for question in history:
            if (at := best_known(question, model)) is not None:
                rows.append(question.comparison.values[at])
                outcomes.append(question.labels[at])
                owners.append(number)
    if not rows:
        return np.clip(model.odds, *np.transpose(bounds)), model.weights.bias
    values, labels, owner = np.array(rows, float), np.array(outcomes), np.array(owners)
    linked, importance = labels == LINKED, np.where(labels == DIFFERENT, _CERTAIN, 1.0)
    offsets = np.log([link_rate(history) for history in histories])[owner] * (labels != DIFFERENT)
    features = len(FEATURES)

    def loss(weights: Array) -> tuple[float, Array]:
        logits = values @ weights[:features] + weights[features:][owner] + offsets
        slopes = importance * (expit(logits) - linked)
        total = importance @ (np.logaddexp(0, logits) - linked * logits)
        return float(total), np.append(slopes @ values, np.bincount(owner, slopes, len(histories)))

    prior = np.append(model.odds, np.full(len(histories), model.weights.bias))
    pulls = np.repeat([ODDS_PULL, _BIAS_PULL], [features, len(histories)])
    fitted = _minimise(loss, prior, pulls, bounds + [(-2 * _MOST, _MOST)] * len(histories))
    return fitted[:features], float(fitted[features:][owner].mean())


def _minimise(
    loss: Callable[[Array], tuple[float, Array]],
    prior: Array,
    pulls: Array,
    bounds: list[tuple[float, float]],
) -> Array:
    def pulled(weights: Array) -> tuple[float, Array]:
        value, slopes = loss(weights)
        return value + float(pulls @ (weights - prior) ** 2) / 2, slopes + pulls * (weights - prior)

    return np.asarray(minimize(pulled, prior, jac=True, method="L-BFGS-B", bounds=bounds).x)


def _named(weights: Array) -> dict[str, float]:
    return dict(zip(FEATURES, weights.round(3).tolist(), strict=True))
