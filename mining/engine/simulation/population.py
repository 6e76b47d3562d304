"""Simulated people as their transactions, and what exactly happened to each."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crowdsite.engine.arrays import Floats, Ints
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
ROUNDING = 1e-12
"""A mean that equals its threshold reaches it, whichever way the sum was rounded."""
EVERYONE = slice(None)


class Population:
    """People are numbered from 0. Each has at least one transaction, which may be empty."""

    def __init__(self, people: Sequence[Sequence[Collection[str]]]) -> None:
        transactions = list(chain.from_iterable(people))
        self.terms = sorted(set(chain.from_iterable(transactions)))
        self._places = {term: place for place, term in enumerate(self.terms)}
        self.sizes = np.array([len(person) for person in people])
        self._starts = np.concatenate([[0], self.sizes.cumsum()])
        self._owners = np.repeat(np.arange(len(people)), self.sizes)
        columns = np.fromiter(map(self._places.__getitem__, chain(*transactions)), np.int32)
        rows = np.repeat(np.arange(len(transactions)), [len(each) for each in transactions])
        self._table = csr_array(
            (np.ones(len(rows), bool), (rows, columns)), shape=(len(transactions), len(self.terms))
        )
        self._by_term = self._table.tocsc()
        self._top_rules: dict[tuple[object, ...], list[Rule]] = {}
        self._holders: dict[Itemset, NDArray[np.int32]] = {}

    def __len__(self) -> int:
        return len(self.sizes)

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

    def occurrences(self, itemset: Itemset, people: slice = EVERYONE) -> Ints:
        """How many of each person's transactions hold every term."""
        first, last, _ = people.indices(len(self))
        ends = self._rows(itemset).searchsorted(self._starts[first : last + 1])
        return np.asarray(ends[1:] - ends[:-1])

    def frequent(self, design: Design, weights: Floats, power: float) -> Iterator[Itemset]:
        """The itemsets whose weighted mean of each person's support^power reaches the threshold.

        The highest come first, beginning with the empty one.
        """
        heap: list[tuple[float, Itemset]] = [(-1, ())]
        while heap:
            _, itemset = heapq.heappop(heap)
            yield itemset
            if len(itemset) < design.max_size:
                supports = self._supports_with(itemset)
                supports.data **= power
                means = weights @ supports
                first = self._places[itemset[-1]] + 1 if itemset else 0
                reaching = (means >= design.support - ROUNDING) & (means > 0)
                for place in first + np.flatnonzero(reaching[first:]):
                    heapq.heappush(heap, (-means[place], (*itemset, self.terms[place])))

    def _supports_with(self, itemset: Itemset) -> csr_array:
        """By person and term, the support of the itemset together with that term."""
        rows = self._rows(itemset) if itemset else np.arange(len(self._owners), dtype=np.int32)
        shares, ends = 1 / self.sizes[self._owners[rows]], rows.searchsorted(self._starts)
        by_person = csr_array((shares, rows, ends), shape=(len(self), len(self._owners)))
        return csr_array(by_person @ self._table)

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
