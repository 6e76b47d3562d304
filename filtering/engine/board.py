"""The status and offers of every item, kept in order and rebuilt only where a vote fell."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from crowdsite.engine.asking import Offer
from crowdsite.engine.seeds import generator
from filtering.engine.design import MAX_CRITERIA, Design
from filtering.engine.findings import CriterionSummary, Findings, ItemStatus
from filtering.engine.votes import Pair, Vote

MAX_VOTES = 21
"""No pair is offered beyond this many votes, as in the code of the paper's authors."""
CHECK_VOTES = 3
CHECK_PAIRS = 30
"""This many known pairs of each criterion get that many votes first, to test its wording."""

ITEM_SPAN = 2**24
SHUFFLE_SPAN = 2**30
RESERVE = SHUFFLE_SPAN * ITEM_SPAN * MAX_CRITERIA
"""Offers from this rank on are for people who have had all that is wanted more."""
SPARE = 2 * RESERVE
"""From here on, offers may well be needless. To wait for one that is held comes before them."""


class Want(NamedTuple):
    """A criterion on which an item can use more votes."""

    criterion: int
    quota: int
    weight: float = 1.0
    reserve: bool = False


class Standing(NamedTuple):
    status: ItemStatus
    wants: Sequence[Want] = ()


class Board(ABC):
    """What all strategies share. Each says in `_assess` where an item stands.

    Items queue in an order shuffled by the seed. A study thus decides them steadily, and what it
    has decided at any time is a fair sample, however the researcher's list was sorted.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        pairs = design.items * design.criteria
        self._votes, self._yes, self._no = [0] * pairs, [0] * pairs, [0] * pairs
        self._known: dict[int, dict[int, bool]] = {}
        for (item, criterion), passes in design.known.items():
            self._known.setdefault(item, {})[criterion] = passes

        shuffle = generator(design.seed, "order").random(design.items) * (SHUFFLE_SPAN - 1) + 1
        keys = shuffle.astype(np.int64) * ITEM_SPAN + np.arange(design.items)
        self._checks = _checks(design, keys.tolist())
        keys[list(self._checks)] %= ITEM_SPAN
        order = np.argsort(keys)
        self._ranks: list[int] = (keys * MAX_CRITERIA).tolist()
        self._order: list[int] = order.tolist()
        self._places: list[int] = np.argsort(order).tolist()

        self._stale = set(range(design.items))
        self._standings: dict[int, Standing] = {}
        self._offers: dict[int, tuple[list[Offer[Pair]], list[Offer[Pair]]]] = {}
        # One byte for each place in the queue, so that skipping decided items is a byte search.
        self._live = bytearray(design.items)

    def add(self, answer: Vote) -> None:
        item, criterion = answer.pair
        design = self._design
        if not (0 <= item < design.items and 0 <= criterion < design.criteria):
            raise ValueError(f"{answer.pair} is not part of this study")
        if not -3 <= answer.value <= 3:
            raise ValueError(f"A vote runs from -3 to 3, and {answer.value} does not")
        self._take(answer, self._count(answer, 1))

    def _count(self, vote: Vote, change: int) -> int:
        """Gives the index of its pair."""
        index = self._design.index(vote.pair)
        self._votes[index] += change
        if vote.value:
            (self._yes if vote.value > 0 else self._no)[index] += change
        self._stale.add(vote.pair.item)
        return index

    def void(self, item: int) -> None:  # noqa: B027
        """Only a strategy that sets items aside needs to know."""

    def offers(self) -> Iterator[Offer[Pair]]:
        self._refresh()
        for tier in (0, 1):
            place = -1
            while (place := self._live.find(1, place + 1)) >= 0:
                item = self._order[place]
                yield from (self._offers.get(item) or self._publish(item))[tier]

    @abstractmethod
    def _take(self, vote: Vote, index: int) -> None:
        """Note a vote, on the pair with this index."""

    @abstractmethod
    def _assess(self, items: list[int]) -> Iterator[Standing]:
        """Where each of these items stands."""

    def _refresh(self) -> None:
        if not self._stale:
            return
        items = list(self._stale)
        self._restand(items)
        self._stale.clear()

    def _restand(self, items: list[int]) -> None:
        for item, standing in zip(items, self._assess(items), strict=True):
            if item in self._checks:
                standing = Standing(standing.status, [*standing.wants, *self._check_wants(item)])
            before = self._standings.get(item)
            if standing != before:
                self._standings[item] = standing
                if before and standing.wants != before.wants:
                    self._offers.pop(item, None)
                live = bool(standing.wants) and item not in self._design.settled
                self._live[self._places[item]] = live

    def _check_wants(self, item: int) -> Iterator[Want]:
        for criterion in self._checks[item]:
            pair, design = Pair(item, criterion), self._design
            if (quota := design.limit(pair, CHECK_VOTES) - self._votes[design.index(pair)]) > 0:
                yield Want(criterion, quota)

    def _publish(self, item: int) -> tuple[list[Offer[Pair]], list[Offer[Pair]]]:
        tiers = self._offers[item] = ([], [])
        for criterion, quota, weight, reserve in sorted(self._standings[item].wants):
            rank = reserve * RESERVE + self._ranks[item] + criterion
            tiers[reserve].append(Offer(Pair(item, criterion), rank, quota, weight))
        return tiers

    def _findings(self, selectivities: Sequence[float], tickets: Sequence[float]) -> Findings:
        self._refresh()
        statuses = [self._standings[item].status for item in range(self._design.items)]
        shape = (self._design.items, self._design.criteria)
        votes, yes, no = (np.reshape(each, shape).T for each in (self._votes, self._yes, self._no))
        shares = [each / sum(tickets) for each in tickets]
        ambiguities, counts = map(ambiguity, yes, no), votes.sum(axis=1).tolist()
        criteria = map(CriterionSummary, selectivities, shares, ambiguities, counts)
        return Findings(statuses, list(criteria))


def ambiguity(yes: np.ndarray, no: np.ndarray) -> float | None:
    """The paper's measure: the mean entropy, in bits, of the pairs' yes and no votes.

    A single vote cannot disagree with itself, so only pairs with two or more count.
    """
    sided = yes + no
    share = yes[sided > 1] / sided[sided > 1]
    return float((entr(share) + entr(1 - share)).mean() / np.log(2)) if share.size else None


def _checks(design: Design, keys: Sequence[int]) -> dict[int, list[int]]:
    """For each item, the criteria on which the crowd is asked although the answer is known."""
    checks: dict[int, list[int]] = {}
    taken: Counter[int] = Counter()
    for item, criterion in sorted(design.known, key=lambda pair: keys[pair.item]):
        if item not in design.settled and taken[criterion] < CHECK_PAIRS:
            taken[criterion] += 1
            checks.setdefault(item, []).append(criterion)
    return checks
