"""Confirming frozen rules on new people, each of whom is asked every rule.

Nothing here uses a model or the study's earlier answers, except to suggest the number of people.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from crowdsite.engine.arrays import Floats
from crowdsite.engine.seeds import generator
from mining.engine.design import Design
from mining.engine.findings import MIN_RESPONDENTS, Z_90, Mean
from mining.engine.rules import Rule, RuleAnswer

RISK = 0.05
"""The most that the chance of any wrong verdict may be, over all the frozen rules together."""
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
    """Plain means. Each interval has the level 1 − `RISK` / rules."""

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


def confirm(design: Design, rules: Sequence[Rule], answers: Iterable[RuleAnswer]) -> list[Result]:
    """Judge each rule by the new people's answers, in the order of `rules`."""
    said = _first_answers(answers)
    rules = list(dict.fromkeys(rules))
    return [_judge(design, rule, said[rule], _tail(len(rules))) for rule in rules]


def _tail(rules: int) -> float:
    """A false rule has one way to be confirmed, and a true one has two ways to be refuted."""
    return RISK / (2 * rules)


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


def _judge(design: Design, rule: Rule, answers: Sequence[RuleAnswer], tail: float) -> Result:
    supports, confidences = _samples(answers)
    support, confidence = interval(supports, tail), interval(confidences, tail)
    verdict = Verdict.OPEN
    if support and len(answers) >= MIN_RESPONDENTS:
        if support.high < design.support or (confidence and confidence.high < design.confidence):
            verdict = Verdict.REFUTED
        elif support.low >= design.support and confidence and confidence.low >= design.confidence:
            verdict = Verdict.CONFIRMED
    return Result(rule, verdict, len(supports), len(confidences), support, confidence)


def interval(shares: Floats, tail: float) -> Mean | None:
    """The mean of values within [0, 1], with bounds that each fail with a chance of about `tail`.

    A t interval is far too narrow where a few people hold a habit and none of them was asked yet.
    Gaffke's bounds allow for one more person at the worst extreme. For yes or no answers they are
    Clopper and Pearson's.
    """
    if not shares.size:
        return None
    count, mean, variance = shares.size, shares.mean(), shares.var()
    low = _lower(count, mean, variance, shares.max(), tail)
    high = 1 - _lower(count, 1 - mean, variance, 1 - shares.min(), tail)
    return Mean(float(mean), float(low), float(high))


def _lower(
    count: Floats | int,
    mean: Floats | float,
    variance: Floats | float,
    largest: Floats | float,
    tail: float,
) -> Floats:
    """A quantile of the mean of the values and a zero, under uniformly random weights.

    That mean is taken for a beta variable between 0 and the largest value, with the same moments.
    """
    scale = np.maximum(largest, 1e-9)
    share = np.clip(count / (count + 1) * mean / scale, 1e-12, 1 - 1e-12)
    scatter = np.maximum(count / (count + 1) * (variance + mean**2) / scale**2 - share**2, 1e-24)
    size = np.maximum(share * (1 - share) * (count + 2) / scatter - 1, 1e-9)
    return np.asarray(largest * betaincinv(share * size, (1 - share) * size, tail))


def suggest(
    design: Design, estimates: Sequence[PriorEstimate], answers: Iterable[RuleAnswer] = ()
) -> Suggestion:
    """The fewest people who are expected to settle most of the rules, or else the most people.

    The study's own `answers` say how much people differ on each rule.
    """
    if not estimates:
        raise ValueError("there is no rule to confirm")
    said, tail = _first_answers(answers), _tail(len(estimates))
    rng = generator(design.seed, "confirmation")
    samples = [_samples(said[each.rule]) for each in estimates]
    anything = Mean(design.confidence, 0, 1)
    of_support, of_confidence = zip(*samples, strict=True)
    supports = _SimulatedMeans([each.support for each in estimates], of_support, rng)
    means = [each.confidence or anything for each in estimates]
    confidences = _SimulatedMeans(means, of_confidence, rng)
    reach = np.array([[1.0 if each.reach is None else each.reach] for each in estimates])
    for people in SIZES:
        support = supports.bounds(np.full_like(reach, people), tail)
        confidence = confidences.bounds(np.maximum(people * reach, 1), tail)
        confirmed = (support[0] >= design.support) & (confidence[0] >= design.confidence)
        refuted = (support[1] < design.support) | (confidence[1] < design.confidence)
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

    def bounds(self, count: Floats, tail: float) -> tuple[Floats, Floats]:
        error = np.sqrt(self._dispersion * self._mean * (1 - self._mean) / count)
        mean = np.clip(self._mean + self._noise * error, 1e-4, 1 - 1e-4)
        variance = self._dispersion * mean * (1 - mean)
        low, from_above = (_lower(count, each, variance, 1.0, tail) for each in (mean, 1 - mean))
        return low, 1 - from_above


def _spread(shares: Floats) -> tuple[float, float]:
    """The sum of squares around the mean, and what it would be if each answer were 0 or 1."""
    if not shares.size:
        return 0.0, 0.0
    return shares.size * float(shares.var()), float(shares.sum() * (1 - shares.mean()))
