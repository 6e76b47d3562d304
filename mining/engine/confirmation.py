"""Confirming frozen rules on new people, each of whom is asked every rule.

Nothing here uses a model or the study's earlier answers, except to suggest the number of people.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv

from crowdsite.engine.arrays import Bools, Floats
from crowdsite.engine.seeds import generator
from mining.engine.design import Design
from mining.engine.findings import MIN_RESPONDENTS, Z_90, Mean
from mining.engine.rules import Rule, RuleAnswer

RISK = 0.05
"""The most that the chance of any false confirmation may be, over all the frozen rules together.
The chance of any wrong refutation is held to the same."""
SETTLED = 0.8
"""The suggested people are expected to confirm or refute this share of the rules."""
SIZES = (10, 15, 20, 25, 30, 40, 50, 60, 80, 100, 125, 150, 200, 250, 300, 400, 500)
"""The numbers of people that may be suggested."""
SIMULATIONS = 100
"""Simulated confirmations of each rule behind a suggestion."""
PRIOR_DISPERSION = 0.3, 1.0
"""Variance over mean × (1 − mean), and the weight that it keeps against a rule's own answers."""


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    OPEN = "still open"
    REFUTED = "refuted"


@dataclass(frozen=True, slots=True)
class Result:
    """Plain means, with the bounds on which the verdict rests."""

    rule: Rule
    verdict: Verdict
    people: int
    meeting: int
    """Those of the people who ever meet the condition, and so gave a confidence."""
    support: Mean | None
    confidence: Mean | None


class Suggestion(NamedTuple):
    people: int
    settled: float
    """The share of the rules that they are expected to confirm or refute."""


class PriorEstimate(NamedTuple):
    """What the study says of a rule, as in its `Estimate`."""

    rule: Rule
    support: Mean
    confidence: Mean | None
    reach: float | None


def confirm(
    design: Design, rules: Sequence[Rule], answers: Iterable[RuleAnswer], *, stepwise: bool = True
) -> list[Result]:
    """Judge each rule by the new people's answers, in the order of `rules`.

    `stepwise` is Holm's procedure, in which each confirmed rule hands its share of the risk on to
    the others. Without it, confirming is as strict as refuting.
    """
    said, rules = _first_answers(answers), list(dict.fromkeys(rules))
    samples = [_samples(said[rule]) for rule in rules]
    above = below = _refuting_tail(max(len(rules), 1))
    if stepwise:
        confirmed = holm(np.array([_doubt(design, *each) for each in samples]).reshape(-1, 1))
        below = RISK / max(len(rules) - int(confirmed.sum()), 1)
    return [_judge(design, *each, (below, above)) for each in zip(rules, samples, strict=True)]


def _refuting_tail(rules: int) -> float:
    """A true rule has two ways to be refuted."""
    return RISK / (2 * rules)


def holm(p_values: Floats) -> Bools:
    """Which tests pass Holm's procedure: a row for each test, and a column for each family."""
    levels = RISK / np.arange(len(p_values), 0, -1)[:, None]
    passed = np.logical_and.accumulate(np.sort(p_values, axis=0) <= levels, axis=0)
    return np.asarray(p_values.argsort(axis=0).argsort(axis=0) < passed.sum(axis=0))


def _doubt(design: Design, supports: Floats, confidences: Floats) -> float:
    """The p-value against a rule being false, which it is if either mean falls short."""
    if len(supports) < MIN_RESPONDENTS or not confidences.size:
        return 1.0
    pairs = (supports, design.support), (confidences, design.confidence)
    return max(float(_WeightedMean.of(shares).below(least)) for shares, least in pairs)


def _first_answers(answers: Iterable[RuleAnswer]) -> defaultdict[Rule, list[RuleAnswer]]:
    firsts: dict[tuple[Rule, int], RuleAnswer] = {}
    for answer in answers:
        if not answer.volunteered:
            firsts.setdefault((answer.rule, answer.person), answer)
    said = defaultdict(list)
    for answer in firsts.values():
        said[answer.rule].append(answer)
    return said


def _samples(answers: Sequence[RuleAnswer]) -> tuple[Floats, Floats]:
    met = [each.confidence for each in answers if each.frequency and each.confidence is not None]
    return np.array([each.support for each in answers], float), np.array(met, float)


def _judge(
    design: Design, rule: Rule, samples: tuple[Floats, Floats], tails: tuple[float, float]
) -> Result:
    supports, confidences = samples
    support, confidence = interval(supports, *tails), interval(confidences, *tails)
    verdict = Verdict.OPEN
    if support and len(supports) >= MIN_RESPONDENTS:
        if support.high < design.support or (confidence and confidence.high < design.confidence):
            verdict = Verdict.REFUTED
        elif support.low >= design.support and confidence and confidence.low >= design.confidence:
            verdict = Verdict.CONFIRMED
    return Result(rule, verdict, len(supports), len(confidences), support, confidence)


