"""People's picks from the dropdowns: how they follow the crowd's, and agree with each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled import itemsets
from mining.engine.pooled.columns import Answers
from mining.engine.pooled.itemsets import groups, totals

QUESTION_WEIGHT, PERSON_WEIGHT = 3.0, 5.0
"""The answers after which half of a question's or a person's distance from the rest counts."""
STEPS = 2
"""Expected options are rounded to this many steps from one option to the next."""
PRIOR_PICKS, PRIOR_SPREAD = 10.0, 1.5
"""At each step, so many imagined picks lie around it, with this standard deviation in options."""
PRIOR_REPEATS = np.array([[12.0, 6.0, 2.0], [18.0, 1.0, 1.0]])
"""Imagined repeats by careful people: the same option, the next one, and one further off. The
second row is after "never"."""
PRIOR_CROSS_CHECKS = np.array([[18.0, 2.0]])
"""Imagined cross-checks of careful people: passed and failed."""
CONTRADICTION = 3
"""Memory is rough, so two answers clash only if one is this many times too large for the other."""
MIN_CHANCE = 0.05
"""Of either result of a random cross-check, which bounds what one check can prove."""


@dataclass(frozen=True)
class Picks:
    """From one dropdown, in the log's order."""

    person: Ints
    option: Ints
    shape: tuple[int, int]
    """How many people and options there are."""

    @classmethod
    def of(cls, person: Ints, values: Floats, scale: Sequence[float], people: int) -> "Picks":
        ordered = np.sort(scale)
        option = np.searchsorted((ordered[1:] + ordered[:-1]) / 2, np.nan_to_num(values))
        return cls(person, option, (people, len(scale)))

    def where(self, rows: Ints) -> "Picks":
        return Picks(self.person[rows], self.option[rows], self.shape)

    @cached_property
    def counts(self) -> Floats:
        """By person and option."""
        return _table(self.person, self.option, None, self.shape)

    @cached_property
    def _by_person(self) -> tuple[Ints, Ints]:
        """The rows in that order, and where each row's person starts in it."""
        order = np.argsort(self.person, kind="stable")
        return order, np.searchsorted(self.person[order], self.person[order])

    def typical(self, questions: Sequence[Ints], careful: Floats) -> Floats:
        """Each person's log-likelihood, if they follow the crowd at a level of their own.

        A pick is foretold from other people's picks, and from the person's own earlier ones.
        `questions` groups the picks, coarsely at first.
        """
        people, options = self.shape
        weight = careful[self.person]
        expected = np.full(len(weight), weight @ self.option / max(weight.sum(), 1e-9))
        for group in questions:
            pull = weight * (self.option - expected)
            others = totals(group, weight)[group] - weight
            expected = expected + (totals(group, pull)[group] - pull) / (others + QUESTION_WEIGHT)
        order, start = self._by_person
        away = (self.option - expected)[order]
        earlier = away.cumsum() - away
        expected[order] += (earlier - earlier[start]) / (
            np.arange(len(away)) - start + PERSON_WEIGHT
        )

        centres = np.arange(STEPS * (options - 1) + 1) / STEPS
        step = np.rint(STEPS * expected).astype(np.int64).clip(0, len(centres) - 1)
        prior = 1 / (1 + ((np.arange(options) - centres[:, None]) / PRIOR_SPREAD) ** 2)
        seen = _table(step, self.option, weight, prior.shape)
        seen += PRIOR_PICKS * prior / prior.sum(axis=1, keepdims=True)
        chance = (seen[step, self.option] - weight) / (seen.sum(axis=1)[step] - weight)
        return totals(self.person, np.log(chance), people)


class Checks(NamedTuple):
    """Comparisons between two answers of one person."""

    person: Ints
    kind: Ints
    result: Ints
    """From 0, the best."""
    divisor: Floats
    """Of a repeat, the options with that result. Of a cross-check, its chance without care."""
    prior: Floats
    people: int

    def with_care(self, careful: Floats) -> Floats:
        """Each person's log-likelihood, at the rates of the careful people."""
        seen = self.prior + _table(self.kind, self.result, careful[self.person], self.prior.shape)
        return self.at(seen / seen.sum(axis=1, keepdims=True))

    def at(self, rates: Floats) -> Floats:
        return totals(
            self.person, np.log(rates[self.kind, self.result] / self.divisor), self.people
        )

    def failures(self, person: int) -> tuple[int, int]:
        """How many of their checks missed the best result, and out of how many."""
        results = self.result[self.person == person]
        return int((results > 0).sum()), len(results)


def repeats(answers: Answers, picks: Picks) -> Checks:
    """How far the person moved when asked again how often the same condition holds."""
    order = np.lexsort((answers.condition, answers.person))
    person, condition, option = answers.person[order], answers.condition[order], picks.option[order]
    again = (np.diff(person) == 0) & (np.diff(condition) == 0)
    before, (people, options) = option[:-1][again], picks.shape
    result = np.minimum(np.abs(option[1:][again] - before), 2)
    neighbours = 2 - (before == 0) - (before == options - 1)
    ways = np.choose(result, [1, neighbours, options - 1 - neighbours]).astype(float)
    kind = (before == 0).astype(np.int64)
    return Checks(person[1:][again], kind, result, ways, PRIOR_REPEATS, people)


def contradictions(answers: Answers, picks: Picks, scale: Sequence[float]) -> Checks:
    """Whether the person says that something is much rarer than their other answers imply."""
    parts, source = itemsets.all_subsets(itemsets.union(answers.condition, answers.outcome))
    implied, direct = answers.implied(parts, source), parts == answers.condition[source]
    first, group = groups(answers.person[source], parts)
    stated, least = np.full(len(first), -1.0), np.zeros(len(first))
    np.maximum.at(stated, group[direct], implied[direct])
    np.maximum.at(least, group[~direct], implied[~direct] / CONTRADICTION)
    checked = (stated >= 0) & (least > 0)
    person, least = answers.person[source][first][checked], least[checked]
    failed = stated[checked] < least
    own = picks.counts[person]
    too_low = (own * (np.sort(scale) < least[:, None])).sum(axis=1) / own.sum(axis=1)
    too_low = too_low.clip(MIN_CHANCE, 1 - MIN_CHANCE)
    by_chance = np.where(failed, too_low, 1 - too_low)
    kind, result = np.zeros_like(person), failed.astype(np.int64)
    return Checks(person, kind, result, by_chance, PRIOR_CROSS_CHECKS, picks.shape[0])


def _table(row: Ints, column: Ints, weights: Floats | None, shape: Sequence[int]) -> Floats:
    return totals(row * shape[1] + column, weights, shape[0] * shape[1]).reshape(shape)
