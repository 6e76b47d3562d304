"""From the model's itemsets to rules: each one's confidence, and its chance of significance."""

from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.design import Design
from mining.engine.findings import MIN_RESPONDENTS
from mining.engine.paper.moments import upper_orthant
from mining.engine.pooled import itemsets, links
from mining.engine.pooled.candidates import Roles
from mining.engine.pooled.checking import room_to_stray
from mining.engine.pooled.evidence import RuleCounts
from mining.engine.pooled.itemsets import best, find
from mining.engine.pooled.model import MIN_LOG_SUPPORT, UNHEARD, Measured, Model
from mining.engine.pooled.priors import COEFFICIENTS

RULED_OUT_SDS = 3
"""An itemset this many standard deviations below the support threshold gets no further thought."""
MAX_PLAUSIBLE = 5000
"""Of the other itemsets, the likeliest this many are split into rules, which bounds the time."""
MAX_SAMPLING = 1.0
"""The variance for few holders stops here, or the rarest itemsets would never be ruled out."""
SYSTEMATIC = 0.05
"""The relative error that no number of answers removes, since dropdowns round."""
MAX_CORRELATION = 0.99
"""Of support and confidence. The added variances make their covariance only approximate."""


class Blend(NamedTuple):
    """A log mean between its link and its question's own answers."""

    value: Floats
    borrowed: Floats
    """How far it follows the link."""
    private: Floats
    """The variance that it would have if the link were known exactly."""

    @classmethod
    def of(cls, link: Floats, variance: Floats, own: Floats, noise: Floats) -> "Blend":
        """`variance` is that of the mean around the link."""
        borrowed = noise / (noise + variance)
        return cls(own + borrowed * (link - own), borrowed, borrowed * variance)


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
        conditions = links.Conditions(self.condition, model.places)
        rules_at = links.Rules(self.condition, self.outcome, model.places)
        self.whole_at, self.outcome_at = rules_at.whole_at, rules_at.outcome_at
        self.size = model.sizes[self.whole_at - COEFFICIENTS]
        self.asked = asked = evidence.asked.find(self.condition, self.outcome)
        """Each rule's place among the asked ones, or -1."""
        self.answers = evidence.asked.people_at(asked)
        self.own_support = np.append(evidence.supports, np.nan)[asked]
        met = np.where(evidence.confidences.count > 0, evidence.confidences.mean, np.nan)
        self.own_confidence = np.append(met, np.nan)[asked]
        self.own_suffice = (self.own_support >= thresholds[0]) & (
            self.own_confidence >= thresholds[1]
        )
        self.given = given.find(self.condition, self.outcome) >= 0

        self.often, self.follows = (
            e.link(model.values, model.expected) for e in (conditions, rules_at)
        )
        usual = model.strays[(conditions.further > 0).astype(int)] * room_to_stray(self.often.value)
        own = _own(model.frequencies, find(evidence.conditions, self.condition), usual)
        self.frequency = frequency = Blend.of(self.often.value, own.stray, own.value, own.noise)
        link = self.follows.value
        supports = self.often.value + link, self.often.value, model.values[self.outcome_at]
        gap, gap_variance = (
            np.where(asked >= 0, np.append(of_asked, 0)[asked], otherwise)
            for of_asked, otherwise in zip(
                (model.gap, model.gap_variance), model.gaps.usual(supports), strict=True
            )
        )
        own = _own(model.confidences, asked, model.strays[2] * room_to_stray(link + gap))
        self.mean = mean = Blend.of(link + gap, own.stray + gap_variance, own.value, own.noise)
        """The confidence, which counts each person once."""
        self.ratio = ratio = Blend.of(link, own.stray, own.value - gap, own.noise + gap_variance)
        """Support over frequency, which counts people by how often they meet the condition."""
        self.confidence, self.support = mean.value, np.minimum(frequency.value + ratio.value, 0)
        self.shared = mean.borrowed * own.stray
        """The covariance of those two, if the link were known exactly."""
        of_often, of_follows, between = model.posterior.paired(self.often.sums, self.follows.sums)

        sampling, of_confidence = _few_holders(model, self.support, frequency.value, mean.value)
        # The log of a count that came to notice overstates its rate by about half its variance.
        self.support = self.support - sampling / 2
        self.support_variance = (
            frequency.borrowed**2 * of_often
            + 2 * frequency.borrowed * ratio.borrowed * between
            + ratio.borrowed**2 * of_follows
            + frequency.private
            + ratio.private
            + sampling
            + SYSTEMATIC**2
        )
        self.confidence_variance = (
            mean.borrowed**2 * of_follows + mean.private + of_confidence + SYSTEMATIC**2
        )
        covariance = self.shared + mean.borrowed * (
            frequency.borrowed * between + ratio.borrowed * of_follows
        )
        support_sd, confidence_sd = np.sqrt([self.support_variance, self.confidence_variance])
        self.support_margin = (self.support - threshold) / support_sd
        self.confidence_margin = (self.confidence - confidence_threshold) / confidence_sd
        correlation = (covariance / support_sd / confidence_sd).clip(
            -MAX_CORRELATION, MAX_CORRELATION
        )
        self.probability = upper_orthant(self.support_margin, self.confidence_margin, correlation)


def _few_holders(
    model: Model, support: Floats, frequency: Floats, confidence: Floats
) -> tuple[Floats, Floats]:
    """The variances of log support and log confidence that come from who happened to take part.

    Where few people have a habit, all its answers and mentions come from the same few, and the fit
    takes them for independent. So the variance of a mean over all the people is added, as far as
    the habit is rare.
    """
    variation, people = model.variation, model.evidence.respondents + MIN_RESPONDENTS
    holding, meeting = variation.reach(support), variation.reach(frequency)
    variances = (
        (1 - holding) * variation.of_frequency(support) / people,
        (1 - meeting) * variation.of_confidence(frequency, confidence) / (meeting * people),
    )
    of_support, of_confidence = np.minimum(variances, MAX_SAMPLING)
    return of_support, of_confidence


def _own(measured: Measured, places: Ints, stray: Floats) -> Measured:
    """Where a question was not asked, it has the usual `stray`, and answers that say nothing."""
    value, noise, own_stray = (np.append(each, 0)[places] for each in measured)
    asked = places >= 0
    return Measured(value, np.where(asked, noise, UNHEARD), np.where(asked, own_stray, stray))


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
