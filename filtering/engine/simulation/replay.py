"""A crowd that repeats recorded votes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from crowdsite.engine.seeds import uniform
from filtering.engine.votes import Pair, Vote


class Ballot(NamedTuple):
    person: int
    value: int


class Condition(NamedTuple):
    """A criterion of a recording, with the answer that an item needs."""

    criterion: int
    wanted: bool = True


@dataclass(frozen=True)
class Recording:
    """Votes as they were cast, with the true answers."""

    items: Sequence[str]
    criteria: Sequence[str]
    ballots: Mapping[Pair, Sequence[Ballot]]
    truth: Mapping[Pair, bool]
    named: bool
    """Whether the source says who cast each vote."""
    texts: Sequence[str] = ()
    """By item, where the source has them."""

    def query(self, conditions: Sequence[Condition]) -> "Recording":
        """Only these criteria, in this order, with "yes" standing for the wanted answer."""
        ballots, truth = {}, {}
        for place, (criterion, wanted) in enumerate(conditions):
            sign = 1 if wanted else -1
            for item in range(len(self.items)):
                source, pair = Pair(item, criterion), Pair(item, place)
                cast = self.ballots.get(source, ())
                ballots[pair] = [Ballot(person, sign * value) for person, value in cast]
                truth[pair] = self.truth[source] == wanted
        names = [("" if wanted else "not:") + self.criteria[each] for each, wanted in conditions]
        return Recording(self.items, names, ballots, truth, self.named, self.texts)

    def passing(self) -> set[int]:
        """The items that truly meet every criterion."""
        failing = {pair.item for pair, passes in self.truth.items() if not passes}
        return set(range(len(self.items))) - failing

    def voters(self) -> dict[Pair, int]:
        """How many votes there are to draw, for the pairs where they can run out."""
        counts = {pair: len(self.ballots.get(pair, ())) for pair in self.truth}
        return {pair: votes for pair, votes in counts.items() if self.named or not votes}


class ReplayedCrowd:
    """Named voters' votes are drawn without replacement. Others are drawn with replacement, each
    from a new person, as in the paper.

    A pair's votes come in an order fixed by the seed, so that strategies are compared on the same
    luck. A strategy never picks the voter.
    """

    def __init__(self, recording: Recording, seed: int) -> None:
        self._recording, self._seed = recording, seed
        self._drawn: dict[Pair, list[Ballot]] = {}

    def visitors(self) -> Iterator[int]:
        return count(sum(map(len, self._drawn.values())))  # Nobody who has voted comes again.

    def answer(self, person: int, question: Pair) -> Vote | None:
        ballots = self._recording.ballots.get(question, ())
        drawn = self._drawn.setdefault(question, [])
        if self._recording.named:
            ballots = [ballot for ballot in ballots if ballot not in drawn]
        if not ballots:
            return None
        ballot = ballots[int(uniform(self._seed, "replay", *question, len(drawn)) * len(ballots))]
        drawn.append(ballot)
        return Vote(ballot.person if self._recording.named else person, question, ballot.value)
