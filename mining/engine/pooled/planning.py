"""Grading questions by what their answers would settle, over all rules together."""

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import ndtr

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled.itemsets import best, distinct, find, totals
from mining.engine.pooled.rule_table import RuleTable

GRADED = 300
"""The questions that look best at a glance, and get a grade."""
BATCH = 4
"""A grade is the worth of this many more answers."""
PLANNED = 30
"""The best questions are graded in turn, each as if those before it had been answered."""
REPEATED_CONDITION = 1.5
"""A frequency is worth less than it seems, since a person may have given it already."""
CONFIDENT_POWER, CONFIDENCE_WEIGHT, PROBABLE_DIVISOR = 0.3, 2, 60
"""The glance favours an itemset's most confident rule, which measures its support best, rules whose
confidence is at stake, which other answers do little to settle, and, slightly, probable rules."""


def grades(table: RuleTable) -> tuple[Ints, Floats]:
    """The rules worth asking, each with the fall that it promises in the sum of P(1 − P)."""
    model, variation = table.model, table.model.variation
    on_support = _stake(table.support_margin, table.confidence_margin)
    on_confidence = _stake(table.confidence_margin, table.support_margin)
    unasked = table.given & (table.answers == 0)
    promise = totals(table.whole_at, on_support)[table.whole_at]
    promise *= np.exp(CONFIDENT_POWER * np.minimum(table.confidence, 0))
    promise += CONFIDENCE_WEIGHT * on_confidence + table.probability / PROBABLE_DIVISOR
    rules = best(np.where(unasked, np.inf, promise), GRADED)

    whole, condition = table.whole_at[rules], table.condition_at[rules]
    supports = distinct(np.r_[whole, condition])
    sums = [model.each(supports), model.difference(whole, condition, table.borrowed[rules])]
    covariance = model.posterior.covariance(csr_array(vstack(sums, format="csr")))
    confidences = len(supports) + np.arange(len(rules))
    covariance[confidences, confidences] += table.private_variance[rules]
    by_itemset = totals(table.whole_at, on_support / table.support_variance, len(model.values))
    stakes = np.r_[by_itemset[supports], (on_confidence / table.confidence_variance)[rules]]
    frequency = model.values[condition]
    noise = np.r_[
        REPEATED_CONDITION * variation.of_frequency(model.values[supports]),
        variation.of_confidence(frequency, table.confidence[rules]) / variation.reach(frequency),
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
