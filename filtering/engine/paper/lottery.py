"""The paper's strategy, `lottery`, and the baselines that count votes in the same way."""

from collections.abc import Iterator, Sequence
from math import prod

from filtering.engine.board import MAX_VOTES, Board, Standing, Want
from filtering.engine.design import Design
from filtering.engine.findings import Findings, ItemStatus, State
from filtering.engine.paper.consensus import (
    FAST_TRACK,
    FIRST_CHECK,
    WEIGHTS,
    chance,
    consensus,
    next_check,
)
from filtering.engine.votes import Pair, Vote


class RandomOrder(Board):
    """Consensus at 5, 7, 9, ... votes, and an exit at the first failed criterion."""

    cap = MAX_VOTES
    exits_early = True

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        pairs = design.items * design.criteria
        self._for, self._against = [0] * pairs, [0] * pairs
        self._results: list[bool | None] = [None] * pairs
        self._noes, self._sided = [0] * design.criteria, [0] * design.criteria

    def study_weights(self) -> Sequence[float]:
        """Each criterion's selectivity: its share of no votes, starting from one of each kind."""
        return [(no + 1) / (sided + 2) for no, sided in zip(self._noes, self._sided, strict=True)]

    def findings(self) -> Findings:
        return self._findings(self.study_weights(), self._tickets())

    def _tickets(self) -> Sequence[float]:
        return [1.0] * self._design.criteria

    def _take(self, vote: Vote, index: int) -> None:
        (self._for if vote.value > 0 else self._against)[index] += WEIGHTS[abs(vote.value)]
        self._noes[vote.pair.criterion] += vote.value < 0
        self._sided[vote.pair.criterion] += vote.value != 0
        votes = self._votes[index]
        if votes == next_check(votes - 1) or votes >= self._design.limit(vote.pair, self.cap):
            self._results[index] = self._result(index)

    def _result(self, index: int) -> bool | None:
        return consensus(self._for[index], self._against[index])

    def _assess(self, items: list[int]) -> Iterator[Standing]:
        return map(self._standing, items)

    def _standing(self, item: int) -> Standing:
        span = slice(item * self._design.criteria, (item + 1) * self._design.criteria)
        votes, results = self._votes[span], self._results[span]
        chances = list(map(chance, self._for[span], self._against[span]))
        for criterion, passes in self._known.get(item, {}).items():
            results[criterion], chances[criterion] = passes, float(passes)

        failed = [criterion for criterion, result in enumerate(results) if result is False]
        wants = []
        if not (failed and self.exits_early):
            for criterion, count in enumerate(votes):
                if results[criterion] is None:
                    limit = self._design.limit(Pair(item, criterion), self.cap)
                    if count < limit:
                        wants.append(Want(criterion, min(next_check(count), limit) - count))
                    elif self.exits_early and chances[criterion] <= 0.5:
                        # It has run out of votes and leans to no, so the researcher must look.
                        wants = []
                        break

        if wants:
            state, wants = State.PENDING, self._arrange(wants, chances)
        elif failed:
            state = State.REJECTED
        else:
            state = State.KEPT if all(results) else State.REVIEW
        status = ItemStatus(
            state=state,
            passes=state is State.KEPT or (not failed and all(each > 0.5 for each in chances)),
            failed=min(failed, key=chances.__getitem__) if state is State.REJECTED else None,
            probability=prod(chances),
            chances=tuple(chances),
            votes=tuple(votes),
        )
        return Standing(status, wants)

    def _arrange(self, wants: list[Want], chances: Sequence[float]) -> list[Want]:
        """Put in reserve what should not be asked yet."""
        return wants


class Lottery(RandomOrder):
    """Adds the tickets and the fast track."""

    def _tickets(self) -> Sequence[float]:
        return doubled(self.study_weights())

    def _arrange(self, wants: list[Want], chances: Sequence[float]) -> list[Want]:
        weakest = min(wants, key=lambda want: chances[want.criterion])
        return _only(weakest, wants) if chances[weakest.criterion] < FAST_TRACK else wants


class Clairvoyant(RandomOrder):
    """Takes the criteria in a given order, which only a simulation can know to be the best."""

    def __init__(self, design: Design, order: Sequence[int]) -> None:
        super().__init__(design)
        self._best_order = order

    def _arrange(self, wants: list[Want], chances: Sequence[float]) -> list[Want]:
        return _only(min(wants, key=lambda want: self._best_order.index(want.criterion)), wants)


class Fixed(RandomOrder):
    """Five votes on every pair, then the weighted majority. A tie goes to review."""

    cap = FIRST_CHECK
    exits_early = False

    def _result(self, index: int) -> bool | None:
        margin = self._for[index] - self._against[index]
        return margin > 0 if margin else None


def doubled(selectivities: Sequence[float]) -> list[float]:
    """The lottery's tickets: the most selective criterion has twice its share."""
    tickets = list(selectivities)
    if tickets:
        tickets[tickets.index(max(tickets))] *= 2
    return tickets


def _only(first: Want, wants: list[Want]) -> list[Want]:
    return [want if want is first else want._replace(reserve=True) for want in wants]
