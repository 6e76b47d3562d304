"""The strategies of Amsterdamer et al. (2013), which treat each rule on its own."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import add

import numpy as np
from scipy.special import ndtri

from crowdsite.engine.arrays import Floats
from crowdsite.engine.asking import Offer
from crowdsite.engine.seeds import generator
from mining.engine.choosing import MAX_OFFERS, QUOTA, StudyWeights
from mining.engine.design import Design
from mining.engine.findings import Z_90, Estimate, Findings, Mean
from mining.engine.paper import moments
from mining.engine.rules import Itemset, Rule, RuleAnswer, rules_over

OPEN_SHARE = 0.1
"""The paper's default."""
HIGH = float(ndtri(0.7))
"""An itemset is high once the chance that its support reaches the threshold passes 0.7."""
MAX_DERIVED = 30_000
"""Enabling stops at this many itemsets, far past what any budget can ask about."""
INITIAL_CENTRE, INITIAL_WIDTHS = 0.85, (4, 2)
"""As multiples of the thresholds: two wide samples just under them say that nothing is known."""


@dataclass(slots=True)
class _Samples:
    sums: tuple[float, ...]
    people: set[int] = field(default_factory=set)
    volunteers: set[int] = field(default_factory=set)


def initial_sums(design: Design) -> tuple[float, ...]:
    multiples = INITIAL_CENTRE + np.outer([-1, 1], INITIAL_WIDTHS)
    samples = multiples * (design.support, design.confidence)
    return tuple(map(add, *(moments.sums_of(*each) for each in samples.tolist())))


