"""Made-up populations, for demos, rehearsals, tests and benchmarks."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from crowdsite.engine.seeds import generator
from mining.engine.design import Design
from mining.engine.population import Population
from mining.engine.rules import Rule

DAYS = 120
"""Transactions a person: enough that a monthly habit occurs a few times."""
TERMS_PER_HABIT = 3
"""Without given rules, one is planted for every so many terms."""


def planted(
    design: Design,
    terms: Sequence[str] = (),
    rules: Sequence[Rule] = (),
    *,
    persons: int = 200,
    seed: int = 0,
    holders: float = 0.9,
) -> Population:
    """People who do the terms by chance, and of whom the share `holders` follows each rule.

    The rules are planted well above the design's thresholds, and chance alone stays below them.
    A rule implies others, such as its reverse: `Population.true_rules` lists them all. Without
    `terms` the design's are used, and without `rules` some pairs of terms are drawn.
    """
    rng = generator(seed, "planted")
    names = sorted({*(terms or design.terms), *(term for rule in rules for term in rule.terms)})
    places = {term: place for place, term in enumerate(names)}
    chance = min(design.confidence / 4, design.support**0.5 / 3)
    rates = chance * rng.uniform(0.4, 1, len(names)) * rng.gamma(4, 1 / 4, (persons, 1, len(names)))
    days = rng.random((persons, DAYS, len(names))) < rates
    for rule in rules or _some_pairs(design, names, rng):
        confidence = design.confidence + (1 - design.confidence) * rng.uniform(0.55, 0.8)
        frequency = design.support * rng.uniform(3, 5) / confidence
        meets = rng.random((persons, DAYS)) < frequency * rng.gamma(6, 1 / 6, (persons, 1))
        meets &= rng.random((persons, 1)) < holders
        condition, outcome = ([places[term] for term in side] for side in rule)
        days[:, :, condition] |= meets[:, :, None]
        follows = days[:, :, condition].all(axis=2) & (rng.random((persons, DAYS)) < confidence)
        days[:, :, outcome] |= (follows & meets.any(axis=1, keepdims=True))[:, :, None]
    return _population(names, days)


def _some_pairs(design: Design, terms: Sequence[str], rng: np.random.Generator) -> list[Rule]:
    free = [terms[place] for place in rng.permutation(len(terms))]
    rules: list[Rule] = []
    while free and len(rules) < max(1, len(terms) // TERMS_PER_HABIT):
        first = free.pop()
        pairs = (rule for other in free for rule in _both_ways(first, other))
        if rule := next(filter(design.allows, pairs), None):
            rules.append(rule)
            free = [term for term in free if term not in rule.terms]
    return rules


def _both_ways(first: str, second: str) -> tuple[Rule, Rule]:
    return Rule((first,), (second,)), Rule((second,), (first,))


def quest(
    *,
    terms: int = 60,
    patterns: int = 30,
    persons: int = 500,
    evenness: float = 1.0,
    seed: int = 0,
) -> Population:
    """Transactions built from overlapping patterns, after IBM Quest (Agrawal and Srikant 1994).

    Unlike in Quest, each person has their own weights over the patterns. The lower `evenness`, the
    more of a person's days go to a few of them.
    """
    rng = generator(seed, "quest")
    popularity = rng.dirichlet(np.full(terms, 2.0))
    members = np.zeros((patterns, terms), bool)
    for pattern in members:
        pattern[rng.choice(terms, rng.integers(2, 5), False, popularity)] = True
    weights = rng.dirichlet(evenness * patterns * rng.dirichlet(np.full(patterns, 2.0)), persons)
    kept = rng.uniform(0.5, 0.95, patterns)
    days = rng.random((persons, DAYS, terms)) < popularity / 2
    for own_days, own_weights in zip(days, weights, strict=True):
        for chosen in rng.choice(patterns, (2, DAYS), p=own_weights):
            own_days |= members[chosen] & (rng.random((DAYS, terms)) < kept[chosen, None])
    return _population([f"term {number + 1}" for number in range(terms)], days)


def sparse(seed: int = 0) -> Population:
    """Few people hold each habit, as among the paper's Wikipedia editors."""
    return quest(evenness=0.1, seed=seed)


def _population(terms: Sequence[str], days: NDArray[np.bool_]) -> Population:
    return Population([[list(compress(terms, day)) for day in own.tolist()] for own in days])