def interval(shares: Floats, below: float, above: float) -> Mean | None:
    """The mean of values within [0, 1], with bounds that fail with about these chances.

    A t interval is far too narrow where a few people hold a habit and none of them was asked yet.
    Gaffke's bounds allow for one more person at the worst extreme. For yes or no answers they are
    Clopper and Pearson's.
    """
    if not shares.size:
        return None
    low, high = _WeightedMean.of(shares).bound(below), 1 - _WeightedMean.of(1 - shares).bound(above)
    return Mean(float(shares.mean()), float(low), float(high))


def p_value(shares: Floats, mean: float) -> float:
    """Two-sided, against this true mean: twice the tail at which `interval` just reaches it."""
    tails = _WeightedMean.of(shares).below(mean), _WeightedMean.of(1 - shares).below(1 - mean)
    return min(2 * min(map(float, tails)), 1.0)


class _WeightedMean:
    """The mean of some values and a zero, under uniformly random weights.

    It is taken for a beta variable between 0 and the largest value, with the same moments.
    """

    def __init__(
        self, count: Floats | int, mean: Floats | float, variance: Floats | float, largest: float
    ) -> None:
        self._largest, scale = largest, max(largest, 1e-9)
        share = np.clip(count / (count + 1) * mean / scale, 1e-12, 1 - 1e-12)
        scatter = count / (count + 1) * (variance + mean**2) / scale**2 - share**2
        size = np.maximum(share * (1 - share) * (count + 2) / np.maximum(scatter, 1e-24) - 1, 1e-9)
        self._shape = share * size, (1 - share) * size

    @classmethod
    def of(cls, shares: Floats) -> "_WeightedMean":
        return cls(shares.size, shares.mean(), shares.var(), shares.max())

    def bound(self, tail: float) -> Floats:
        return np.asarray(self._largest * betaincinv(*self._shape, tail))

    def below(self, value: float) -> Floats:
        return np.asarray(betainc(*self._shape, value / max(self._largest, value)))


def suggest(
    design: Design, estimates: Sequence[PriorEstimate], answers: Iterable[RuleAnswer] = ()
) -> Suggestion:
    """The fewest people who are expected to settle most of the rules, or else the most people.

    The study's own `answers` say how much people differ on each rule.
    """
    if not estimates:
        raise ValueError("there is no rule to confirm")
    said, tail = _first_answers(answers), _refuting_tail(len(estimates))
    rng = generator(design.seed, "confirmation")
    samples = [_samples(said[each.rule]) for each in estimates]
    anything = Mean(design.confidence, 0, 1)
    of_support, of_confidence = zip(*samples, strict=True)
    supports = _SimulatedMeans([each.support for each in estimates], of_support, rng)
    means = [each.confidence or anything for each in estimates]
    confidences = _SimulatedMeans(means, of_confidence, rng)
    reach = np.array([[1.0 if each.reach is None else each.reach] for each in estimates])
    for people in SIZES:
        support = supports.p_values(np.full_like(reach, people), design.support)
        confidence = confidences.p_values(np.maximum(people * reach, 1), design.confidence)
        confirmed = holm(np.maximum(support[0], confidence[0]))
        refuted = np.minimum(support[1], confidence[1]) < tail
        if (settled := float((confirmed | refuted).mean())) >= SETTLED:
            break
    return Suggestion(people, settled)


class _SimulatedMeans:
    """Confirmations that could happen: a row for each rule, and a column for each true mean."""

    def __init__(
        self, means: Sequence[Mean], samples: Sequence[Floats], rng: np.random.Generator
    ) -> None:
        value, low, high = np.array(means).T[:, :, None]
        error, self._noise = rng.standard_normal((2, len(means), SIMULATIONS))
        self._mean = np.clip(value + error * (high - low) / (2 * Z_90), 1e-4, 1 - 1e-4)
        scatter, most = np.array([_spread(each) for each in samples]).T[:, :, None]
        start, weight = PRIOR_DISPERSION
        usual = (scatter.sum() + weight * start) / (most.sum() + weight)
        self._dispersion = (scatter + weight * usual) / (most + weight)

    def p_values(self, count: Floats, threshold: float) -> tuple[Floats, Floats]:
        """Against the mean being below the threshold, and against its being above."""
        error = np.sqrt(self._dispersion * self._mean * (1 - self._mean) / count)
        mean = np.clip(self._mean + self._noise * error, 1e-4, 1 - 1e-4)
        variance = self._dispersion * mean * (1 - mean)
        plain, mirrored = (_WeightedMean(count, each, variance, 1.0) for each in (mean, 1 - mean))
        return plain.below(threshold), mirrored.below(1 - threshold)


def _spread(shares: Floats) -> tuple[float, float]:
    """The sum of squares around the mean, and what it would be if each answer were 0 or 1."""
    if not shares.size:
        return 0.0, 0.0
    return shares.size * float(shares.var()), float(shares.sum() * (1 - shares.mean()))
