"""What people are expected to say of a question, given the itemsets' log supports.

In a diary, a frequency is its condition's support, and a confidence is a ratio of two supports.
People answer from memory, and are swayed by the questions next to the one that was asked. So each
expectation is a regression: the diary's value, plus learned shares of the distances to those
neighbours, plus a learned offset for each further term. With all of them at 0 it is the diary.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled import itemsets
from mining.engine.pooled.gaussian import weighted_sums
from mining.engine.pooled.priors import PLACE

Places = Callable[[Ints], Ints]
"""Gives the place of each itemset's log support among the unknowns."""
Part = tuple[Ints | int, Floats]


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

    def link(self, values: Floats) -> Link:
        rarest = _pick(self._terms, values[self._terms].argmin(axis=1))
        share = values[PLACE["frequency: rarest term"]] * (self.further > 0)
        features = {
            "frequency: further terms": self.further,
            "frequency: rarest term": values[rarest] - values[self.at],
        }
        return _link(values, values[self.at], features, [(self.at, 1 - share), (rarest, share)])


class Rules:
    """Some questions of how often an outcome follows."""

    def __init__(self, condition: Ints, outcome: Ints, places: Places) -> None:
        self.whole_at = places(itemsets.union(condition, outcome))
        self.condition_at, self.outcome_at = places(condition), places(outcome)
        self.further = itemsets.sizes(condition) - 1.0, itemsets.sizes(outcome) - 1.0
        self._one_condition = places(_terms(condition))
        self._with_one_condition = places(_with_each(outcome, _terms(condition)))
        self._with_one_outcome = places(_with_each(condition, _terms(outcome)))

    def supports(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        return values[self.whole_at], values[self.condition_at], values[self.outcome_at]

    def link(self, values: Floats) -> Link:
        whole, condition, outcome = self.supports(values)
        diary, reverse = whole - condition, condition - outcome
        rarest = _pick(self._with_one_outcome, values[self._with_one_outcome].argmin(axis=1))
        strongest = (values[self._with_one_condition] - values[self._one_condition]).argmax(axis=1)
        pair, term = (_pick(e, strongest) for e in (self._with_one_condition, self._one_condition))
        features = {
            "confidence: further conditions": self.further[0],
            "confidence: further outcomes": self.further[1],
            "confidence: higher reverse": reverse.clip(min=0),
            "confidence: lower reverse": reverse.clip(max=0),
            "confidence: rarest outcome": values[rarest] - whole,
            "confidence: strongest condition": values[pair] - values[term] - diary,
        }
        *_, higher, lower, on_outcome, on_condition = values[[PLACE[name] for name in features]]
        backwards = np.where(reverse > 0, higher, lower)
        on_outcome, on_condition = on_outcome * (self.further[1] > 0), on_condition * (self.further[0] > 0)
        slopes: list[Part] = [
            (self.whole_at, 1 - on_outcome - on_condition),
            (self.condition_at, backwards + on_condition - 1),
            (self.outcome_at, -backwards),
            (rarest, on_outcome),
            (pair, on_condition),
            (term, -on_condition),
        ]
        return _link(values, diary, features, slopes)


def _link(
    values: Floats, diary: Floats, features: dict[str, Floats], slopes: Sequence[Part]
) -> Link:
    on_coefficients: list[Part] = [(PLACE[name], each) for name, each in features.items()]
    value = diary + sum(values[place] * each for place, each in on_coefficients)
    parts = [*slopes, *on_coefficients]
    columns = np.column_stack([np.broadcast_to(place, len(value)) for place, _ in parts])
    sums = weighted_sums(columns, np.column_stack([each for _, each in parts]), len(values))
    sums.eliminate_zeros()
    return Link(value, sums)


def _terms(keys: Ints) -> Ints:
    """A row of terms for each key, filled up with its first."""
    terms = itemsets.members(keys)[:, : max(itemsets.sizes(keys).max(initial=0), 1)]
    return np.where(terms > 0, terms, terms[:, :1])


def _with_each(keys: Ints, terms: Ints) -> Ints:
    return np.column_stack([itemsets.union(keys, column) for column in terms.T])


def _pick(rows: Ints, column: Ints) -> Ints:
    return np.asarray(rows[np.arange(len(rows)), column])
