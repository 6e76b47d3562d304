"""From the model's itemsets to rules: each one's confidence, and its chance of significance."""

import numpy as np

from crowdsite.engine.arrays import Ints
from mining.engine.design import Design
from mining.engine.findings import MIN_RESPONDENTS
from mining.engine.paper.moments import upper_orthant
from mining.engine.pooled import itemsets
from mining.engine.pooled.candidates import Roles
from mining.engine.pooled.evidence import RuleCounts
from mining.engine.pooled.itemsets import best, find
from mining.engine.pooled.model import MIN_LOG_SUPPORT, Model
from mining.engine.pooled.priors import COEFFICIENTS

RULED_OUT_SDS = 3
"""An itemset this many standard deviations below the support threshold gets no further thought."""
MAX_PLAUSIBLE = 5000
"""Of the other itemsets, the likeliest this many are split into rules, which bounds the time."""
FEW_HOLDERS = 0.3
"""Where few people hold a habit, all its answers and mentions come from the same few, and the fit
takes them for independent. This much of unevenness² / people is added to its variance."""
MAX_SAMPLING = 0.3
"""That addition stops here, or the rarest itemsets would never be ruled out."""
CONFIDENCE_SAMPLING = 0.05
"""A confidence comes from the same few people, and gets this share of that addition."""
SYSTEMATIC = 0.05
"""The relative error that no number of answers removes, since dropdowns round."""
MAX_CORRELATION = 0.99
"""Of support and confidence. The added variances make their covariance only approximate."""


class RuleTable:
    """Arrays with a row for each rule that was named or may be significant. Means are logs."""

    def __init__(self, design: Design, model: Model, roles: Roles, given: RuleCounts) -> None:
        self.model = model
        evidence = model.evidence
        thresholds = np.maximum([design.support, design.confidence], np.exp(MIN_LOG_SUPPORT - 1))
        threshold, confidence_threshold = np.log(thresholds)
        named = given, evidence.asked, evidence.volunteered
        sides = [(each.condition, each.outcome) for each in named]
        if not design.closed_world:
            sides += _plausible(model, threshold)
        rules, _ = RuleCounts.of(*map(np.concatenate, zip(*sides, strict=True)))
        kept = roles.allow(rules.condition, rules.outcome) & (find(model.keys, rules.itemset) >= 0)
        self.condition, self.outcome = rules.condition[kept], rules.outcome[kept]
        self.whole_at = whole = model.places(rules.itemset[kept])
        self.condition_at = condition = model.places(self.condition)
        self.outcome_at = model.places(self.outcome)
        asked = evidence.asked.find(self.condition, self.outcome)
        self.answers = evidence.asked.people_at(asked)
        self.given = given.find(self.condition, self.outcome) >= 0

        self.support, frequency = model.values[whole], model.values[condition]
        outcome = model.values[self.outcome_at]
        gap, gap_variance = model.gaps.usual((self.support, frequency, outcome))
        measured, own_weight = np.zeros((2, len(whole)))
        own = asked >= 0
        gap[own], gap_variance[own], measured[own], noise = (each[asked[own]] for each in model.own)
        private = gap_variance + model.heterogeneity
        own_weight[own] = private[own] / (private[own] + noise)
        self.borrowed = 1 - own_weight
        """How far the confidence follows the model's ratio, rather than the rule's own answers."""
        surprise = own_weight * (measured - (self.support - frequency + gap))
        self.confidence = self.support - frequency + gap + surprise
        self.private_variance = self.borrowed * private
        # Where people overstate one direction of a rule, they overstate its support as much.
        share = model.heterogeneity / private
        self.support = np.minimum(self.support + share * surprise, 0)

        ratio_variance = model.posterior.variances(model.difference(whole, condition))
        holders = model.variation.reach(self.support)
        unevenness = model.variation.of_frequency(self.support) * (1 - holders) / holders
        sampling = np.minimum(
            FEW_HOLDERS * unevenness**2 / (evidence.respondents + MIN_RESPONDENTS), MAX_SAMPLING
        )
        direct = share * own_weight
        self.support_variance = (
            (1 - direct) ** 2 * model.variances[whole]
            + direct**2 * model.variances[condition]
            + (1 - direct) * model.heterogeneity
            + sampling
            + SYSTEMATIC**2
        )
        self.confidence_variance = (
            self.borrowed**2 * ratio_variance
            + self.private_variance
            + CONFIDENCE_SAMPLING * sampling
            + SYSTEMATIC**2
        )
        shared = model.variances[whole] + ratio_variance - model.variances[condition]
        covariance = self.borrowed * shared / 2
        support_sd, confidence_sd = np.sqrt([self.support_variance, self.confidence_variance])
        self.support_margin = (self.support - threshold) / support_sd
        self.confidence_margin = (self.confidence - confidence_threshold) / confidence_sd
        correlation = (covariance / support_sd / confidence_sd).clip(
            -MAX_CORRELATION, MAX_CORRELATION
        )
        self.probability = upper_orthant(self.support_margin, self.confidence_margin, correlation)


def _plausible(model: Model, threshold: float) -> list[tuple[Ints, Ints]]:
    """The two sides of every rule over the itemsets that may reach the support threshold."""
    margin = ((model.values - threshold) / np.sqrt(model.variances + SYSTEMATIC**2))[COEFFICIENTS:]
    plausible = np.flatnonzero((margin > -RULED_OUT_SDS) & (model.sizes > 1))
    plausible = plausible[best(margin[plausible], MAX_PLAUSIBLE)]
    sides = []
    for size in range(2, itemsets.SLOTS + 1):
        keys = model.keys[plausible[model.sizes[plausible] == size]]
        parts = itemsets.subsets(keys, size)[:, 1:-1]
        sides.append((parts.ravel(), parts[:, ::-1].ravel()))
    return sides
