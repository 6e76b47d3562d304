"""Grading questions by what their answers would settle, over all rules together."""

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import ndtr

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled.itemsets import best, distinct, find, totals
from mining.engine.pooled.verdicts import Verdicts

GRADED = 300
"""The questions that look best at a glance, and get a grade."""
BATCH = 4
"""A grade is the worth of this many more answers."""
PLANNED = 30
"""The best questions are graded in turn, each as if those before it had been answered."""
REPEATED_CONDITION = 1.5
"""A frequency is worth less than it seems, since a person may have given it already."""


def grades(verdicts: Verdicts) -> tuple[Ints, Floats]:
    """The rules worth asking, each with the fall that it promises in the sum of P(1 − P)."""
    model, variation = verdicts.model, verdicts.model.variation
    on_support = _stake(verdicts.support_margin, verdicts.confidence_margin)
    on_confidence = _stake(verdicts.confidence_margin, verdicts.support_margin)
    unasked = verdicts.given & (verdicts.answers == 0)
    # Of the rules on one itemset, the most confident measures its support best.
    promise = totals(verdicts.whole_at, on_support)[verdicts.whole_at]
    promise *= np.exp(0.3 * np.minimum(verdicts.confidence, 0))
    promise += 2 * on_confidence + verdicts.probability / 60
    rules = best(np.where(unasked, np.inf, promise), GRADED)

    whole, condition = verdicts.whole_at[rules], verdicts.condition_at[rules]
    supports = distinct(np.r_[whole, condition])
    sums = [model.each(supports), model.difference(whole, condition, verdicts.borrowed[rules])]
    covariance = model.posterior.covariance(csr_array(vstack(sums, format="csr")))
    confidences = len(supports) + np.arange(len(rules))
    covariance[confidences, confidences] += verdicts.private_variance[rules]
    stakes = np.r_[
        totals(verdicts.whole_at, on_support / verdicts.support_variance, len(model.values))[
            supports
        ],
        (on_confidence / verdicts.confidence_variance)[rules],
    ]
    frequency = model.values[condition]
    noise = np.r_[
        REPEATED_CONDITION * variation.of_frequency(model.values[supports]),
        variation.of_confidence(frequency, verdicts.confidence[rules]) / variation.reach(frequency),
    ]
    measures = np.column_stack([find(supports, condition), confidences])
    worth = _in_turn(covariance, stakes, noise / BATCH, measures)
    # The researcher's own rules are put to someone before any is settled by inference.
    return rules, worth + unasked[rules] * (worth.max(initial=0) + 1e-9)


def _stake(margin: Floats, other_margin: Floats) -> Floats:
    """The fall in P(1 − P) for each share of this margin's variance that is removed."""
    return np.asarray(np.exp(-(margin**2)) / (2 * np.pi) * ndtr(other_margin))


def _in_turn(covariance: Floats, stakes: Floats, noise: Floats, measures: Ints) -> Floats:
    """Each question's fall in the staked variances, where a question measures two quantities."""
    explained = stakes @ covariance**2
    variance = covariance.diagonal().copy()
    worth = np.full(len(measures), np.nan)
    removed = np.zeros((0, len(stakes)))
    for _ in range(min(PLANNED, len(measures))):
        gains = (explained / (variance + noise))[measures].sum(axis=1)
        question = np.where(np.isnan(worth), gains, -np.inf).argmax()
        worth[question] = gains[question]
        for measured in measures[question]:
            part = covariance[measured] - removed[:, measured] @ removed
            part /= np.sqrt(variance[measured] + noise[measured])
            staked = stakes * part
            shared = covariance @ staked - (removed @ staked) @ removed
            explained += part * (part * (staked @ part) - 2 * shared)
            variance -= part**2
            removed = np.vstack([removed, part])
    gains = (explained / (variance + noise))[measures].sum(axis=1)
    return np.where(np.isnan(worth), gains, worth).clip(0)
