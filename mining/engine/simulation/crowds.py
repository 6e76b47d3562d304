"""Simulated respondents: how a population answers questions.

A closed answer depends only on the seed, the person and the rule, and a person's nth open answer
only on the seed, the person and n. So a crowd says the same whoever else is answering meanwhile.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy.special import expit, logit, ndtri

from crowdsite.engine.seeds import generator, uniform
from mining.engine.design import Design
from mining.engine.rules import OPEN, Rule, RuleAnswer, rules_over
from mining.engine.simulation.census import Census, PaperCensus
from mining.engine.simulation.memory import Memory
from mining.engine.simulation.population import (
    MIN_OCCURRENCES,
    PAPER_MIN_CONFIDENCE,
    ROUNDING,
    Population,
)

FREQUENCY_NOISE = 0.3
"""The standard deviation of a remembered frequency, on the log scale."""
CONFIDENCE_NOISE = 0.5
"""The same for a confidence, on the logit scale."""
MIDDLING = 3
"""How many options in the middle of each list a middling person picks from."""


class PaperCrowd:
    """Section 6.1 of the paper: a random person gives exact values, or zeros for "don't know"."""

    def __init__(self, population: Population, design: Design, seed: int) -> None:
        self.population, self._design, self._seed = population, design, seed
        self._volunteered: Counter[int] = Counter()
        self._memory = Memory(population)
        self.census: Census = PaperCensus(self._memory)

    def visitors(self) -> Iterator[int]:
        rng = generator(self._seed, "visitors")
        while True:
            yield int(rng.integers(len(self.population)))

    def answer(self, person: int, question: Rule) -> RuleAnswer | None:
        """None when the person has no habit to volunteer."""
        if question != OPEN:
            return RuleAnswer(person, question, *self._values(person, question))
        self._volunteered[person] += 1
        rule = self._volunteer(person, self._volunteered[person])
        return rule and RuleAnswer(person, rule, *self._values(person, rule), volunteered=True)

    def _volunteer(self, person: int, nth: int) -> Rule | None:
        rules = self.population.top_rules(person, self._design, PAPER_MIN_CONFIDENCE)
        return self._one_of(rules, person, nth)

    def _one_of(self, rules: Sequence[Rule], person: int, nth: int) -> Rule | None:
        return rules[int(uniform(self._seed, "open", person, nth) * len(rules))] if rules else None

    def _values(self, person: int, rule: Rule) -> tuple[float, float | None]:
        frequency, confidence = self._recall(person, rule)
        times = self.population.occurrences(rule.terms, slice(person, person + 1))[0]
        share = frequency if confidence is None else confidence
        is_known = times >= MIN_OCCURRENCES and share >= PAPER_MIN_CONFIDENCE - ROUNDING
        return (frequency, confidence) if is_known else (0.0, 0.0)

    def _recall(self, person: int, rule: Rule) -> tuple[float, float | None]:
        (frequency,), (confidence,) = self._memory.recall(rule, slice(person, person + 1))
        return float(frequency), float(confidence) if frequency and rule.condition else None


class DropdownCrowd(PaperCrowd):
    """People who remember roughly and answer on the design's scales, as on the site.

    A `careless` share of them picks options at random, a `middling` share picks at random among
    the middle ones, and a `constant` share always picks the same place in each list. All three
    volunteer random rules, and are no part of the census.
    """

    def __init__(
        self,
        population: Population,
        design: Design,
        seed: int,
        *,
        faults: Collection[str] = (),
        careless: float = 0.0,
        constant: float = 0.0,
        middling: float = 0.0,
    ) -> None:
        super().__init__(population, design, seed)
        people = generator(seed, "careless").permutation(len(population))
        ends = np.rint(np.cumsum([careless, constant, middling]) * len(people)).astype(int)
        self.careless, self.constant, self.middling, _ = (
            frozenset(some.tolist()) for some in np.split(people, ends)
        )
        self.inattentive = self.careless | self.constant | self.middling
        self._memory = Memory(population, faults, seed)
        self.census = Census(self._memory, without=self.inattentive)

    def visitors(self) -> Iterator[int]:
        """Everyone in a random order, and then everyone again."""
        rng = generator(self._seed, "visitors")
        while True:
            yield from rng.permutation(len(self.population)).tolist()

    def _volunteer(self, person: int, nth: int) -> Rule | None:
        if person not in self.inattentive:
            return self._one_of(self.population.top_rules(person, self._design), person, nth)
        rng, terms = generator(self._seed, "random rule", person, nth), self.population.terms
        size = min(int(rng.integers(2, self._design.max_size + 1)), len(terms))
        itemset = tuple(sorted(terms[place] for place in rng.choice(len(terms), size, False)))
        return self._one_of(list(filter(self._design.allows, rules_over(itemset))), person, nth)

    def _values(self, person: int, rule: Rule) -> tuple[float, float | None]:
        frequencies, confidences = self._design.frequencies, self._design.confidences
        first, second = (
            uniform(self._seed, side, person, *rule.condition, "", *rule.outcome) for side in "ac"
        )
        if person in self.constant:
            first = second = uniform(self._seed, "constant", person)
        if person in self.middling:
            frequencies, confidences = _middle(frequencies[1:]), _middle(confidences)
        if person in self.inattentive:
            frequency = frequencies[int(first * len(frequencies))]
            picked = confidences[int(second * len(confidences))]
            return frequency, picked if frequency and rule.condition else None
        frequency, confidence = self._recall(person, rule)
        if not frequency:
            return min(frequencies), None
        error = math.exp(FREQUENCY_NOISE * ndtri(first) - FREQUENCY_NOISE**2 / 2)
        frequency = _nearest([each for each in frequencies if each], frequency * error)
        if confidence is None:
            return frequency, None
        remembered = expit(logit(confidence) + CONFIDENCE_NOISE * ndtri(second))
        return frequency, _nearest(confidences, float(remembered))


def _middle(options: tuple[float, ...]) -> tuple[float, ...]:
    first = max(len(options) // 2 - MIDDLING // 2, 0)
    return options[first : first + MIDDLING]


def _nearest(options: Sequence[float], value: float) -> float:
    return min(options, key=lambda option: abs(option - value))
