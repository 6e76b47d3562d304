"""What the votes on one record come to, at one stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto
from typing import NamedTuple


class Stage(IntEnum):
    ABSTRACT = 1
    FULL_TEXT = 2

    @property
    def label(self) -> str:
        return "title and abstract" if self is Stage.ABSTRACT else "full text"


class Choice(StrEnum):
    INCLUDE = "include"
    MAYBE = "maybe"
    EXCLUDE = "exclude"
    NOT_RETRIEVED = "not retrieved"


CHOICES = {
    Stage.ABSTRACT: (Choice.INCLUDE, Choice.MAYBE, Choice.EXCLUDE),
    Stage.FULL_TEXT: (Choice.INCLUDE, Choice.EXCLUDE, Choice.NOT_RETRIEVED),
}


class Outcome(Enum):
    WAITING = auto()
    CONFLICT = auto()
    PASSED = auto()
    EXCLUDED = auto()
    NOT_RETRIEVED = auto()


OUTCOMES = {
    Choice.INCLUDE: Outcome.PASSED,
    Choice.MAYBE: Outcome.PASSED,  # It, too, asks for the full text.
    Choice.EXCLUDE: Outcome.EXCLUDED,
    Choice.NOT_RETRIEVED: Outcome.NOT_RETRIEVED,
    None: Outcome.WAITING,
}


class Ballot(NamedTuple):
    person: int
    choice: Choice | None
    """None where a bundle withholds it, since the record still waits for another person."""
    reason: str = ""
    settles: bool = False
    """Whether it decides a conflict, and is no vote."""
    number: int = 0
    """Its place in the log."""
    record: int = 0
    """Which of the paper's records it was given on, where several are merged."""


@dataclass(slots=True)
class Tally:
    stage: Stage
    needed: int
    votes: dict[int, Ballot] = field(default_factory=dict)
    """The one that counts for each person."""
    latest: dict[tuple[int, int], Ballot] = field(default_factory=dict)
    """By person and record."""
    independent: dict[int, Choice | None] = field(default_factory=dict)
    """Each person's last before they could see the others'."""
    settlement: Ballot | None = None
    is_blind: bool = True

    def add(self, ballot: Ballot) -> list[int]:
        """Gives the numbers of the ballots that no longer count.

        A settlement needs a conflict, and stands until someone newly takes another side.
        """
        if ballot.settles:
            if not self.settlement and self.outcome is not Outcome.CONFLICT:
                return [ballot.number]
            outdated, self.settlement = [self.settlement], ballot
        else:
            outdated = [self.latest.get((ballot.person, ballot.record))]
            self.latest[ballot.person, ballot.record] = ballot
            earlier, vote = self.votes.get(ballot.person), self._vote_of(ballot.person)
            sides = [self._side(each) for each in (earlier, self.settlement) if each]
            if self.settlement and self._side(vote) not in sides:
                outdated, self.settlement = [*outdated, self.settlement], None
            if self.is_blind or earlier is None:
                self.independent[vote.person] = vote.choice
            self.votes[vote.person] = vote
        self.is_blind &= len(self.votes) < self.needed
        return [each.number for each in outdated if each]

    def _vote_of(self, person: int) -> Ballot:
        """People exclude a paper's second record as a duplicate, so one that passes comes first."""
        own = (each for each in self.latest.values() if each.person == person)
        return max(own, key=lambda each: (OUTCOMES[each.choice] is Outcome.PASSED, each.number))

    def repeats(self) -> list[int]:
        """The numbers of the votes that give way to the same person's on another record."""
        others = () if self.is_blind else self.latest.values()
        return [each.number for each in others if each is not self.votes[each.person]]

    def _side(self, ballot: Ballot) -> tuple[Outcome, str]:
        """A full text is excluded for one reason, so people must agree on that too."""
        return OUTCOMES[ballot.choice], ballot.reason if self.stage is Stage.FULL_TEXT else ""

    @property
    def wanted(self) -> int:
        """How many more people must vote."""
        return 0 if self.settlement else max(self.needed - len(self.votes), 0)

    @property
    def outcome(self) -> Outcome:
        if self.settlement:
            return OUTCOMES[self.settlement.choice]
        sides = set(map(self._side, self.votes.values()))
        return (
            Outcome.WAITING
            if self.wanted
            else Outcome.CONFLICT
            if len(sides) > 1
            else sides.pop()[0]
        )

    def reason(self, order: Sequence[str]) -> str:
        """Of an exclusion: the first on the team's list that anyone gave."""
        if self.outcome is not Outcome.EXCLUDED:
            return ""
        ballots = [self.settlement] if self.settlement else self.votes.values()
        given = {each.reason for each in ballots} - {""}
        return next((each for each in order if each in given), min(given, default=""))
