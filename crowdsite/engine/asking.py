"""How the site and the simulator talk to an engine.

The work has two halves. An `Engine` folds the answer log and publishes offers; on the site it runs
in a task. A `Chooser` picks one person's next question from those offers; it runs in the request,
so it keeps no state and does no heavy sums.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from crowdsite.engine.seeds import uniform

Q = TypeVar("Q", bound=Hashable)
A_contra = TypeVar("A_contra", contravariant=True)

RECENT = 20
"""How many of a person's latest questions a chooser sees."""


class Offer(NamedTuple, Generic[Q]):
    """A question that the engine wants answered."""

    question: Q
    rank: int
    """Lower comes first. Distinct within a study, and below 2**62; gaps are fine."""
    quota: int
    """How many answers it wants beyond those that the engine has seen."""
    weight: float
    """What the chooser should know of its worth, such as a grade or tickets."""


class Pause(Enum):
    """Why a person gets no question."""

    WAIT = "wait"
    """What is left is with other people, and may come back."""
    DONE = "done"


@dataclass(frozen=True, slots=True)
class Turn(Generic[Q]):
    """All that a chooser may know when one person needs a question."""

    offers: Iterator[Offer[Q]]
    """By rank, without what this person has had. Lazy: read no further than needed."""
    in_flight: Mapping[Q, int]
    """Live leases, and answers that the engine has not seen yet. Zeros are left out."""
    study_weights: Sequence[float]
    """The engine's study-wide numbers. Empty until it has first run."""
    recent: Sequence[Q]
    """What this person answered or skipped lately in this sitting, oldest first."""
    seed: tuple[int, int, int]
    """The study's seed, the person's number, and how many questions they have had."""
    may_skip: bool = True
    """If not, they need a question that anyone can answer."""

    def room(self, offer: Offer[Q]) -> int:
        """How many more people may be given this question now."""
        return offer.quota - self.in_flight.get(offer.question, 0)

    def draw(self, purpose: str) -> float:
        """A number from [0, 1), fixed by the turn and the purpose."""
        return uniform(*self.seed, purpose)


Chooser: TypeAlias = Callable[[Turn[Q]], Q | Pause]


class Engine(Protocol[Q, A_contra]):
    """A pure fold over the answer log.

    What it says depends only on its design and on the answers added, in order: never on when or
    how often it was asked. That is why a rebuild equals the live state.
    """

    def add(self, answer: A_contra) -> None:
        """Take in the log's next answer."""

    def offers(self) -> Iterator[Offer[Q]]:
        """The questions worth asking now, by rank."""

    def study_weights(self) -> Sequence[float]:
        """The few numbers that change with every answer, and so do not belong in each offer."""
