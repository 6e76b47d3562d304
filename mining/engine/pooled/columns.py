"""The answer log as columns of numbers."""

from array import array
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Bools, Floats, Ints
from mining.engine.design import Design
from mining.engine.pooled.itemsets import BITS, MAX_TERMS, SLOTS, key_of, members
from mining.engine.rules import Itemset, Rule, RuleAnswer


class Answers(NamedTuple):
    """A row for each answer. People are numbered as they first appear."""

    person: Ints
    condition: Ints
    outcome: Ints
    """0 where only a frequency was asked."""
    frequency: Floats
    confidence: Floats
    """NaN where there is none."""
    volunteered: Bools

    def where(self, chosen: Bools) -> "Answers":
        return Answers._make(column[chosen] for column in self)

    def implied(self, parts: Ints, rows: Ints) -> Floats:
        """The least support that each row's author gives to a part of its rule's terms."""
        inner, condition = members(parts), members(self.condition[rows])
        within = ((inner[:, :, None] == condition[:, None]).any(axis=2) | (inner == 0)).all(axis=1)
        return self.frequency[rows] * np.where(within, 1, np.nan_to_num(self.confidence[rows]))


class Extent(NamedTuple):
    """How far the log had grown at some moment."""

    answers: int
    rows: int
    terms: int


class AnswerColumns:
    """Keeps a person's first closed answer about a rule, and their first mention of it."""

    def __init__(self, design: Design) -> None:
        self.terms = [""]
        self.people: dict[int, int] = {}
        self._numbers: dict[str, int] = {}
        self._keys: dict[Itemset, int | None] = {}
        self.itemset = cache(self._itemset)
        self._max_size = min(design.max_size, SLOTS)
        self._seen: set[tuple[int, int, int, bool]] = set()
        self._whole, self._real = array("q"), array("d")
        self.count = 0
        self._before = array("q")
        """For each answer, how many rows, terms and people there were."""
        given = map(self.keys, filter(design.allows, design.rules))
        self.given = np.array([keys for keys in given if keys], np.int64).reshape(-1, 2)
        self._learn(design.terms[: MAX_TERMS // 2])

    def _learn(self, terms: Iterable[str]) -> None:
        for term in terms:
            if term not in self._numbers and len(self.terms) <= MAX_TERMS:
                self._numbers[term] = len(self.terms)
                self.terms.append(term)

    def _key(self, itemset: Itemset) -> int | None:
        if itemset not in self._keys:
            self._learn(itemset)
            known = all(term in self._numbers for term in itemset)
            self._keys[itemset] = key_of(map(self._numbers.__getitem__, itemset)) if known else None
        return self._keys[itemset]

    def keys(self, rule: Rule) -> tuple[int, int] | None:
        """None for a rule that the model cannot hold. Its terms are known from now on."""
        condition, outcome = self._key(rule.condition), self._key(rule.outcome)
        size = len(rule.condition) + len(rule.outcome)
        if condition is None or outcome is None or not 0 < size <= self._max_size:
            return None
        if not set(rule.condition).isdisjoint(rule.outcome):
            return None
        return (condition, outcome) if condition else (outcome, 0)

    def _itemset(self, key: int) -> Itemset:
        terms = []
        while key:
            terms.append(self.terms[key & MAX_TERMS])
            key >>= BITS
        return tuple(sorted(terms))

    def add(self, answer: RuleAnswer) -> None:
        self.count += 1
        self._before.extend((len(self._seen), len(self.terms), len(self.people)))
        if (keys := self.keys(answer.rule)) is None:
            return
        person = self.people.setdefault(answer.person, len(self.people))
        row = (person, *keys, answer.volunteered)
        if row not in self._seen:
            self._seen.add(row)
            self._whole.extend(row)
            confidence = answer.confidence if answer.frequency and keys[1] else None
            self._real.extend((answer.frequency, np.nan if confidence is None else confidence))

    def take_back(self) -> None:
        """Forget the last answer, and the person and terms that it brought."""
        self.count -= 1
        rows, terms, people = self._before[-3:]
        del self._before[-3:]
        if len(self._seen) > rows:
            person, condition, outcome, volunteered = self._whole[-4:]
            self._seen.remove((person, condition, outcome, bool(volunteered)))
            del self._whole[-4:], self._real[-2:]
        if len(self.people) > people:
            self.people.popitem()
        while len(self.terms) > terms:
            del self._numbers[self.terms.pop()]
            self._keys.clear()
            self.itemset.cache_clear()

    @property
    def extent(self) -> Extent:
        return Extent(self.count, len(self._seen), len(self.terms) - 1)

    def answers(self, extent: Extent) -> Answers:
        whole = np.array(self._whole[: 4 * extent.rows], np.int64).reshape(-1, 4)
        person, condition, outcome, volunteered = whole.T
        frequency, confidence = np.array(self._real[: 2 * extent.rows]).reshape(-1, 2).T
        return Answers(person, condition, outcome, frequency, confidence, volunteered > 0)
