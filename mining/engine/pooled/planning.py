"""Grading questions by what their answers would settle, over all rules together."""

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import ndtr

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled.itemsets import best, groups, totals
from mining.engine.pooled.links import Link
from mining.engine.pooled.rule_table import Blend, RuleTable

GRADED = 300
"""The questions that look best at a glance, and get a grade."""
STAKED_SUPPORTS, STAKED_CONFIDENCES = 700, 300
"""A grade counts what is learned of so many means: those with the most at stake."""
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
At this many answers, each term beyond two halves a question's grade, and later it does less."""


def grades(table: RuleTable, answers: int) -> tuple[Ints, Floats]:
    """The rules worth asking, each with the fall that it promises in the sum of P(1 − P)."""
    ease: Floats = np.power((1 + answers) / (answers + LONGER_HALF_LIFE), table.size - 2)
    on_support = _stake(table.support_margin, table.confidence_margin)
    on_confidence = _stake(table.confidence_margin, table.support_margin)
    promise = totals(table.whole_at, on_support)[table.whole_at]
    promise *= np.exp(CONFIDENT_POWER * np.minimum(table.confidence, 0))
    promise += CONFIDENCE_WEIGHT * on_confidence
    promise += table.probability / PROBABLE_DIVISOR
    rules = best(promise, GRADED)

    firsts, condition = groups(table.condition[rules])
    variation, frequency = table.model.variation, table.frequency.value[rules]
    noise = np.r_[
        variation.of_confidence(frequency, table.confidence[rules]) / variation.reach(frequency),
        REPEATED_CONDITION * variation.of_frequency(frequency[firsts]),
    ]
    measures = np.column_stack([np.arange(len(rules)), len(rules) + condition])
    supports, confidences = (
        best(on_support, STAKED_SUPPORTS),
        best(on_confidence, STAKED_CONFIDENCES),
    )
    stakes = np.r_[
        (on_support / table.support_variance)[supports],
        (on_confidence / table.confidence_variance)[confidences],
    ]
    cross, among = _covariances(table, supports, confidences, rules, rules[firsts])
    cross *= np.sqrt(stakes)[:, None]
    return rules, _in_turn(among, cross.T @ cross, noise / BATCH, measures, ease[rules])


def _covariances(
    table: RuleTable, supports: Ints, confidences: Ints, rules: Ints, conditions: Ints
) -> tuple[Floats, Floats]:
    """With what questions measure: first of the staked means, and then of those measures.

    Each argument lists rows of the table. Questions measure the confidences of `rules`, and the
    frequencies of `conditions`.
    """
    frequency, ratio, mean = table.frequency, table.ratio, table.mean

    def sums(link: Link, blend: Blend, rows: Ints) -> csr_array:
        return csr_array(link.sums[rows] * blend.borrowed[rows, None])

    def own(rows: Ints, variance: Floats, keys: Ints, others: Ints) -> Floats:
        """A rule's or a condition's own part is shared only with itself."""
        return np.asarray((keys[rows, None] == keys[others]) * variance[rows, None])

    staked = (
        sums(table.often, frequency, supports) + sums(table.follows, ratio, supports),
        sums(table.follows, mean, confidences),
    )
    measured = sums(table.follows, mean, rules), sums(table.often, frequency, conditions)
    covariance = table.model.posterior.covariance(
        csr_array(vstack([*staked, *measured])), csr_array(vstack(measured))
    )
    with_rules, with_conditions = np.hsplit(covariance, [len(rules)])
    each, first, last = np.arange(len(table.answers)), len(supports), -len(conditions) or None
    with_rules[:first] += own(supports, table.shared, each, rules)
    with_rules[first:last] += own(np.r_[confidences, rules], mean.private, each, rules)
    with_conditions[:first] += own(supports, frequency.private, table.condition, conditions)
    with_conditions[last:] += np.diag(frequency.private[conditions])
    cross, among = np.vsplit(covariance, [len(supports) + len(confidences)])
    return cross, among


def _stake(margin: Floats, other_margin: Floats) -> Floats:
    """The fall in P(1 − P) for each share of this margin's variance that is removed."""
    return np.asarray(np.exp(-(margin**2)) / (2 * np.pi) * ndtr(other_margin))


def _in_turn(
    covariance: Floats, staked: Floats, noise: Floats, measures: Ints, ease: Floats
) -> Floats:
    """Each question's fall in the staked variances times its ease. It measures two quantities.

    `staked` sums, over the staked means, the stake times the products of their covariances with
    those quantities. Both matrices are updated as each question is taken for answered.
    """
    explained, variance = staked.diagonal().copy(), covariance.diagonal().copy()
    worth = np.full(len(measures), np.nan)
    parts, shares = np.zeros((2, 0, len(noise)))
    for _ in range(min(PLANNED, len(measures))):
        gains = (explained / (variance + noise))[measures].sum(axis=1) * ease
        question = np.where(np.isnan(worth), gains, -np.inf).argmax()
        worth[question] = gains[question]
        for at in measures[question]:
            spread = np.sqrt(variance[at] + noise[at])
            part = (covariance[at] - parts[:, at] @ parts) / spread
            share = (staked[at] - parts[:, at] @ shares - shares[:, at] @ parts) / spread
            share -= part * share[at] / spread / 2
            explained -= 2 * part * share
            variance -= part**2
            parts, shares = np.vstack([parts, part]), np.vstack([shares, share])
    gains = (explained / (variance + noise))[measures].sum(axis=1) * ease
    return np.where(np.isnan(worth), gains, worth).clip(0)
