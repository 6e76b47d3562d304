"""Made-up populations, for demos, rehearsals and tests."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.special import expit, logit

from crowdsite.engine.arrays import Bools
from crowdsite.engine.seeds import generator
from mining.engine.design import Design
from mining.engine.rules import Rule
from mining.engine.simulation.census import MAX_FREQUENT, Census, TooManyRules
from mining.engine.simulation.memory import Memory
from mining.engine.simulation.population import Population

DAYS = 120
"""Transactions a person: enough that a monthly habit occurs a few times."""
HOLDERS = 0.9
"""The share of people who follow a planted rule."""
PERSONS = 200
"""Enough for steady true means, and few enough to list the true rules quickly."""
STRAY_TERMS = 0.2
"""The terms a day that have nothing to do with a person's topic."""
RARER = 1.3
"""Faults overstate rare things, so with them the chance of a term is raised to this power."""
MAX_LISTED = 5000
"""Habits that make more itemsets frequent are far too many. This keeps a rehearsal short."""
LEEWAY = 0.1
OVERSHOOTS = 8
"""How near the wanted number of true rules is near enough, and how often to step back from more."""


def planted(
    design: Design,
    terms: Sequence[str],
    rules: Sequence[Rule],
    *,
    persons: int = PERSONS,
    seed: int = 0,
) -> Population:
    """People who do the terms by chance, and of whom most follow each rule.

    The rules are planted well above the design's thresholds, and chance alone stays below them.
    A rule implies others, such as its reverse: a `Census` lists them all.
    """
    rng = generator(seed, "planted")
    names = sorted({*terms, *(term for rule in rules for term in rule.terms)})
    places = {term: place for place, term in enumerate(names)}
    chance = min(design.confidence / 4, design.support**0.5 / 3)
    rates = chance * rng.uniform(0.4, 1, len(names)) * rng.gamma(4, 1 / 4, (persons, 1, len(names)))
    days = rng.random((persons, DAYS, len(names))) < rates
    for rule in rules:
        confidence = design.confidence + (1 - design.confidence) * rng.uniform(0.55, 0.8)
        frequency = design.support * rng.uniform(3, 5) / confidence
        meets = rng.random((persons, DAYS)) < frequency * rng.gamma(6, 1 / 6, (persons, 1))
        meets &= rng.random((persons, 1)) < HOLDERS
        condition, outcome = ([places[term] for term in side] for side in rule)
        days[:, :, condition] |= meets[:, :, None]
        follows = days[:, :, condition].all(axis=2) & (rng.random((persons, DAYS)) < confidence)
        days[:, :, outcome] |= (follows & meets.any(axis=1, keepdims=True))[:, :, None]
    return population_of(names, days)


def niches(terms: int = 400, topics: int = 130, persons: int = 800, seed: int = 0) -> Population:
    """A sparse crowd: each person keeps to two or three topics, of a few terms each.

    Topics' popularity falls with their rank, so most terms are held by 1 to 5% of the people.
    """
    rng = generator(seed, "niches")
    popularity = 1 / (np.arange(topics) + 4)
    chances = np.zeros((topics, terms))
    for topic in chances:
        members = rng.choice(terms, rng.integers(2, 6), replace=False)
        topic[members] = rng.uniform(0.3, 0.95, len(members))
    days = np.zeros((persons, DAYS // 3, terms), bool)
    for own_days in days:
        own = rng.choice(topics, 1 + rng.poisson(1.5), False, popularity / popularity.sum())
        chosen = rng.choice(own, len(own_days), p=rng.dirichlet(np.ones(len(own))))
        own_days |= rng.random(own_days.shape) < chances[chosen] + STRAY_TERMS / terms
    return population_of([f"term {number + 1}" for number in range(terms)], days)


def lifelike(
    design: Design,
    terms: Sequence[str],
    true_rules: int,
    *,
    holders: float,
    seed: int,
    faults: Collection[str] = (),
) -> Population:
    """People with overlapping habits of all strengths.

    Real rules crowd around the thresholds, which is what makes a study expensive, so here they do
    too. Habits are added, the design's own rules first, until about `true_rules` rules are true.
    """

    def count_true(people: Population, most: int = MAX_FREQUENT) -> int:
        return len(Census(Memory(people, faults, seed)).true_rules(design, most))

    rng = generator(seed, "lifelike")
    chance = min(design.confidence / 2, design.support**0.5 / 2) ** (RARER if faults else 1)
    rates = chance * rng.uniform(0.2, 1, len(terms)) * rng.gamma(2, 1 / 2, (PERSONS, 1, len(terms)))
    days = rng.random((PERSONS, DAYS, len(terms))) < rates
    places = {term: place for place, term in enumerate(terms)}
    habits = islice(_habits(design, terms, rng), 4 * true_rules + 20)
    population = population_of(terms, days)
    truth, overshoots = count_true(population), 0
    while (missing := true_rules - truth) > LEEWAY * true_rules and overshoots < OVERSHOOTS:
        # One habit can make many rules true, so only a part of what is missing is added at a time.
        if not (more := list(islice(habits, missing // (6 * 2**overshoots) + 1))):
            break
        fuller = days.copy()
        for rule in more:
            sides = [[places[term] for term in side] for side in rule]
            _add_habit(fuller, sides, design, holders, rng)
        tried = population_of(terms, fuller)
        try:
            found = count_true(tried, MAX_LISTED)
        except TooManyRules:
            overshoots += 3
            continue
        if found <= (1 + LEEWAY) * true_rules + 1:
            days, population, truth = fuller, tried, found
        else:
            overshoots += 1
    return population


def _add_habit(
    days: Bools,
    sides: Sequence[list[int]],
    design: Design,
    holders: float,
    rng: np.random.Generator,
) -> None:
    """With a confidence and a support that may well miss the thresholds."""
    condition, outcome = sides
    usual = logit(np.clip(design.confidence, 0.05, 0.95)) + rng.normal(0, 0.7)
    frequency = design.support * rng.lognormal(0.2, 0.6) / expit(usual)
    lacking = frequency - days[:, :, condition].all(axis=2).mean()
    holds = rng.random((PERSONS, 1)) < holders
    own = holds * lacking / holders * rng.gamma(2, 1 / 2, (PERSONS, 1))
    days[:, :, condition] |= (rng.random((PERSONS, DAYS)) < own)[:, :, None]
    follows = rng.random((PERSONS, DAYS)) < holds * expit(rng.normal(usual, 1, (PERSONS, 1)))
    days[:, :, outcome] |= (follows & days[:, :, condition].all(axis=2))[:, :, None]


def _habits(design: Design, terms: Sequence[str], rng: np.random.Generator) -> Iterator[Rule]:
    """The given rules, and then pairs of terms, among which a few terms are popular."""
    given = [rule for rule in design.rules if design.allows(rule) and set(rule.terms) <= set(terms)]
    yield from (given[place] for place in rng.permutation(len(given)))
    popularity = rng.gamma(2, 1, len(terms))
    waits = rng.exponential(1 / np.outer(popularity, popularity))
    for first, second in zip(*np.unravel_index(waits.argsort(axis=None), waits.shape), strict=True):
        if first != second and design.allows(rule := Rule((terms[first],), (terms[second],))):
            yield rule


def population_of(terms: Sequence[str], days: Bools) -> Population:
    """`days` says whether a term holds, by person, day and term."""
    return Population([[[terms[at] for at in day.nonzero()[0]] for day in own] for own in days])
