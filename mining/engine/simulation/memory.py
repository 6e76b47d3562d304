"""How people misremember: what each would say of a rule, before noise and dropdowns.

The kinds of fault are well known from the study of judgement and of surveys, and
docs/mining-method.md names the sources. Their sizes are assumptions.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri

from crowdsite.engine.arrays import Floats
from crowdsite.engine.seeds import generator, uniform
from mining.engine.rules import Itemset, Rule
from mining.engine.simulation.population import EVERYONE, Population

USUAL_FAULTS = ("conjunction", "inverse", "middle", "wording")
"""What "imperfect memory" means where nothing else is said."""
FAULTS = (*USUAL_FAULTS, "forgetting", "illusion", "desirability", "framing", "style")
INVERTING = 0.25
"""The share of people who answer a rule as if it ran the other way."""
MIDDLE_SLOPE, MIDDLE_FREQUENCY = 0.6, 0.2
"""How much of a logit is kept, and the frequency towards which answers shrink."""
WORDING_SD, FRAMING_SD, DESIRABILITY_SD = 0.5, 0.3, 0.4
"""On the logit, of a shift that everyone shares: for each rule, each condition and each term."""
MOST_FORGOTTEN = 2
"""Each person forgets what happened up to so many times, or fewer."""
ILLUSORY_PAIRS, ILLUSION = 0.1, 1.2
"""The share of ordered pairs of terms that seem to belong together, and their gain on the logit."""
STYLE_SD, AGREEING_SD = 0.35, 0.4
"""Between people: the log of the factor on their logits, and the shift of them."""


class Recalled(NamedTuple):
    """A value for each person."""

    frequency: Floats
    confidence: Floats
    """It means nothing where the frequency is 0."""


class Memory:
    """A fault that everyone shares moves the truth too, since no survey can undo it."""

    def __init__(self, population: Population, faults: Collection[str] = (), seed: int = 0) -> None:
        self.population, self.faults, self._seed = population, frozenset(faults), seed
        rng, people = generator(seed, "memory"), len(population)
        self._inverts = rng.permutation(people) < INVERTING * people
        self._forgets = rng.integers(MOST_FORGOTTEN + 1, size=people)
        self._boldness = rng.lognormal(0, STYLE_SD, people)
        self._agreeing = rng.normal(0, AGREEING_SD, people)

    def recall(self, rule: Rule, people: slice = EVERYONE) -> Recalled:
        """A rule without a condition asks how often its outcome holds."""
        condition = rule.condition or rule.outcome
        frequency, both = self._share(condition, people), self._share(rule.terms, people)
        met = np.maximum(frequency, 1e-300)
        confidence = both / met
        if "inverse" in self.faults:
            backwards = both / np.maximum(self._share(rule.outcome, people), 1e-300)
            confidence = np.where(self._inverts[people], backwards, confidence)
        if "conjunction" in self.faults and rule.condition and len(rule.outcome) > 1:
            each = (tuple(sorted((*condition, term))) for term in rule.outcome)
            confidence = np.sqrt(confidence * self._rarest(each, people) / met)
        if "conjunction" in self.faults and len(condition) > 1:
            frequency = np.sqrt(frequency * self._rarest(zip(condition), people))
        if not self.faults:
            return Recalled(frequency, confidence)
        often, follows = self._shift(rule, logit(frequency), logit(confidence), people)
        return Recalled(expit(often), expit(follows))

    def _share(self, itemset: Itemset, people: slice) -> Floats:
        times = self.population.occurrences(itemset, people)
        if "forgetting" in self.faults:
            times = np.where(times > self._forgets[people], times, 0)
        return np.asarray(times / self.population.sizes[people])

    def _rarest(self, itemsets: Iterable[Itemset], people: slice) -> Floats:
        return np.asarray(np.minimum.reduce([self._share(each, people) for each in itemsets]))

    def _shift(self, rule: Rule, often: Floats, follows: Floats, people: slice) -> Recalled:
        """The faults that act on logits, and so leave "never" and "always" alone."""
        condition = rule.condition or rule.outcome
        if "middle" in self.faults:
            often = MIDDLE_SLOPE * often + (1 - MIDDLE_SLOPE) * logit(MIDDLE_FREQUENCY)
            follows = MIDDLE_SLOPE * follows
        if "wording" in self.faults:
            follows = follows + WORDING_SD * self._normal("wording", *condition, "", *rule.outcome)
        if "framing" in self.faults:
            often = often + FRAMING_SD * self._normal("framing", *condition)
        if "desirability" in self.faults:
            often = often + DESIRABILITY_SD * sum(self._normal("term", t) for t in condition)
            follows = follows + DESIRABILITY_SD * sum(self._normal("term", t) for t in rule.outcome)
        if "illusion" in self.faults:
            draws = (uniform(self._seed, "illusion", a, b) for a in condition for b in rule.outcome)
            follows = follows + ILLUSION * (min(draws) < ILLUSORY_PAIRS)
        if "style" in self.faults:
            often = often + self._agreeing[people]
            follows = follows * self._boldness[people] + self._agreeing[people]
        return Recalled(often, follows)

    def _normal(self, *key: str) -> float:
        return float(ndtri(uniform(self._seed, *key)))
