"""Grading questions by what their answers would settle, over all rules together."""

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import ndtr

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled.itemsets import best, groups, totals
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
LONGER_HALF_LIFE = 120
"""People find long rules hard, and researchers seldom publish them, so short ones come first.
At this many answers, each term beyond two halves a question's grade. The discount fades from there."""


def grades(table: RuleTable, answers: int) -> tuple[Ints, Floats]:
    """The rules worth asking, each with the fall that it promises in the sum of P(1 − P)."""
    ease = ((1 + answers) / (answers + LONGER_HALF_LIFE)) ** (table.size - 2)
    on_support = _stake(table.support_margin, table.confidence_margin)
    on_confidence = _stake(table.confidence_margin, table.support_margin)
    promise = totals(table.whole_at, on_support)[table.whole_at]
    promise *= np.exp(CONFIDENT_POWER * np.minimum(table.confidence, 0))
    promise += CONFIDENCE_WEIGHT * on_confidence
    promise += table.probability / PROBABLE_DIVISOR
    rules = best(promise, GRADED)

    firsts, condition = groups(table.condition[rules])
    stakes = np.r_[
        (on_support / table.support_variance)[rules],
        (on_confidence / table.confidence_variance)[rules],
        np.zeros(len(firsts)),
    ]
    variation, frequency = table.model.variation, table.frequency.value[rules]
    noise = np.r_[
        np.ones(len(rules)),  # No question measures a support by itself.
        variation.of_confidence(frequency, table.confidence[rules]) / variation.reach(frequency),
        REPEATED_CONDITION * variation.of_frequency(frequency[firsts]),
    ]
    measures = len(rules) + np.column_stack([len(rules) + condition, np.arange(len(rules))])
    covariance = _covariance(table, rules, firsts, condition)
    return rules, _in_turn(covariance, stakes, noise / BATCH, measures, ease[rules])


def _covariance(table: RuleTable, rules: Ints, firsts: Ints, condition: Ints) -> Floats:
    """Of the rules' log supports, then their confidences, then their conditions' frequencies."""
    often = table.often.sums[rules] * table.frequency.borrowed[rules, None]
    follows = table.follows.sums[rules]
    sums = (
        often + follows * table.ratio.borrowed[rules, None],
        follows * table.mean.borrowed[rules, None],
        csr_array(often)[firsts],
    )
    covariance = table.model.posterior.covariance(csr_array(vstack(sums, format="csr")))
    support = np.arange(len(rules))
    confidence = len(rules) + support
    covariance[support, support] += table.ratio.private[rules]
    covariance[confidence, confidence] += table.mean.private[rules]
    covariance[support, confidence] += table.shared[rules]
    covariance[confidence, support] += table.shared[rules]
    # A condition's own part is in its frequency, and in the support of each of its rules.
    of = np.r_[condition, np.full(len(rules), -1), np.arange(len(firsts))]
    one, other = np.nonzero((of[:, None] == of) & (of >= 0))
    covariance[one, other] += table.frequency.private[rules[firsts]][of[one]]
    return covariance


def _stake(margin: Floats, other_margin: Floats) -> Floats:
    """The fall in P(1 − P) for each share of this margin's variance that is removed."""
    return np.asarray(np.exp(-(margin**2)) / (2 * np.pi) * ndtr(other_margin))


def _in_turn(
    covariance: Floats, stakes: Floats, noise: Floats, measures: Ints, ease: Floats
) -> Floats:
    """Each question's fall in the staked variances, where a question measures two quantities.

    Each fall is multiplied by the question's `ease`.
    """
    explained = stakes @ covariance**2
    variance = covariance.diagonal().copy()
    worth = np.full(len(measures), np.nan)
    removed = np.zeros((0, len(stakes)))
    for _ in range(min(PLANNED, len(measures))):
        gains = (explained / (variance + noise))[measures].sum(axis=1) * ease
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
    gains = (explained / (variance + noise))[measures].sum(axis=1) * ease
    return np.where(np.isnan(worth), gains, worth).clip(0)
