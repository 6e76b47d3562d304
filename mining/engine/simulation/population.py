"""Simulated people as their transactions, and what is exactly true of them."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mining.engine.design import Design
from mining.engine.rules import Itemset, Rule, rules_over

MIN_OCCURRENCES = 2
"""What happened once is no habit."""
PAPER_MIN_CONFIDENCE = 0.1
"""The paper's respondents do not know of a rule that holds less often."""
TOP_RULES = 50
"""An open answer is one of a person's strongest rules."""
MAX_TIED = 500
"""Two long, identical transactions tie a vast number of itemsets, which need not all be ranked."""
MAX_FREQUENT = 20_000
"""Itemsets. Each is split into rules and counted over everyone, which bounds the time."""
ROUNDING = 1e-12
"""A mean that equals its threshold reaches it, whichever way the sum was rounded."""


class TooManyRules(ValueError):
    """The support threshold is so low that the true rules cannot be listed."""


class Habit(NamedTuple):
    """One person's exact values for a rule."""

    frequency: float
    confidence: float | None
    occurrences: int

    @property
    def known_in_the_paper(self) -> bool:
        confidence = self.frequency if self.confidence is None else self.confidence
        return self.occurrences >= MIN_OCCURRENCES and confidence >= PAPER_MIN_CONFIDENCE


