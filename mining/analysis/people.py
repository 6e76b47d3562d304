"""Who has answered about what, and how well each person agrees with themselves."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from mining.analysis.vocabulary import CACHED_RULES
from mining.engine.rules import Itemset, Rule, RuleAnswer


class Witnesses:
    """By a set of terms, the people who have an answer about a rule with them all."""

    def __init__(self) -> None:
        self._answers: defaultdict[Itemset, dict[int, int]] = defaultdict(dict)

    def count(self, report: RuleAnswer, change: int) -> None:
        for some in _itemsets(report.rule):
            people = self._answers[some]
            if answers := people.get(report.person, 0) + change:
                people[report.person] = answers
            else:
                del people[report.person]

    def numbers(self, itemsets: Sequence[Itemset], without: Collection[int]) -> NDArray[np.int32]:
        found = (self._answers.get(each, {}).keys() for each in itemsets)
        return np.array(
            [len(each) - len(each & without) if each else 0 for each in found], np.int32
        )


@lru_cache(CACHED_RULES)
def _itemsets(rule: Rule) -> list[Itemset]:
    terms = rule.terms
    return [some for size in range(2, len(terms) + 1) for some in combinations(terms, size)]


class Consistency:
    """Someone who is asked about a condition again should be at most one option away."""

    def __init__(self, frequencies: Sequence[float]) -> None:
        self._options = sorted(frequencies)
        self._first: dict[tuple[int, Itemset], tuple[int, int]] = {}
        """The option of the first answer, and that answer's number."""
        self._repeats: Counter[int] = Counter()
        self._agreements: Counter[int] = Counter()

    def count(self, report: RuleAnswer, number: int, change: int) -> None:
        """Answers are counted in order, and taken back from the last."""
        asked = (report.person, report.rule.condition or report.rule.outcome)
        said = (bisect_left(self._options, report.frequency), number)
        first = self._first.setdefault(asked, said)
        if change < 0 and first == said:
            del self._first[asked]
        elif first is not said:
            self._repeats[report.person] += change
            self._agreements[report.person] += change * (abs(said[0] - first[0]) <= 1)

    def shares(self) -> Iterator[tuple[int, float]]:
        repeated = sorted((+self._repeats).items())
        return ((person, self._agreements[person] / repeats) for person, repeats in repeated)
