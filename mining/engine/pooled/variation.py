"""How much people differ, which sets what one answer is worth."""

from dataclasses import dataclass

import numpy as np

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled.evidence import Evidence, Samples
from mining.engine.pooled.itemsets import totals

GRID = np.arange(-8, 0.01, 0.5)
"""The log frequencies at which a trend is worked out."""
BANDWIDTH, FAR_WEIGHT = 0.6, 0.001
SMOOTHING = np.exp(-0.5 * ((GRID[:, None] - GRID) / BANDWIDTH) ** 2) + FAR_WEIGHT
"""Neighbours on the grid share their answers, and the far ones a little, for where it is empty."""
PRIOR_DISPERSION = 0.2, 0.1
PRIOR_REACH = 0.8, 2.0
"""A starting value, and the weight that it keeps against the answers."""
TREND_WEIGHT = 20.0
"""A question's own dispersion counts as much as the trend after about 100 answers."""
MIN_DISPERSION = 0.02
"""Identical picks from a dropdown still stand for a range of values."""
ALMOST_ALWAYS = 0.9
"""A share above this is treated as no easier to measure."""
MIN_LOG_CONFIDENCE, MIN_VARIATION = -4, 0.05
"""Floors on a log confidence, at about 2%, and on a squared cv, since both end up as divisors."""
CORRELATION_WEIGHTS = np.diag([30.0, 50.0])
"""The answers that it takes to move the correlation, and its slope on the lift, half-way from 0."""
CORRELATION_VARIANCE = 0.01, 0.1
"""The bounds on how much the correlation differs between rules."""
RULE_WEIGHT, VARIANCE_WEIGHT = 10, 100
"""The answers that give a rule half a say in that variance, and that move it half-way from 0."""
LOG_LIFTS = -1, 2
"""The correlation's line is flat outside these, so that a few extreme lifts cannot tilt it."""
MAX_CORRELATION, MIN_GAP_FACTOR, MIN_GAP_VARIANCE = 0.9, 0.5, 1e-4
"""A gap rests on rough estimates, so it at most doubles a confidence, and is never certain."""
PERSON_WEIGHT = 10.0
"""The answers after which half of a person's effect is believed."""
PERSON_SLOPE_RIDGE = 5.0
"""Holds the slope of a surprise on the person's effect near 0 until many answers show one."""


def _trend(
    log_frequency: Floats, part: Floats, whole: Floats, start: tuple[float, float]
) -> Floats:
    """The ratio of parts to wholes near each point of the grid."""
    cell = np.interp(log_frequency, GRID, np.arange(len(GRID))).round().astype(np.int64)
    parts, wholes = (SMOOTHING @ totals(cell, each, len(GRID)) for each in (part, whole))
    return np.asarray((parts + start[0] * start[1]) / (wholes + start[1]))


def dispersions(samples: Samples, log_frequency: Floats) -> tuple[Floats, Floats]:
    """Variance over mean × (1 − mean): for each question, and as a trend over the grid."""
    count, mean = np.maximum(samples.count, 1), samples.mean.clip(0, 1)
    most = (count - 1) * mean * (1 - mean) + samples.scatter / count
    trend = _trend(log_frequency, samples.scatter, most, PRIOR_DISPERSION).clip(MIN_DISPERSION)
    usual = np.interp(log_frequency, GRID, trend)
    return (samples.scatter + TREND_WEIGHT * usual) / (most + TREND_WEIGHT), trend


def _odds_against(log_share: Floats) -> Floats:
    return np.asarray(np.exp(-log_share.clip(GRID[0], np.log(ALMOST_ALWAYS))) - 1)