class Population:
    """People are numbered from 0. Each has at least one transaction, which may be empty."""

    def __init__(self, people: Sequence[Sequence[Collection[str]]]) -> None:
        transactions = list(chain.from_iterable(people))
        self.terms = sorted(set(chain.from_iterable(transactions)))
        self._places = {term: place for place, term in enumerate(self.terms)}
        self._sizes = np.array([len(person) for person in people])
        self._starts = np.concatenate([[0], self._sizes.cumsum()])
        self._owners = np.repeat(np.arange(len(people)), self._sizes)
        columns = np.fromiter(map(self._places.__getitem__, chain(*transactions)), np.int32)
        rows = np.repeat(np.arange(len(transactions)), [len(each) for each in transactions])
        self._table = csr_array(
            (np.ones(len(rows), bool), (rows, columns)), shape=(len(transactions), len(self.terms))
        )
        self._by_term = self._table.tocsc()
        self._top_rules: dict[tuple[object, ...], list[Rule]] = {}
        self._holders: dict[Itemset, NDArray[np.int32]] = {}

    def __len__(self) -> int:
        return len(self._sizes)

    def _rows(self, itemset: Itemset) -> NDArray[np.int32]:
        """The transactions that hold every term."""
        if itemset not in self._holders:
            if not self._places.keys() >= set(itemset):
                return np.empty(0, np.int32)
            ends, rows = self._by_term.indptr, self._by_term.indices
            each = (rows[ends[at] : ends[at + 1]] for at in map(self._places.__getitem__, itemset))
            self._holders[itemset] = reduce(
                lambda few, many: few[np.isin(few, many, kind="table")], sorted(each, key=len)
            )
        return self._holders[itemset]

    def habit(self, person: int, rule: Rule) -> Habit:
        meets, holds = (
            self._occurrences(person, itemset)
            for itemset in (rule.condition or rule.outcome, rule.terms)
        )
        confidence = holds / meets if meets and rule.condition else None
        return Habit(meets / int(self._sizes[person]), confidence, holds)

    def _occurrences(self, person: int, itemset: Itemset) -> int:
        first, last = self._rows(itemset).searchsorted(self._starts[person : person + 2]).tolist()
        return int(last - first)

    def means(self, rule: Rule, *, paper: bool = False) -> tuple[float, float | None]:
        """The true support, and the true confidence among those who ever meet the condition.

        With `paper`, both are means over everyone, with zeros for those who do not know the rule.
        """
        meets, holds = (
            np.bincount(self._owners[self._rows(itemset)], minlength=len(self))
            for itemset in (rule.condition, rule.terms)
        )
        supports, confidences = holds / self._sizes, holds / np.maximum(meets, 1)
        if paper:
            known = (holds >= MIN_OCCURRENCES) & (confidences >= PAPER_MIN_CONFIDENCE)
            return float((supports * known).mean()), float((confidences * known).mean())
        return float(supports.mean()), float(confidences[meets > 0].mean()) if meets.any() else None

    def true_rules(self, design: Design, *, paper: bool = False) -> set[Rule]:
        """Every rule that the design allows and whose true means reach its thresholds."""
        itemsets: list[Itemset] = []
        for itemset in self._frequent((), design):
            itemsets.append(itemset)
            if len(itemsets) > MAX_FREQUENT:
                raise TooManyRules(f"over {MAX_FREQUENT:,} itemsets reach the support")
        found = set()
        for rule in filter(design.allows, chain.from_iterable(map(rules_over, itemsets))):
            support, confidence = self.means(rule, paper=paper)
            if min(support - design.support, (confidence or 0) - design.confidence) >= -ROUNDING:
                found.add(rule)
        return found

    def _frequent(self, prefix: Itemset, design: Design) -> Iterator[Itemset]:
        rows = self._rows(prefix) if prefix else np.arange(len(self._owners), dtype=np.int32)
        supports = 1 / self._sizes[self._owners[rows]] / len(self) @ self._table[rows]
        for place in np.flatnonzero((supports >= design.support - ROUNDING) & (supports > 0)):
            if not prefix or self.terms[place] > prefix[-1]:
                itemset = (*prefix, self.terms[place])
                yield itemset
                if len(itemset) < design.max_size:
                    yield from self._frequent(itemset, design)

    def top_rules(self, person: int, design: Design, min_confidence: float = 0) -> list[Rule]:
        """The person's strongest rules, by support and then by confidence."""
        key = person, design.max_size, design.only_conditions, design.only_outcomes, min_confidence
        if key not in self._top_rules:
            counts: dict[Itemset, int] = {}
            ranked: list[tuple[int, float, Rule]] = []
            for itemset, count in self._own_itemsets(person, design.max_size):
                if len(ranked) >= TOP_RULES and (count < -ranked[-1][0] or len(ranked) > MAX_TIED):
                    break
                counts[itemset] = count
                ranked += [
                    (-count, -count / counts[rule.condition], rule)
                    for rule in filter(design.allows, rules_over(itemset))
                    if count / counts[rule.condition] >= min_confidence
                ]
            self._top_rules[key] = [rule for *_, rule in sorted(ranked)[:TOP_RULES]]
        return self._top_rules[key]

    def _own_itemsets(self, person: int, max_size: int) -> Iterator[tuple[Itemset, int]]:
        """With their counts, the most frequent first, and each after all of its subsets."""
        ends = self._table.indptr[self._starts[person] : self._starts[person + 1] + 1]
        places = self._table.indices[ends[0] : ends[-1]].tolist()
        rows = np.repeat(np.arange(len(ends) - 1), np.diff(ends)).tolist()
        counts = Counter(places)
        masks = {place: 0 for place in sorted(counts) if counts[place] >= MIN_OCCURRENCES}
        for place, row in zip(places, rows, strict=True):
            if place in masks:
                masks[place] |= 1 << row
        heap: list[tuple[int, int, tuple[int, ...], int]]
        heap = sorted((-counts[place], 1, (place,), mask) for place, mask in masks.items())
        while heap:
            negative_count, size, itemset, mask = heapq.heappop(heap)
            yield tuple(self.terms[place] for place in itemset), -negative_count
            for place, other in masks.items() if size < max_size else ():
                if place > itemset[-1] and (count := (mask & other).bit_count()) >= MIN_OCCURRENCES:
                    heapq.heappush(heap, (-count, size + 1, (*itemset, place), mask & other))
