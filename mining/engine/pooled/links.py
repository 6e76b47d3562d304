"""What people are expected to say of a question, given the itemsets' log supports.

In a diary, a frequency is its condition's support, and a confidence is a ratio of two supports.
People answer from memory, and are swayed by the questions next to the one that was asked. So each
expectation is a regression: the diary's value, plus learned shares of the distances to those
neighbours, plus a learned offset for each further term. With all of them at 0 it is the diary.

A distance is measured from what the question's own itemset is `expected` to be, not from its fitted
value. That value has absorbed the question's noise, which the regression would then learn.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled import itemsets
from mining.engine.pooled.gaussian import weighted_sums
from mining.engine.pooled.priors import PLACE

Places = Callable[[Ints], Ints]
"""Gives the place of each itemset's log support among the unknowns."""


class Link(NamedTuple):
    """For each question, the log of its expected mean, and the derivatives of that."""

    value: Floats
    sums: csr_array


class Conditions:
    """Some questions of how often a condition holds."""

    def __init__(self, keys: Ints, places: Places) -> None:
        self.at = places(keys)
        self.further = itemsets.sizes(keys) - 1.0
        self._terms = places(_terms(keys))

    def link(self, values: Floats, expected: Floats) -> Link:
        rarest = values[self._terms].min(axis=1) - expected[self.at]
        features = {
            "frequency: further terms": self.further,
            "frequency: rarest term": rarest * (self.further > 0),
        }
        return _link(values, [(self.at, 1)], features)


class Rules:
    """Some questions of how often an outcome follows."""

    def __init__(self, condition: Ints, outcome: Ints, places: Places) -> None:
        self.whole_at = places(itemsets.union(condition, outcome))
        self.condition_at, self.outcome_at = places(condition), places(outcome)
        self._further = itemsets.sizes(condition) - 1.0, itemsets.sizes(outcome) - 1.0
        self._one_condition = places(_terms(condition))
        self._with_one_condition = places(_with_each(outcome, _terms(condition)))
        self._with_one_outcome = places(_with_each(condition, _terms(outcome)))

    def link(self, values: Floats, expected: Floats) -> Link:
        whole, condition = expected[self.whole_at], values[self.condition_at]
        reverse = condition - values[self.outcome_at]
        rarest = values[self._with_one_outcome].min(axis=1) - whole
        shorter = values[self._with_one_condition] - values[self._one_condition]
        strongest = shorter.max(axis=1) - (whole - condition)
        conditions, outcomes = self._further
        features = {
            "confidence: further conditions": conditions,
            "confidence: further outcomes": outcomes,
            "confidence: higher reverse": reverse.clip(min=0),
            "confidence: lower reverse": reverse.clip(max=0),
            "confidence: rarest outcome": rarest * (outcomes > 0),
            "confidence: strongest condition": strongest * (conditions > 0),
        }
        return _link(values, [(self.whole_at, 1), (self.condition_at, -1)], features)


def _link(values: Floats, diary: list[tuple[Ints, int]], features: dict[str, Floats]) -> Link:
    parts = [*diary, *((PLACE[name], each) for name, each in features.items())]
    count = len(diary[0][0])
    columns, weights = (
        np.column_stack([np.broadcast_to(each, count) for each in side])
        for side in zip(*parts, strict=True)
    )
    sums = weighted_sums(columns, weights, len(values))
    sums.eliminate_zeros()
    return Link(sums @ values, sums)


def _terms(keys: Ints) -> Ints:
    """A row of terms for each key, filled up with its first."""
    terms = itemsets.members(keys)[:, : max(itemsets.sizes(keys).max(initial=0), 1)]
    return np.where(terms > 0, terms, terms[:, :1])


def _with_each(keys: Ints, terms: Ints) -> Ints:
    return np.column_stack([itemsets.union(keys, column) for column in terms.T])