class CrowdMiner:
    """Asks the enabled rule whose next answer is expected to lower the errors most."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._initial = initial_sums(design)
        self._samples: dict[Rule, _Samples] = {}
        self._high: set[Itemset] = set()
        self._extensions: defaultdict[Itemset, list[str]] = defaultdict(list)
        """For an itemset, each term that extends it to a high one."""
        self._derived: set[Itemset] = set()
        self._answers = 0
        self._respondents: set[int] = set()
        self._frequencies: defaultdict[Itemset, dict[int, float]] = defaultdict(dict)
        self._grades: dict[Rule, float] = {}
        self._priorities: dict[Rule, tuple[float, ...]] = {}
        self._places: dict[Rule, int] = {}
        self._stale: list[Rule] = []
        self._order: list[Rule] = []
        self._enable(Rule((), (term,)) for term in design.terms)
        self._enable(filter(design.allows, design.rules))

    def add(self, answer: RuleAnswer) -> None:
        self._answers += 1
        rule, person = answer.rule, answer.person
        if answer.volunteered:
            if not self._design.closed_world:
                self._enable(Rule((), (term,)) for term in rule.terms)
        else:
            self._respondents.add(person)
            self._frequencies[rule.condition or rule.outcome].setdefault(person, answer.frequency)
        if not (self._design.allows(rule) or len(rule.terms) == 1):
            return
        self._enable([rule])
        samples = self._samples[rule]
        if answer.volunteered:
            samples.volunteers.add(person)
        if person not in samples.people:
            samples.people.add(person)
            confidence = answer.confidence if rule.condition else None
            sums = moments.sums_of(answer.support, confidence)
            samples.sums = tuple(map(add, samples.sums, sums))
            self._stale.append(rule)
            if rule.terms not in self._high and self._is_high(samples.sums):
                self._promote(rule.terms)

    def _enable(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            if rule not in self._samples:
                self._samples[rule] = _Samples(self._initial)
                self._order.append(rule)
                self._stale.append(rule)

    def _is_high(self, sums: tuple[float, ...]) -> bool:
        n, _, total, squares, *_ = sums
        variance = max(squares - total * total / n, 0) / (n - 1) + moments.MIN_VARIANCE
        return total / n - self._design.support > HIGH * math.sqrt(variance / n)

    def _promote(self, itemset: Itemset) -> None:
        """Mark the itemset as high, and enable the rules that have waited for it."""
        self._high.add(itemset)
        size, design = len(itemset), self._design
        if size >= design.max_size or design.closed_world or len(self._derived) >= MAX_DERIVED:
            return
        high_subsets: Counter[str] = Counter()
        for term in itemset:
            others = self._extensions[tuple(other for other in itemset if other != term)]
            high_subsets.update(others)
            others.append(term)
        for term, count in high_subsets.items():
            larger = tuple(sorted((*itemset, term)))
            enough = count + 1 >= min(design.high_subsets or size + 1, size + 1)
            if enough and larger not in self._derived:
                self._derived.add(larger)
                self._enable(filter(design.allows, rules_over(larger)))

    def study_weights(self) -> Sequence[float]:
        return StudyWeights(self._answers, OPEN_SHARE)

    def offers(self) -> Iterator[Offer[Rule]]:
        self._regrade()
        for rank, rule in enumerate(self._ranked()):
            yield Offer(rule, rank, QUOTA, self._grades[rule])

    def _regrade(self) -> None:
        rules, self._stale = list(dict.fromkeys(self._stale)), []
        for alone in (False, True):
            if group := [rule for rule in rules if alone != bool(rule.condition)]:
                # Most rules have few answers, and so share their sums with many others.
                distinct = list({self._samples[rule].sums for rule in group})
                confidence = _ANY_CONFIDENCE if alone else self._design.confidence
                grades = moments.grades(np.array(distinct), self._design.support, confidence)
                by_sums = dict(zip(distinct, grades.round(12).tolist(), strict=True))
                for rule in group:
                    self._grades[rule] = by_sums[self._samples[rule].sums]
        for rule in rules:
            place = self._places.setdefault(rule, len(self._places))
            self._priorities[rule] = (*self._priority(rule), place)

    def _priority(self, rule: Rule) -> tuple[float, ...]:
        return -self._grades[rule], len(self._samples[rule].people), len(rule.terms)

    def _ranked(self) -> Iterable[Rule]:
        self._order.sort(key=self._priorities.__getitem__)
        return self._order[:MAX_OFFERS]

    def findings(self) -> Findings:
        answered = {
            rule: samples
            for rule, samples in self._samples.items()
            if samples.people and rule.condition
        }
        sums = np.array([each.sums for each in answered.values()]).reshape(-1, len(self._initial))
        probabilities = moments.significance(sums, self._design.support, self._design.confidence)
        means = moments.Moments.of(sums)
        vs, vc, _ = means.of_the_mean()
        asked = {terms: list(each.values()) for terms, each in self._frequencies.items()}
        reach = {terms: sum(map(bool, each)) / len(each) for terms, each in asked.items()}
        rates = {terms: sum(each) / len(each) for terms, each in asked.items()}
        supports, confidences = _intervals(means.support, vs), _intervals(means.confidence, vc)
        estimates, listed = [], set(self._design.rules)
        for (rule, samples), probability, support, confidence in zip(
            answered.items(), probabilities.tolist(), supports, confidences, strict=True
        ):
            measured = confidence if samples.sums[1] > self._initial[1] else None
            people = len(samples.people), len(samples.volunteers)
            shares = reach.get(rule.condition), rates.get(rule.outcome)
            figures = probability, support, measured
            estimates.append(Estimate(rule, *figures, *people, *shares, listed=rule in listed))
        estimates = [estimates[place] for place in np.argsort(-probabilities, kind="stable")]
        return Findings(estimates, len(self._respondents))


_ANY_CONFIDENCE = -1e3
"""A threshold that every confidence passes: a single term is judged on its support alone."""


def _intervals(means: Floats, variances: Floats) -> Iterator[Mean]:
    bounds = means[:, None] + np.outer(np.sqrt(variances), [0, -Z_90, Z_90])
    return map(Mean._make, bounds.clip(0, 1).tolist())


class Greedy(CrowdMiner):
    """Asks the enabled rule with the fewest answers."""

    def _priority(self, rule: Rule) -> tuple[float, ...]:
        return super()._priority(rule)[1:]


class Random(CrowdMiner):
    """Asks any enabled rule."""

    def _ranked(self) -> Iterable[Rule]:
        rng = generator(self._design.seed, "random rule", self._answers)
        count = len(self._order)
        return map(self._order.__getitem__, rng.choice(count, min(count, MAX_OFFERS), False))
