"""Which items the people at hand can take no further."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

from crowdsite.engine.asking import Offer
from filtering.engine.design import Design
from filtering.engine.votes import Pair, Vote


class Ballots:
    """Who has voted on which pair, and how many votes each item has for and against."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._pairs: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        self.yes, self.no = array("i", [0]) * design.items, array("i", [0]) * design.items
        self.first_vote = array("i", [0]) * design.items
        """By item, how many votes the study had when it got its first."""
        self._votes = 0

    def add(self, vote: Vote) -> None:
        self._pairs[vote.person].append(self._design.index(vote.pair))
        self._votes += 1
        self.first_vote[vote.pair.item] = self.first_vote[vote.pair.item] or self._votes
        if vote.value:
            (self.yes if vote.value > 0 else self.no)[vote.pair.item] += 1

    def take_back(self, vote: Vote) -> None:
        """Of the last vote."""
        self._pairs[vote.person].pop()
        if self.first_vote[vote.pair.item] == self._votes:
            self.first_vote[vote.pair.item] = 0
        self._votes -= 1
        if vote.value:
            (self.yes if vote.value > 0 else self.no)[vote.pair.item] -= 1

    def stranded(
        self,
        offers: Iterable[Offer[Pair]],
        present: Sequence[int],
        skipped: Iterable[tuple[int, Pair]],
    ) -> list[int]:
        """The items that want votes, and only on pairs that all of these people have had."""
        had = {person: set(self._pairs.get(person, ())) for person in present}
        for person, pair in skipped:
            had.get(person, set()).add(self._design.index(pair))
        by_all = set.intersection(*had.values()) if had else None
        if by_all is not None and not by_all:
            return []
        wanting, askable = set(), set()
        for pair, *_ in offers:
            if pair not in self._design.known:
                wanting.add(pair.item)
                if by_all is not None and self._design.index(pair) not in by_all:
                    askable.add(pair.item)
        return sorted(wanting - askable)