@dataclass(frozen=True)
class Variation:
    """Trends over the condition's frequency: answers about a rare one rest on few occasions."""

    frequency_trend: Floats
    confidence_trend: Floats
    reach_trend: Floats

    @classmethod
    def of(cls, evidence: Evidence, of_conditions: Floats, of_rules: Floats) -> "Variation":
        """From the log frequency of each asked condition, and of each asked rule's condition."""
        return cls(
            dispersions(evidence.frequencies, of_conditions)[1],
            dispersions(evidence.confidences, of_rules)[1],
            _trend(of_conditions, evidence.meeting, evidence.frequencies.count, PRIOR_REACH),
        )

    def reach(self, log_frequency: Floats) -> Floats:
        return np.interp(log_frequency, GRID, self.reach_trend)

    def of_frequency(self, log_frequency: Floats) -> Floats:
        """The variance of one answer over its squared mean."""
        return np.interp(log_frequency, GRID, self.frequency_trend) * _odds_against(log_frequency)

    def of_confidence(self, log_frequency: Floats, log_confidence: Floats) -> Floats:
        odds = _odds_against(log_confidence.clip(MIN_LOG_CONFIDENCE))
        return np.interp(log_frequency, GRID, self.confidence_trend) * odds

    def of_both(self, log_frequency: Floats, log_confidence: Floats) -> Floats:
        """The product of both coefficients of variation, among those who meet the condition."""
        among = self.reach(log_frequency) * (1 + self.of_frequency(log_frequency)) - 1
        product = among.clip(MIN_VARIATION) * self.of_confidence(log_frequency, log_confidence)
        return np.asarray(np.sqrt(product))


@dataclass(frozen=True)
class Gaps:
    """How far log confidence lies from log(support / frequency).

    Mean confidence counts each person once, while the ratio of means counts them by how often they
    meet the condition. The two differ by the correlation of frequency and confidence over people.
    """

    variation: Variation
    line: Floats
    """The correlation at a lift of 1, and its slope on the log lift."""
    variance: float

    @classmethod
    def of(
        cls, variation: Variation, evidence: Evidence, supports: tuple[Floats, Floats, Floats]
    ) -> tuple["Gaps", Floats, Floats]:
        """What is usual, and the gap of each asked rule with its variance.

        `supports` holds the log supports of the rules' itemsets, conditions and outcomes.
        """
        whole, condition, _ = supports
        scale = variation.of_both(condition, whole - condition)
        means = np.exp(condition.clip(GRID[0]) + (whole - condition).clip(MIN_LOG_CONFIDENCE, 0))
        seen = evidence.co_scatter * variation.reach(condition) / (means * scale)
        freedom = np.maximum(evidence.confidences.count - 1, 0)
        features = _lift_features(supports)
        line = np.linalg.solve(
            (features.T * freedom) @ features + CORRELATION_WEIGHTS, features.T @ seen
        )
        usual = features @ line
        excess = (seen - freedom * usual) ** 2 / np.maximum(freedom, 1) - 1
        weight = freedom / (freedom + RULE_WEIGHT)
        between = excess @ weight / (freedom @ weight + VARIANCE_WEIGHT)
        variance = float(np.clip(between, *CORRELATION_VARIANCE))
        own_variance = 1 / (1 / variance + freedom)
        own = own_variance * (usual / variance + seen)
        return cls(variation, line, variance), *_gap(scale, own, own_variance)

    def usual(self, supports: tuple[Floats, Floats, Floats]) -> tuple[Floats, Floats]:
        """The gap and its variance for rules that nobody was asked."""
        whole, condition, _ = supports
        scale = self.variation.of_both(condition, whole - condition)
        return _gap(scale, _lift_features(supports) @ self.line, self.variance)


def _lift_features(supports: tuple[Floats, Floats, Floats]) -> Floats:
    whole, condition, outcome = supports
    return np.column_stack([np.ones(len(whole)), (whole - condition - outcome).clip(*LOG_LIFTS)])


def _gap(scale: Floats, correlation: Floats, variance: Floats | float) -> tuple[Floats, Floats]:
    factor = (1 + correlation.clip(-MAX_CORRELATION, MAX_CORRELATION) * scale).clip(MIN_GAP_FACTOR)
    return -np.log(factor), variance * (scale / factor) ** 2 + MIN_GAP_VARIANCE


def person_effects(person: Ints, surprise: Floats, absent: Floats) -> Floats:
    """The part of each answer's surprise that the same person's other answers predict.

    Some people answer high throughout. Taking that out cancels the luck of who was asked which
    rule. The effects are centred, so the crowd's overall level is kept.

    `absent` is the share of people who could not have given each answer, as they never meet its
    condition. Those who could are no cross-section, so the level that goes with that is kept too.
    """
    if not len(person):
        return surprise
    centred = surprise - surprise.mean()
    others = (totals(person, centred)[person] - centred) / (totals(person)[person] + PERSON_WEIGHT)
    design = np.column_stack([np.ones(len(absent)), absent])
    others -= design @ np.linalg.lstsq(design, others)[0]
    return np.asarray(others * max(others @ surprise, 0) / (others @ others + PERSON_SLOPE_RIDGE))
